"""`steelyard compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from steelyard.api.reported import Reported
from steelyard.core.errors import InputError
from steelyard.core.files.atomic import require_closed
from steelyard.core.messages import Lang, Phrase, option
from steelyard.core.options.checks import Names, PathLike, names, require_seed
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import CompareOptions, ReadOptions, TruthOptions
from steelyard.extraction.inference import scores_spans
from steelyard.io.reader import Data
from steelyard.model.extractor import Extractor
from steelyard.model.file import AnyModel, as_model
from steelyard.report.charts.drawing import Chart
from steelyard.report.comparison import compare_charts, compare_page, compare_text
from steelyard.schema.columns import ColumnReader
from steelyard.scoring.columns import PredictionTable, no_truth, require_one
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
    truth: Names = None,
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
        The column of true labels, amounts or spans, or one for each field. Rows where it is blank
        are left out. With `model`, it is by default the column that they predict.
    model
        Saved models or their paths, as a list or a dict of named ones. Rows that any of them was
        trained on are left out, and counted in `trained_on`.
    pred
        Columns of predicted labels, amounts or spans.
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
    truths, metrics = names(truth), names(metric)
    first = truths[0] if truths else ""
    config = TruthConfig(first, order, group, require_seed(seed), **picked(options, TruthOptions))
    reading = picked(options, ReadOptions)
    columns = names(pred), names(score), names(proba)
    paths = list[Path | None]()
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
        inputs = next(iter(models.values())).inputs
        table = PredictionTable.of(ColumnReader.open(data, reading, inputs))
        summary = _of_models(table, config, truths, models, metrics)
    elif truths:
        table = PredictionTable.open(data, pred_file, id, reading)
        own = model_columns(table.answers.table, *columns, allow_unknown)
        if scores_spans(table.truth.table, truths, table.answers.table, [*own], config.task):
            from steelyard.api.spans.measuring import compare_columns, refuse_given

            refuse_given(score=score, proba=proba)
            summary = compare_columns(table, config, truths, [*own], metrics)
        else:
            require_one("truth", truths)
            table = with_untagged_rows(table, config, reading)
            summary = compare_models(table, config, own, metrics)
    else:
        raise no_truth()
    result = CompareResult(summary, lang, [*table.paths, *paths])
    if out is not None:
        result.save(out, force=force)
    return result


def _of_models(
    table: PredictionTable,
    config: TruthConfig,
    truths: list[str],
    models: Mapping[str, AnyModel],
    metrics: list[str],
) -> CompareSummary:
    extractors = {name: model for name, model in models.items() if isinstance(model, Extractor)}
    if len(extractors) == len(models):
        from steelyard.api.spans.measuring import compare_extractors

        return compare_extractors(table, config, truths, extractors, metrics)
    require_one("truth", truths)
    return compare_saved(table, config, {name: as_model(models[name]) for name in models}, metrics)
