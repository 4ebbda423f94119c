"""A model's result in plain words, shared by the page and the terminal."""

from steelyard.core.display import figure, percent
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.core.values import Undefined
from steelyard.evaluation.results import Evaluated
from steelyard.metrics.table import MEASURES
from steelyard.report.names import TASKS
from steelyard.training.result import FitSummary

_FAR_BETTER = 0.5  # strong words need a lead that surely covers half the way from guess to perfect


def headline(result: Evaluated) -> tuple[Phrase, str]:
    """Return the headline and its tone: good, mixed or poor."""
    if (guess := result.guessing) is None:
        return Phrase("These rows cannot tell", "仅凭这些行无法判断"), "mixed"
    if not guess.beaten:
        return Phrase("No better than guessing", "并不比盲猜好"), "poor"
    if any(finding.severity == "warning" for finding in result.findings):
        return Phrase("Better than guessing, with doubts", "优于盲猜，但有疑点"), "mixed"
    shortfall = 1 - guess.value if MEASURES[result.metric].higher_is_better else guess.value
    if guess.lead.low > _FAR_BETTER * shortfall:
        return Phrase("Far better than guessing", "远好于盲猜"), "good"
    return Phrase("Better than guessing", "优于盲猜"), "good"


def how_good(result: Evaluated) -> Phrase:
    rows, name = result.scored_rows, quoted(result.target.name)
    opening = Phrase(f"On {counted(rows, 'row')}, the model", f"在 {rows:,} 行上，模型")
    if isinstance(result, FitSummary):
        opening = Phrase(
            f"On {counted(rows, 'row')} that it had never seen, the model",
            f"在从未见过的 {rows:,} 行上，模型",
        )
    metric = TASKS[result.task].plain_metric
    if isinstance(plain := result.metrics[metric], Undefined):
        if (area := result.metrics["roc_auc"].value) is None:
            return opening + Phrase("has only one class to rank.", "只有一个类别可供排序。")
        return opening + Phrase(
            f"ranks a positive row above a negative one {percent(area)} of the time.",
            f"把正类排在负类之前的概率是 {percent(area)}。",
        )
    if metric == "accuracy":
        hits = percent(plain.value)
        text = Phrase(f"got {name} right {hits} of the time.", f"判对了 {hits} 的 {name}。")
    else:
        miss = figure(plain.value)
        text = Phrase(f"missed {name} by {miss} on average.", f"对 {name} 的预测平均偏差 {miss}。")
    return opening + text


def how_sure(result: Evaluated) -> Phrase:
    title, score = MEASURES[result.metric].title, result.metrics[result.metric]
    if isinstance(score, Undefined):
        why = score.reason
        return Phrase(f"{title.en} is undefined: {why:en}.", f"{title.zh}无法计算：{why:zh}。")
    value, low, high = figure(score.value), figure(score.low), figure(score.high)
    return Phrase(
        f"{title.en} is {value}. On new data of the same kind, it lies between {low} and {high} "
        "with 95% confidence.",
        f"{title.zh} 为 {value}。在同类新数据上，有 95% 的把握落在 {low} 到 {high} 之间。",
    )


def against_guessing(result: Evaluated) -> Phrase:
    if result.guessing is None:
        return Phrase("There is no figure to compare.", "没有可供比较的数字。")
    how, value, lead = result.guessing.strategy, figure(result.guessing.value), result.guessing.lead
    size, low, high = figure(lead.value), figure(lead.low), figure(lead.high)
    return Phrase(
        f"The best guess ({how:en}) scores {value}. The model's lead is {size} ({low} to {high}).",
        f"最好的猜法（{how:zh}）得分为 {value}。模型领先 {size}（{low} 到 {high}）。",
    )
