"""Steelyard: from a labelled spreadsheet to a model and a number you can trust."""

from typing import Any

import lazy_loader

# The names in __init__.pyi are imported on first use, so that `--help` is instant and `predict`
# never loads scikit-learn.
_lazily, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("steelyard")
    return _lazily(name)
