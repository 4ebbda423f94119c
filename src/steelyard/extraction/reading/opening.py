"""From a table, a recipe and any sheets of labels to the examples to learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.core.errors import InputError, not_together
from steelyard.core.messages import option
from steelyard.core.options.checks import kinds_of, names
from steelyard.core.options.shared import ColumnOptions
from steelyard.core.recipe import Recipe
from steelyard.extraction.reading.columns import is_extraction, text_column
from steelyard.extraction.reading.examples import Examples, no_text, read_examples
from steelyard.extraction.reading.sheets import is_marking_sheet, with_sheet
from steelyard.io.cells import tidy
from steelyard.io.table import Table
from steelyard.labelling.corrections import LabelSource, merge_labels, with_label_column
from steelyard.labelling.given import GivenLabels


def asks_for_extraction(
    table: Table, recipe: Recipe, options: ColumnOptions, labels: Sequence[LabelSource] = ()
) -> bool:
    if recipe.task or not recipe.targets:
        return recipe.task == "extraction"
    if any(is_marking_sheet(table, s) for s in labels if not isinstance(s, GivenLabels)):
        return True
    present = [table.locate(name) for name in recipe.targets if table.has(name)]
    if len(recipe.targets) > 1 and all(tidy(table.column(n)).is_null().all() for n in present):
        return True  # fields that nobody has marked yet
    # These options are for classes and amounts.
    is_open = recipe.positive is None and not (
        recipe.goal or recipe.candidates or recipe.weight or recipe.weak
    )
    return is_open and bool(present) and is_extraction(table, present, _dropped(table, options))


def _dropped(table: Table, options: ColumnOptions) -> list[str]:
    others = (name for name, kind in kinds_of(options.get("kind")).items() if kind != "text")
    return [table.locate(name) for name in (*names(options.get("drop")), *others)]


def open_examples(
    table: Table,
    recipe: Recipe,
    options: ColumnOptions,
    labels: Sequence[LabelSource] = (),
    *,
    allow_unlabelled: bool = False,
) -> Examples:
    if recipe.weak:
        raise InputError(not_together(option("weak"), option("task", "extraction")))
    in_progress = allow_unlabelled or bool(labels)
    targets = []
    for name in recipe.targets:
        table, name = with_label_column(table, name, may_add=in_progress)
        targets.append(name)
    merged = merge_labels(table, targets[0], [s for s in labels if isinstance(s, GivenLabels)])
    table = merged.table if labels and merged.table.column(targets[0]).dtype == pl.String else table
    text = _text_of(table, targets, recipe, options)
    examples = read_examples(
        table,
        targets,
        text,
        separator=recipe.separator,
        blank=recipe.blank,
        in_progress=in_progress,
    )
    examples = replace(examples, chosen={*np.flatnonzero(merged.chosen).tolist()})
    for source in labels:
        if not isinstance(source, GivenLabels):
            examples = with_sheet(examples, source, recipe.separator)
    return examples


def _text_of(table: Table, targets: Sequence[str], recipe: Recipe, options: ColumnOptions) -> str:
    named = [name for name, kind in kinds_of(options.get("kind")).items() if kind == "text"]
    named += [column.name for column in recipe.columns or () if column.kind == "text"]
    if named:
        return table.find(named[0])
    if (text := text_column(table, targets, _dropped(table, options))[0]) is None:
        raise no_text(table, targets)
    return text
