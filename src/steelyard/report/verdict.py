"""A model's result in plain words, shared by the page and the terminal."""

from collections.abc import Sequence

from steelyard.core.display import figure, percent, span
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import (
    ClassDetail,
    ClassScores,
    Evaluated,
    Guessing,
    RegressionDetail,
    Scores,
)
from steelyard.metrics.table import MEASURES
from steelyard.report.method import tested_on
from steelyard.report.names import TASKS
from steelyard.scoring.result import ScoredColumns
from steelyard.search.weak import LEAST_TRUST
from steelyard.training.result import FitSummary

_FAR_BETTER = 0.5  # strong words need a lead that surely covers half the way from guess to perfect
_IMBALANCED = 2  # times the other classes' mean size; of two classes, that is two rows in three
_FEW_NEW = 0.005  # of the rows; less would read as 0%
_NAMES_SHOWN = 10  # a column for each digit; the JSON has all


def headline(result: Evaluated) -> tuple[Phrase, str]:
    """Return the headline and its tone: good, mixed or poor."""
    return against(result.guessing, result.metric, result.findings)


def against(guess: Guessing | None, metric: str, findings: Sequence[Finding]) -> tuple[Phrase, str]:
    if guess is None:
        return Phrase("These rows cannot tell", "仅凭这些行无法判断"), "mixed"
    if guess.borderline:
        return Phrase("Probably better than guessing", "多半优于盲猜"), "mixed"
    if not guess.beaten:
        return Phrase("No better than guessing", "并不比盲猜好"), "poor"
    if any(finding.severity == "warning" for finding in findings):
        return Phrase("Better than guessing, with doubts", "优于盲猜，但有疑点"), "mixed"
    shortfall = 1 - guess.value if MEASURES[metric].higher_is_better else guess.value
    if guess.lead.low > _FAR_BETTER * shortfall:
        return Phrase("Far better than guessing", "远好于盲猜"), "good"
    return Phrase("Better than guessing", "优于盲猜"), "good"


def how_good(result: Evaluated) -> Phrase:
    rows = result.scored_rows
    name = quoted(result.target.name)
    detail = result.detail
    opening = Phrase(f"On {counted(rows, 'row')}, the model", f"在 {rows:,} 行上，模型")
    if isinstance(result, FitSummary):
        opening = Phrase(
            f"On {counted(rows, 'row')} that it had never seen, the model",
            f"在从未见过的 {rows:,} 行上，模型",
        )
    if isinstance(plain := result.metrics[TASKS[result.task].plain_metric], Undefined):
        if (area := result.metrics["roc_auc"].value) is None:
            return opening + Phrase("has only one class to rank.", "只有一个类别可供排序。")
        return opening + Phrase(
            f"ranks a positive row above a negative one {percent(area)} of the time.",
            f"把正类排在负类之前的概率是 {percent(area)}。",
        )
    if isinstance(detail, RegressionDetail):
        miss = figure(plain.value)
        text = Phrase(f"missed {name} by {miss} on average.", f"对 {name} 的预测平均偏差 {miss}。")
        return opening + _with_few_rows(text, detail)
    if result.task == "multilabel":
        return opening + _of_tags(result.metrics, plain.value)
    if _accuracy_misleads(result, detail, plain.value):
        if result.positive is None:
            return opening + _class_by_class(detail)
        return opening + _found_and_right(detail, result.positive)
    hits = percent(plain.value)
    return opening + Phrase(f"got {name} right {hits} of the time.", f"判对了 {hits} 的 {name}。")


def _of_tags(scores: Scores, exact: float) -> Phrase:
    if (precision := scores["micro_precision"].value) is None:
        return Phrase("gave no tag at all.", "没有给出任何标签。")
    found, right, whole = map(percent, (scores["micro_recall"].value or 0, precision, exact))
    return Phrase(
        f"found {found} of the tags, and {right} of those that it gave were right. It got {whole} "
        "of the rows wholly right.",
        f"找出了 {found} 的标签；它给出的标签中 {right} 是对的。有 {whole} 的行完全正确。",
    )


def _with_few_rows(text: Phrase, detail: RegressionDetail) -> Phrase:
    if (few := detail.few_rows) is None:
        return text
    share = f"{few.share:.0%}"
    typical = figure(detail.median_miss)
    return text + Phrase(
        f"Just {counted(few.rows, 'row')} made {share} of the squared error; the typical "
        f"(median) miss is {typical}.",
        f"仅 {few.rows:,} 行就占了平方误差的 {share}；典型的偏差（中位数）为 {typical}。",
    )


def _accuracy_misleads(result: Evaluated, detail: ClassDetail, accuracy: float) -> bool:
    """It does if one class is far the commonest, or if it would belie a lead over guessing."""
    sizes = dict.fromkeys((cell.truth for cell in detail.confusion), 0.0)
    for cell in detail.confusion:
        sizes[cell.truth] += cell.rows
    *others, largest = sorted(sizes.values())
    if not others:
        return False
    guess = result.guessing
    belies = guess is not None and guess.beaten and accuracy <= guess.scores["accuracy"]
    return belies or largest >= _IMBALANCED * sum(others) / len(others)


def _found_and_right(detail: ClassDetail, positive: str) -> Phrase:
    """Speak of the positive class, and first of the other if that is the rarer."""
    own, other = sorted(detail.per_class, key=lambda scores: scores.label != positive)
    if own.rows <= other.rows:
        return _of_class(own)
    return _of_class(other) + Phrase("It", "它") + _of_class(own)


def _of_class(scores: ClassScores) -> Phrase:
    label = quoted(scores.label)
    rows = f"{scores.rows:,}"
    found = percent(_value(scores.recall))
    text = Phrase(
        f"found {found} of the {rows} {label} rows", f"找出了 {rows} 个 {label} 行中的 {found}"
    )
    if scores.rows == 1:
        did = Phrase("found", "找出了") if _value(scores.recall) else Phrase("missed", "漏掉了")
        text = Phrase(f"{did.en} the one {label} row", f"{did.zh}唯一的 {label} 行")
    if scores.precision is None:
        return Phrase(f"{text:en}: it never answered {label}.", f"{text:zh}：它从未判为 {label}。")
    right = percent(scores.precision.value)
    return Phrase(
        f"{text:en}, and {right} of its {label} calls were right.",
        f"{text:zh}；它判为 {label} 的行中，{right} 是对的。",
    )


def _class_by_class(detail: ClassDetail) -> Phrase:
    present = [scores for scores in detail.per_class if scores.recall]
    worst, *_, best = sorted(present, key=lambda scores: _value(scores.recall))
    found = percent(sum(_value(scores.recall) for scores in present) / len(present))
    low, high = (percent(_value(scores.recall)) for scores in (worst, best))
    weakest, strongest = quoted(worst.label), quoted(best.label)
    text = Phrase(
        f"found {found} of each class's rows on average, from {low} of {weakest} to {high} of "
        f"{strongest}.",
        f"平均找出了每个类别 {found} 的行：最少的是 {weakest}（{low}），"
        f"最多的是 {strongest}（{high}）。",
    )
    if low == high:
        text = Phrase(f"found {found} of each class's rows.", f"找出了每个类别 {found} 的行。")
    if not (called := [scores.precision.value for scores in detail.per_class if scores.precision]):
        return text
    right = percent(sum(called) / len(called))
    return text + Phrase(
        f"Averaged over the classes that it named, {right} of its calls were right.",
        f"按它判出的各类别平均，{right} 的判断是对的。",
    )


def _value(share: Estimate | None) -> float:
    return share.value if share else 0.0


def how_sure(result: Evaluated) -> Phrase:
    title = MEASURES[result.metric].title
    score = result.metrics[result.metric]
    if isinstance(score, Undefined):
        why = score.reason
        return Phrase(f"{title.en} is undefined: {why:en}.", f"{title.zh}无法计算：{why:zh}。")
    value, low, high = figure(score.value), figure(score.low), figure(score.high)
    where = tested_on(result.split if isinstance(result, FitSummary) else None)
    return Phrase(
        f"{title.en} is {value}. {where:en}, it lies between {low} and {high} with 95% confidence.",
        f"{title.zh} 为 {value}。{where:zh}，有 95% 的把握落在 {low} 到 {high} 之间。",
    )


def weak_labels(result: Evaluated) -> Phrase | None:
    """Say what a machine's labels added, and how good they are themselves."""
    if not isinstance(result, FitSummary) or not (weak := result.weak):
        return None
    name = quoted(weak.column)
    text = Phrase(
        f"It also learned from {counted(weak.rows, 'label')} in {name}, each counting "
        f"{weak.trust:.2f} of a person's.",
        f"模型还学习了 {name} 中的 {weak.rows:,} 个标签，每个的权重是人工标签的 {weak.trust:.2f}。",
    )
    if weak.trust < LEAST_TRUST:
        text = Phrase(
            f"The labels in {name} are hardly better than chance, and were of no use.",
            f"{name} 中的标签几乎不比随机猜测好，没有起到作用。",
        )
    if not isinstance(score := (weak.metrics or {}).get(result.metric), Estimate):
        return text
    title = MEASURES[result.metric].title
    value, ends = figure(score.value), span(score.low, score.high)
    return text + Phrase(
        f"Against people's labels, the {title.en} of {name} itself is {value} ({ends}).",
        f"以人工标签为准，{name} 本身的{title.zh} 为 {value}（{ends}）。",
    )


def new_classes(result: Evaluated) -> Phrase | None:
    share = result.new_classes if isinstance(result, FitSummary) else None
    if not share or share < _FEW_NEW:
        return None
    return Phrase(
        f"About {share:.0%} of new rows will be of a class that the model has never seen, and "
        "it will miss them all. The score allows for that.",
        f"约有 {share:.0%} 的新行会属于模型从未见过的类别，这些行它都会判错。得分已计入这一点。",
    )


def without_encoder(result: Evaluated) -> Phrase | None:
    if all(finding.code != "encoder-unavailable" for finding in result.findings):
        return None
    return Phrase(
        "This score is without the text encoder, which could not be loaded. With it, the model is "
        "usually better.",
        "文本编码器未能加载，这个得分没有用到它。用上它，模型通常会更好。",
    )


def beside(result: Evaluated) -> list[Phrase]:
    """Return the score under each other split that matters."""
    others = result.other_splits if isinstance(result, FitSummary) else []
    return [other.comparison for other in others]


def against_guessing(result: Evaluated) -> Phrase:
    if (guess := result.guessing) is None:
        return Phrase("There is no figure to compare.", "没有可供比较的数字。")
    how = guess.strategy
    value = figure(guess.value)
    lead = guess.lead
    text = Phrase(
        f"The best guess ({how:en}) scores {value}.", f"最好的猜法（{how:zh}）得分为 {value}。"
    )
    if lead.value < 0:
        size, low, high = figure(-lead.value), figure(-lead.high), figure(-lead.low)
        gap = Phrase(
            f"The model trails it by {size} ({low} to {high})",
            f"模型落后 {size}（{low} 到 {high}）",
        )
    else:
        size, low, high = figure(lead.value), figure(lead.low), figure(lead.high)
        gap = Phrase(
            f"The model's lead is {size} ({low} to {high})", f"模型领先 {size}（{low} 到 {high}）"
        )
    if lead.low <= 0 <= lead.high:
        return text + Phrase(
            f"{gap:en}, which is not a clear difference.", f"{gap:zh}，差距并不确定。"
        )
    text += Phrase(f"{gap:en}.", f"{gap:zh}。")
    own = result.metrics[result.metric]
    if isinstance(own, Estimate) and own.low <= guess.value <= own.high:
        return text + Phrase(
            "Both scores depend on which rows came, but on the same rows the difference is clear.",
            "两个得分都会随抽到的行而波动，但在同样的行上比较，差距是确定的。",
        )
    return text


def scored(columns: ScoredColumns) -> Phrase:
    """Name the columns that were scored, and the truth that they were held against."""
    kinds = (
        (Phrase("predictions", "预测"), columns.pred),
        (Phrase("scores", "得分"), columns.score),
        (Phrase("probabilities", "概率"), columns.proba),
        (Phrase("models", "模型"), columns.model),
    )
    given = [(kind, listed(names, _NAMES_SHOWN)) for kind, names in kinds if names]
    english = " and ".join(f"{kind.en} {names}" for kind, names in given)
    chinese = "，".join(f"{kind.zh} {names}" for kind, names in given)
    truth = quoted(columns.truth)
    return Phrase(f"{english}, against the truth {truth}", f"{chinese}；真实值 {truth}")
