"""What a fit's ranges and threshold did on the test rows, in plain words."""

from steelyard.core.display import figure, percent, span, threshold_text
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import Estimate
from steelyard.training.result import FitSummary

_USUAL_COVERAGE, _USUAL_ACCURACY = 0.9, 0.95


def of_threshold(fit: FitSummary) -> Phrase | None:
    if (found := fit.decision) is None:
        return None
    at = figure(found.threshold)
    flagged = percent(found.flagged)
    label = quoted(fit.positive or "")
    precision, recall = (
        f"{figure(estimate.value)} ({span(estimate.low, estimate.high)})"
        if isinstance(estimate, Estimate)
        else "–"
        for estimate in (fit.metrics["precision"], fit.metrics["recall"])
    )
    text = Phrase(
        f"The threshold, {at}, was chosen on the training folds for {found.goal:en}. It called "
        f"{flagged} of the test rows {label}, with precision {precision} and recall {recall}.",
        f"阈值 {at} 是在训练折上为使{found.goal:zh}而选定的。它把 {flagged} 的测试行判为 {label}，"
        f"精确率为 {precision}，召回率为 {recall}。",
    )
    if (cost := found.cost) is None:
        return text
    own = f"{figure(cost.value)} ({span(cost.low, cost.high)})"
    usual, blanket = figure(found.usual_cost), figure(found.blanket_cost)
    return text + Phrase(
        f"That cost {own} a row, against {usual} at the usual threshold, and {blanket} for giving "
        "every row the cheaper answer.",
        f"每行的代价为 {own}；用通常的阈值为 {usual}，对所有行都给出较划算的那个回答为 {blanket}。",
    )


def of_ranges(fit: FitSummary) -> Phrase | None:
    found = next(
        (
            range_coverage
            for range_coverage in fit.ranges
            if range_coverage.coverage == _USUAL_COVERAGE
        ),
        None,
    )
    if found is None or fit.classes:
        return None
    held = percent(found.held.value)
    width = figure(found.median_size)
    return Phrase(
        f"Its 90% ranges held the truth in {held} of the test rows, and were typically "
        f"{width} wide.",
        f"它的 90% 范围在 {held} 的测试行上包含了真实值，宽度通常为 {width}。",
    )


def of_accepting(fit: FitSummary) -> Phrase | None:
    found = next(
        (acceptance for acceptance in fit.acceptance if acceptance.accuracy == _USUAL_ACCURACY),
        None,
    )
    if found is None:
        return None
    if found.least is None or found.right is None:
        return Phrase(
            "No share of the answers can be promised to be 95% right unchecked.",
            "无法保证任何一部分回答在不经检查时有 95% 是对的。",
        )
    share = percent(found.share)
    least = threshold_text(found.least)
    right = percent(found.right.value)
    text = Phrase(
        f"For 95% accuracy, {share} of the rows can be accepted unchecked: those whose answer has "
        f"a probability of {least} or more. Of such test rows, {right} were right.",
        f"若要求 95% 的准确率，有 {share} 的行可以不经检查直接采用，即回答的概率达到 {least} 的行。"
        f"这类测试行中有 {right} 是对的。",
    )
    if found.right.value >= found.accuracy:
        return text
    if found.right.high >= found.accuracy:
        return text + Phrase(
            "That is short of it, though by no more than luck explains.",
            "这低于要求，但差距可以用运气解释。",
        )
    return text + Phrase(
        "That is clearly short of it, so do not rely on this.", "这明显低于要求，请勿依赖这一结果。"
    )
