"""`steelyard score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack

from steelyard.api.reported import Reported
from steelyard.core.files.atomic import require_closed
from steelyard.core.messages import Lang
from steelyard.core.options.checks import Names, PathLike, names, require_seed
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import GoalOptions, ReadOptions, ScoreOptions, TruthOptions
from steelyard.core.values import Progress, no_progress
from steelyard.evaluation.goals import goal_of, threshold_goals
from steelyard.extraction.inference import scores_spans
from steelyard.io.reader import Data
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.score import score_charts
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import score_text
from steelyard.scoring.columns import ModelColumns, PredictionTable, no_truth, require_one
from steelyard.scoring.config import ScoreConfig, TruthConfig
from steelyard.scoring.long_file import open_batches, open_table
from steelyard.scoring.result import ScoreSummary
from steelyard.scoring.score import score_batches

if TYPE_CHECKING:
    from steelyard.api.spans.measuring import SpanResult
    from steelyard.extraction.results import SpanScoreSummary


@dataclass(frozen=True, repr=False)
class ScoreResult(Reported[ScoreSummary]):
    def draw(self) -> dict[str, Chart]:
        return score_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return score_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("score.html", self.summary, self.charts, self.lang)


@public
def score(
    data: Data,
    truth: Names,
    *,
    pred: Names = None,
    score: Names = None,
    proba: Names = None,
    pred_file: Data = None,
    id: str | None = None,
    order: str | Sequence[object] | None = None,
    allow_unknown: bool = False,
    metric: str | None = None,
    beta: float | None = None,
    threshold: float | None = None,
    group: str | None = None,
    by: Names = None,
    auc_interval: Literal["logit", "plain"] = "logit",
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **options: Unpack[ScoreOptions],
) -> "ScoreResult | SpanResult[SpanScoreSummary]":
    """Evaluate any model's labels, scores or probabilities against the truth.

    With none of `pred`, `score` and `proba`, the columns that `fit` and `predict` write are used.

    Parameters
    ----------
    data
        A file, a folder of parts or a data frame.
    truth
        The column of true labels, amounts or spans. Rows where it is blank are left out. For
        extraction, there may be a column for each field.
    pred
        The column of predicted labels, amounts or spans, or one for each of those fields.
    score
        A column of raw scores, where higher means positive, or one for each class.
    proba
        The column of the positive class's probability, or one for each class.
    pred_file
        A second table that holds the predictions.
    id
        The column that matches the rows of `pred_file` to those of `data`.
    order
        The classes from lowest to highest, which adds the metrics of ordered classes.
    allow_unknown
        Count a blank or unknown label as wrong, instead of refusing it.
    metric
        The headline. Default: macro_f1, or roc_auc for one raw score, or rmse for amounts.
    beta
        Adds F-beta, in which recall counts this many times as much as precision.
    threshold
        The score from which a row is positive. Default: 0.5 for probabilities.
    group
        A column whose rows are resampled together, such as those of one patient.
    by
        Columns for each of whose values the metrics are given too.
    auc_interval
        The scale of DeLong's interval: "logit" or "plain".
    out
        A folder for report.html and report.json.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    ScoreResult
        Its `metrics` hold each value with a 95% interval. It also has `guessing`, `detail`,
        `thresholds`, `mistakes`, `slices` and `findings`.

    Examples
    --------
    >>> import polars as pl, steelyard
    >>> table = pl.DataFrame({"spam": [1, 1, 0, 0], "p": [0.9, 0.5, 0.5, 0.1]})
    >>> steelyard.score(table, "spam", proba="p").metrics["roc_auc"].value
    0.875
    """
    require_closed(out, "report.html", "report.json")
    truths, preds = names(truth), names(pred)
    if not truths:
        raise no_truth()
    reading = picked(options, ReadOptions)
    config = ScoreConfig(
        goals=threshold_goals(goal_of(picked(options, GoalOptions))),
        truth=TruthConfig(
            truths[0], order, group, require_seed(seed), **picked(options, TruthOptions)
        ),
        model=ModelColumns(preds[0] if preds else None, names(score), names(proba), allow_unknown),
        metric=metric,
        beta=beta,
        threshold=threshold,
        by=names(by),
        auc_interval=auc_interval,
    )
    if options.get("task") == "extraction" or len(truths) > 1 or len(preds) > 1:
        table = PredictionTable.open(data, pred_file, id, reading)
    else:
        table = open_table(data, pred_file, id, reading, config)
    result: ScoreResult | SpanResult[SpanScoreSummary]
    if scores_spans(table.truth.table, truths, table.answers.table, preds, options.get("task")):
        from steelyard.api.spans.measuring import refuse_given, score_spans

        refuse_given(
            score=score, proba=proba, beta=beta, threshold=threshold, **picked(options, GoalOptions)
        )
        result = score_spans(table, config.truth, truths, preds, metric, config.by, lang)
    else:
        require_one("truth", truths)
        require_one("pred", preds)
        batches = open_batches(table, data, reading, config, progress)
        result = ScoreResult(score_batches(batches, config), lang, batches.table.paths)
    if out is not None:
        result.save(out, force=force)
    return result
