"""The words of a text that push each way: how the score moves when each is taken out."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.features.prepared import Prepared, Texts
from steelyard.language.offsets import token_spans
from steelyard.model.core import ModelCore
from steelyard.model.pipeline import Pipeline

_MOST_PIECES = 200  # of a text; a longer one has some words in each
_MOST_PIECES_ENCODED = 12  # for an encoder, which reads the whole text again for each
_CHARACTERS_AT_ONCE = 2_000_000
_VARIANTS_AT_ONCE = 4000


class Piece(NamedTuple):
    """A word or a phrase, by its place in the text. A text's pieces add up to its effect."""

    start: int
    end: int
    effect: float
    is_telling: bool  # whether taking it out does move the answer that way


def is_punctuation(word: str) -> bool:
    return unicodedata.category(word[0]).startswith("P") and word not in "!?%"


class WordExplainer:
    """Explains one text column of some rows. `encoded` has the model's masks and encoders."""

    def __init__(
        self, model: ModelCore, column: str, encoded: Mapping[str, Prepared], jobs: int | None
    ) -> None:
        self._model = model
        self._column = column
        self._readied = encoded
        self._jobs = jobs
        self._pipelines = [
            pipeline for pipeline in model.pipelines if column in pipeline.features.columns
        ]

    def pieces(self, texts: Sequence[str], slopes: Floats, effects: Floats) -> list[list[Piece]]:
        """`slopes` are each answer's along its raw scores, and `effects` are the texts'."""
        spans = [
            np.array(
                [
                    (token_span.start, token_span.end)
                    for token_span in text_spans
                    if not is_punctuation(token_span.form)
                ]
            )
            for text_spans in token_spans(texts)
        ]
        pulls = [np.zeros(len(span)) for span in spans]
        counts = [_most_pieces(pipeline) for pipeline in self._pipelines]
        for most in set(counts):
            own = [
                pipeline
                for pipeline, count in zip(self._pipelines, counts, strict=True)
                if count == most
            ]
            for batch in _batches(texts, spans, most):
                bounds = {row: _bounds(len(spans[row]), most) for row in batch}
                for row, changes in zip(
                    batch, self._changes(own, texts, spans, bounds), strict=True
                ):
                    pulls[row] += _spread(changes @ slopes[row], spans[row], bounds[row])
        rows = zip(spans, pulls, effects, strict=True)
        return [_pieces(*row, max(counts), is_chance=bool(self._model.classes)) for row in rows]

    def _changes(
        self,
        pipelines: Sequence[Pipeline],
        texts: Sequence[str],
        spans: Sequence[Ints],
        bounds: Mapping[int, Ints],
    ) -> list[Floats]:
        """Return what each piece of each of these rows adds to the raw scores."""
        variants = [
            texts[row][: spans[row][first, 0]] + texts[row][spans[row][after - 1, 1] :]
            for row, row_bounds in bounds.items()
            for first, after in pairwise(row_bounds)
        ]
        rows = np.array([*bounds])
        sizes = [len(bound) - 1 for bound in bounds.values()]
        without: Any = self._model.with_encoders(
            {**self._readied, self._column: Texts(variants)}, self._jobs
        )
        others = rows.repeat(sizes)
        changes = np.zeros(1)
        for pipeline in pipelines:
            blocks = [
                step.apply(
                    without[step.column],
                    np.arange(len(variants)) if step.column == self._column else others,
                )
                for step in pipeline.features.steps
            ]
            whole = pipeline.scores(pipeline.features.apply(self._readied, rows)).repeat(
                sizes, axis=0
            )
            changes = changes + whole - pipeline.scores(pipeline.features.joined(blocks))
        return np.split(changes, np.cumsum(sizes)[:-1])


def _most_pieces(pipeline: Pipeline) -> int:
    return _MOST_PIECES_ENCODED if pipeline.features.has_encoder else _MOST_PIECES


def _bounds(words: int, most: int) -> Ints:
    """Return the word that each piece starts at, and the count of words."""
    pieces = min(words, most)
    return np.arange(pieces + 1) * words // pieces


def _batches(texts: Sequence[str], spans: Sequence[Ints], most: int) -> list[list[int]]:
    """Group the rows that have words, so that a group's variants fit in memory."""
    batches = list[list[int]]()
    load = np.inf
    for row, (text, span) in enumerate(zip(texts, spans, strict=True)):
        if count := min(len(span), most):
            if load > 1:
                batches.append([])
                load = 0
            batches[-1].append(row)
            load += count * (1 / _VARIANTS_AT_ONCE + len(text) / _CHARACTERS_AT_ONCE)
    return batches


def _spread(pulls: Floats, spans: Ints, bounds: Ints) -> Floats:
    """Share each piece's pull among its words, by their lengths."""
    lengths = np.diff(spans)[:, 0]
    return (pulls / np.add.reduceat(lengths, bounds[:-1])).repeat(np.diff(bounds)) * lengths


def _within_a_chance(shares: Floats) -> Floats:
    """Shrink what the words for and against cancel out, so that neither side's total passes 1.

    The pulls follow a straight line, where a probability levels off. Their sum is kept.
    """
    up, down = shares.clip(min=0), shares.clip(max=0)
    cancelled = min(up.sum(), -down.sum())
    room = 1 - abs(shares.sum())
    if cancelled <= 0 or room <= 0:
        return shares
    excess = cancelled - room * cancelled / (room + cancelled)
    return shares - excess * (up / up.sum() - down / down.sum())


def _pieces(
    spans: Ints, pulls: Floats, effect: float, most: int, *, is_chance: bool
) -> list[Piece]:
    """Share out the rest of the effect too. Taking a word out gives its weight to the others."""
    if not len(spans):
        return []
    bounds = _bounds(len(spans), most)
    shares = pulls + _spread(effect - pulls.sum(keepdims=True), spans, bounds[[0, -1]])
    pulls, shares = (np.add.reduceat(values, bounds[:-1]) for values in (pulls, shares))
    shares = _within_a_chance(shares) if is_chance else shares
    ends = spans[bounds[:-1], 0], spans[bounds[1:] - 1, 1]
    return [*map(Piece, *(values.tolist() for values in (*ends, shares, pulls * shares > 0)))]
