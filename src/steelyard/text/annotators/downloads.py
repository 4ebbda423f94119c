"""The models that the extra named nlp needs, and how a user gets them."""

import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from steelyard.core.errors import MissingPartError, OutputError, require_extra
from steelyard.core.messages import Phrase, quoted

PIPELINES = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}
_NLTK_DATA = {"wordnet": "corpora/wordnet.zip/wordnet/", "rslp": "stemmers/rslp"}
_SYSTEM_WORDNET = Path("/usr/share/wordnet")


def missing_model(name: str) -> MissingPartError:
    return MissingPartError(
        Phrase(f"The model {name} is not installed.", f"尚未安装模型 {name}。"),
        hint=Phrase("Run: steelyard text install", "请运行：steelyard text install"),
    )


def nltk_folder(name: str) -> object | None:
    """Find NLTK's own download or, for WordNet, the system's package."""
    import nltk

    for resource in (_NLTK_DATA[name], f"corpora/{name}"):
        try:
            return nltk.data.find(resource)
        except LookupError:
            continue
    if name != "wordnet" or not (_SYSTEM_WORDNET / "data.noun").exists():
        return None
    # NLTK opens no file outside of its path.
    nltk.data.path.append(str(_SYSTEM_WORDNET))
    return str(_SYSTEM_WORDNET)


def install_models() -> list[str]:
    """Download the missing models from their makers, and return their names."""
    require_extra("nlp", "spacy")
    downloads = {
        **{name: ["spacy", "download"] for name in PIPELINES.values() if not find_spec(name)},
        **{name: ["nltk.downloader", "-e"] for name in _NLTK_DATA if not nltk_folder(name)},
    }
    for name, command in downloads.items():
        done = subprocess.run(
            [sys.executable, "-Pm", *command, name], stdin=subprocess.DEVNULL, capture_output=True
        )
        invalidate_caches()
        if not (nltk_folder(name) if name in _NLTK_DATA else find_spec(name)):
            lines = (done.stdout + done.stderr).decode(errors="replace").strip().splitlines()
            cause = quoted(lines[-1] if lines else "", 200)
            raise OutputError(
                Phrase(f"Could not download {name}: {cause}.", f"无法下载 {name}：{cause}。"),
                hint=Phrase("Check the connection, and run it again.", "请检查网络后重试。"),
            )
    return list(downloads)
