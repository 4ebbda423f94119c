"""Each column's effect on a row's answer: its Shapley value against the background rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Matrix
from steelyard.core.recipe import Column
from steelyard.features.pipeline import Features
from steelyard.features.prepared import Prepared, prepare
from steelyard.model.background import Cell, as_values
from steelyard.model.core import ModelCore
from steelyard.model.explanation import shapley
from steelyard.model.explanation.hybrids import (
    Hybrids,
    column_features,
    columns_of,
    finished,
    mixed_scores,
)
from steelyard.model.explanation.members import MemberEffects
from steelyard.model.explanation.sampling import Link, Sampler
from steelyard.model.pipeline import Pipeline

_MOST_EXACT_WORK = 8e6  # nanoseconds a row
_CELLS_AT_ONCE = 500_000


class ColumnExplainer:
    def __init__(self, model: ModelCore) -> None:
        self._model, self._decision, background = model, model.decision, model.typical_rows
        prepared = background.prepared(model.read_columns)
        rows = np.arange(background.rows)
        self._background = {
            p.features: column_features(p.features, prepared, rows) for p in model.pipelines
        }
        self._texts = {
            name: self._decision.scale * text_scores
            for name, text_scores in background.texts.items()
        }
        self._players = list(dict.fromkeys(n for f in self._background for n in columns_of(f)))
        raw = [
            p.scores(finished(p.features, self._background[p.features])) for p in model.pipelines
        ]
        self._starts = self._decision.calibrate(np.sum(raw, axis=0)) + sum(self._texts.values())
        place_of = {name: at for at, name in enumerate(self._players)}
        scale = self._decision.scale
        places = {
            p: np.array([place_of[n] for n in columns_of(p.features)]) for p in model.pipelines
        }
        self._members = [
            MemberEffects(
                p.features, predictor, weight * scale, self._background[p.features], places[p]
            )
            for p in model.pipelines
            for weight, predictor in p.predictors
        ]

    @cached_property
    def is_exact(self) -> bool:
        work = sum((2 ** min(len(m.places), 30) - 2) * m.predictor.work for m in self._members)
        players = len(self._players)
        links = 2 ** min(players, 30) * 20 * self._starts.shape[1]
        return players <= 2 or (work + links) * len(self._starts) <= _MOST_EXACT_WORK

    @property
    def work(self) -> float:
        """About the nanoseconds that a row takes."""
        return _MOST_EXACT_WORK / 4 if self.is_exact else self._sampler.work

    def explain(
        self, prepared: Mapping[str, Prepared], rows: Ints, answers: Ints
    ) -> tuple[Floats, Floats]:
        """Return the baselines and the (rows, columns) effects on these columns of the link."""
        players = len(self._players)
        (references, outputs) = self._starts.shape
        cells = max(hybrid.cells_a_row for hybrid in self._hybrids(self._background).values())
        step = _CELLS_AT_ONCE // (references * (cells if self.is_exact else players * outputs))
        step = max(step, 1)
        effects = np.zeros((len(rows), len(self._model.columns)))
        places = [self._model.names.index(name) for name in self._players]
        matrices = {
            features: column_features(features, prepared, rows) for features in self._background
        }
        for some in (slice(at, at + step) for at in range(0, len(rows), step)):
            own = {features: matrix[some] for features, matrix in matrices.items()}
            by_method = self._exactly if self.is_exact else self._sampled
            effects[some, places] = by_method(own, answers[some])
        return self._decision.task.link(self._starts).mean(axis=0)[answers], effects

    def shape(self, column: Column, cells: Sequence[Cell]) -> Floats:
        """Return the mean of the link for each of these cells, put into every background row."""
        count = len(self._starts)
        typical = self._model.typical_rows
        own, rows = np.divmod(np.arange(len(cells) * count), count)
        prepared = typical.prepared(self._model.read_columns)
        prepared |= prepare([column], {column.name: as_values(column, cells)})
        raw = [mixed_scores(p, prepared, rows, {column.name: own}) for p in self._model.pipelines]
        scores = np.sum(raw, axis=0).reshape(len(cells), count, -1)
        scores = self._decision.calibrate(scores) + sum(self._texts.values())
        return self._decision.expected(scores).mean(axis=1)

    def _hybrids(self, matrices: Mapping[Features, Matrix]) -> dict[Features, Hybrids]:
        return {
            matrix: Hybrids(matrix, matrices[matrix], self._background[matrix])
            for matrix in matrices
        }

    def _link(self, answers: Ints, scores: Floats) -> Floats:
        expected = self._decision.task.link(scores)
        return expected[np.arange(len(answers)), ..., answers]

    def _exactly(self, matrices: Mapping[Features, Matrix], answers: Ints) -> Floats:
        hybrids = self._hybrids(matrices)
        known = {}

        def scores(pipeline: Pipeline, is_own: Bools) -> Floats:
            """Return (rows, references, outputs). Either of the first may be one for all."""
            if (key := (pipeline, is_own.tobytes())) not in known:
                mixing = hybrids[pipeline.features]
                distinct, back = mixing.distinct_without(is_own)
                shape = (len(answers) if is_own.any() else 1, len(distinct))
                rows, references = np.indices(shape).reshape(2, -1)
                mixed = mixing.mixed(rows, distinct[references], np.tile(is_own, (len(rows), 1)))
                known[key] = pipeline.scores(mixed).reshape(*shape, -1)[:, back]
            return known[key]

        def value(coalition: Bools) -> Floats:
            is_own = dict(zip(self._players, coalition, strict=True))
            raw = np.zeros((len(answers), *self._starts.shape))
            for member in self._model.pipelines:
                raw += scores(
                    member, np.array([is_own[name] for name in columns_of(member.features)])
                )
            typical = sum(text for name, text in self._texts.items() if not is_own[name])
            total = self._decision.calibrate(raw) + typical
            return shapley.mean_in_turn(self._link(answers, total))

        return shapley.exact(value, len(self._players))

    def _sampled(self, matrices: Mapping[Features, Matrix], answers: Ints) -> Floats:
        if not self._decision.task.classes:
            return self._sampler.on_scores(matrices)
        return self._sampler.on_chances(matrices, answers)

    @cached_property
    def _sampler(self) -> Sampler:
        texts = np.zeros((len(self._starts), len(self._players), self._starts.shape[1]))
        for name, text in self._texts.items():
            texts[:, self._players.index(name)] = text
        link = Link(self._link, self._starts, self._decision.task.link(self._starts).argmax(axis=1))
        return Sampler(self._members, texts, link if self._decision.task.classes else None)
