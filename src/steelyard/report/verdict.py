"""A fit's result in plain words, shared by the page and the terminal."""

from dataclasses import dataclass

from steelyard.metrics.table import METRICS
from steelyard.phrase import Phrase, counted, quoted
from steelyard.report.display import figure, percent
from steelyard.results.commands import FitSummary
from steelyard.results.values import Estimate, Finding, Undefined


@dataclass(frozen=True)
class Verdict:
    headline: Phrase
    tone: str  # good, mixed or poor
    how_good: Phrase
    how_sure: Phrase
    against_guessing: Phrase
    doubts: list[Finding]
    saved: Phrase


def verdict_of(fit: FitSummary) -> Verdict:
    doubts = [finding for finding in fit.findings if finding.severity == "warning"]
    if not (fit.guessing and fit.guessing.beaten):
        tone, headline = "poor", Phrase("No better than guessing", "并不比盲猜好")
    elif doubts:
        tone, headline = "mixed", Phrase("Better than guessing, with doubts", "优于盲猜，但有疑点")
    elif fit.guessing.lead.low > _distance_from_perfect(fit.metric, fit.guessing.value) / 2:
        tone, headline = "good", Phrase("Far better than guessing", "远好于盲猜")
    else:
        tone, headline = "good", Phrase("Better than guessing", "优于盲猜")
    return Verdict(
        headline, tone, _how_good(fit), _how_sure(fit), _against_guessing(fit), doubts, _saved(fit)
    )


def _distance_from_perfect(metric: str, value: float) -> float:
    return 1 - value if METRICS[metric].higher_is_better else value


def _how_good(fit: FitSummary) -> Phrase:
    rows, name = fit.split.test_rows, quoted(fit.target.name)
    opening = Phrase(
        f"On {counted(rows, 'row')} that it had never seen, the model",
        f"在从未见过的 {rows:,} 行上，模型",
    )
    plain = fit.metrics["accuracy" if fit.classes else "mae"]
    assert isinstance(plain, Estimate)
    if fit.classes:
        share = percent(plain.value)
        return opening + Phrase(
            f"got {name} right {share} of the time.", f"判对了 {share} 的 {name}。"
        )
    miss = figure(plain.value)
    return opening + Phrase(
        f"missed {name} by {miss} on average.", f"对 {name} 的预测平均偏差 {miss}。"
    )


def _how_sure(fit: FitSummary) -> Phrase:
    title, score = METRICS[fit.metric].title, fit.metrics[fit.metric]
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


def _against_guessing(fit: FitSummary) -> Phrase:
    if fit.guessing is None:
        return Phrase("There is no figure to compare.", "没有可供比较的数字。")
    how, value, lead = fit.guessing.strategy, figure(fit.guessing.value), fit.guessing.lead
    size, low, high = figure(lead.value), figure(lead.low), figure(lead.high)
    return Phrase(
        f"The best guess ({how.en}) scores {value}. The model's lead is {size} ({low} to {high}).",
        f"最好的猜法（{how.zh}）得分为 {value}。模型领先 {size}（{low} 到 {high}）。",
    )


def _saved(fit: FitSummary) -> Phrase:
    rows = fit.model.rows
    if fit.model.refit:
        return Phrase(
            f"After the test, the saved model was refitted on all {rows:,} labelled rows.",
            f"测试结束后，保存的模型已用全部 {rows:,} 个有标签的行重新训练。",
        )
    return Phrase(
        f"The saved model is the tested one, fitted on the {rows:,} training rows only.",
        f"保存的就是受测的模型，只用 {rows:,} 个训练行训练。",
    )
