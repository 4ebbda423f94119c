"""Texts as a pretrained encoder's embeddings, or as its tokens."""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix, product
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Steps
from steelyard.core.values import Kind
from steelyard.features.prepared import Texts
from steelyard.features.step import Step
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.library import LibraryEncoder
from steelyard.language.encoders.loading import Encoder
from steelyard.language.encoders.vocabulary import MOST_TOKENS, Vocabulary, tokens_about
from steelyard.language.encoders.weights import Singles, unit_rows
from steelyard.schema.target import Target

_ROWS_FOR_MOMENTS = 4000
_PENALTIES = np.geomspace(0.03, 300, 9)  # for vectors of unit length
_LEAST = 1e-6  # of a deviation, which is zero where all the texts are the same


class Encoded(Step, frozen=True, eq=False, tag="encoded"):
    """Embeddings that are shifted, scaled and brought to unit length, or linear scores of them."""

    reads: ClassVar[Kind] = "text"
    work: ClassVar[float] = 5000  # without the encoding, which all of a model's steps share
    encoder: str  # its key among the model's encoders
    tokens: Annotated[float, Meta(ge=0)]  # of a typical text
    origins: Singles  # (depths, numbers), for the encoder's last depths
    scales: Singles
    weights: Floats | None = None  # (depths × numbers, scores)

    def __post_init__(self) -> None:
        fits = self.origins.ndim == 2 and self.origins.size and self.scales.shape == self.shape
        if not fits or (
            self.weights is not None and self.weights.shape[:-1] != (self.scales.size,)
        ):
            raise ValueError("each number of an embedding needs an origin, a scale and its weights")

    @classmethod
    def learn(
        cls, column: str, prepared: Texts, target: Target, steps: Steps
    ) -> tuple["Encoded", Matrix | None]:
        """Also return the training rows' features, if they are not what `apply` gives."""
        some = target.rows[:: len(target.rows) // _ROWS_FOR_MOMENTS + 1]
        depths = prepared.encoder(steps.encoder).shape[0] if steps.embedding == "layers" else 1
        prepared.encode(steps.encoder, target.rows)
        vectors = prepared.embeddings(steps.encoder, some, depths).astype(np.float32)
        origins = vectors.mean(axis=0)
        scales = 1 / np.maximum(vectors.std(axis=0), _LEAST)
        if steps.embedding == "plain":
            origins, scales = np.zeros_like(origins), np.ones_like(scales)
        tokens = tokens_about([prepared.texts[at] for at in some]) / len(some)
        step = cls(column, steps.encoder, round(tokens, 1), origins, scales)
        if steps.embedding != "scores":
            return step, None
        wanted = target.task.encode(target.values)
        weights, left_out = _ridge(step.apply(prepared, target.rows), wanted)
        return cls(column, step.encoder, step.tokens, origins, scales, weights), left_out

    @property
    def shape(self) -> tuple[int, ...]:
        return self.origins.shape

    def suits(self, encoder: Encoder) -> bool:
        return self.shape[0] <= encoder.shape[0] and self.shape[1] == encoder.shape[1]

    @property
    def width(self) -> int:
        return self.origins.size if self.weights is None else self.weights.shape[1]

    def names(self, prepared: Texts) -> list[str]:
        return _numbered(self, "embedding" if self.weights is None else "score")

    def apply(self, prepared: Texts, rows: Ints) -> Matrix:
        vectors = prepared.embeddings(self.encoder, rows, len(self.origins)) - self.origins
        vectors *= self.scales
        vectors = unit_rows(vectors.reshape(len(rows), self.origins.size), in_place=True)
        return vectors if self.weights is None else product(vectors, self.weights)


def _ridge(vectors: np.ndarray, wanted: Floats) -> tuple[Floats, Floats]:
    """Return the weights of the best penalty, and each row's scores by a model without that row."""
    wanted = (wanted - wanted.mean(axis=0)) / np.maximum(wanted.std(axis=0), _LEAST)
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    turned = vectors @ axes
    squares, sums = turned**2, turned.T @ wanted

    def fitted(penalty: float) -> tuple[Floats, Floats]:
        shrinkage = 1 / (variances.clip(0) + penalty)
        weights, leverage = shrinkage[:, None] * sums, (squares @ shrinkage)[:, None]
        return axes @ weights, (turned @ weights - leverage * wanted) / (1 - leverage)

    return min(map(fitted, _PENALTIES), key=lambda pair: ((pair[1] - wanted) ** 2).sum())


class Tokenized(Step, frozen=True, eq=False, tag="tokenized"):
    """A text's tokens in order, each as its number plus 1, for a learner that has the encoder."""

    reads: ClassVar[Kind] = "text"
    work: ClassVar[float] = 50_000
    vocabulary: Vocabulary

    @classmethod
    def learn(cls, column: str, prepared: Texts, steps: Steps) -> "Tokenized":
        encoder = prepared.encoder(steps.encoder)
        if not isinstance(encoder, Bert):
            raise InputError(
                Phrase(
                    "Only an encoder of BERT's shape can be fine-tuned.",
                    "只有 BERT 结构的编码器才能微调。",
                )
            )
        return cls(column, encoder.vocabulary)

    @property
    def width(self) -> int:
        return MOST_TOKENS

    def names(self, prepared: Texts) -> list[str]:
        return _numbered(self, "token")

    def apply(self, prepared: Texts, rows: Ints) -> Matrix:
        texts = [self.vocabulary.tokens(prepared.texts[at]) for at in rows]
        values = np.array([token + 1 for text in texts for token in text], dtype=np.float64)
        places = np.array([at for text in texts for at in range(len(text))], dtype=np.int64)
        starts = np.cumsum([0, *map(len, texts)])
        return sparse.csr_array((values, places, starts), shape=(len(rows), MOST_TOKENS))


class Embedded(Step, frozen=True, eq=False, tag="embedded"):
    """The step of model format 1, which names its encoder and does not hold it."""

    reads: ClassVar[Kind] = "text"
    work: ClassVar[float] = 1e7  # for a sentence or two, by a small encoder with no GPU
    encoder: str
    revision: str
    dimensions: int

    @property
    def width(self) -> int:
        return self.dimensions

    def names(self, prepared: Texts) -> list[str]:
        return _numbered(self, "embedding")

    def apply(self, prepared: Texts, rows: Ints) -> Matrix:
        encoder = LibraryEncoder(self.encoder, self.revision, self.dimensions)
        prepared.add_encoder(encoder.key, encoder)
        return prepared.embeddings(encoder.key, rows)[:, 0].astype(np.float64)


def _numbered(step: Any, what: str) -> list[str]:
    return [f"{step.column}: {what} {n + 1}" for n in range(step.width)]
