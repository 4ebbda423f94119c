"""A recipe's grids, checked and expanded into candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, TypeAlias, get_args, get_origin

import msgspec
import numpy as np

from steelyard.core.errors import InputError, require_extra, require_one_of
from steelyard.core.messages import Phrase, remedy
from steelyard.core.recipe import Column, Grid, Range, Settings, Steps, checked
from steelyard.core.tasks import Task
from steelyard.features.pipeline import FeatureSpec
from steelyard.learners.baseline import GUESS
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.learner import Learner

MOST_CANDIDATES = 10_000  # at a second a fit, five folds of these take a night
# The keys whose one value is a list, with the type of its items.
_LISTS = {"layers": int, "words": int, "characters": int, "range": int, "time": str, "series": str}
_STEP_TYPES = {field.name: field.type for field in msgspec.structs.fields(Steps)}


@dataclass(frozen=True, eq=False)
class Candidate:
    """A learner with one value for each of its settings and steps."""

    learner: Learner
    settings: Settings  # all of the learner's
    spec: FeatureSpec
    number: int  # its place among all the candidates
    grid: int  # the place of its grid in the recipe
    point: Settings  # its values of that grid's keys
    raced: bool  # whether it is the portfolio's, and so may be stopped early
    rows: int | None = None  # of the sample that it is tried on, if not on a whole fold

    @property
    def can_be_dropped(self) -> bool:
        """Guessing runs to the end, as the user's own candidates do."""
        return self.raced and self.learner is not GUESS


Run: TypeAlias = Sequence[Candidate]  # that one call of the learner fits, in order along its path


def expand_grids(
    grids: Sequence[Grid],
    task: Task,
    columns: Sequence[Column],
    steps: Steps,
    defaults: Sequence[Grid] = (),
    resolved: Callable[[FeatureSpec], FeatureSpec] = lambda spec: spec,
) -> list[Candidate]:
    """Return every combination of each grid's values. Only the `defaults` are raced."""
    candidates: list[Candidate] = []
    specs: dict[tuple[Any, ...], FeatureSpec] = {}
    suited = [name for name, learner in LEARNERS.items() if isinstance(task, learner.task)]
    for place, grid in enumerate(grids):
        require_one_of("learner", grid.learner, suited)
        learner = LEARNERS[grid.learner]
        axes = axes_of(grid)
        if learner.needs:
            require_extra(*learner.needs)
        if len(candidates) + prod(map(len, axes.values())) > MOST_CANDIDATES:
            raise InputError(
                Phrase(
                    f"The grids have more than {MOST_CANDIDATES:,} combinations.",
                    f"网格的组合数超过了 {MOST_CANDIDATES:,}。",
                ),
                hint=Phrase("List fewer values.", "请减少取值。"),
            )
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            settings = {
                key: point.get(key, setting.default) for key, setting in learner.settings.items()
            }
            changes = tuple(
                item for item in {**learner.steps, **point}.items() if item[0] not in settings
            )
            if not (read := learner.reads(columns, settings)):
                problem = Phrase(
                    f"{learner.name} can read none of the columns.",
                    f"没有 {learner.name} 能使用的列。",
                )
                raise InputError(problem, Phrase("Choose another learner.", "请换一个学习器。"))
            if (key := (changes, *(column.name for column in read))) not in specs:
                specs[key] = resolved(FeatureSpec.of(read, steps, dict(changes)))
            _require_suited(learner, specs[key])
            candidates.append(
                Candidate(
                    learner, settings, specs[key], len(candidates), place, point, grid in defaults
                )
            )
    return candidates


def _require_suited(learner: Learner, spec: FeatureSpec) -> None:
    name = learner.name
    own = learner.steps.get("embedding")
    if own and not spec.encoders:
        auto = remedy("encoder", "auto")
        raise InputError(
            Phrase(f"{name} needs an encoder.", f"{name} 需要编码器。"),
            Phrase(
                f"Give {auto}, or delete that candidate from the recipe.",
                f"请使用 {auto}，或从配方中删去该候选。",
            ),
        )
    forms = {steps.embedding for _, kind, steps in spec.columns if kind == "text"}
    if spec.encoders and ("tokens" in forms) != (own == "tokens"):
        raise InputError(
            Phrase(
                "embedding = 'tokens' and the learner fine_tuned go only with each other.",
                "embedding = 'tokens' 与学习器 fine_tuned 只能搭配使用。",
            )
        )


def axes_of(grid: Grid) -> dict[str, list[Any]]:
    """Return each key's values. A recipe may give a list, a range or one value."""
    types = {
        key: setting.type for key, setting in LEARNERS[grid.learner].settings.items()
    } | _STEP_TYPES
    axes = {}
    for key, given in grid.grid.items():
        require_one_of(f"a key of {grid.learner}'s grid", key, list(types))
        where = f"{grid.learner}.grid.{key}"
        if isinstance(given, dict):
            given = _spaced(
                checked(given, Range, where),
                whole=int in get_args(types[key]) and get_origin(types[key]) is not tuple,
            )
        values = given if isinstance(given, list | tuple) and given else [given]
        if key in _LISTS and all(isinstance(value, _LISTS[key]) for value in values):
            values = [values]  # [64, 32] can only mean the one value [[64, 32]]
        axes[key] = list(dict.fromkeys(checked(value, types[key], where) for value in values))
    return axes


def _spaced(span: Range, *, whole: bool) -> list[float]:
    values = (np.geomspace if span.log else np.linspace)(span.start, span.end, span.steps)
    return [round(value) if whole else float(f"{value:.12g}") for value in values]


def group_into_runs(candidates: Sequence[Candidate]) -> list[Run]:
    """Group the candidates so that one call of the learner fits a whole group."""
    groups: dict[object, list[Candidate]] = {}
    for candidate in candidates:
        fixed = tuple(item for item in candidate.point.items() if item[0] != candidate.learner.path)
        groups.setdefault((candidate.grid, fixed), []).append(candidate)
    return [
        sorted(run, key=lambda variant: variant.settings.get(variant.learner.path or "", 0))
        for run in groups.values()
    ]
