"""`steelyard compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from steelyard.api.reported import Reported
from steelyard.core.errors import InputError
from steelyard.core.files.atomic import require_closed
from steelyard.core.messages import Lang, Phrase, option, remedy
from steelyard.core.options.checks import Names, PathLike, names, require_seed
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import CompareOptions, ReadOptions, TruthOptions
from steelyard.io.reader import Data
from steelyard.report.charts.drawing import Chart
from steelyard.report.comparison import compare_charts, compare_page, compare_text
from steelyard.schema.columns import ColumnReader
from steelyard.scoring.columns import PredictionTable
from steelyard.scoring.compare import compare_models, model_columns
from steelyard.scoring.config import TruthConfig
from steelyard.scoring.result import CompareSummary
from steelyard.scoring.saved_models import Models, compare_saved, named_models
from steelyard.scoring.tags import with_untagged_rows


@dataclass(frozen=True, repr=False)
class CompareResult(Reported[CompareSummary]):
    def draw(self) -> dict[str, Chart]:
        return compare_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return compare_text(self.summary, self.lang)

    def to_html(self) -> str:
        return compare_page(self.summary, self.charts, self.lang)


@public
def compare(
    data: Data,
    truth: str | None = None,
    *,
    model: Models = None,
    pred: Names = None,
    score: Names = None,
    proba: Names = None,
    pred_file: Data = None,
    id: str | None = None,
    order: str | Sequence[object] | None = None,
    allow_unknown: bool = False,
    metric: Names = None,
    group: str | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    **options: Unpack[CompareOptions],
) -> CompareResult:
    """Say whether one model is really better than another, on the same rows.

    Give 2 to 30 models: as `model`, or as columns in one of `pred`, `score` and `proba`.

    Parameters
    ----------
    data
        A file, a folder of parts or a data frame.
    truth
        The column of true labels or amounts. Rows where it is blank are left out. With `model`,
        it is by default the column that they predict.
    model
        Saved models or their paths, as a list or a dict of named ones. Rows that any of them was
        trained on are left out, and counted in `trained_on`.
    pred
        Columns of predicted labels or amounts.
    score
        Columns of raw scores, where higher means positive.
    proba
        Columns of the positive class's probability.
    pred_file
        A second table that holds the predictions.
    id
        The column that matches the rows of `pred_file` to those of `data`.
    order
        The classes from lowest to highest, which adds the metrics of ordered classes.
    allow_unknown
        Count a blank or unknown label as wrong, instead of refusing it.
    metric
        One metric or several; the first decides. Default: accuracy, roc_auc or rmse.
    group
        A column whose rows are resampled together, such as those of one patient.
    out
        A folder for report.html and report.json.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    CompareResult
        Its `comparisons` hold each pair's difference, interval and p-value. `best` names the
        model that beats every other, if one does.

    Examples
    --------
    >>> import polars as pl, steelyard
    >>> table = pl.DataFrame({"y": [0, 1] * 10, "old": [0] * 20, "new": [0, 1] * 10})
    >>> steelyard.compare(table, "y", pred=["old", "new"]).best
    'new'
    """
    require_closed(out, "report.html", "report.json")
    config = TruthConfig(
        truth or "", order, group, require_seed(seed), **picked(options, TruthOptions)
    )
    reading = picked(options, ReadOptions)
    columns = names(pred), names(score), names(proba)
    if model:
        if any(columns) or pred_file is not None:
            flag = option("model")
            raise InputError(
                Phrase(
                    f"{flag} cannot be used together with columns of predictions.",
                    f"{flag} 不能与预测列同时使用。",
                )
            )
        models, paths = named_models(model)
        table = PredictionTable.of(
            ColumnReader.open(data, reading, next(iter(models.values())).inputs)
        )
        summary = compare_saved(table, config, models, names(metric))
    else:
        if truth is None:
            flag = remedy("truth")
            raise InputError(
                Phrase(
                    f"Name the right answers with {flag}.", f"请用 {flag} 指定正确答案所在的列。"
                )
            )
        table = with_untagged_rows(
            PredictionTable.open(data, pred_file, id, reading), config, reading
        )
        paths = []
        own = model_columns(table.answers.table, *columns, allow_unknown)
        summary = compare_models(table, config, own, names(metric))
    result = CompareResult(summary, lang, [*table.paths, *paths])
    if out is not None:
        result.save(out, force=force)
    return result
