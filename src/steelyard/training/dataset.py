"""From a table and the user's wishes to a checked recipe, a target and its inputs."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from importlib.metadata import version

import numpy as np
from msgspec.structs import replace

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.keywords import ReadOptions
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.core.recipe import (
    WHOLE_MATRIX_KEYS,
    Recipe,
    Split,
    Steps,
)
from steelyard.core.values import Kind
from steelyard.io.cells import as_text, nameless
from steelyard.io.reader import Data, read_table
from steelyard.metrics.table import metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs, choose_inputs
from steelyard.schema.kinds import infer_kind
from steelyard.schema.target import Target, groups_in, read_target, unlabelled

FEWEST_ROWS = 10
_FEWEST_CLASS_ROWS = 3  # one to test, and two so that every fold has one to learn from


@dataclass(frozen=True)
class Plan:
    recipe: Recipe  # complete but for its candidates, which depend on the training rows
    target: Target
    inputs: Inputs
    metric: str
    seed: int


def open_goal(
    data: Data,
    wished: Recipe,
    reading: ReadOptions,
) -> tuple[ColumnReader, Target]:
    """For the commands that work with or without a target."""
    expected = [wished.target] if wished.target else []
    table = read_table(data, reading, expected=expected)
    reader = ColumnReader(
        table,
        {
            "decimal": reading.get("decimal") or wished.decimal,
            "dates": reading.get("dates") or wished.dates,
        },
    )
    if not wished.target:
        return reader, unlabelled(table)
    return reader, read_target(reader, wished.target, wished.task, None)


def plan_run(
    reader: ColumnReader,
    wished: Recipe,
    drop: list[str],
    keep: list[str],
    kinds: Mapping[str, Kind],
) -> Plan:
    positive = None if wished.positive is None else str(wished.positive)
    target = read_target(reader, wished.target, wished.task, positive)
    _require_enough_rows(target)
    metric = wished.metric or target.task.default_metric()
    require_one_of("metric", metric, list(metrics_for(target.task.scope)))
    if metric == "mape" and not target.values.all():
        raise InputError(
            Phrase(
                "MAPE is undefined, since the target has zeros.", "目标中含有 0，无法计算 MAPE。"
            ),
            hint=Phrase("Use --metric mae or rmse.", "请使用 --metric mae 或 rmse。"),
        )
    target = with_groups_or_times(reader, target, wished.split)
    keep = [*dict.fromkeys(map(reader.table.find, [*wished.keep, *keep]))]
    inputs = plan_inputs(reader, wished, target.name, drop, keep, kinds)
    recipe = replace(
        wished,
        target=target.name,
        task=target.task.name,
        positive=target.task.positive_label,
        metric=metric,
        seed=wished.seed or 0,
        refit=wished.refit is not False,
        blend=wished.candidates is None if wished.blend is None else wished.blend,
        keep=tuple(keep),
        columns=inputs.columns,
    )
    return Plan(recipe, target, inputs, metric, wished.seed or 0)


def fingerprint(plan: Plan, test_file: ColumnReader | None) -> str:
    """The same for the same wishes, cells and libraries."""
    libraries = ("steelyard", "scikit-learn", "lightgbm", "numpy", "polars")
    digest = hashlib.sha256(repr([plan.recipe, *map(version, libraries)]).encode())
    target = plan.target
    numbers = [target.rows, target.values, target.groups, target.times]
    columns = [
        *plan.inputs.values.values(),
        *(as_text(nameless(c)) for c in (test_file.table.cells if test_file else ())),
    ]
    for each in (*numbers, *(column.hash().to_numpy() for column in columns)):
        digest.update(b"" if each is None else each.tobytes())
    return digest.hexdigest()


def plan_inputs(
    reader: ColumnReader,
    wished: Recipe,
    target: str | None,
    drop: Sequence[str],
    keep: Sequence[str],
    kinds: Mapping[str, Kind] | None = None,
) -> Inputs:
    for column in wished.columns or ():
        for key in column.steps:
            own = [each for each in Steps.__struct_fields__ if each not in WHOLE_MATRIX_KEYS]
            require_one_of(f"a step of column {quoted(column.name)}", key, own)
    # Every test row's group is new to the model, so the group's name can teach it nothing.
    group = [wished.split.group] if wished.split.group else []
    inputs = choose_inputs(reader, target, [*drop, *group], keep, wished.columns, kinds)
    where = reader.table.source.name
    if not inputs.columns:
        raise InputError(
            Phrase(f"{where} has no column to learn from.", f"{where} 中没有可供学习的列。"),
            hint=Phrase(
                "steelyard inspect shows why each is not used; --keep restores an id.",
                "steelyard inspect 会说明各列未被使用的原因；--keep 可以保留标识列。",
            ),
        )
    if wished.steps.encoder != "none" and all(each.kind != "text" for each in inputs.columns):
        raise InputError(
            Phrase(
                f"{where} has no text for --encoder.", f"{where} 中没有可供 --encoder 使用的文本。"
            )
        )
    return inputs


def with_groups_or_times(reader: ColumnReader, target: Target, split: Split) -> Target:
    if split.group and split.time:
        raise InputError(
            Phrase(
                "--group and --time cannot be used together.", "--group 和 --time 不能同时使用。"
            ),
            hint=Phrase(
                "Choose by what the model will meet: new groups, or later rows.",
                "请根据模型将要面对的情形选择：新的组，还是更晚的行。",
            ),
        )
    if not (name := split.group or split.time):
        return target
    if split.group:
        return changed(target, groups=groups_in(reader, name, target.rows))
    table, name = reader.table, reader.table.find(name)
    is_date = infer_kind(name, table.column(name)) == "date"
    times = (
        reader.read(reader.describe(name, "date")).dt.epoch("ms")
        if is_date
        else reader.numbers(name)
    )
    moments = times.to_numpy().astype(np.float64)[target.rows]
    table.place(name, target.rows).refuse(
        ~np.isfinite(moments), Phrase("has no date or number", "没有日期或数字")
    )
    return changed(target, times=moments)


def _require_enough_rows(target: Target) -> None:
    name, hint = quoted(target.name), Phrase("Label more rows.", "请标注更多的行。")
    if len(target.rows) < FEWEST_ROWS:
        problem = Phrase(
            f"Column {name} is filled in {counted(len(target.rows), 'row')}; learning and testing "
            f"need at least {FEWEST_ROWS}.",
            f"{name} 列只有 {len(target.rows)} 行有值；学习和测试至少需要 {FEWEST_ROWS} 行。",
        )
        raise InputError(problem, hint)
    if target.task.classes and (np.bincount(target.values) >= _FEWEST_CLASS_ROWS).sum() < 2:
        problem = Phrase(
            f"Column {name} needs two classes with at least {_FEWEST_CLASS_ROWS} rows each.",
            f"{name} 列至少要有两个类别各达到 {_FEWEST_CLASS_ROWS} 行。",
        )
        raise InputError(problem, hint)
