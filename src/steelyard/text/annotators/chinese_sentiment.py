"""Chinese sentiment: a kernel ridge head on the Chinese encoder, fitted when it is first used."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

import numpy as np

from steelyard.core.arrays import Floats, product
from steelyard.core.values import Progress
from steelyard.language.encoders.catalog import CHINESE
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.language.encoders.weights import unit_rows

CLASSES = ("positive", "negative", "neutral")
_AFFIRMED = ("很{}", "太{}了", "我觉得挺{}的", "真的非常{}", "这个好{}啊", "特别{}！", "比较{}")
_NEGATED = ("不{}", "我觉得不{}", "一点也不{}", "并不{}", "这个不太{}", "不是很{}", "根本不{}！")
_DEPTHS = 3  # the last ones; the middle layers keep more of the negations
_PENALTY = 0.2
_LOGIT_UNIT = 6.0  # spreads the fitted shares over 0 to 1, and changes no label


def labelled_sentences() -> dict[str, int]:
    """Return each sentence's place in `CLASSES`."""
    sections: dict[str, list[str]] = {}
    for line in (files(__package__) / "chinese_sentiment.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = sections[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            section += line.split("|")
    labelled = {}
    for label, name in enumerate(CLASSES[:2]):
        # Each word is met with and without a negation, so that neither alone tells the label.
        for at, word in enumerate(sections[f"{name} words"]):
            labelled[word] = label
            for turn in (2 * at, 2 * at + 1):
                labelled[_AFFIRMED[turn % len(_AFFIRMED)].format(word)] = label
                labelled[_NEGATED[turn % len(_NEGATED)].format(word)] = 1 - label
    return labelled | {word: at for at, name in enumerate(CLASSES) for word in sections[name]}


@dataclass(frozen=True)
class Head:
    encoder: Encoder
    mean: np.ndarray
    deviation: np.ndarray
    support: np.ndarray  # (features, sentences)
    weights: np.ndarray

    def logits(self, texts: Sequence[str], jobs: int | None, *, keep: bool = False) -> Floats:
        """Return a score for each of `CLASSES`."""
        embeddings = embed(self.encoder, texts, jobs, keep=keep)
        vectors = (_features(embeddings) - self.mean) / self.deviation
        cosines = product(unit_rows(vectors), self.support).astype(np.float64)
        return _LOGIT_UNIT * product(np.exp(cosines - 1), self.weights)


def load_head(jobs: int | None, progress: Progress) -> Head:
    return _head(load_encoder(CHINESE.name, progress), jobs)


@lru_cache(maxsize=1)
def _head(encoder: Encoder, jobs: int | None) -> Head:
    labelled = labelled_sentences()
    vectors = _features(embed(encoder, list(labelled), jobs, keep=True))
    mean, deviation = vectors.mean(axis=0), vectors.std(axis=0)
    points = unit_rows((vectors - mean) / deviation).astype(np.float64)
    kernel = np.exp(points @ points.T - 1) + _PENALTY * np.eye(len(points))
    wanted = np.eye(len(CLASSES))[list(labelled.values())] - 1 / len(CLASSES)
    support = np.ascontiguousarray(points.T, np.float32)
    return Head(encoder, mean, deviation, support, np.linalg.solve(kernel, wanted))


def _features(embeddings: np.ndarray) -> np.ndarray:
    return embeddings[:, -_DEPTHS:].reshape(len(embeddings), -1).astype(np.float32)
