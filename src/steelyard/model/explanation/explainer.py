"""A batch's explanations: the columns' effects, and the words of its texts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.features.prepared import Prepared
from steelyard.model.core import ModelCore
from steelyard.model.explanation.columns import ColumnExplainer
from steelyard.model.explanation.pairs import Contrast, contrasts_of
from steelyard.model.explanation.words import Piece, WordExplainer
from steelyard.tasks.output import ModelOutput

_WORDS_NAMED = 5
_FAINT = 0.1  # of the strongest word's effect
_SUREST = 1e-12  # from 0 or 1; a probability that is nearer has no log-odds to speak of


@dataclass(frozen=True)
class Explanation:
    """A row's effects add up from its baseline to its answer: an amount, or a probability."""

    explained: Ints  # the class that the probability is of
    baseline: Floats
    effects: Floats  # (rows, the model's columns)
    answer: Floats
    texts: Mapping[str, list[str]]
    pieces: Mapping[str, list[list[Piece]]]
    contrasts: Mapping[str, list[Contrast]]  # of each pair

    def words(self, column: str, row: int, way: int = 0) -> dict[str, float]:
        """Return a text's telling words with their effects, the strongest first.

        With a `way` of 1 or -1, only the first few of those that raise or lower the answer.
        """
        totals: dict[str, float] = {}
        for piece in self.pieces[column][row]:
            if piece.is_telling:
                word = self.texts[column][row][piece.start : piece.end]
                totals[word] = totals.get(word, 0) + piece.effect
        faint = _FAINT * max(map(abs, totals.values()), default=0)
        kept = [w for w in totals if abs(totals[w]) > faint and totals[w] * way >= 0]
        kept.sort(key=lambda word: -abs(totals[word]))
        return {word: totals[word] for word in kept[: _WORDS_NAMED if way else None]}


class Explainer:
    """It takes a moment to set up, and then serves any rows of one model."""

    def __init__(self, model: ModelCore) -> None:
        self._model = model
        self.columns = ColumnExplainer(model)

    def explain(
        self,
        values: Mapping[str, pl.Series],
        encoded: Mapping[str, Prepared],
        output: ModelOutput,
        explained: Ints,
        jobs: int | None = 1,
    ) -> Explanation:
        model = self._model
        rows = np.arange(len(output.predicted))
        baseline, effects = self.columns.explain(encoded, rows, explained)
        answer = output.predicted if output.proba is None else output.proba[rows, explained]
        if (floor := model.decision.lowest) is not None:  # which the columns' effects may pass
            baseline = np.maximum(baseline, floor)
            totals = effects.sum(axis=1)
            is_cut = ((answer == floor) | (baseline == floor)) & (totals != 0)
            effects[is_cut] *= ((answer - baseline)[is_cut] / totals[is_cut])[:, None]
        names = [column.name for column in model.read_columns if column.kind == "text"]
        texts = {name: values[name].fill_null("").to_list() for name in names}
        slopes = model.decision.scale * _slopes(output, explained, baseline, answer)
        pieces = {
            name: WordExplainer(model, name, encoded, jobs).pieces(
                texts[name], slopes, effects[:, model.names.index(name)]
            )
            for name in names
        }
        contrasts = contrasts_of(model, encoded)
        return Explanation(explained, baseline, effects, answer, texts, pieces, contrasts)


def _slopes(output: ModelOutput, explained: Ints, baseline: Floats, answer: Floats) -> Floats:
    """Return how fast each answer moves with each score, over the way from its baseline.

    At the answer itself, a sure row's probability would move with nothing.
    """
    if output.proba is None:
        return np.ones((len(answer), 1))
    logits = np.eye(output.proba.shape[1])[explained]
    if output.task.is_exclusive:  # a tag has no rivals
        rivals = (output.proba + _SUREST) * (1 - logits)
        logits -= rivals / rivals.sum(axis=1, keepdims=True)
    start, end = np.clip([baseline, answer], _SUREST, 1 - _SUREST)
    way = np.log(end / (1 - end)) - np.log(start / (1 - start))
    is_short = np.abs(way) < 1e-6
    secant = np.where(is_short, end * (1 - end), (end - start) / np.where(is_short, 1, way))
    return secant[:, None] * logits[:, -output.task.outputs :]
