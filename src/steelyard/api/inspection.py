"""`steelyard inspect`, and `steelyard.read`."""

from typing import Unpack

import polars as pl

from steelyard.core.messages import Lang
from steelyard.core.options.checks import Names
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import InspectOptions, ReadOptions
from steelyard.core.result import Result
from steelyard.io.reader import Data
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.report.terminal import inspect_text
from steelyard.schema.columns import ColumnReader
from steelyard.training.commands.inspection import inspect_dataset, typed_table
from steelyard.training.result import InspectSummary
from steelyard.training.setup.config import resolve_recipe
from steelyard.training.setup.dataset import read_dataset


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
    dataset = read_dataset(data, recipe, options, label_sources(labels))
    return InspectResult(inspect_dataset(dataset), lang)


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
