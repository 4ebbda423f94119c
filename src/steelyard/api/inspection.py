"""`steelyard inspect`, and `steelyard.read`."""

from collections import Counter
from typing import TYPE_CHECKING, Unpack

import polars as pl
from msgspec import structs

from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import Names
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import InspectOptions, ReadOptions
from steelyard.core.recipe import RECIPE_FORMAT, Recipe
from steelyard.core.result import Result
from steelyard.io.reader import Data, read_table
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.report.terminal import inspect_text
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import TargetSummary
from steelyard.training.commands.inspection import inspect_dataset, typed_table
from steelyard.training.result import InspectSummary
from steelyard.training.setup.config import resolve_recipe
from steelyard.training.setup.dataset import read_dataset

if TYPE_CHECKING:
    from steelyard.extraction.reading.examples import Examples


class InspectResult(Result[InspectSummary]):
    def to_text(self) -> str:
        return inspect_text(self.summary, self.lang)


@public
def inspect(
    data: Data,
    target: Names = None,
    *,
    labels: LabelSources = None,
    lang: Lang = "en",
    **options: Unpack[InspectOptions],
) -> InspectResult:
    """Show how a table is read: each column's kind and, given a target, the task and any leaks.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        The column to predict.
    task, separator, blank, positive, labels, weight, drop, keep, kind, split, group, time
        As in `fit`.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    InspectResult
        It has `.source`, `.rows`, `.columns` and `.findings` and, with a target, `.task`.

    Examples
    --------
    >>> result = steelyard.inspect("sample:iris", target="target")
    >>> result.task, result.columns[0].kind
    ('multiclass', 'number')
    """
    recipe = resolve_recipe(None, needs_target=False, target=target, **options)
    sheets = label_sources(labels)
    table = read_table(data, picked(options, ReadOptions), expected=recipe.targets)
    if recipe.targets:
        from steelyard.extraction.reading.opening import asks_for_extraction, open_examples

        if asks_for_extraction(table, recipe, options, sheets):
            return InspectResult(
                _of_marks(open_examples(table, recipe, options, sheets), options), lang
            )
    return InspectResult(inspect_dataset(read_dataset(table, recipe, options, sheets)), lang)


def _of_marks(examples: "Examples", options: InspectOptions) -> InspectSummary:
    from steelyard.extraction.reading.examples import some_values, unlearnable_marks

    plain = inspect_dataset(read_dataset(examples.table, Recipe(format=RECIPE_FORMAT), options))
    target = Phrase("it is the target", "它是目标列")
    other = Phrase("an extractor reads only the text", "抽取只读取文本列")
    columns = [
        structs.replace(column, used=True, reason=None)
        if column.name == examples.text
        else structs.replace(
            column, used=False, reason=target if column.name in examples.targets else other
        )
        for column in plain.columns
    ]
    counts = Counter(mark.field for row in examples.rows for mark in examples.marks[row].marks)
    unmarked = len(examples.table) - len(examples.rows)
    return structs.replace(
        plain,
        columns=columns,
        findings=[*some_values(examples), *examples.findings, *unlearnable_marks(examples)],
        task="extraction",
        target=TargetSummary(", ".join(examples.targets), "text", unmarked, dict(counts)),
        classes=examples.fields,
    )


@public
def read(
    data: Data,
    *,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Read a table as `fit` sees it.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    **reading
        How to read the file: `encoding` and the like.

    Returns
    -------
    polars.DataFrame
        Numbers are floats, dates are datetimes, and the rest are strings.

    Examples
    --------
    >>> steelyard.read("sample:iris").shape
    (150, 5)
    """
    return typed_table(ColumnReader.open(data, reading))
