"""A model's result in plain words, shared by the page and the terminal."""

from dataclasses import dataclass

from steelyard.core.display import figure, percent
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.core.values import Undefined
from steelyard.evaluation.results import Evaluated
from steelyard.metrics.table import MEASURES
from steelyard.training.result import FitSummary


@dataclass(frozen=True)
class Verdict:
    headline: Phrase
    tone: str  # good, mixed or poor
    how_good: Phrase
    how_sure: Phrase
    against_guessing: Phrase
    doubts: list[Finding]


def verdict_of(result: Evaluated) -> Verdict:
    doubts = [finding for finding in result.findings if finding.severity == "warning"]
    if result.guessing is None:
        tone, headline = "mixed", Phrase("These rows cannot tell", "仅凭这些行无法判断")
    elif not result.guessing.beaten:
        tone, headline = "poor", Phrase("No better than guessing", "并不比盲猜好")
    elif doubts:
        tone, headline = "mixed", Phrase("Better than guessing, with doubts", "优于盲猜，但有疑点")
    elif (
        result.guessing.lead.low > _distance_from_perfect(result.metric, result.guessing.value) / 2
    ):
        tone, headline = "good", Phrase("Far better than guessing", "远好于盲猜")
    else:
        tone, headline = "good", Phrase("Better than guessing", "优于盲猜")
    return Verdict(
        headline, tone, _how_good(result), _how_sure(result), _against_guessing(result), doubts
    )


def _distance_from_perfect(metric: str, value: float) -> float:
    return 1 - value if MEASURES[metric].higher_is_better else value


def _how_good(result: Evaluated) -> Phrase:
    rows, name = result.scored_rows, quoted(result.target.name)
    opening = Phrase(f"On {counted(rows, 'row')}, the model", f"在 {rows:,} 行上，模型")
    if isinstance(result, FitSummary):
        opening = Phrase(
            f"On {counted(rows, 'row')} that it had never seen, the model",
            f"在从未见过的 {rows:,} 行上，模型",
        )
    plain = result.metrics["accuracy" if result.classes else "mae"]
    if isinstance(plain, Undefined):
        if (area := result.metrics["roc_auc"].value) is None:
            return opening + Phrase("has only one class to rank.", "只有一个类别可供排序。")
        return opening + Phrase(
            f"ranks a positive row above a negative one {percent(area)} of the time.",
            f"把正类排在负类之前的概率是 {percent(area)}。",
        )
    if result.classes:
        share = percent(plain.value)
        return opening + Phrase(
            f"got {name} right {share} of the time.", f"判对了 {share} 的 {name}。"
        )
    miss = figure(plain.value)
    return opening + Phrase(
        f"missed {name} by {miss} on average.", f"对 {name} 的预测平均偏差 {miss}。"
    )


def _how_sure(result: Evaluated) -> Phrase:
    title, score = MEASURES[result.metric].title, result.metrics[result.metric]
    if isinstance(score, Undefined):
        return Phrase(
            f"{title.en} is undefined: {score.reason.en}.",
            f"{title.zh}无法计算：{score.reason.zh}。",
        )
    value, low, high = figure(score.value), figure(score.low), figure(score.high)
    return Phrase(
        f"{title.en} is {value}. On new data of the same kind, it lies between {low} and {high} "
        "with 95% confidence.",
        f"{title.zh} 为 {value}。在同类新数据上，有 95% 的把握落在 {low} 到 {high} 之间。",
    )


def _against_guessing(result: Evaluated) -> Phrase:
    if result.guessing is None:
        return Phrase("There is no figure to compare.", "没有可供比较的数字。")
    how, value, lead = result.guessing.strategy, figure(result.guessing.value), result.guessing.lead
    size, low, high = figure(lead.value), figure(lead.low), figure(lead.high)
    return Phrase(
        f"The best guess ({how.en}) scores {value}. The model's lead is {size} ({low} to {high}).",
        f"最好的猜法（{how.zh}）得分为 {value}。模型领先 {size}（{low} 到 {high}）。",
    )
