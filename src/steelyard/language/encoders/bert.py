"""An encoder of BERT's shape, whole: its weights, its vocabulary, and its pooling."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module, metadata
from typing import TYPE_CHECKING, ClassVar, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from steelyard.core.errors import MissingPartError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Part
from steelyard.language.encoders.vocabulary import Tokens, Vocabulary
from steelyard.language.encoders.weights import BertWeights, Singles

if TYPE_CHECKING:
    from steelyard.language.encoders.graph import Forward

Pooling = Literal["mean", "cls", "max"]

_TOKENS_AT_ONCE = 384  # their states stay in the processor's cache
_TOKENS_A_TASK = 2500  # about a second of work, which is all that an interrupted run loses
_WORK_A_WEIGHT = 0.0045  # nanoseconds, for each token
_WORK_A_STATE = 17.0  # for all else that a layer does to each of a token's numbers
_COMPILING = threading.Lock()  # or each thread would make a copy of the weights


def work_a_token(width: int, layers: int) -> float:
    return layers * width * (12 * width * _WORK_A_WEIGHT + _WORK_A_STATE)


@cache
def runtime_version() -> str:
    """Releases may round differently, so what one has computed is not kept for another."""
    return next((found.version for found in metadata.distributions(name="onnxruntime")), "")


def require_runtime() -> None:
    try:
        import_module("steelyard.language.encoders.graph")
    except (ImportError, OSError) as error:
        cause = quoted(str(error), 160)
        raise MissingPartError(
            Phrase(
                f"ONNX Runtime, which runs the text encoder, cannot be loaded: {cause}.",
                f"无法加载用于运行文本编码器的 ONNX Runtime：{cause}。",
            ),
            Phrase(
                "On Windows, install the Microsoft Visual C++ Redistributable. Or install the "
                "package onnxruntime again.",
                "在 Windows 上请安装 Microsoft Visual C++ 可再发行程序包，或重新安装 onnxruntime。",
            ),
        ) from error


class Bert(Part, frozen=True, eq=False, dict=True, tag_field="kind", tag="bert"):
    dtype: ClassVar[type] = np.float16
    has_threads: ClassVar[bool] = False
    name: str  # of the published model
    weights: BertWeights
    vocabulary: Vocabulary
    pooling: Pooling = "mean"
    licence: str = ""  # as its model card names it

    def __post_init__(self) -> None:
        words, positions = len(self.weights.words.values), len(self.weights.positions)
        if self.vocabulary.window > positions or self.vocabulary.size != words:
            raise ValueError("the encoder's vocabulary does not suit its weights")

    @cached_property
    def key(self) -> str:
        """A digest of everything that decides its embeddings."""
        digest = hashlib.sha256()
        fields = msgspec.json.encode(self, enc_hook=lambda array: digest.update(array.ravel()))
        digest.update(fields)
        return digest.hexdigest()

    @property
    def shape(self) -> tuple[int, int]:
        """Of one text's embeddings: the depths, and the numbers at each."""
        return len(self.weights.depths), self.weights.width

    @property
    def work_a_token(self) -> float:
        return work_a_token(self.weights.width, len(self.weights.layers))

    def with_layers(self, count: int) -> "Bert":
        if count >= len(self.weights.layers):
            return self
        weights = msgspec.structs.replace(self.weights, layers=self.weights.layers[:count])
        return msgspec.structs.replace(self, weights=weights)

    @cached_property
    def _forward(self) -> "Forward":
        require_runtime()
        from steelyard.language.encoders.graph import compiled

        return compiled(self.weights)

    def states(self, windows: Sequence[Tokens]) -> Iterator[tuple[list[int], list[Singles]]]:
        """Yield the places of some windows, and their (windows, tokens, width) at each depth."""
        with _COMPILING:
            forward = self._forward
        for batch in _batches(windows):
            yield batch, forward(np.array([windows[at] for at in batch]))

    def tasks(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Group texts of like length, which fill the batches best."""
        lengths = {text: len(self.vocabulary.tokens(text)) + 2 for text in texts}
        ordered = sorted(texts, key=lengths.__getitem__)
        return in_tasks(ordered, [lengths[text] for text in ordered], _TOKENS_A_TASK)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        return self.encode_tokens([self.vocabulary.tokens(text) for text in texts])

    def encode_tokens(self, texts: Sequence[Tokens]) -> NDArray[np.float16]:
        """Return each text's pooled states at each depth, averaged over its windows."""
        parts = [self.vocabulary.windows(tokens) for tokens in texts]
        windows = [window for part in parts for window in part]
        pooled = np.empty((len(windows), *self.shape), np.float32)
        for batch, states in self.states(windows):
            pooled[batch] = np.stack([self._pooled(state) for state in states], axis=1)
        counts = np.array([len(part) for part in parts], dtype=np.int64)
        means = np.add.reduceat(pooled, counts.cumsum() - counts) / counts[:, None, None]
        return means.astype(np.float16)

    def _pooled(self, states: np.ndarray) -> np.ndarray:
        if self.pooling == "cls":
            return states[:, 0]
        return states.max(axis=1) if self.pooling == "max" else states.mean(axis=1)


def in_tasks(texts: Sequence[str], sizes: Sequence[int], enough: int) -> Iterator[list[str]]:
    """Cut texts into runs, each of which ends once its sizes add up to `enough`."""
    task = list[str]()
    total = 0
    for text, size in zip(texts, sizes, strict=True):
        task.append(text)
        total += size
        if total >= enough:
            yield task
            task = []
            total = 0
    if task:
        yield task


def _batches(windows: Sequence[Tokens]) -> Iterator[list[int]]:
    """Yield the places of windows of one length."""
    alike = defaultdict[int, list[int]](list)
    for at, window in enumerate(windows):
        alike[len(window)].append(at)
    for length, places in alike.items():
        size = max(_TOKENS_AT_ONCE // length, 1)
        yield from (places[start : start + size] for start in range(0, len(places), size))
