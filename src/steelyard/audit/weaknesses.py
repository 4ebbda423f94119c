"""What the out-of-fold predictions show: wrong labels, weak slices, overfitting, too few rows."""

from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np
from scipy.special import ndtri

from steelyard.audit.probe import sampled, skill
from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, brief, quoted
from steelyard.core.values import Value
from steelyard.features.prepared import Categories
from steelyard.metrics import losses
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.model import Model
from steelyard.search.problem import Problem
from steelyard.search.selection import SearchResult

_MOST_SUSPECTS = 5000
_OUTLYING = 4  # in robust deviations of the residuals
_FEWEST_IN_A_SLICE, _MOST_SLICES_NAMED, _BANDS = 30, 3, 5
_MUCH_WORSE = 2
_WIDE_GAP = 0.25
_CURVE_SHARES, _CURVE_ROWS = (0.125, 0.25, 0.5), 600


class CurvePoint(Value, frozen=True):
    rows: int
    score: float


def suspect_labels(choice: SearchResult) -> tuple[Ints, Floats]:
    """Places among the out-of-fold predictions, the likeliest wrong first, and how doubtful."""
    rows = choice.out_of_fold
    if rows.classes:
        own = rows.probabilities[np.arange(len(rows)), rows.truth]
        doubtful = (rows.truth != rows.answers) & (own < 0.5)
        # A label that any member of a blend finds plausible is more likely hard than wrong.
        doubt = 1 - np.max([_plausibility(each) for each in choice.member_predictions], axis=0)
    else:
        misses = losses.absolute_error(rows)
        doubt = misses / (1.4826 * np.median(misses) or misses.mean() or 1)
        doubtful = doubt > _OUTLYING
    # With repeated folds a row is predicted several times.
    once = np.unique(choice.validated, return_index=True)[1]
    once = once[doubtful[once]]
    ranked = once[np.argsort(-doubt[once], kind="stable")[:_MOST_SUSPECTS]]
    return ranked, doubt[ranked]


def _plausibility(rows: Predictions) -> Floats:
    """Roots flatten the probabilities, so that one strong rival class does not damn a label."""
    roots = np.sqrt(rows.probabilities)
    return roots[np.arange(len(rows)), rows.truth] / roots.sum(axis=1)


def _slices(problem: Problem, rows: Ints) -> Iterator[tuple[str, list[str], Ints]]:
    for column in problem.columns:
        prepared = problem.prepared[column.name]
        if isinstance(prepared, Categories):
            yield column.name, [quoted(each) for each in prepared.distinct], prepared.codes[rows]
        elif column.kind == "number" and isinstance(prepared, np.ndarray):
            values = prepared[rows]
            if len(known := values[~np.isnan(values)]):
                tops = np.unique(
                    np.quantile(known, np.arange(1, _BANDS + 1) / _BANDS, method="higher")
                )
                ordered = np.sort(known)
                lows = ordered[np.r_[0, ordered.searchsorted(tops[:-1], "right")]]
                names = [
                    f"{a:g}" if a == b else f"{a:g} … {b:g}"
                    for a, b in zip(lows, tops, strict=True)
                ]
                yield column.name, [*names, "''"], np.searchsorted(tops, values)


def weak_slices(problem: Problem, choice: SearchResult) -> list[Finding]:
    """Values of a column with twice the usual error, beyond luck among all that were tried."""
    once = np.unique(choice.validated, return_index=True)[1]
    rows = choice.out_of_fold.take(once)
    errors = (rows.truth != rows.answers) * 1.0 if rows.classes else losses.absolute_error(rows)
    usual, tried = float(errors.mean()), []
    for column, names, codes in _slices(problem, problem.target.rows[choice.validated[once]]):
        sizes = np.bincount(codes)
        for at in np.flatnonzero(sizes >= _FEWEST_IN_A_SLICE):
            own = errors[codes == at]
            z = (own.mean() - usual) * np.sqrt(sizes[at]) / (max(own.std(), errors.std()) or 1)
            tried.append((z, column, names[at], int(sizes[at]), float(own.mean())))
    bar = ndtri(1 - 0.05 / max(len(tried), 1))
    weak = sorted(
        (each for each in tried if each[0] > bar and each[4] >= _MUCH_WORSE * usual), reverse=True
    )
    shown = "{:.0%}".format if rows.classes else brief
    what = (
        Phrase("share of mistakes", "错误率")
        if rows.classes
        else Phrase("average miss", "平均误差")
    )
    return [
        Finding(
            "weak-slice",
            Phrase(
                f"Where {quoted(column)} is {value} ({size:,} rows), the {what.en} is "
                f"{shown(error)}, against {shown(usual)} overall.",
                f"{quoted(column)} 为 {value} 时（{size:,} 行），{what.zh}为 {shown(error)}，"
                f"而总体为 {shown(usual)}。",
            ),
            (column,),
        )
        for _, column, value, size, error in weak[:_MOST_SLICES_NAMED]
    ]


def _answers(model: Model, problem: Problem, part: Ints) -> Predictions:
    tested = problem.target.take(part)
    return Predictions.of(
        tested.task, tested.values, *model.apply(problem.prepared, tested.rows), problem.seed
    )


def training_gap(problem: Problem, choice: SearchResult, model: Model) -> list[Finding]:
    some = sampled(problem, 2000)
    seen, unseen = _answers(model, some, np.arange(len(some))), choice.out_of_fold
    title, easy, hard = (
        problem.metric.title,
        *(brief(problem.metric.measure(r)) for r in (seen, unseen)),
    )
    message = Phrase(
        f"{title.en} is {easy} on rows that the model trained on and {hard} on others: it has "
        "partly memorized. Never judge it on its training rows.",
        f"{title.zh} 在训练过的行上为 {easy}，在其他行上为 {hard}：模型有一部分靠的是死记。"
        "切勿用训练行来评价它。",
    )
    return [Finding("training-gap", message)] if skill(seen) - skill(unseen) > _WIDE_GAP else []


def learning_curve(
    problem: Problem, choice: SearchResult, executor: Executor
) -> tuple[list[CurvePoint], list[Finding]]:
    """The winner trained on parts of the last folds' training rows, and scored on the same rows."""
    ran = choice.folds[: choice.winner.folds]
    folds = ran[-_CURVE_ROWS // len(ran[-1].validation) :][-3:]
    validated = np.concatenate([fold.validation for fold in folds])
    full = choice.out_of_fold.take(np.arange(len(choice.validated))[-len(validated) :])
    size = int(np.mean([len(fold.training) for fold in folds]))
    shares = [share for share in _CURVE_SHARES if share * size >= 5 * max(full.classes, 4)]

    def with_share(share: float) -> Predictions:
        answers = []
        for fold in folds:
            shuffled = np.random.default_rng(problem.seed).permutation(fold.training)
            model = choice.train(problem.take(np.sort(shuffled[: int(share * len(shuffled))])))
            answers.append(model.apply(problem.prepared, problem.target.rows[fold.validation]))
        predicted = np.concatenate([each for each, _ in answers])
        proba = (
            np.concatenate([each for _, each in answers if each is not None])
            if full.classes
            else None
        )
        return Predictions.of(problem.target.task, full.truth, predicted, proba, problem.seed)

    found = [*executor.map(with_share, shares), full]
    scores = [problem.metric.measure(each) for each in found]
    points = [
        CurvePoint(int(share * size), score)
        for share, score in zip([*shares, 1], scores, strict=True)
    ]
    if not shares or not np.isfinite(scores).all():
        return [], []
    loss = METRICS["brier" if full.classes else "mse"]
    half, whole = loss.measure(found[-2]), loss.measure(full)
    if half - whole > max(1.5 * paired_error(loss, found[-2], full), 0.02 * whole):
        message = Phrase(
            "More labels would probably help: the model is clearly worse with half of these.",
            "更多的标注多半会有帮助：只用现有的一半时，模型明显更差。",
        )
        return points, [Finding("more-labels-help", message)]
    message = Phrase(
        "With half of these labels the model is not clearly worse, so better columns may help "
        "more than more rows.",
        "只用现有的一半标注时，模型并没有明显变差；改进各列也许比增加行数更有用。",
    )
    return points, [Finding("learning-flat", message)]
