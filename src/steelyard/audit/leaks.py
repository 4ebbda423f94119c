"""Columns that give the target away. Only training rows are looked at."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from steelyard.audit.formulas import computing_set
from steelyard.audit.probe import probe, sampled, skill, without
from steelyard.core.arrays import Floats
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed
from steelyard.core.parallel import Threads, local_executor
from steelyard.core.recipe import Split
from steelyard.features.prepared import Categories, Texts, prepare
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import ratio
from steelyard.schema.inputs import Inputs
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.splits.schemes import held_out, validation_folds
from steelyard.splits.stratified import Fold

# On few rows an honest column, such as an iris's petal width, can come near the lower bar by luck.
_NEAR_PERFECT, _NEAR_PERFECT_ON_MANY, _MANY_ROWS = 0.98, 0.94, 300
_SUSPECT = 0.8
_FAR_SHORT, _FAR_SHORT_ON_MANY, _HALF_SHORT, _TIMES_THE_ERROR = 0.1, 0.03, 0.45, 3
_MOST_SUSPECTS = 3
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Leaks:
    left_out: list[str]
    suspects: list[str]  # they stay in
    kept: list[str] = field(default_factory=list)  # leaks that the user asked for

    def findings(self) -> list[Finding]:
        names, kept, found = listed(self.suspects), listed(self.kept), []
        if self.suspects:
            message = Phrase(
                f"The answer is nearly given by {names} alone. If that is known only once the "
                "answer is, --drop it.",
                f"仅凭 {names} 就几乎能得出答案。如果它要等答案揭晓后才能得知，请用 --drop 去除。",
            )
            found.append(Finding("possible-leak", message, tuple(self.suspects), "warning"))
        if self.kept:
            message = Phrase(
                f"Kept {kept} on request. The score holds only if that is known in advance.",
                f"已按要求保留 {kept}。只有当它能事先得知时，得分才成立。",
            )
            found.append(Finding("leak", message, tuple(self.kept), "warning"))
        return found

    def as_forecast(self) -> list[Finding]:
        names = listed(self.left_out, 8)
        message = Phrase(
            f"fit would leave out {names} for giving the target away.",
            f"{names} 泄露了答案，fit 会将其去除。",
        )
        return [Finding("leak", message, tuple(self.left_out), "warning")] if self.left_out else []


def leaks_in(inputs: Inputs, target: Target) -> Leaks:
    """As a fit with defaults would find them."""
    if len(inputs.columns) < 2:
        return Leaks([], [])
    training = target.take(held_out(target, Split(), 0)[0].training)
    problem = Problem(
        inputs.columns, prepare(inputs.columns, inputs.values), training, METRICS["mse"], 0
    )
    with local_executor(None) as executor:
        return find_leaks(problem, (), executor)


def find_leaks(problem: Problem, kept: Collection[str], executor: Threads) -> Leaks:
    """Suspects are taken away together, since two leaks would each vouch for the other."""
    if len(problem.columns) < 2 or len(problem) < FEWEST_ROWS:
        return Leaks([], [])
    classes = problem.target.task.classes
    problem = sampled(replace(problem, metric=METRICS["balanced_accuracy" if classes else "rmse"]))
    folds = validation_folds(problem.target, Split(), problem.seed)
    values = {column.name: _values(problem, column.name) for column in problem.columns}
    is_label = {name: isinstance(problem.prepared[name], Categories) for name in values}
    alone = {
        name: _skill_alone(problem, each, is_label[name], folds) for name, each in values.items()
    }
    # Free text is what a text model is for; only its blanks may be a suspect.
    movable = [each.name for each in problem.columns if each.kind != "text"]

    def shortfall(names: Collection[str]) -> float:
        rest = without(problem, names)
        return 1 - skill(probe(rest, executor).out_of_fold) if rest.columns else 1

    bar = _NEAR_PERFECT_ON_MANY if classes and len(problem) >= _MANY_ROWS else _NEAR_PERFECT
    strong = [name for name in movable if alone[name] >= bar]
    error = 1 - max((alone[name] for name in strong), default=1)
    if not classes:
        numbers = {
            each.name: values[each.name] for each in problem.columns if each.kind == "number"
        }
        while found := computing_set(
            {n: v for n, v in numbers.items() if n not in strong}, problem.target.values
        ):
            strong += found
    leaks = [name for name in strong if _is_recoding(values[name], problem.target.values)]
    far = _FAR_SHORT_ON_MANY if len(problem) >= _MANY_ROWS else _FAR_SHORT
    if len(leaks) < len(strong) and shortfall(strong) > max(far, _TIMES_THE_ERROR * error):
        leaks = strong
    if len(leaks) == len(values):
        return Leaks([], [name for name in leaks if name not in kept])

    suspects = _suspects(alone, strong, leaks, kept, shortfall)
    return Leaks([n for n in leaks if n not in kept], suspects, [n for n in leaks if n in kept])


def _suspects(
    alone: Mapping[str, float],
    strong: list[str],
    leaks: list[str],
    kept: Collection[str],
    shortfall: Callable[[Collection[str]], float],
) -> list[str]:
    """Columns that stay in, though one or a few of them nearly give the answer."""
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
    """The target itself under other names, which needs no second opinion."""
    codes, own = (np.unique(each, return_inverse=True)[1] for each in (values, truth))
    count, pairs = own.max() + 1, len(np.unique(codes * (own.max() + 1) + own))
    repeats = count <= len(truth) / 5
    return bool(np.array_equal(values, truth) or (repeats and codes.max() + 1 == count == pairs))


def _skill_alone(problem: Problem, values: Floats, is_label: bool, folds: list[Fold]) -> float:
    """Each row gets the usual target of its value or, among numbers, of the nearest one seen.

    A blank is a value of its own; and whether a cell is blank may tell more than what it holds.
    """
    target = problem.target
    outcomes = (
        np.eye(len(target.task.classes))[target.values]
        if target.task.classes
        else target.values[:, None]
    )
    tested = np.concatenate([fold.validation for fold in folds])

    def of(values: Floats) -> float:
        keys = np.where(np.isnan(values), np.nanmax(np.r_[np.abs(values), 0]) * 4 + 1, values)
        guesses = np.concatenate([_usual(keys, outcomes, fold, is_label) for fold in folds])
        answers = guesses.argmax(axis=1) if target.task.classes else guesses[:, 0]
        return skill(
            Predictions.of(target.task, target.values[tested], answers, None, problem.seed)
        )

    blanks = np.isnan(values)
    if blanks.any():
        return max(of(values), of(blanks.astype(np.float64)))
    if target.task.classes or is_label:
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
