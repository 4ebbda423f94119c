"""The models that the extra named nlp needs, and how a user gets them."""

import os
import re
import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from steelyard.core.errors import MissingPartError, OutputError, require_extra
from steelyard.core.messages import Phrase, quoted
from steelyard.text.nltk_import import import_nltk

PIPELINE = "en_core_web_sm"
_NLTK_DATA = {"wordnet": "corpora/wordnet.zip/wordnet/", "rslp": "stemmers/rslp"}
_SYSTEM_WORDNET = Path("/usr/share/wordnet")
# spaCy's command would wrap its errors in boxes. It runs apart because it prints, and exits.
_SPACY_DOWNLOAD = "import sys, spacy.cli; spacy.cli.download(sys.argv[1])"
# An error from Python, pip or spaCy, up to the next blank line.
_ERROR = re.compile(r"^(?:[\w.]*(?:Error|Exception|Timeout):|ERROR:|error:|✘).*(?:\n.+)*", re.M)
_NLTK_PROXY_SWITCH = "NLTK_ALLOW_PROXIED_URLOPEN"
_BY_HAND = Phrase("To install by hand, see docs/text.md.", "手动安装的方法见 docs/text.md。")


def missing_model(name: str) -> MissingPartError:
    return MissingPartError(
        Phrase(f"The model {name} is not installed.", f"尚未安装模型 {name}。"),
        hint=Phrase("Run: steelyard text install", "请运行：steelyard text install"),
    )


def nltk_folder(name: str) -> object | None:
    """Find NLTK's own download or, for WordNet, the system's package."""
    nltk = import_nltk()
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
    pipelines = [] if find_spec(PIPELINE) else [PIPELINE]
    corpora = [name for name in _NLTK_DATA if not nltk_folder(name)]
    for name in pipelines:
        _download_pipeline(name)
    for name in corpora:
        _download_nltk_data(name)
    return pipelines + corpora


def _download_pipeline(name: str) -> None:
    done = subprocess.run(
        [sys.executable, "-Pc", _SPACY_DOWNLOAD, name],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"},
    )
    invalidate_caches()
    if not find_spec(name):
        said = "\n".join((done.stdout + b"\n" + done.stderr).decode(errors="replace").splitlines())
        errors = _ERROR.findall(said) or said.strip().splitlines() or [""]
        raise _failed(name, errors[-1])


def _download_nltk_data(name: str) -> None:
    import_nltk()
    from nltk.downloader import Downloader, ErrorMessage

    try:
        steps = Downloader(os.environ.get("NLTK_DOWNLOAD_URL")).incr_download(name)
        cause = next((str(step.message) for step in steps if isinstance(step, ErrorMessage)), "")
    except Exception as error:  # a proxy's login page is not XML, and a folder may be read-only
        cause = f"{type(error).__name__}: {error}"
    if _NLTK_PROXY_SWITCH in cause:
        # The refusal is a safeguard, which only the user can waive.
        raise OutputError(
            Phrase(
                f"Could not download {name}: NLTK refuses to download through a proxy.",
                f"无法下载 {name}：NLTK 拒绝通过代理下载。",
            ),
            hint=Phrase(
                f"If you trust yours, set the environment variable {_NLTK_PROXY_SWITCH} to 1.",
                f"如果你信任该代理，请把环境变量 {_NLTK_PROXY_SWITCH} 设为 1。",
            )
            + _BY_HAND,
        )
    if not nltk_folder(name):
        raise _failed(name, cause)


def _failed(name: str, message: str) -> OutputError:
    # urllib3 puts the cause last, after the address.
    cause = quoted(" ".join(message.rpartition("(Caused by ")[2].split()), 500)
    check = Phrase(
        "Check the connection and any proxy (HTTPS_PROXY), and run it again.",
        "请检查网络和代理（HTTPS_PROXY）后重试。",
    )
    return OutputError(
        Phrase(f"Could not download {name}: {cause}.", f"无法下载 {name}：{cause}。"),
        hint=check + _BY_HAND,
    )
