"""Columns that give the target away. Only training rows are looked at."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.formulas import computing_set
from steelyard.audit.probe import PROBE_ROWS, probe, skill
from steelyard.core.arrays import Floats
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, listed, option
from steelyard.core.parallel import Threads, training_threads
from steelyard.core.recipe import Split
from steelyard.core.tasks import Regression
from steelyard.features.prepared import Categories, Texts, prepare
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import ratio
from steelyard.schema.inputs import Inputs
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.splits.schemes import held_out, validation_folds
from steelyard.splits.stratified import Fold

# A column's skill alone (see `probe.skill`) from which it may be a leak. On few rows an honest
# column, such as an iris's petal width, can come near the lower bar by luck.
_NEAR_PERFECT = 0.98
_NEAR_PERFECT_ON_MANY = 0.94
_MANY_ROWS = 300
_SUSPECT = 0.8  # enough to ask about, and too little to leave a column out
# It is a leak only if the other columns fall this short of perfect: else the task is just easy.
_FAR_SHORT = 0.1
_FAR_SHORT_ON_MANY = 0.03
_TIMES_THE_ERROR = 3  # and miss this many times as much as it does
_HALF_SHORT = 0.45  # several suspects are named together only if the rest get about half way
_MOST_SUSPECTS = 3  # each costs a probe
_FEWEST_ROWS = 20  # four to validate in each fold


@dataclass(frozen=True)
class Leaks:
    """What the search for leaks found. With no `rows`, it did not run."""

    rows: int = 0
    columns: Sequence[str] = ()
    left_out: Sequence[str] = ()
    suspects: Sequence[str] = ()  # they stay in
    kept: Sequence[str] = ()  # leaks that the user asked for

    def removed_from(self, problem: Problem) -> Problem:
        return problem.without(self.left_out)

    def check_suspects(self) -> CheckResult:
        names, drop = listed(self.suspects), option("drop")
        message = Phrase(
            f"The answer is nearly given by {names} alone. If that is known only once the "
            f"answer is, {drop} it.",
            f"仅凭 {names} 就几乎能得出答案。如果它要等答案揭晓后才能得知，请用 {drop} 去除。",
            Advice("drop", tuple(self.suspects)),
        )
        return self._result("possible-leak", _warn("possible-leak", message, self.suspects))

    def check_leaks(
        self, metric: Metric, using: float | None, without: float | None
    ) -> CheckResult:
        """Report them with the scores of a model that uses the columns and of one that does not."""
        columns, title, keep = listed(self.left_out, 8), metric.title, option("keep")
        high, true = ("–" if each is None else brief(each) for each in (using, without))
        left_out = Phrase(
            f"Left out {columns} for giving the target away: {title.en} is {high} with and {true} "
            f"without. If that is truly known in advance, {keep} restores it.",
            f"{columns} 泄露了答案，已去除：使用时{title.zh} 为 {high}，不使用时为 {true}。"
            f"如果它确实是事先已知的，可用 {keep} 恢复。",
            Advice("keep", tuple(self.left_out)),
        )
        kept = Phrase(
            f"Kept {listed(self.kept)} on request. The score holds only if that is known "
            "in advance.",
            f"已按要求保留 {listed(self.kept)}。只有当它能事先得知时，得分才成立。",
        )
        findings = _warn("leak", left_out, self.left_out) + _warn("leak", kept, self.kept)
        return self._result("leak", findings)

    def forecast(self) -> list[Finding]:
        """Say what a fit would do about them."""
        names = listed(self.left_out, 8)
        message = Phrase(
            f"fit would leave out {names} for giving the target away.",
            f"{names} 泄露了答案，fit 会将其去除。",
            Advice("keep", tuple(self.left_out)),
        )
        return [*self.check_suspects().findings, *_warn("leak", message, self.left_out)]

    def _result(self, code: str, findings: list[Finding]) -> CheckResult:
        return ran(code, findings, self.rows, self.columns) if self.rows else skipped(code)


def _warn(code: str, message: Phrase, columns: Sequence[str]) -> list[Finding]:
    return [Finding(code, message, tuple(columns), "warning")] if columns else []


def leaks_in(inputs: Inputs, target: Target) -> Leaks:
    """Find the leaks as a fit with defaults would."""
    if len(inputs.columns) < 2:
        return Leaks()
    training = target.take(held_out(target, Split(), 0)[0].training)
    prepared, metric = prepare(inputs.columns, inputs.values), METRICS[target.task.loss]
    with training_threads(None) as threads:
        return find_leaks(Problem(inputs.columns, prepared, training, metric, 0), (), threads)


def find_leaks(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    """Find the columns that nearly give the target alone, while the others fall far short.

    They are taken away together, since two leaks would each vouch for the other.
    """
    if len(problem.columns) < 2 or len(problem) < _FEWEST_ROWS:
        return Leaks()
    is_amount = isinstance(problem.task, Regression)
    metric = METRICS["rmse" if is_amount else "balanced_accuracy"]
    problem = replace(problem, metric=metric).sample(PROBE_ROWS)
    folds = validation_folds(problem.target, Split(), problem.seed)
    values = {name: _values(problem, name) for name in problem.names}
    is_label = {name: isinstance(problem.prepared[name], Categories) for name in values}
    alone = {
        name: _skill_alone(problem, each, is_label[name], folds) for name, each in values.items()
    }
    # Free text is what a text model is for; only its blanks may be a suspect.
    movable = [each.name for each in problem.columns if each.kind != "text"]

    def shortfall(names: Collection[str]) -> float:
        rest = problem.without(names)
        return 1 - skill(rest.task, probe(rest, threads).out_of_fold) if rest.columns else 1

    has_many = len(problem) >= _MANY_ROWS
    bar = _NEAR_PERFECT_ON_MANY if has_many and not is_amount else _NEAR_PERFECT
    strong = [name for name in movable if alone[name] >= bar]
    error = 1 - max((alone[name] for name in strong), default=1)
    if is_amount:
        numbers = [each.name for each in problem.columns if each.kind == "number"]
        while found := computing_set(
            {name: values[name] for name in numbers if name not in strong}, problem.target.values
        ):
            strong += found
    leaks = [name for name in strong if _is_recoding(values[name], problem.target.values)]
    far = _FAR_SHORT_ON_MANY if has_many else _FAR_SHORT
    if len(leaks) < len(strong) and shortfall(strong) > max(far, _TIMES_THE_ERROR * error):
        leaks = strong
    unwanted = [name for name in leaks if name not in kept]
    if len(leaks) == len(values):  # nothing would be left to learn from
        return Leaks(len(problem), problem.names, suspects=unwanted)
    suspects = _suspects(alone, strong, leaks, kept, shortfall)
    return Leaks(len(problem), problem.names, unwanted, suspects, [n for n in leaks if n in kept])


def _suspects(
    alone: Mapping[str, float],
    strong: list[str],
    leaks: list[str],
    kept: Collection[str],
    shortfall: Callable[[Collection[str]], float],
) -> list[str]:
    """Return the columns that stay in, though one or a few of them nearly give the answer."""
    rest = sorted(set(alone) - {*leaks, *kept}, key=lambda name: (-alone[name], name))
    tried = [name for name in rest[:_MOST_SUSPECTS] if alone[name] >= _SUSPECT]

    def matter(names: list[str], least: float) -> bool:
        others_remain = len(leaks) + len(names) < len(alone)
        return others_remain and shortfall([*leaks, *names]) > max(least, 2 * (1 - alone[names[0]]))

    suspects = [n for n in tried if n in strong or matter([n], _FAR_SHORT)]
    return suspects or (tried if len(tried) > 1 and matter(tried, _HALF_SHORT) else [])


def _values(problem: Problem, name: str) -> Floats:
    prepared, rows = problem.prepared[name], problem.target.rows
    if isinstance(prepared, Categories):
        blank = prepared.distinct.index("") if "" in prepared.distinct else -1
        return np.where(prepared.codes[rows] == blank, np.nan, prepared.codes[rows])
    if isinstance(prepared, Texts):
        return np.array([0 if prepared.texts[row].strip() else np.nan for row in rows])
    return prepared[rows] if prepared.ndim == 1 else prepared[rows, 0]


def _is_recoding(values: Floats, truth: np.ndarray) -> bool:
    """Return whether a column is the target under other names, which needs no probe."""
    codes, own = (np.unique(each, return_inverse=True)[1] for each in (values, truth))
    count, pairs = own.max() + 1, len(np.unique(codes * (own.max() + 1) + own))
    repeats = count <= len(truth) / 5
    return bool(np.array_equal(values, truth) or (repeats and codes.max() + 1 == count == pairs))


def _skill_alone(problem: Problem, values: Floats, is_label: bool, folds: list[Fold]) -> float:
    """Score a model that gives a row the usual target of its value, or of the nearest number.

    A blank is a value of its own; and whether a cell is blank may tell more than what it holds.
    """
    target = problem.target
    task, outcomes = target.task, target.task.encode(target.values)
    truth = target.values[np.concatenate([fold.validation for fold in folds])]

    def of(values: Floats) -> float:
        keys = np.where(np.isnan(values), np.nanmax(np.r_[np.abs(values), 0]) * 4 + 1, values)
        guesses = np.concatenate([_usual(keys, outcomes, fold, is_label) for fold in folds])
        return skill(task, Predictions.of(task, truth, task.decide(guesses), None, problem.seed))

    blanks = np.isnan(values)
    if blanks.any():
        return max(of(values), of(blanks.astype(np.float64)))
    if is_label or not isinstance(task, Regression):
        return of(values)
    # The nearest value misses far in a long tail, where the ranks still show a logarithm.
    ranks = pl.DataFrame({"x": values, "y": target.values}).select(
        pl.corr("x", "y", method="spearman").fill_nan(0)
    )
    return max(of(values), float(ranks.item()) ** 2)


def _usual(keys: Floats, outcomes: Floats, fold: Fold, is_label: bool) -> Floats:
    seen, place = np.unique(keys[fold.training], return_inverse=True)
    sums = np.column_stack([np.bincount(place, each) for each in outcomes[fold.training].T])
    overall = outcomes[fold.training].mean(axis=0)
    wanted = keys[fold.validation]
    nearest = np.searchsorted((seen[1:] + seen[:-1]) / 2, wanted)
    usual = (sums / np.bincount(place)[:, None])[nearest]
    if is_label:
        usual[seen[nearest] != wanted] = overall
    # Classes count equally, so a value speaks for the class that it is most typical of.
    return usual if outcomes.shape[1] == 1 else ratio(usual, overall, otherwise=0)
