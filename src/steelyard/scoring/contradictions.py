"""Refusing labels, scores and probabilities that cannot all be one model's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, concatenated
from steelyard.core.errors import InputError
from steelyard.core.messages import Advice, Phrase, listed, option
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import ratio
from steelyard.scoring.columns import ModelColumns

# Of the rows outside the commonest answer. One model strays a little, if it was calibrated fold by
# fold; two good models differ on several times as many.
_MOST_STRAYS = 0.05
_CELLS_KEPT = 400_000  # of each kind of score: a few megabytes, and hundreds of a rare class
_FEWEST_ROWS_KEPT = 2000  # however many the classes; a twentieth of these is still a hundred


class OneModelCheck:
    """Keeps a random sample of all batches: in a sorted file, each batch alone may look right."""

    def __init__(self, model: ModelColumns) -> None:
        self._model = model
        self._rng = np.random.default_rng(0)
        self._rows = list[Predictions]()
        self._draws = np.empty(0)

    @property
    def is_needed(self) -> bool:
        model = self._model
        return sum(map(bool, (model.pred and not model.is_own, model.score, model.proba))) > 1

    def add(self, rows: Predictions, answered: Bools) -> None:
        rows = replace(rows, weights=None, groups=None).take(np.flatnonzero(answered))
        draws = np.r_[self._draws, self._rng.random(len(rows))]
        kept = np.argsort(draws)[: max(_CELLS_KEPT // rows.classes, _FEWEST_ROWS_KEPT)]
        both = concatenated([*self._rows, rows], ("truth", "predicted", "proba", "scores"))
        self._rows = [both.take(kept)]
        self._draws = draws[kept]

    def require(self) -> None:
        for rows in filter(len, self._rows):
            for labels, values, names in self._pairs(rows):
                if _contradict(labels, values):
                    backwards = rows.classes == 2 and not _contradict(1 - labels, values)
                    raise _two_models(*map(listed, names), backwards=backwards)

    def _pairs(self, rows: Predictions) -> Iterator[tuple[Ints, Floats, list[Sequence[str]]]]:
        """Yield labels, the values that should give them, and the columns of both."""
        model = self._model
        for values, names in ((rows.scores, model.score), (rows.proba, model.proba)):
            if values is not None and model.pred and not model.is_own:
                yield rows.answers, values, [[model.pred], names]
        if rows.scores is not None and rows.proba is not None:
            yield _likeliest(rows, rows.proba), rows.scores, [model.proba, model.score]


def _likeliest(rows: Predictions, proba: Floats) -> Ints:
    """Of two classes, cut at the truth's share: no row of a rare class need reach a half."""
    if rows.task.positive is None:
        return proba.argmax(axis=1)
    cut = np.quantile(proba[:, 1], np.mean(rows.truth == 0) if np.ptp(rows.truth) else 0.5)
    above = proba[:, 1] > cut
    return (above if above.any() else proba[:, 1] >= cut).astype(np.int64)


def _contradict(labels: Ints, values: Floats) -> bool:
    """Return whether no thresholds give these labels, with one for each pair of classes."""
    best = values.argmax(axis=1)
    strays = 0
    are_shares = values.min() >= 0
    pairs = np.unique(np.sort(np.c_[labels, best][labels != best], axis=1), axis=0)
    for first, second in pairs:
        own = (labels == first) | (labels == second)
        a, b = values[own, first], values[own, second]
        # Favouring a class adds to its raw score, or multiplies its probability.
        margins = [b - a, ratio(b, a + b, 0.5)] if are_shares else [b - a]
        strays += min(_fewest_strays(labels[own] == second, margin) for margin in margins)
    return bool(strays > _MOST_STRAYS * (len(labels) - np.bincount(labels).max()))


def _fewest_strays(is_high: Bools, margin: Floats) -> int:
    """Count the rows on the wrong side of the best threshold. Rounded ties may fall either way."""
    ordered = is_high[np.lexsort((is_high, margin))]
    high_below, low_below = np.r_[0, ordered.cumsum()], np.r_[0, (~ordered).cumsum()]
    return int((high_below + low_below[-1] - low_below).min())


def _two_models(first: str, second: str, *, backwards: bool) -> InputError:
    problem = Phrase(
        f"{first} and {second} contradict each other, so they are not one model's answers.",
        f"{first} 与 {second} 相互矛盾，不是同一个模型的预测。",
    )
    hint = Phrase(
        f"Score one at a time, or set two models side by side with {option('command', 'compare')}.",
        f"请分别评估，或用 {option('command', 'compare')} 比较两个模型。",
    )
    if backwards:
        hint += Phrase(
            f"If a score is that of the other class, name that class with {option('positive')}.",
            f"如果得分针对的是另一个类别，请用 {option('positive')} 指明该类别。",
            Advice("positive"),
        )
    return InputError(problem, hint)
