"""A recipe file and a command's options, as one recipe."""

import os
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import asdict, replace

from steelyard.core.errors import InputError, not_together, require_one_of
from steelyard.core.messages import Phrase, option, remedy
from steelyard.core.options.checks import (
    PathLike,
    names,
    require_between,
    require_seed,
    require_share,
)
from steelyard.core.options.declaring import picked
from steelyard.core.options.shared import DatasetOptions, GoalOptions
from steelyard.core.recipe import (
    RECIPE_FORMAT,
    BlankMeaning,
    EffortName,
    Goal,
    Recipe,
    SplitScheme,
    Steps,
    checked,
    parse_recipe,
)
from steelyard.evaluation.goals import goal_of
from steelyard.io.decoding import word_list
from steelyard.io.files import read_bytes

_UNSAID = ""
_SPLIT_OPTIONS = ("scheme", "test_share", "folds", "group", "time")


def default_encoder() -> str:
    return os.environ.get("STEELYARD_ENCODER") or "auto"


def resolve_recipe(path: PathLike | None, *, needs_target: bool = True, **options: Any) -> Recipe:
    """Return the recipe file, if there is one, with each option that was given laid over it.

    The options for reading the table are left to `read_dataset`.
    """
    given = {
        "scheme" if key == "split" else key: value
        for key, value in options.items()
        if value is not None and key not in DatasetOptions.__annotations__
    }
    usual = given.pop("usual_encoder", "")  # of a command that trains
    if "target" in given:
        named = list(dict.fromkeys(names(given.pop("target"))))
        given |= {"target": named[0]} if len(named) == 1 else {}
        given |= {"target": "", "tag_columns": tuple(named)} if len(named) > 1 else {}
    require_one_of("blank", given.get("blank", "no-tag"), get_args(BlankMeaning))
    require_between("folds", given.get("folds"), 2, 100)
    require_one_of("split", given.get("scheme", "auto"), get_args(SplitScheme))
    require_one_of("effort", given.get("effort", "standard"), get_args(EffortName))
    for key, convert in (("seed", require_seed), ("folds", int), ("weight", str), ("weak", str)):
        if key in given:
            given[key] = convert(given[key])
    goal = goal_of(picked(given, GoalOptions))
    given = {key: given[key] for key in given if key not in Goal.__struct_fields__}
    if "budget" in given:
        given["budget"] = checked(
            {"format": RECIPE_FORMAT, "budget": float(given["budget"])}, Recipe, option("budget")
        ).budget
    if "test_share" in given:
        given["test_share"] = require_share("test_share", given["test_share"], ends="()")
    if path is not None:
        path = Path(path).expanduser()
        recipe = parse_recipe(read_bytes(path), path.name, _UNSAID)
        recipe = _with_word_lists(recipe, path.parent)
    else:
        recipe = Recipe(format=RECIPE_FORMAT, steps=Steps(encoder=_UNSAID))
    if "target" in given:
        recipe = replace(recipe, tag_columns=None)
    if needs_target and not (
        given.get("target", recipe.target) or given.get("tag_columns", recipe.tag_columns)
    ):
        raise InputError(
            Phrase("No target column was named.", "没有指定目标列。"),
            hint=Phrase(
                f"Say what to predict with {remedy('target')}.",
                f"请用 {remedy('target')} 指定要预测的列。",
            ),
        )
    if given.get("target", recipe.target) != recipe.target:
        recipe = replace(recipe, target_missing=None, separator=None, blank=None)
    if recipe.task is not None and given.get("task", recipe.task) != recipe.task:
        recipe = replace(recipe, positive=None, metric=None, candidates=None, blend=None)
        recipe = replace(recipe, **asdict(Goal()), separator=None, blank=None)
    if goal != Goal():  # which takes the place of the recipe's
        is_usual = not recipe.goal and recipe.metric == "macro_f1"  # which suits no goal
        recipe = replace(recipe, **asdict(goal), metric=None if is_usual else recipe.metric)
    if "folds" in given:
        recipe = replace(recipe, split=replace(recipe.split, validation_share=None))
    if "test_share" in given:
        recipe = replace(recipe, split=replace(recipe.split, outer_folds=None))
    if (scheme := given.get("scheme", "auto")) != "auto":
        if "group" in given or "time" in given:
            other = option("group" if "group" in given else "time")
            raise InputError(not_together(option("split", scheme), other))
        recipe = replace(recipe, split=replace(recipe.split, group=None, time=None))
    elif recipe.split.scheme == "blocks" and given.keys() & {"group", "time"}:
        given["scheme"] = "auto"
    split = replace(recipe.split, **{key: given.pop(key) for key in _SPLIT_OPTIONS if key in given})
    recipe = _with_encoder(recipe, given.pop("encoder", None), usual)
    return replace(recipe, format=RECIPE_FORMAT, split=split, **given)


def _with_encoder(recipe: Recipe, given: object, usual: str) -> Recipe:
    if given == "none":
        return without_encoders(recipe)
    encoder = str(given or recipe.steps.encoder)
    grids = recipe.candidates
    if encoder == _UNSAID and not (grids and usual):
        encoder = usual or "none"
    elif encoder == _UNSAID and grids:
        # It brings scikit-learn, which `split` and `features` need not wait for.
        from steelyard.learners.catalog import LEARNERS

        # Only the learners that cannot do without one get an encoder.
        needing = {name for name, learner in LEARNERS.items() if "embedding" in learner.steps}
        is_named = any(
            column.steps.get("encoder", "none") != "none" for column in recipe.columns or ()
        )
        encoder = "auto" if needing & {grid.learner for grid in grids} and not is_named else "none"
        plain = {"encoder": ["none"]} if encoder == "auto" else {}
        grids = tuple(g if g.learner in needing else replace(g, grid=plain | g.grid) for g in grids)
    return replace(recipe, steps=replace(recipe.steps, encoder=encoder), candidates=grids)


def without_encoders(recipe: Recipe, name: str | None = None) -> Recipe:
    """Take the encoder of this name, or any, out of the steps and out of each column's own."""

    def without(steps: dict[str, Any]) -> dict[str, Any]:
        is_meant = "encoder" in steps and name in (None, steps["encoder"])
        return steps | {"encoder": "none"} if is_meant else steps

    columns = recipe.columns and tuple(replace(c, steps=without(c.steps)) for c in recipe.columns)
    return replace(recipe, steps=Steps(**without(asdict(recipe.steps))), columns=columns)


def _with_word_lists(recipe: Recipe, folder: Path) -> Recipe:
    """Read in the files of words, so that the recipe that `fit` writes stands alone."""

    def words(key: str, value: Any) -> Any:
        named = ("none", "built-in") if key == "stop_words" else ("none",)
        if key not in ("stop_words", "dictionary") or not isinstance(value, str) or value in named:
            return value
        return word_list(folder / Path(value).expanduser())

    def read(steps: dict[str, Any]) -> dict[str, Any]:
        return {key: words(key, value) for key, value in steps.items()}

    def of_grid(grid: dict[str, Any]) -> dict[str, Any]:
        listed = {key: [value] if isinstance(value, str) else value for key, value in grid.items()}
        return {
            k: [words(k, value) for value in v] if isinstance(v, list) else v
            for k, v in listed.items()
        }

    columns = recipe.columns and tuple(replace(c, steps=read(c.steps)) for c in recipe.columns)
    grids = recipe.candidates and tuple(replace(g, grid=of_grid(g.grid)) for g in recipe.candidates)
    return replace(
        recipe, steps=Steps(**read(asdict(recipe.steps))), columns=columns, candidates=grids
    )
