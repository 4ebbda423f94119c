"""`steelyard score`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Literal

from steelyard.audit import cautions, scoring
from steelyard.errors import InputError, require_one_of, speaking
from steelyard.evaluation import thresholds
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.guessing import compare_with_guessing
from steelyard.evaluation.misses import describe_residuals
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.families import AreaUnderRoc, Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.table import f_metrics, metrics_for
from steelyard.phrase import Lang, Phrase, quoted
from steelyard.recipe import DateOrder, DecimalMark
from steelyard.report.drawing import Chart
from steelyard.report.page import evaluation_page
from steelyard.report.score_charts import score_charts
from steelyard.report.terminal import score_text
from steelyard.results.commands import ScoreSummary
from steelyard.results.evaluation import BestThreshold, Slice
from steelyard.results.values import Task
from steelyard.tables.predictions import AnswerSheet, Columns, read_truth
from steelyard.tables.reader import Data
from steelyard.tables.slices import slices_of
from steelyard.tables.target import Target
from steelyard.workflows.answers import (
    Scored,
    listed_labels,
    open_sheet,
    sheet_findings,
    sheet_paths,
)
from steelyard.workflows.mistakes import worst_mistakes
from steelyard.workflows.options import Names, PathLike, names, require_seed
from steelyard.workflows.result import Reported

_OUTCOMES = ("fp", "fn", "tp", "tn")


@dataclass(frozen=True, repr=False)
class ScoreResult(Reported[ScoreSummary]):
    def draw(self) -> dict[str, Chart]:
        return score_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return score_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("score.html", self.summary, self.charts, self.lang)


def score(
    data: Data,
    truth: str,
    *,
    pred: str | None = None,
    score: Names = None,
    proba: Names = None,
    pred_file: Data = None,
    id: str | None = None,
    task: Task | None = None,
    positive: str | None = None,
    order: str | Sequence[object] | None = None,
    allow_unknown: bool = False,
    metric: str | None = None,
    beta: float | None = None,
    threshold: float | None = None,
    cost: str | Mapping[str, float] | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    weight: str | None = None,
    group: str | None = None,
    by: Names = None,
    auc_interval: Literal["logit", "plain"] = "logit",
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    lang: Lang = "en",
) -> ScoreResult:
    """Evaluates any model's labels, scores or probabilities against the truth."""
    with speaking(lang):
        answers = open_sheet(data, pred_file, id, encoding, sheet, decimal, dates)
        model = _columns(answers, Columns(pred, names(score), names(proba), allow_unknown))
        target = read_truth(
            answers,
            truth,
            [model],
            task=task,
            positive=positive,
            order=listed_labels(order),
        )
        scored = Scored.of(answers, target, weight, group, require_seed(seed))
        target, rows = scored.target, scored.answers(model, threshold)

        metrics = _metrics(target, beta, auc_interval)
        headline = metrics[_headline(metric, metrics, rows)]
        scores = estimate_all(rows, target.scope, metrics)
        guessing = compare_with_guessing(rows, None, headline, scores, metrics)
        cuts = rows.is_ranked and rows.positive is not None and rows.ranking(rows.positive)
        ranked = cuts if cuts and cuts.rarer_class_rows else None
        table, column = answers.truth.table, [*model.score, *model.proba, ""][0]
        summary = ScoreSummary(
            task=target.task,
            rows=len(table),
            scored_rows=len(rows),
            positive=target.positive_label,
            classes=list(target.classes) or None,
            threshold=_threshold_used(rows, model, threshold),
            target=target.summarize(len(table)),
            metric=headline.name,
            metrics=scores,
            guessing=guessing,
            findings=[
                *cautions.against_guessing(headline, guessing),
                *scoring.reversed_scores(rows, column, target.positive_label),
                *cautions.too_few_rows(target),
                *scoring.few_groups(rows),
                *cautions.ordered_classes(target) * (not order),
                *sheet_findings(answers),
            ],
            source=table.source,
            mistakes=worst_mistakes(table, target, rows, _other_columns(answers, target, model)),
            detail=describe_classes(rows, target.classes, beta=beta, mirrored=len(model.score) == 1)
            if target.classes
            else describe_residuals(rows),
            beta=beta,
            weight=weight,
            group=group,
            thresholds=thresholds.threshold_table(ranked, probabilities=not model.score)
            if ranked
            else [],
            gains=thresholds.gains_table(ranked) if ranked else [],
            best_thresholds=_best_thresholds(ranked, cost, min_precision, min_recall),
            slices=[each for name in names(by) for each in _slices(scored, rows, name, headline)],
        )
        result = ScoreResult(summary, lang, sheet_paths(answers))
        if out is not None:
            result.save(out, force=force)
        return result


def _columns(sheet: AnswerSheet, given: Columns) -> Columns:
    """With none given, the columns that `fit` and `predict` write."""
    table = sheet.answers.table
    if given.pred is None and not given.score and not given.proba:
        proba = [name for name in table.cells.columns if name.startswith("proba_")]
        given = replace(
            given, pred="prediction" if "prediction" in table.cells.columns else None, proba=proba
        )
    if given.pred is None and not given.score and not given.proba:
        raise InputError(
            Phrase("No predictions were named.", "没有指定预测所在的列。"),
            hint=Phrase("Give --pred, --score or --proba.", "请给出 --pred、--score 或 --proba。"),
        )
    pred = None if given.pred is None else table.find(given.pred)
    return replace(
        given,
        pred=pred,
        score=[*map(table.find, given.score)],
        proba=[*map(table.find, given.proba)],
    )


def _other_columns(sheet: AnswerSheet, target: Target, model: Columns) -> list[str]:
    used = {target.name, model.pred, *model.score, *model.proba}
    return [name for name in sheet.truth.table.cells.columns if name not in used]


def _metrics(target: Target, beta: float | None, auc_interval: str) -> dict[str, Metric]:
    require_one_of("auc_interval", auc_interval, ("logit", "plain"))
    metrics = metrics_for(target.scope, averages=True)
    if isinstance(auc := metrics.get("roc_auc"), AreaUnderRoc):
        metrics["roc_auc"] = replace(auc, on_logit_scale=auc_interval == "logit")
    return metrics | f_metrics(beta) if beta is not None and target.classes else metrics


def _headline(wanted: str | None, metrics: Mapping[str, Metric], rows: Predictions) -> str:
    if wanted is not None:
        require_one_of("metric", wanted, list(metrics))
        return wanted
    return "rmse" if not rows.classes else "roc_auc" if rows.predicted is None else "macro_f1"


def _threshold_used(rows: Predictions, model: Columns, given: float | None) -> float | None:
    by_default = rows.positive is not None and model.proba and not model.pred
    return 0.5 if given is None and by_default else given


def _best_thresholds(
    ranked: Ranking | None,
    cost: str | Mapping[str, float] | None,
    min_precision: float | None,
    min_recall: float | None,
) -> list[BestThreshold]:
    if cost is None and min_precision is None and min_recall is None:
        return []
    if ranked is None:
        raise InputError(
            Phrase(
                "Choosing a threshold needs rows of two classes, and --score or --proba.",
                "选择阈值需要两个类别的行，以及 --score 或 --proba。",
            )
        )
    best = [] if cost is None else [thresholds.cheapest(ranked, _costs(cost))]
    for choose, least in (
        (thresholds.with_precision, min_precision),
        (thresholds.with_recall, min_recall),
    ):
        if least is not None:
            if not 0 < least <= 1:
                raise InputError(
                    Phrase(
                        f"{least:g} is not a share from 0 to 1.",
                        f"{least:g} 不是 0 到 1 之间的比例。",
                    )
                )
            best.append(choose(ranked, least))
    return best


def _costs(given: str | Mapping[str, float]) -> dict[str, float]:
    try:
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else (each.split("=") for each in listed_labels(given))
        )
        costs = {outcome.strip().lower(): float(cost) for outcome, cost in pairs}
    except ValueError:
        costs = {}
    if not costs or not costs.keys() <= set(_OUTCOMES) or not all(map(isfinite, costs.values())):
        raise InputError(
            Phrase(
                f"Cannot read the costs {quoted(str(given))}.",
                f"无法理解代价 {quoted(str(given))}。",
            ),
            hint=Phrase(
                "Write them as fp=1,fn=5; tp and tn may be added.",
                "请写成 fp=1,fn=5；还可加上 tp 和 tn。",
            ),
        )
    return costs


def _slices(scored: Scored, rows: Predictions, name: str, headline: Metric) -> list[Slice]:
    metrics = metrics_for(scored.target.scope) | {headline.name: headline}
    reader = scored.sheet.truth
    return [
        Slice(
            reader.table.find(name),
            value,
            len(part),
            estimate_all(rows.take(part), scored.target.scope, metrics),
        )
        for value, part in slices_of(reader, name, scored.target.rows).items()
    ]
