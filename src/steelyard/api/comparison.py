"""`steelyard compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from steelyard.api.reported import Reported
from steelyard.audit import cautions
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options import Names, PathLike, names, require_seed
from steelyard.core.values import TaskName
from steelyard.evaluation.comparison import compare_pairs
from steelyard.io.reader import Data
from steelyard.io.table import Table
from steelyard.metrics.table import metrics_for
from steelyard.report.charts.drawing import Chart
from steelyard.report.comparison import compare_charts, compare_page, compare_text
from steelyard.scoring.columns import Columns, read_truth
from steelyard.scoring.inputs import (
    Scored,
    listed_labels,
    open_sheet,
    sheet_findings,
    sheet_paths,
)
from steelyard.scoring.result import CompareSummary, ModelScores

MOST_MODELS = 30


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
    truth: str,
    *,
    pred: Names = None,
    score: Names = None,
    proba: Names = None,
    pred_file: Data = None,
    id: str | None = None,
    task: TaskName | None = None,
    positive: str | None = None,
    order: str | Sequence[object] | None = None,
    allow_unknown: bool = False,
    metric: Names = None,
    weight: str | None = None,
    group: str | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> CompareResult:
    """Says whether one model is really better than another, on the same rows."""
    answers = open_sheet(data, pred_file, id, reading)
    columns = _models(answers.answers.table, names(pred), names(score), names(proba), allow_unknown)
    target = read_truth(
        answers,
        truth,
        list(columns.values()),
        task=task,
        positive=positive,
        order=listed_labels(order),
    )
    scored = Scored.of(answers, target, weight, group, require_seed(seed))
    models = {name: scored.answers(each) for name, each in columns.items()}
    first = next(iter(models.values()))

    suited = metrics_for(target.task.scope, averages=True)
    usual = "rmse" if not target.task.classes else "roc_auc" if first.is_ranked else "accuracy"
    wanted = list(dict.fromkeys(names(metric))) or [usual]
    for name in wanted:
        require_one_of("metric", name, list(suited))
    comparisons = [each for name in wanted for each in compare_pairs(suited[name], models)]
    wins = [each.better for each in comparisons if each.metric == wanted[0]]
    summary = CompareSummary(
        task=target.task.name,
        rows=len(answers.truth.table),
        scored_rows=len(first),
        positive=target.task.positive_label,
        classes=list(target.task.classes) or None,
        metric=wanted[0],
        best=next((name for name in models if wins.count(name) == len(models) - 1), None),
        models=[
            ModelScores(name, {each: suited[each].estimate(rows) for each in wanted})
            for name, rows in models.items()
        ],
        comparisons=comparisons,
        findings=[
            *(
                finding
                for name, rows in models.items()
                if rows.is_ranked
                for finding in cautions.reversed_scores(
                    suited["roc_auc"].measure(rows), name, target.task.positive_label
                )
            ),
            *cautions.small_test(len(first)),
            *cautions.few_groups(first.group_count),
            *sheet_findings(answers),
        ],
        source=answers.truth.table.source,
    )
    result = CompareResult(summary, lang, sheet_paths(answers))
    if out is not None:
        result.save(out, force=force)
    return result


def _models(
    table: Table, pred: list[str], score: list[str], proba: list[str], allow_unknown: bool
) -> dict[str, Columns]:
    """A column a model."""
    given = [table.find(name) for name in (*pred, *score, *proba)]
    if sum(map(bool, (pred, score, proba))) != 1 or not 2 <= len(set(given)) <= MOST_MODELS:
        raise InputError(
            Phrase(
                f"compare takes 2 to {MOST_MODELS} different columns of one kind.",
                f"compare 需要 2 到 {MOST_MODELS} 个同一种类的不同列。",
            ),
            hint=Phrase(
                "Repeat one of --pred, --score and --proba, once for each model.",
                "请重复使用 --pred、--score、--proba 中的一种，每个模型一次。",
            ),
        )
    if pred:
        return {name: Columns(pred=name, allow_unknown=allow_unknown) for name in given}
    return {
        name: Columns(score=[name]) if score else Columns(proba=[name], by_name=False)
        for name in given
    }
