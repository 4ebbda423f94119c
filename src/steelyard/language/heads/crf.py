"""A linear-chain conditional random field over BIOES tags (Lafferty and others 2001)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Bools, Ints
from steelyard.language.encoders.weights import Singles
from steelyard.language.heads.decoders import SpanTags
from steelyard.language.heads.windows import Window

_WIDEST_GAP = 20  # between a unit's scores; more would let the sums underflow
_STRONGEST_TRANSITION = 5
_UNLIKELY = 0.02  # a span below this is never an answer, and is not followed further
_BEGIN, _INSIDE, _END, _SINGLE = range(1, 5)  # of the first type; each later one's are 4 further

_UnitSpan = tuple[int, int, int, float]


class LikelySpan(NamedTuple):
    start: int
    end: int
    field: str
    probability: float


class Lattice:
    """The forward-backward algorithm, on the (units, tags) scores of some sequences in a row.

    `transitions` is of (tag, the next tag). Both sums are rescaled at each step (Rabiner 1989).
    """

    def __init__(
        self, tags: SpanTags, scores: Singles, transitions: Singles, lengths: Ints
    ) -> None:
        strongest = _STRONGEST_TRANSITION
        self._moves = moves = np.exp(transitions.clip(-strongest, strongest)) * tags.may_follow.T
        self.sequences = np.repeat(np.arange(len(lengths)), lengths)
        self.places = np.arange(len(scores)) - (lengths.cumsum() - lengths)[self.sequences]
        units = self.places, self.sequences

        # Past a sequence's end the only tag is "outside", which closes any span.
        odds = np.zeros((lengths.max() + 1, len(lengths), len(moves)), np.float32)
        odds[:, :, 0] = 1
        odds[units] = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(min=-_WIDEST_GAP))
        forward, backward = np.empty_like(odds), np.ones_like(odds)
        totals = np.empty((*odds.shape[:2], 1), np.float32)
        ones = np.ones((len(moves), 1), np.float32)
        reached = odds[-1]
        for place, here in enumerate(odds):
            reached = (reached @ moves) * here
            totals[place] = total = reached @ ones
            forward[place] = reached = reached / total
        odds /= totals
        for place in range(len(odds) - 1, 0, -1):
            backward[place - 1] = (odds[place] * backward[place]) @ moves.T
        self._odds, self._forward, self._backward = odds[units], forward[units], backward[units]

    def slopes(self, truth: Ints, is_known: Bools) -> tuple[Singles, Singles]:
        """Return the log loss's gradients for the scores and the transitions, at known units."""
        count = len(self._moves)
        of_scores = self._forward * self._backward
        of_scores[np.arange(len(truth)), truth] -= 1
        of_scores[~is_known] = 0
        later = np.flatnonzero((self.places > 0) & is_known & np.roll(is_known, 1))
        onward = self._odds[later] * self._backward[later]
        expected = (self._forward[later - 1].T @ onward) * self._moves
        seen = np.bincount(truth[later - 1] * count + truth[later], minlength=count**2)
        return of_scores, expected - seen.reshape(count, count).astype(np.float32)

    def spans(self) -> Iterator[_UnitSpan]:
        """Yield the first and last unit, the type and the marginal probability of each span."""
        marginals = self._forward * self._backward
        first, kind = np.nonzero(marginals[:, _SINGLE::4] > _UNLIKELY)
        yield from _likely(first, first, kind, marginals[first, _SINGLE + 4 * kind])

        # Every open span grows by a unit at a time, until it is too unlikely to go on.
        first, kind = np.nonzero(marginals[:, _BEGIN::4] > _UNLIKELY)
        last, tag = first, _BEGIN + 4 * kind
        reached = self._forward[first, tag]
        while len(first):
            last = last + 1
            inside, end = _INSIDE + 4 * kind, _END + 4 * kind
            closed = reached * self._moves[tag, end] * self._odds[last, end]
            yield from _likely(first, last, kind, closed * self._backward[last, end])
            reached = reached * self._moves[tag, inside] * self._odds[last, inside]
            goes_on = reached * self._backward[last, inside] > _UNLIKELY
            first, last, kind, tag, reached = (
                values[goes_on] for values in (first, last, kind, inside, reached)
            )


def _likely(first: Ints, last: Ints, kind: Ints, probability: Singles) -> Iterator[_UnitSpan]:
    kept = probability > _UNLIKELY
    return zip(*(values[kept].tolist() for values in (first, last, kind, probability)), strict=True)


def likely_spans(
    tags: SpanTags, scores: Singles, transitions: Singles, windows: Sequence[Window]
) -> list[tuple[int, LikelySpan]]:
    """Return the spans that these windows own, each with its text's number. They may overlap."""
    lattice = Lattice(tags, scores, transitions, np.array([len(w.units) for w in windows]))
    places, sequences = lattice.places.tolist(), lattice.sequences.tolist()
    found = []
    for first, last, kind, probability in lattice.spans():
        window = windows[sequences[first]]
        if (places[first] + places[last]) // 2 in window.owned:
            start, end = window.units[places[first]].start, window.units[places[last]].end
            found.append(
                (window.text_number, LikelySpan(start, end, tags.types[kind], probability))
            )
    return found


def without_overlaps(found: Sequence[tuple[int, LikelySpan]]) -> dict[int, list[LikelySpan]]:
    """Keep each text's likeliest spans that do not overlap, in their order in the text."""
    kept = dict[int, list[LikelySpan]]()
    taken = dict[int, set[int]]()
    for number, span in sorted(found, key=lambda pair: -pair[1].probability):
        characters = range(span.start, span.end)
        if taken.setdefault(number, set()).isdisjoint(characters):
            taken[number].update(characters)
            kept.setdefault(number, []).append(span)
    return {number: sorted(spans) for number, spans in kept.items()}
