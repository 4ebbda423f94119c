"""From a table and the user's wishes to a complete, checked recipe."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from steelyard.errors import InputError, require_one_of
from steelyard.features.pipeline import with_defaults
from steelyard.metrics.table import metrics_for
from steelyard.phrase import Phrase, counted, quoted
from steelyard.recipe import RECIPE_FORMAT, Recipe, Split, parse_recipe
from steelyard.search.candidates import Candidate, default_grids, spell_out
from steelyard.tables.inputs import Inputs, choose_inputs
from steelyard.tables.reader import read_bytes
from steelyard.tables.target import Target, read_target
from steelyard.tables.typed import ColumnReader
from steelyard.workflows.options import PathLike, require_between, require_seed

FEWEST_ROWS = 10
_FEWEST_CLASS_ROWS = 3  # one to test, and two so that every fold has one to learn from


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    target: Target
    inputs: Inputs
    candidates: list[Candidate]
    metric: str
    split: Split
    seed: int


def wished_recipe(path: PathLike | None, folds: int | None, **options: Any) -> Recipe:
    """The recipe file, if there is one, with each option that was given laid over it."""
    require_between("folds", folds, 2, 100)
    if options["seed"] is not None:
        options["seed"] = require_seed(options["seed"])
    if path is not None:
        recipe = parse_recipe(read_bytes(Path(path).expanduser()), Path(path).name)
    elif options["target"] is None:
        raise InputError(
            Phrase("No target column was named.", "没有指定目标列。"),
            hint=Phrase("Say what to predict with --target.", "请用 --target 指定要预测的列。"),
        )
    else:
        recipe = Recipe(format=RECIPE_FORMAT, target=options["target"])
    if options["task"] not in (None, recipe.task) and recipe.task is not None:
        recipe = replace(recipe, positive=None, metric=None, candidates=None)
    if folds is not None:
        options["split"] = replace(recipe.split or Split(), folds=int(folds))
    return replace(recipe, **{key: value for key, value in options.items() if value is not None})


def plan_run(reader: ColumnReader, wished: Recipe, drop: list[str], keep: list[str]) -> Plan:
    target = read_target(reader, str(wished.target), wished.task, wished.positive)
    _require_enough_rows(target)
    metric = wished.metric or ("macro_f1" if target.classes else "rmse")
    require_one_of("metric", metric, list(metrics_for(target.scope)))
    if metric == "mape" and not target.values.all():
        raise InputError(
            Phrase(
                "MAPE is undefined, since the target has zeros.", "目标中含有 0，无法计算 MAPE。"
            ),
            hint=Phrase("Use --metric mae or rmse.", "请使用 --metric mae 或 rmse。"),
        )
    inputs = choose_inputs(reader, target.name, drop, keep, wished.columns)
    if not inputs.columns:
        raise InputError(
            Phrase(
                f"{reader.table.source.name} has no column to learn {quoted(target.name)} from.",
                f"{reader.table.source.name} 中没有可用来学习 {quoted(target.name)} 的列。",
            ),
            hint=Phrase(
                "steelyard inspect shows why each is not used; --keep restores an id.",
                "steelyard inspect 会说明各列未被使用的原因；--keep 可以保留标识列。",
            ),
        )
    columns = tuple(map(with_defaults, inputs.columns))
    grids = wished.candidates or default_grids(target.task, columns, len(target.classes))
    split, seed = wished.split or Split(), wished.seed or 0
    recipe = Recipe(
        format=RECIPE_FORMAT,
        target=target.name,
        task=target.task,
        positive=target.positive_label,
        metric=metric,
        seed=seed,
        refit=wished.refit is not False,
        split=split,
        columns=columns,
        candidates=grids,
    )
    return Plan(recipe, target, inputs, spell_out(grids, target.task), metric, split, seed)


def _require_enough_rows(target: Target) -> None:
    name, hint = quoted(target.name), Phrase("Label more rows.", "请标注更多的行。")
    if len(target.rows) < FEWEST_ROWS:
        problem = Phrase(
            f"Column {name} is filled in {counted(len(target.rows), 'row')}; learning and testing "
            f"need at least {FEWEST_ROWS}.",
            f"{name} 列只有 {len(target.rows)} 行有值；学习和测试至少需要 {FEWEST_ROWS} 行。",
        )
        raise InputError(problem, hint)
    if target.classes and (np.bincount(target.values) >= _FEWEST_CLASS_ROWS).sum() < 2:
        problem = Phrase(
            f"Column {name} needs two classes with at least {_FEWEST_CLASS_ROWS} rows each.",
            f"{name} 列至少要有两个类别各达到 {_FEWEST_CLASS_ROWS} 行。",
        )
        raise InputError(problem, hint)
