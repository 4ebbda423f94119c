"""An encoder on the Hugging Face hub: what its cache holds, and whether the hub can be reached.

Left alone, the hub's client retries every file for minutes, even when it has the model.
"""

import json
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from steelyard.core.caches import can_write
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import Notice, Progress, no_progress

_SECONDS_TO_ANSWER = 6  # enough for a slow line to another continent
_VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json"),
    *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
)
NAME_HINT = Phrase(
    "Give a sentence-transformers model's full name or folder.",
    "请给出 sentence-transformers 模型的全名或所在文件夹。",
)
CONNECTION_HINT = Phrase(
    "Check the connection and any proxy. If Hugging Face is blocked where you are, set the "
    "environment variable HF_ENDPOINT to a mirror's address.",
    "请检查网络和代理。如果无法访问 Hugging Face，请把环境变量 HF_ENDPOINT 设为镜像站的地址。",
)


def unavailable(name: str, cause: Phrase | Exception, hint: Phrase = NAME_HINT) -> InputError:
    if isinstance(cause, Exception):
        said = quoted(str(cause).strip().partition("\n")[0] or type(cause).__name__, 240)
        cause = Phrase(said, said)
    return InputError(
        Phrase(
            f"Cannot load the encoder {quoted(name, 200)}: {cause:en}.",
            f"无法加载编码器 {quoted(name, 200)}：{cause:zh}。",
        ),
        hint,
    )


def cached_commit(name: str, revision: str | None = None) -> str | None:
    """Return the commit of the copy in the cache, unless that is only a part of the model."""
    from huggingface_hub import constants, try_to_load_from_cache

    if not (config := _cached(name, revision, "config.json")):
        return None
    try:
        # Without either of these a model loads in silence, and gives other vectors. The cache also
        # records that the hub has no modules.json, though not from every mirror.
        has_words = any(_cached(name, revision, file) for file in _VOCABULARIES)
        modules = try_to_load_from_cache(name, "modules.json", revision=revision)
        is_whole = has_words and (modules is not None or _is_plain(config))
    except (ValueError, OSError):  # a damaged cache, or one that this user may not read
        return None
    return config.parent.name if is_whole or constants.HF_HUB_OFFLINE else None


def _is_plain(config: Path) -> bool:
    """Return whether a model still has its head, as a BertForMaskedLM does, and so no modules."""
    return any("For" in each for each in json.loads(config.read_bytes()).get("architectures") or ())


@lru_cache(maxsize=4)
def revision_of(name: str) -> str:
    """Return the commit of the copy in the cache, or else the hub's newest."""
    from huggingface_hub import hf_hub_download

    if cached := cached_commit(name):
        return cached
    require_download(name)
    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:
        raise unavailable(name, error, CONNECTION_HINT) from error


def _cached(name: str, revision: str | None, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, OSError):
        path = try_to_load_from_cache(name, file, revision=revision)
        return Path(path) if isinstance(path, str) and Path(path).parts[0] != "~" else None
    return None


def fetch(
    name: str, revision: str, files: Sequence[str], progress: Progress, megabytes: int = 0
) -> Path:
    """Return the cache's folder with these files, downloading any that it lacks."""
    from huggingface_hub import hf_hub_download

    found = {file: _cached(name, revision, file) for file in files}
    if missing := [file for file in files if not found[file]]:
        size = require_download(name, revision, missing[-1])
        bar = _announced(name, megabytes or round(size / 1e6), progress)
        try:
            for file in missing:
                found[file] = Path(hf_hub_download(name, file, revision=revision, tqdm_class=bar))
        except InputError:
            raise
        except Exception as error:
            raise unavailable(name, error, CONNECTION_HINT) from error
    return Path(str(found[files[0]])).parent


def _announced(name: str, megabytes: int, progress: Progress) -> Any:
    """Say what is downloaded, and return the class of the bar that the client is to move."""
    from huggingface_hub.utils.tqdm import tqdm

    notice = Notice(
        f"Downloading the encoder {quoted(name, 200)}, {megabytes} MB, once only",
        f"正在下载编码器 {quoted(name, 200)}（{megabytes} MB，只需一次）",
    )
    if progress is no_progress:
        print(notice.en, file=sys.stderr)
        return None
    progress(notice, 0, megabytes)

    class Bar(tqdm):
        done = 0.0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self.done = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            before, self.done = int(self.done / 1e6), self.done + (n or 0)
            if int(self.done / 1e6) > before:
                progress(notice, min(int(self.done / 1e6), megabytes), megabytes)

    return Bar


def fetch_any(name: str, revision: str, files: Sequence[str]) -> None:
    """Download those of some small files that the model has."""
    from huggingface_hub import errors, hf_hub_download

    require_download(name, revision)
    for file in files:
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, file, revision=revision)


def offers(name: str, revision: str, files: Sequence[str]) -> bool:
    """Return whether the cache or the hub has each of these files."""
    for file in (each for each in files if not _cached(name, revision, each)):
        try:
            _ask(name, revision, file)
        except Exception:  # a library that tries in its turn says why
            return False
    return True


def require_download(name: str, revision: str | None = None, file: str = "config.json") -> int:
    """Ask the hub once for a file's size, and raise within seconds if it could not be had."""
    from huggingface_hub import constants, errors

    # With no home folder, the client would make one named ~ in the working folder.
    cache = Path(constants.HF_HUB_CACHE)
    if cache.parts[:1] == ("~",) or not can_write(cache):
        raise unavailable(
            name,
            Phrase(f"{cache} cannot be written", f"无法写入 {cache}"),
            Phrase(
                "Set the environment variable HF_HOME to a folder of your own.",
                "请把环境变量 HF_HOME 设为你自己的文件夹。",
            ),
        )
    wrong_name = (
        *(errors.HFValidationError, errors.RepositoryNotFoundError),
        *(errors.RevisionNotFoundError, errors.EntryNotFoundError),
    )
    try:
        answer = _ask(name, revision, file)
    except TimeoutError as error:
        silent = Phrase("the hub does not answer", "模型站点没有响应")
        raise unavailable(name, silent, CONNECTION_HINT) from error
    except Exception as error:  # the client has many kinds for networks
        hint = NAME_HINT if isinstance(error, wrong_name) else CONNECTION_HINT
        raise unavailable(name, error, hint) from error
    if not answer.commit_hash:  # as from a network's login page
        stranger = Phrase("the answer is not the hub's", "收到的响应并非来自模型站点")
        raise unavailable(name, stranger, CONNECTION_HINT)
    return answer.size or 0


def _ask(name: str, revision: str | None, file: str) -> Any:
    """Keep to one deadline. A socket's own starts again at each address, and leaves out DNS."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    answer = Future[Any]()

    def ask() -> None:
        try:
            url = hf_hub_url(name, file, revision=revision)
            answer.set_result(get_hf_file_metadata(url))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    is_chosen = "HF_HUB_ETAG_TIMEOUT" in os.environ
    seconds = constants.HF_HUB_ETAG_TIMEOUT if is_chosen else _SECONDS_TO_ANSWER
    return answer.result(min(seconds, threading.TIMEOUT_MAX))
