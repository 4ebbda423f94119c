"""From a head's scores to the best answer that is well formed: spans, or a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steelyard.core.arrays import Bools, Ints
from steelyard.language.encoders.weights import Singles

FORBIDDEN = np.float32(-1e6)  # finite, so that an answer exists whatever is forbidden

LabelledSpan = tuple[int, int, str]  # the first place, the place after the last, and the type


@dataclass(frozen=True)
class SpanTags:
    """The BIOES tags of some types: outside, or a span's beginning, inside, end or single place."""

    types: tuple[str, ...]

    @cached_property
    def names(self) -> list[str]:
        return ["O", *(f"{part}-{kind}" for kind in self.types for part in "BIES")]

    def among(self, parts: str) -> Bools:
        return np.array([name[0] in parts for name in self.names])

    @cached_property
    def may_follow(self) -> Bools:
        """Of (tag, the tag before it)."""
        kinds = np.array([name[2:] for name in self.names])
        between_spans = self.among("OBS")[:, None] & self.among("OES")
        within_span = self.among("IE")[:, None] & self.among("BI") & (kinds[:, None] == kinds)
        return between_spans | within_span

    @cached_property
    def _transitions(self) -> Singles:
        return np.where(self.may_follow, np.float32(0), FORBIDDEN)

    def of_span(self, kind: str, length: int) -> list[int]:
        begin, inside, end, single = range(first := self.names.index(f"B-{kind}"), first + 4)
        return [single] if length == 1 else [begin, *[inside] * (length - 2), end]

    def best_spans(self, scores: Singles, lengths: Ints) -> list[list[LabelledSpan]]:
        """Decode (sentences, places, tags) scores by Viterbi's algorithm."""
        best = np.empty_like(scores)
        best[:, 0] = scores[:, 0] + FORBIDDEN * self.among("IE")
        for place in range(1, scores.shape[1]):
            before = (best[:, place - 1, :, None] + self._transitions.T).max(axis=1)
            best[:, place] = scores[:, place] + before
        tags = np.zeros((len(scores), scores.shape[1] + 1), np.int64)  # outside, past the end
        for place in reversed(range(scores.shape[1])):
            chosen = (best[:, place] + self._transitions[tags[:, place + 1]]).argmax(axis=1)
            tags[:, place] = chosen * (place < lengths)
        return [list(self._spans(row)) for row in tags.tolist()]

    def _spans(self, tags: Sequence[int]) -> Iterator[LabelledSpan]:
        first = 0
        for place, tag in enumerate(tags):
            name = self.names[tag]
            if name[0] in "BS":
                first = place
            if name[0] in "ES":
                yield first, place + 1, name[2:]


def best_trees(arcs: Singles, lengths: Ints) -> Ints:
    """Return each word's head in the best projective tree with one root (Eisner 1996).

    `arcs` is (sentences, dependent, head). A root is its own head, there and in the answer.
    """
    chart = _Chart(arcs)
    heads = np.zeros(arcs.shape[:2], np.int64)
    for sentence, length in enumerate(lengths.tolist()):
        as_root = (
            arcs[sentence].diagonal()[:length]
            + chart.leftward[sentence, 0, :length]
            + chart.rightward_by_end[sentence, length - 1, length - 1 :: -1]
        )
        root = int(as_root.argmax())
        heads[sentence, root] = root
        for dependent, head in chart.arcs_under(sentence, root, length):
            heads[sentence, dependent] = head
    return heads


class _Chart:
    """The best score of each span as a half tree, whose head is at one end.

    Arrays are (sentences, start, width), or (sentences, end, width) where they say so. That makes
    the splits of all the spans of one width two slices.
    """

    def __init__(self, arcs: Singles) -> None:
        shape = arcs.shape
        self.leftward = np.zeros(shape)
        self.rightward_by_end = np.zeros(shape)
        rightward, leftward_by_end = np.zeros(shape), np.zeros(shape)
        right_arc, left_arc_by_end = np.zeros(shape), np.zeros(shape)
        self._splits = np.zeros((3, *shape), np.int16)  # under an arc, leftward, rightward
        for width in range(1, shape[1]):
            starts, ends = slice(None, -width), slice(width, None)
            narrower = slice(width - 1, None, -1)

            facing = rightward[:, starts, :width] + leftward_by_end[:, ends, narrower]
            under_arc = self._best(0, width, facing)
            right_arc[:, starts, width] = under_arc + arcs.diagonal(-width, 1, 2)
            left_arc_by_end[:, ends, width] = under_arc + arcs.diagonal(width, 1, 2)

            halves = self.leftward[:, starts, :width] + left_arc_by_end[:, ends, width:0:-1]
            best = self._best(1, width, halves)
            self.leftward[:, starts, width] = leftward_by_end[:, ends, width] = best

            halves = right_arc[:, starts, 1 : width + 1] + self.rightward_by_end[:, ends, narrower]
            best = self._best(2, width, halves)
            rightward[:, starts, width] = self.rightward_by_end[:, ends, width] = best

    def _best(self, kind: int, width: int, scores: np.ndarray) -> np.ndarray:
        self._splits[kind, :, :-width, width] = scores.argmax(axis=2)
        return scores.max(axis=2)

    def arcs_under(self, sentence: int, root: int, length: int) -> Iterator[tuple[int, int]]:
        """Yield (dependent, head) by following the best splits down."""
        under_arc, leftward, rightward = self._splits[:, sentence]
        halves = [(root, 0), (root, length - 1)]
        while halves:
            head, far = halves.pop()
            if head == far:
                continue
            if far < head:
                dependent = far + leftward.item(far, head - far)
            else:
                dependent = head + 1 + rightward.item(head, far - head)
            yield dependent, head
            start, end = sorted((dependent, head))
            split = start + under_arc.item(start, end - start)
            halves += [(dependent, far), (start, split), (end, split + 1)]
