"""The one way to import NLTK."""

import os
import threading
from typing import Any

from steelyard.core.caches import has_home

_HOME = "USERPROFILE" if os.name == "nt" else "HOME"
_IMPORTING = threading.Lock()


def import_nltk() -> Any:
    """Import NLTK. That fails without a home folder, so for the moment it gets a stand-in."""
    with _IMPORTING:
        homeless = not has_home()
        if homeless:
            os.environ[_HOME] = os.devnull
        try:
            import nltk
        finally:
            if homeless:
                del os.environ[_HOME]
    return nltk
