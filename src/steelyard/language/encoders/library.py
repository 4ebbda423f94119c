"""An encoder that sentence-transformers runs. A model file names it, and does not hold it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from steelyard.core.errors import MissingPartError, ModelFileError, missing_extra, require_extra
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Part
from steelyard.language.encoders import folders, hub
from steelyard.language.encoders.hub_cache import cached_commit

_SAFE_RELEASE = 6  # of sentence-transformers. Earlier ones run the code in any local folder.
_TEXTS_A_TASK = 1024
_WORK_A_SQUARED_WIDTH = 2.5  # nanoseconds, if it has twelve layers and no GPU


class LibraryEncoder(Part, frozen=True, tag_field="kind", tag="library"):
    dtype: ClassVar[type] = np.float32
    has_threads: ClassVar[bool] = True  # or a GPU
    name: str
    revision: str  # a commit on the hub, or a folder's digest
    width: Annotated[int, Meta(ge=1)]

    @classmethod
    def of(cls, name: str, revision: str) -> "LibraryEncoder":
        return cls(name, revision, _load(name, revision).encode([""]).shape[1])

    @property
    def key(self) -> str:
        # A digest says which encoder it is, wherever its folder may be.
        return f"{'' if folders.is_digest(self.revision) else self.name}\0{self.revision}"

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.width

    @property
    def work_a_token(self) -> float:
        return _WORK_A_SQUARED_WIDTH * self.width**2

    def tasks(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Group texts of like length, which fill the batches best."""
        ordered = sorted(texts, key=len)
        return (ordered[at : at + _TEXTS_A_TASK] for at in range(0, len(texts), _TEXTS_A_TASK))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        model = _load(self.name, self.revision)
        vectors = model.encode(list(texts), batch_size=64, normalize_embeddings=True)
        if vectors.shape[1] != self.width:
            raise ModelFileError(
                Phrase(
                    "The encoder is not the one the model was made with.",
                    "编码器与训练模型时所用的不同。",
                )
            )
        return vectors.astype(np.float32)[:, None]


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> Any:
    load = _loader()
    if folders.is_digest(revision):
        folder = _saved_folder(folders.anchored(name), revision)
        try:
            return load(str(folder), local_files_only=True)
        except Exception as error:  # the libraries have many kinds
            raise hub.unavailable(name, error) from error
    if Path(folders.anchored(name)).is_absolute():
        raise hub.unavailable(
            name,
            Phrase("a folder has the same name", "有一个文件夹与它同名"),
            Phrase("Run the command from another folder.", "请在其他文件夹中运行该命令。"),
        )
    if cached_commit(name, revision):
        with suppress(Exception):  # as when a download was cut short
            return load(name, revision=revision, local_files_only=True)
    hub.require_file(name, revision, "config.json")
    try:
        with hub.client_held_to_mirror():
            return load(name, revision=revision, token=hub.token_for(name))
    except Exception as error:
        raise hub.unavailable(name, error, hub.NAME_HINT + hub.connection_hint()) from error


def _loader() -> Callable[..., Any]:
    """Return a function that loads a model and runs none of its code. It takes any GPU."""
    require_extra("deep", "sentence_transformers")
    import sentence_transformers

    found = sentence_transformers.__version__
    if int(found.partition(".")[0]) < _SAFE_RELEASE:
        raise MissingPartError(
            Phrase(
                f"sentence-transformers {found} would run any code in an encoder's folder, so "
                f"Steelyard needs {_SAFE_RELEASE} or later.",
                f"sentence-transformers {found} 会运行编码器文件夹中的任意代码，"
                f"因此需要 {_SAFE_RELEASE} 或更高版本。",
            ),
            missing_extra("deep").hint,
        )
    from transformers.utils import logging

    logging.disable_progress_bar()
    return partial(sentence_transformers.SentenceTransformer, trust_remote_code=False)


def _saved_folder(name: str, digest: str) -> Path:
    places = folders.places_of(name)
    for place in places:
        with suppress(OSError):
            if folders.has_digest(place, digest):
                return place
    changed = Phrase(
        "its files have changed since the model was trained", "其文件在训练之后已被改动"
    )
    raise hub.unavailable(
        name,
        changed if places else Phrase("its folder is missing", "找不到它的文件夹"),
        Phrase(
            "Put the original folder back, or a copy of it in the working folder.",
            "请把原来的文件夹放回原处，或复制一份到当前文件夹。",
        ),
    )
