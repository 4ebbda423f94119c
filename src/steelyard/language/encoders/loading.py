"""From an encoder's name or folder to the encoder."""

import re
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.language.encoders import checkpoint, download, folders, hub
from steelyard.language.encoders.bert import Bert, require_runtime
from steelyard.language.encoders.catalog import PUBLISHED, Published, spellings_for
from steelyard.language.encoders.hub_cache import HubFile, cached_commit
from steelyard.language.encoders.library import LibraryEncoder

Encoder: TypeAlias = Bert | LibraryEncoder

_PATH = re.compile(r"[.~/]|.*[\\:]")  # as no name on the hub is written
_WEIGHTS = (checkpoint.TOKENIZER, checkpoint.TENSORS)
_ANY_WEIGHTS = (checkpoint.TENSORS, "pytorch_model.bin")


def load_encoder(name: str, progress: Progress = no_progress) -> Encoder:
    """Return a `Bert` if the model has that shape, or else one that needs the extra `deep`."""
    path = Path(folders.anchored(name))
    if path.is_absolute() or _PATH.match(name):
        return _of_folder(name, path)
    if known := PUBLISHED.get(name):
        require_runtime()
        download.fetch(files := files_of(known), progress)
        return _read(files[0].path.parent, name, "")
    return _of_hub(name, progress)


def files_of(published: Published) -> list[HubFile]:
    return [
        HubFile(published.name, published.revision, *name_and_digest)
        for name_and_digest in published.digests.items()
    ]


def _of_hub(name: str, progress: Progress) -> Encoder:
    commit = hub.revision_of(name)
    file = partial(HubFile, name, commit)
    is_cached = bool(cached_commit(name, commit))
    # The settings come first, so that a copy which has its vocabulary has them too.
    settings = [*map(file, checkpoint.SETTINGS)]
    if not is_cached:
        settings.append(file(checkpoint.CARD))
    elif not file(checkpoint.MODULES).path.exists():
        settings = []
    settings = [setting for setting in settings if _is_offered(setting, is_optional=is_cached)]
    download.fetch([config := file(checkpoint.CONFIG), *settings], progress)
    weights = [*map(file, _WEIGHTS)]
    is_whole = is_cached and any(file(filename).path.exists() for filename in _ANY_WEIGHTS)
    offered = (_is_offered(weight, is_optional=is_whole) for weight in weights)
    if _is_bert(config.path.parent, name) and all(offered):
        require_runtime()
        download.fetch(weights, progress)
        return _read(config.path.parent, name, "")
    return LibraryEncoder.of(name, commit)


def _is_offered(file: HubFile, *, is_optional: bool) -> bool:
    """A copy that is whole without this file needs no connection."""
    try:
        return download.is_offered(file)
    except InputError:
        if is_optional:
            return False
        raise


def _of_folder(name: str, folder: Path) -> Encoder:
    if not folders.holds_encoder(folder):
        raise hub.unavailable(name, Phrase("no model is there", "该位置没有模型"))
    try:
        digest = folders.digest_of(folder)
    except OSError as error:
        raise hub.unavailable(name, error) from error
    if _is_bert(folder, name) and all((folder / weight).is_file() for weight in _WEIGHTS):
        require_runtime()
        weights = folders.content_digest(folder / checkpoint.TENSORS).hex()
        known = (
            name for name, published in PUBLISHED.items() if weights in published.digests.values()
        )
        return _read(folder, next(known, folder.name), digest)
    return LibraryEncoder.of(str(folder), digest)


def _is_bert(folder: Path, name: str) -> bool:
    try:
        return checkpoint.has_berts_shape(folder)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise hub.unavailable(name, error) from error


@lru_cache(maxsize=2)
def _read(folder: Path, name: str, digest: str) -> Bert:
    """`digest` tells an edited folder from the one that was read before."""
    try:
        bert = checkpoint.read_bert(folder, name)
        if known := PUBLISHED.get(name):
            vocabulary = replace(
                bert.vocabulary,
                window=min(known.window, bert.vocabulary.window),
                prefix=known.prefix,
                lowercase=known.lowercase,
                spellings=spellings_for(known.language),
            )
            bert = replace(bert, vocabulary=vocabulary, licence=known.licence)
        bert.vocabulary.tokens("")  # a damaged vocabulary shows now
    except Exception as error:  # the libraries have many kinds
        again = Phrase(f"Delete {folder}, and get it again.", f"请删除 {folder} 后重新获取。")
        raise hub.unavailable(name, error, again) from error
    return bert
