"""Asking the Hugging Face hub, or a mirror of it, about an encoder.

Left alone, the hub's client retries every file for minutes, even when it has the model.
"""

import os
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from steelyard.core.caches import can_write
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.language.encoders.catalog import PUBLISHED
from steelyard.language.encoders.hub_cache import HubFile, cache_folder, cached_commit, set_newest

WAITS = (1, 2, 4)  # seconds, before each further try
NAME_HINT = Phrase(
    "Give a sentence-transformers model's full name or folder.",
    "请给出 sentence-transformers 模型的全名或所在文件夹。",
)

_SECONDS_TO_ANSWER = 6  # enough for a slow line to another continent
_HOME = "https://huggingface.co"


def mirror() -> str | None:
    """Return the host that stands in for the hub, if there is one."""
    from huggingface_hub import constants

    if constants.ENDPOINT == _HOME:
        return None
    return urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2] or constants.ENDPOINT


def connection_hint() -> Phrase:
    if host := mirror():
        return Phrase(
            f"Check the connection to the mirror {quoted(host)}, or set HF_ENDPOINT to another.",
            f"请检查与镜像站 {quoted(host)} 的连接，或把 HF_ENDPOINT 设为另一个镜像站的地址。",
        )
    return Phrase(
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


def url_of(file: HubFile) -> str:
    """Return the address at which a person can get a file."""
    return f"{_HOME}/{file.name}/resolve/{file.commit}/{file.file}"


def token_for(name: str) -> bool | None:
    """A saved token is for Hugging Face alone, and the default encoders need none."""
    return False if mirror() or name in PUBLISHED else None


@contextmanager
def client_held_to_mirror() -> Iterator[None]:
    """Keep another library's downloads from taking a token to a mirror, or leaving it for Xet."""
    from huggingface_hub import constants

    before = constants.HF_HUB_DISABLE_XET, constants.HF_HUB_DISABLE_IMPLICIT_TOKEN
    if mirror():
        constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_IMPLICIT_TOKEN = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET, constants.HF_HUB_DISABLE_IMPLICIT_TOKEN = before


@lru_cache(maxsize=4)
def revision_of(name: str) -> str:
    """Return the commit of the copy in the cache, or else the hub's newest."""
    if not (commit := cached_commit(name)):
        set_newest(name, commit := require_file(name, None, "config.json").commit_hash)
    return commit


def require_file(name: str, revision: str | None, file: str) -> Any:
    if (found := metadata(name, revision, file)) is None:
        raise unavailable(
            name, Phrase(f"the hub has no {file} for it", f"模型站点上没有它的 {file}")
        )
    return found


def metadata(name: str, revision: str | None, file: str) -> Any:
    """Return a file's size and digest, or None if there is no such file. Raise within seconds."""
    from huggingface_hub import errors

    require_cache(name)
    try:
        answer = _ask_patiently(name, revision, file)
    except TimeoutError as error:
        silent = Phrase("the hub does not answer", "模型站点没有响应")
        raise unavailable(name, silent, connection_hint()) from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise unavailable(name, error) from error
    except Exception as error:  # the client has many kinds for networks
        if status_of(error) == 404:
            return None
        raise unavailable(name, error, connection_hint()) from error
    if not re.fullmatch("[0-9a-f]{40}", answer.commit_hash or ""):  # as from a login page
        stranger = Phrase("the answer is not the hub's", "收到的响应并非来自模型站点")
        raise unavailable(name, stranger, connection_hint())
    return answer


def require_cache(name: str) -> None:
    cache = cache_folder()
    if cache.parts[:1] == ("~",) or not can_write(cache):
        hint = Phrase(
            "Set the environment variable HF_HOME to a folder of your own.",
            "请把环境变量 HF_HOME 设为你自己的文件夹。",
        )
        raise unavailable(name, Phrase(f"{cache} cannot be written", f"无法写入 {cache}"), hint)


def status_of(error: Exception) -> int:
    return getattr(getattr(error, "response", None), "status_code", 0)


def is_busy(error: Exception) -> bool:
    return status_of(error) in (408, 429) or status_of(error) >= 500


def _ask_patiently(name: str, revision: str | None, file: str) -> Any:
    for wait in WAITS:
        try:
            return _ask(name, revision, file)
        except Exception as error:
            if not is_busy(error):
                raise
        time.sleep(wait)
    return _ask(name, revision, file)


def _ask(name: str, revision: str | None, file: str) -> Any:
    """Keep to one deadline. A socket's own starts again at each address, and leaves out DNS."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    answer = Future[Any]()

    def ask() -> None:
        try:
            url = hf_hub_url(name, file, revision=revision)
            headers = {"Accept": "*/*"}  # in place of the one that asks for Xet
            answer.set_result(get_hf_file_metadata(url, token_for(name), headers=headers))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    is_chosen = "HF_HUB_ETAG_TIMEOUT" in os.environ
    seconds = constants.HF_HUB_ETAG_TIMEOUT if is_chosen else _SECONDS_TO_ANSWER
    return answer.result(min(seconds, threading.TIMEOUT_MAX))
