"""Reasons to doubt the agreement of raters."""

from collections.abc import Sequence

from steelyard.agreement.result import CategoryAgreement, RaterScores
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.core.values import Estimate
from steelyard.evaluation.results import Scores

# With fewer items, one changed rating moves the share that agree by more than three points.
_FEW_ITEMS = 30
# AC1 is usually a little above kappa. Only a gap that would change the verdict is explained.
_PARADOX_GAP = 0.25
# Concordance is nearly always a little under the correlation. A smaller gap is not worth a warning.
_OFFSET_GAP = 0.05


def few_items(items: int) -> list[Finding]:
    message = Phrase(
        f"Only {counted(items, 'item')} had two raters or more, so go by the ranges.",
        f"只有 {items} 个条目得到了两位或更多评分者的评分，请以区间为准。",
    )
    return [Finding("few-items", message, severity="warning")] if items < _FEW_ITEMS else []


def _value(scores: Scores, name: str) -> float:
    score = scores[name]
    return score.value if isinstance(score, Estimate) else float("nan")


def kappa_paradox(scores: Scores, categories: Sequence[CategoryAgreement]) -> list[Finding]:
    agreed, ac1 = _value(scores, "percent_agreement"), _value(scores, "gwet_ac1")
    two = isinstance(scores["cohen_kappa"], Estimate)
    kappa = _value(scores, "cohen_kappa" if two else "fleiss_kappa")
    if not ac1 - kappa > _PARADOX_GAP:
        return []
    top = max(categories, key=lambda category_agreement: category_agreement.ratings)
    label = quoted(top.label)
    share = top.ratings / sum(category.ratings for category in categories)
    message = Phrase(
        f"Agreement is {agreed:.0%} and AC1 {ac1:.3f}, yet kappa is {kappa:.3f}. They differ "
        f"because {label} has {share:.0%} of the ratings: kappa puts agreement on so common a "
        "label down to luck, and AC1 does not. It is the rarer labels that are in doubt.",
        f"一致率为 {agreed:.0%}，AC1 为 {ac1:.3f}，kappa 却只有 {kappa:.3f}。原因是 {label} 占了 "
        f"{share:.0%} 的评分：kappa 把在如此常见的类别上的一致归于运气，AC1 则不然。"
        "真正存疑的是较少见的类别。",
    )
    return [Finding("kappa-paradox", message, severity="warning")]


def constant_offset(
    scores: Scores, offset: Estimate | None, raters: Sequence[str]
) -> list[Finding]:
    r, lin = _value(scores, "pearson"), _value(scores, "concordance")
    if offset is None or not r - lin > _OFFSET_GAP or offset.low <= 0 <= offset.high:
        return []
    higher, lower = map(quoted, raters[::-1] if offset.value > 0 else raters)
    size = f"{abs(offset.value):.3g}"
    message = Phrase(
        f"The correlation is {r:.3f} but the concordance only {lin:.3f}: {higher} rates {size} "
        f"higher than {lower} on average.",
        f"相关系数为 {r:.3f}，一致性相关系数却只有 {lin:.3f}：{higher} 平均比 {lower} 高 {size}。",
    )
    return [Finding("rater-offset", message, severity="warning")]


def raters_apart(raters: Sequence[RaterScores]) -> list[Finding]:
    names = [rater.name for rater in raters if rater.stands_apart]
    message = Phrase(
        f"These raters disagree with the rest more than anyone else does: {listed(names)}.",
        f"以下评分者与其他人的分歧明显更大：{listed(names)}。",
    )
    return [Finding("rater-apart", message, severity="warning")] if names else []


def majority_ties(count: int) -> list[Finding]:
    message = Phrase(
        f"The vote is tied on {counted(count, 'item')}; the majority label is left blank there.",
        f"有 {count:,} 个条目票数相同，其多数票标签留空。",
    )
    return [Finding("majority-ties", message)] if count else []
