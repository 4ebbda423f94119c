"""What the search tries: the default grids, and a recipe's grids spelled out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import msgspec

from steelyard.errors import InputError, require_one_of
from steelyard.learners.catalog import LEARNERS, Learner
from steelyard.phrase import Phrase
from steelyard.recipe import Column, Grid
from steelyard.results.commands import Settings
from steelyard.results.values import Task

MOST_CANDIDATES = 10_000


@dataclass(frozen=True, eq=False)
class Candidate:
    learner: Learner
    settings: Settings


def default_grids(task: Task, columns: Sequence[Column], classes: int) -> tuple[Grid, ...]:
    """The simplest come first, and so win ties."""
    has_text = any(column.kind == "text" for column in columns)
    only_text = all(column.kind == "text" for column in columns)
    if task == "regression":
        grids = [
            Grid("guess", {"answer": ["mean", "median"]}),
            Grid("ridge", {"alpha": [100.0, 10.0, 3.0, 1.0, 0.1]}),
        ]
    elif has_text:
        grids = [Grid("guess"), Grid("linear_svm", {"C": [0.1, 0.3, 1.0]})]
        if task == "binary":
            grids.append(Grid("nb_svm", {"C": [0.1, 0.3, 1.0]}))
    else:
        grids = [Grid("guess"), Grid("logistic", {"C": [0.01, 0.1, 1.0, 10.0]})]

    # Each round grows a tree for every class, and trees seldom win on text alone.
    if classes > 20 or (only_text and classes > 2):
        boosted = {"leaves": [7], "learning_rate": [0.2], "rounds": [25, 50]}
    elif only_text or classes > 2:
        boosted = {"leaves": [7, 31], "learning_rate": [0.1], "rounds": [50, 100, 200]}
    else:
        boosted = {"leaves": [7, 31], "learning_rate": [0.05], "rounds": [100, 200, 400, 800]}
    return (*grids, Grid("lightgbm", msgspec.to_builtins(boosted)))


def spell_out(grids: Sequence[Grid], task: Task) -> list[Candidate]:
    """Every combination of each grid's values."""
    candidates = []
    for each in grids:
        suited = [name for name, learner in LEARNERS.items() if task in learner.tasks]
        require_one_of("learner", each.learner, suited)
        learner = LEARNERS[each.learner]
        axes = {name: [setting.default] for name, setting in learner.settings.items()}
        for name, values in each.grid.items():
            require_one_of(f"{learner.name}.grid", name, list(learner.settings))
            axes[name] = list(dict.fromkeys(_checked(learner, name, value) for value in values))
        for point in product(*axes.values()):
            candidates.append(Candidate(learner, dict(zip(axes, point, strict=True))))
            if len(candidates) > MOST_CANDIDATES:
                raise InputError(
                    Phrase(
                        f"The grids have more than {MOST_CANDIDATES:,} combinations.",
                        f"网格的组合数超过了 {MOST_CANDIDATES:,}。",
                    ),
                    hint=Phrase("List fewer values.", "请减少取值。"),
                )
    return candidates


def sharing_a_run(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """Candidates grouped so that one call of the learner fits a whole group."""
    groups: dict[object, list[Candidate]] = {}
    for candidate in candidates:
        learner = candidate.learner
        fixed = tuple(item for item in candidate.settings.items() if item[0] != learner.path)
        groups.setdefault((learner.name, fixed), []).append(candidate)
    return list(groups.values())


def _checked(learner: Learner, name: str, value: int | float | str) -> int | float | str:
    try:
        return msgspec.convert(value, learner.settings[name].type)
    except msgspec.ValidationError as error:
        key = f"{learner.name}.grid.{name}"
        raise InputError(
            Phrase(f"{key} cannot be {value!r}: {error}.", f"{key} 不能是 {value!r}：{error}。")
        ) from error
