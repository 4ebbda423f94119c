"""Reading and typing: from a table and a recipe to a target and its inputs."""

import dataclasses
import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Unpack, cast

import numpy as np
from msgspec.structs import replace

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, option, quoted, remedy
from steelyard.core.options.checks import kinds_of, missing_codes, names
from steelyard.core.options.declaring import declared, picked
from steelyard.core.options.shared import (
    CellOptions,
    ColumnOptions,
    DatasetOptions,
    ReadOptions,
    for_another_file,
)
from steelyard.core.recipe import WHOLE_MATRIX_KEYS, Recipe, Steps
from steelyard.core.tasks import Regression
from steelyard.evaluation.goals import require_one_threshold
from steelyard.io.cells import as_text, nameless, tidy
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table
from steelyard.labelling.corrections import LabelSource, merge_labels, with_label_column
from steelyard.labelling.origins import with_origins
from steelyard.language.encoders.bert import runtime_version
from steelyard.metrics.table import metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs, choose_inputs
from steelyard.schema.measured import Measured, measure_columns, row_keys
from steelyard.schema.target import BY_ROW, Target, unlabelled, with_weights
from steelyard.splits.columns import with_groups_or_times
from steelyard.splits.fair import is_fair
from steelyard.tasks.behaviour import LABEL_MORE
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.reading.blank_tags import separator_of
from steelyard.tasks.reading.labels import read_target, refuse_positive
from steelyard.tasks.reading.tag_columns import require_tags_asked, with_one_column
from steelyard.training.setup.config import default_encoder
from steelyard.training.setup.pairs import Pairing, added_by_matching, named_pairs, without_pairs
from steelyard.training.setup.tags import read_tag_target
from steelyard.training.setup.weak import (
    filled_with_weak,
    require_measurable,
    require_some_labels,
    weak_column,
    with_weak_rows,
)

_FEWEST_ROWS = 10  # two to test, and eight to deal into folds


@dataclass(frozen=True)
class Dataset:
    """A table with its target and its input columns, as a recipe has them."""

    reader: ColumnReader
    recipe: Recipe
    target: Target
    inputs: Inputs
    skipped: Collection[int] = ()  # rows that a labeller was offered, and left empty

    @property
    def table(self) -> Table:
        return self.reader.table

    @cached_property
    def measured(self) -> list[Measured]:
        """The labelled rows of every column, used or not."""
        return measure_columns(self.reader, self.inputs, self.target.rows)

    @property
    def multiple(self) -> str | None:
        """The sign, such as %, with which an amount is shown."""
        name = self.target.name
        is_amount = isinstance(self.target.task, Regression)
        return self.reader.multiple_of(name) if is_amount and name in self.table.cells else None

    @property
    def findings(self) -> list[Finding]:
        """What reading the table and its columns had to say."""
        return [*self.table.findings, *self.reader.all_findings]


def read_dataset(
    data: Data,
    recipe: Recipe,
    options: DatasetOptions,
    labels: Sequence[LabelSource] = (),
    *,
    allow_unlabelled: bool = False,
    infers_pairs: bool = True,
) -> Dataset:
    """Read a table, with or without a target. The recipe keeps how its cells are written.

    `labels` are laid over the target. With `allow_unlabelled` it may have few labels, or none.
    """
    reading, columns = picked(options, ReadOptions), picked(options, ColumnOptions)
    given = {**reading, "missing": missing_codes(reading.get("missing"))}
    written = {
        key: getattr(recipe, key) if given.get(key) is None else given[key]
        for key in declared(CellOptions)
    }
    recipe = replace(recipe, **written)
    expected = recipe.targets
    require_tags_asked(expected, recipe.task, "target")
    reading = cast("ReadOptions", {**reading, **written})
    table = read_table(data, reading, expected=expected)
    if not expected:
        return dataset_of(ColumnReader(table, reading), recipe, unlabelled(table), **columns)
    if recipe.tag_columns:
        table, name = with_one_column(table, recipe.tag_columns)
    else:
        table, name = with_label_column(
            table, recipe.target, may_add=allow_unlabelled or bool(labels or recipe.weak)
        )
    merged = merge_labels(table, name, labels)
    if recipe.weak:
        stated_inputs = (column.name for column in recipe.columns or ())
        kept = [*recipe.keep, *names(columns.get("keep")), *stated_inputs]
        weak = weak_column(table, recipe.weak, name, kept)
        recipe = replace(recipe, weak=weak, blank="unlabelled")
        if not allow_unlabelled:
            require_some_labels(merged.table, name, weak)
    reader = ColumnReader(merged.table, reading)
    if (stated := missing_codes(recipe.target_missing)) is not None:
        reader.codes[name] = stated
    # The inputs come first, since they can show that a number in the target is a code.
    recipe, inputs = _with_inputs(reader, recipe, name, columns)
    if allow_unlabelled or merged.has_suggestions:
        recipe = replace(recipe, blank=recipe.blank or "unlabelled")
    recipe, target = _with_target(reader, recipe, name, inputs, allow_unlabelled=allow_unlabelled)
    recipe = replace(recipe, target_missing=reader.codes.get(name) or stated)
    if labels:
        target = with_origins(target, merged, reader, recipe.blank)
    if recipe.weak and allow_unlabelled and (target.task.classes or not len(target.rows)):
        target = _with_weak_classes(reader, recipe, target, inputs)
    elif recipe.weak:
        target = with_weak_rows(reader, target, recipe.weak)
        if not allow_unlabelled:
            require_enough_rows(target.by_people)
            require_measurable(target, recipe.weak)
    if recipe.weight:
        target = with_weights(reader, target, recipe.weight)
    target = with_groups_or_times(reader, target, recipe.split)
    dataset = Dataset(reader, recipe, target, inputs, merged.skipped)
    return _with_pairs(dataset, columns, infers=infers_pairs)


def _with_weak_classes(
    reader: ColumnReader, recipe: Recipe, target: Target, inputs: Inputs
) -> Target:
    """While labelling is under way, the weak labels also tell which classes there are."""
    name = target.name
    filled = ColumnReader(filled_with_weak(reader.table, name, str(recipe.weak)), reader.options)
    _, both = _with_target(filled, recipe, name, inputs, allow_unlabelled=True)
    is_weak = ~np.isin(both.rows, target.rows)
    chosen = np.isin(both.rows, target.rows[~is_fair(target)])
    return dataclasses.replace(both, is_weak=is_weak, chosen=chosen if chosen.any() else None)


def _with_target(
    reader: ColumnReader, recipe: Recipe, name: str, inputs: Inputs, *, allow_unlabelled: bool
) -> tuple[Recipe, Target]:
    positive = None if recipe.positive is None else str(recipe.positive)
    if separator := separator_of(reader, name, recipe.task, recipe.separator):
        refuse_positive(positive)
        return read_tag_target(
            reader, recipe, name, separator, inputs, allow_unlabelled=allow_unlabelled
        )
    if allow_unlabelled and tidy(reader.cells(name)).is_null().all():
        return recipe, dataclasses.replace(unlabelled(reader.table), name=name).take(np.arange(0))
    target = read_target(
        reader, name, recipe.task, positive, inputs, allow_unlabelled=allow_unlabelled
    )
    return replace(recipe, blank=None), target


def with_test_file(
    dataset: Dataset, data: Data, reading: ReadOptions
) -> tuple[Dataset, ColumnReader]:
    """Open a test file. Its target has the training file's codes, and any new ones of its own."""
    target, columns = dataset.target, dataset.recipe.tag_columns
    table = read_table(data, for_another_file(reading), expected=columns or [target.name])
    table = with_one_column(table, columns)[0] if columns else table
    reader = ColumnReader(table, dataset.reader.options)
    codes = dataset.recipe.target_missing or ()
    target = behaviour_of(target.task).with_test_file(target, dataset.reader, reader, codes)
    return dataclasses.replace(dataset, target=target), reader


def dataset_of(
    reader: ColumnReader,
    recipe: Recipe,
    target: Target,
    **columns: Unpack[ColumnOptions],
) -> Dataset:
    """Choose the inputs for a target that is no column, and read any that the rows are split by."""
    reader = dataclasses.replace(reader, options={**reader.options, "missing": recipe.missing})
    target = with_groups_or_times(reader, target, recipe.split)
    recipe, inputs = _with_inputs(reader, recipe, None, columns)
    return _with_pairs(Dataset(reader, recipe, target, inputs), columns)


def _with_pairs(dataset: Dataset, columns: ColumnOptions, *, infers: bool = True) -> Dataset:
    table = dataset.table
    dropped = {*map(table.locate, [*names(columns.get("drop")), *names(dataset.recipe.weak)])}
    pairing = Pairing(dataset.reader, dataset.recipe, dataset.target, dataset.inputs, dropped)
    inputs = pairing.with_pairs(named_pairs(table, columns.get("pair")), infers=infers)
    return dataclasses.replace(dataset, inputs=inputs)


def _with_inputs(
    reader: ColumnReader, recipe: Recipe, target: str | None, columns: ColumnOptions
) -> tuple[Recipe, Inputs]:
    drop, keep, kind = columns.get("drop"), columns.get("keep"), columns.get("kind")
    kept = tuple(dict.fromkeys(map(reader.table.find, [*recipe.keep, *names(keep)])))
    # Every test row's group is new to the model, so the group's name can teach it nothing.
    dropped = [*names(drop), *filter(None, [recipe.split.group, recipe.weak])]
    if recipe.weight and (weight := reader.table.find(recipe.weight)) not in kept:
        dropped.append(weight)  # which may give the class away, and which new rows may lack
    if columns.get("pair") is not None:
        recipe = without_pairs(recipe, reader)
    stated = recipe.columns and [column for column in recipe.columns if not column.of]
    kinds = kinds_of(kind)
    if stated is None:
        ours = {*added_by_matching(reader.table)} - {target, *kept}
        kinds = kinds_of(dict.fromkeys(ours, "id")) | kinds
    inputs = choose_inputs(reader, target, dropped, kept, stated, kinds)
    return replace(recipe, keep=kept), inputs


def with_defaults(dataset: Dataset) -> Dataset:
    """Check that a model can be trained, and fill in the recipe, but for its candidates."""
    recipe, target = dataset.recipe, dataset.target
    if recipe.goal:
        require_one_threshold(recipe.goal, target.task)
    # A goal may take the threshold far from where a count of right answers looks good.
    metric = recipe.metric or target.task.default_metric(ranked=bool(recipe.goal))
    require_one_of("metric", metric, list(metrics_for(target.task.scope)))
    if metric == "mape" and not target.values.all():
        mae = remedy("metric", "mae")
        raise InputError(
            Phrase(
                "MAPE is undefined, since the target has zeros.", "目标中含有 0，无法计算 MAPE。"
            ),
            hint=Phrase(f"Use {mae} or rmse.", f"请使用 {mae} 或 rmse。"),
        )
    require_features(dataset)
    recipe = replace(
        recipe,
        target="" if recipe.tag_columns else target.name,
        task=target.task.name,
        positive=target.task.positive_label,
        metric=metric,
        seed=recipe.seed or 0,
        effort=recipe.effort or "standard",
        refit=recipe.refit is not False,
        blend=recipe.candidates is None if recipe.blend is None else recipe.blend,
        columns=dataset.inputs.columns,
    )
    return dataclasses.replace(dataset, recipe=recipe)


def require_features(dataset: Dataset) -> None:
    """Refuse a table or steps from which no features can be made."""
    recipe, columns, where = dataset.recipe, dataset.inputs.columns, dataset.table.source.name
    own_steps = [key for key in Steps.__struct_fields__ if key not in WHOLE_MATRIX_KEYS]
    for column in recipe.columns or ():
        for key in column.steps:
            require_one_of(f"a step of column {quoted(column.name)}", key, own_steps)
    keep, encoder, inspect = option("keep"), option("encoder"), option("command", "inspect")
    if not columns:
        raise InputError(
            Phrase(f"{where} has no column to learn from.", f"{where} 中没有可供学习的列。"),
            hint=Phrase(
                f"{inspect} shows why each is not used; an id can be put back ({keep}).",
                f"{inspect} 会说明各列未被使用的原因；标识列可以恢复使用（{keep}）。",
            ),
        )
    is_named = recipe.steps.encoder not in ("none", "auto", default_encoder())
    if is_named and not any(column.has_texts for column in columns):
        raise InputError(
            Phrase(
                f"{where} has no text for {encoder}.", f"{where} 中没有可供 {encoder} 使用的文本。"
            )
        )


def require_enough_rows(target: Target) -> None:
    name = quoted(target.name)
    if len(target.rows) < _FEWEST_ROWS:
        problem = Phrase(
            f"Column {name} is filled in {counted(len(target.rows), 'row')}; learning and testing "
            f"need at least {_FEWEST_ROWS}.",
            f"{name} 列只有 {len(target.rows)} 行有值；学习和测试至少需要 {_FEWEST_ROWS} 行。",
        )
        raise InputError(problem, LABEL_MORE)
    behaviour_of(target.task).require_learnable(target)


def fingerprint(dataset: Dataset, test_file: ColumnReader | None) -> str:
    """Return a digest that is the same for the same recipe, cells and libraries."""
    libraries = ("steelyard", "scikit-learn", "lightgbm", "numpy", "polars")
    digest = hashlib.sha256(
        repr([dataset.recipe, runtime_version(), *map(version, libraries)]).encode()
    )
    numbers = [getattr(dataset.target, name) for name in BY_ROW]
    columns = [
        *dataset.inputs.values.values(),
        *(as_text(nameless(c)) for c in (test_file.table.cells if test_file else ())),
    ]
    for array in (*numbers, *(column.hash().to_numpy() for column in columns)):
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()


def with_keys(dataset: Dataset, target: Target) -> Target:
    return dataclasses.replace(target, keys=row_keys(dataset.measured, len(target.rows)))
