"""From an encoder's name or folder to the encoder."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.language.encoders import checkpoint, folders, hub
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import PUBLISHED
from steelyard.language.encoders.library import LibraryEncoder

Encoder: TypeAlias = Bert | LibraryEncoder

_PATH = re.compile(r"[.~/]|.*[\\:]")  # as no name on the hub is written
_WEIGHTS = (checkpoint.TOKENIZER, checkpoint.TENSORS)


def load_encoder(name: str, progress: Progress = no_progress) -> Encoder:
    """Return a `Bert` if the model has that shape, or else one that needs the extra `deep`."""
    path = Path(folders.anchored(name))
    if path.is_absolute() or _PATH.match(name):
        return _of_folder(name, path)
    if known := PUBLISHED.get(name):
        files = (checkpoint.CONFIG, *_WEIGHTS)
        return _read(hub.fetch(name, known.revision, files, progress, known.megabytes), name, "")
    revision = hub.revision_of(name)
    if not hub.cached_commit(name, revision):
        hub.fetch_any(name, revision, (checkpoint.CONFIG, *checkpoint.SETTINGS))
    folder = hub.fetch(name, revision, (checkpoint.CONFIG,), progress)
    if _is_bert(folder, name) and hub.offers(name, revision, _WEIGHTS):
        return _read(hub.fetch(name, revision, _WEIGHTS, progress), name, "")
    return LibraryEncoder.of(name, revision)


def _of_folder(name: str, folder: Path) -> Encoder:
    if not folders.holds_encoder(folder):
        raise hub.unavailable(name, Phrase("no model is there", "该位置没有模型"))
    try:
        digest = folders.digest_of(folder)
    except OSError as error:
        raise hub.unavailable(name, error) from error
    if _is_bert(folder, name) and all((folder / each).is_file() for each in _WEIGHTS):
        weights = folders.content_digest(folder / checkpoint.TENSORS).hex()
        known = (each.name for each in PUBLISHED.values() if weights.startswith(each.weights))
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
            reading = {"prefix": known.prefix, "lowercase": known.lowercase}
            window = min(known.window, bert.vocabulary.window)
            bert = replace(bert, vocabulary=replace(bert.vocabulary, window=window, **reading))
        bert.vocabulary.tokens("")  # a damaged vocabulary shows now
    except Exception as error:  # the libraries have many kinds
        again = Phrase(f"Delete {folder}, and get it again.", f"请删除 {folder} 后重新获取。")
        raise hub.unavailable(name, error, again) from error
    return bert
