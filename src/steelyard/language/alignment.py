"""How alike two texts are to an encoder: as wholes, and token by token (BERTScore)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from steelyard.language.encoders.bert import Bert, in_tasks
from steelyard.language.encoders.loading import Encoder
from steelyard.language.encoders.vocabulary import MOST_TOKENS
from steelyard.language.encoders.weights import Singles, unit_rows

# Each token has its best match in the other text.
ALIGNMENTS = ("cosine", "mean match", "mean match", "least match", "least match")
_BETWEEN = "\0"
_BYTES_A_TASK = 40_000  # of text; its states take some 60 MB


def as_one(first: str, second: str) -> str:
    """Return a pair as one string, by which it is cached."""
    return _BETWEEN.join(text.replace(_BETWEEN, " ") for text in (first, second))


@dataclass(frozen=True)
class PairEncoder:
    """Gives a pair, written by `as_one`, its `ALIGNMENTS` at each depth in place of an embedding.

    An encoder that does not show its tokens has each text for one token.
    """

    dtype: ClassVar[type] = np.float32
    encoder: Encoder

    @property
    def key(self) -> str:
        return f"pairs of {self.encoder.key}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.encoder.shape[0], len(ALIGNMENTS)

    @property
    def has_threads(self) -> bool:
        return self.encoder.has_threads

    def tasks(self, pairs: Sequence[str]) -> Iterator[list[str]]:
        """Group the pairs. A text is encoded once for each group that it is in."""
        ordered = sorted(pairs)
        sizes = []
        for before, pair in pairwise(["", *ordered]):
            new = {*pair.split(_BETWEEN)} - {*before.split(_BETWEEN)}
            sizes.append(sum(min(len(t.encode(errors="replace")), 4 * MOST_TOKENS) for t in new))
        return in_tasks(ordered, sizes, _BYTES_A_TASK)

    def encode(self, pairs: Sequence[str]) -> Singles:
        sides = [pair.split(_BETWEEN) for pair in pairs]
        texts = [*dict.fromkeys(text for pair in sides if pair[0] != pair[1] for text in pair)]
        texts = [text for text in texts if text.strip()]
        states = dict(zip(texts, self._states(texts), strict=True))
        found = np.zeros((len(pairs), *self.shape), np.float32)
        for at, (first, second) in enumerate(sides):
            if not (first.strip() and second.strip()):
                continue
            if first == second:
                found[at] = 1
            elif first < second:  # always in one order, so that swapping them changes no digit
                found[at] = _aligned(states[first], states[second])
            else:
                found[at] = _aligned(states[second], states[first])[:, [0, 2, 1, 4, 3]]
        return found

    def _states(self, texts: list[str]) -> list[Singles]:
        """Return each text's (depths, 1 + tokens, width) of unit length, the whole text first."""
        encoder = self.encoder
        if not isinstance(encoder, Bert):
            return [*encoder.encode(texts)[:, :, None].repeat(2, axis=2)] if texts else []
        vocabulary = encoder.vocabulary
        parts = [vocabulary.windows(vocabulary.tokens(text)) for text in texts]
        windows = [window for part in parts for window in part]
        by_window = dict[int, Singles]()
        for places, depths in encoder.states(windows):
            by_window.update(zip(places, np.stack(depths, axis=1), strict=True))
        opening = vocabulary.window - vocabulary.room - 1
        states = []
        done = 0
        for part in parts:
            own = [by_window.pop(at) for at in range(done, done + len(part))]
            done += len(part)
            whole = np.mean([window.mean(axis=1, keepdims=True) for window in own], axis=0)
            tokens = [window[:, opening:-1] for window in own]
            joined = np.concatenate([whole, *(tokens if tokens[0].size else [whole])], axis=1)
            states.append(unit_rows(joined.reshape(-1, joined.shape[2])).reshape(joined.shape))
        return states


def _aligned(first: Singles, second: Singles) -> Singles:
    cosines = first @ second.swapaxes(1, 2)
    best = cosines[:, 1:, 1:].max(axis=2), cosines[:, 1:, 1:].max(axis=1)
    means = (matches.mean(axis=1) for matches in best)
    least = (matches.min(axis=1) for matches in best)
    return np.column_stack([cosines[:, 0, 0], *means, *least])
