"""An encoder on the Hugging Face hub: what its cache holds, and whether the hub can be reached.

Left alone, the hub's client retries every file for minutes, even when it has the model.
"""

import json
import threading
from concurrent.futures import Future
from pathlib import Path

from steelyard.core.caches import can_write
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted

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

    def cached(file: str) -> object:
        return try_to_load_from_cache(name, file, revision=revision)

    try:
        config = cached("config.json")
        if not isinstance(config, str) or Path(config).parts[0] == "~":
            return None
        # Without either of these a model loads in silence, and gives other vectors. The cache also
        # records that the hub has no modules.json, though not from every mirror.
        has_words = any(isinstance(cached(file), str) for file in _VOCABULARIES)
        is_whole = has_words and (cached("modules.json") is not None or _is_plain(Path(config)))
    except (ValueError, OSError):  # not a name, or not a cache that this user may read
        return None
    return Path(config).parent.name if is_whole or constants.HF_HUB_OFFLINE else None


def _is_plain(config: Path) -> bool:
    """Return whether a model still has its head, as a BertForMaskedLM does, and so no modules."""
    return any("For" in each for each in json.loads(config.read_bytes()).get("architectures") or ())


def current_commit(name: str) -> str:
    """Return the hub's newest commit. Downloading a file also records that in the cache."""
    from huggingface_hub import hf_hub_download

    require_download(name)
    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:
        raise unavailable(name, error, CONNECTION_HINT) from error


def require_download(name: str, revision: str | None = None) -> None:
    """Ask the hub once, and raise within seconds if a download could not work."""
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
        commit = _ask(name, revision, constants.HF_HUB_ETAG_TIMEOUT)
    except TimeoutError as error:
        silent = Phrase("the hub does not answer", "模型站点没有响应")
        raise unavailable(name, silent, CONNECTION_HINT) from error
    except Exception as error:  # the client has many kinds for networks
        hint = NAME_HINT if isinstance(error, wrong_name) else CONNECTION_HINT
        raise unavailable(name, error, hint) from error
    if not commit:  # as from a network's login page
        stranger = Phrase("the answer is not the hub's", "收到的响应并非来自模型站点")
        raise unavailable(name, stranger, CONNECTION_HINT)


def _ask(name: str, revision: str | None, seconds: float) -> str | None:
    """Keep to one deadline. A socket's own starts again at each address, and leaves out DNS."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answer = Future[str | None]()

    def ask() -> None:
        try:
            url = hf_hub_url(name, "config.json", revision=revision)
            answer.set_result(get_hf_file_metadata(url).commit_hash)
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(min(seconds, threading.TIMEOUT_MAX))
