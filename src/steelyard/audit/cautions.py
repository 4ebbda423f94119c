"""Reasons to doubt a test score."""

from collections.abc import Sequence

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.evidence import FEWEST, FEWEST_ROWS
from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, brief, counted, listed, quoted, remedy
from steelyard.core.tasks import Multilabel
from steelyard.core.values import Estimate
from steelyard.evaluation.results import Guessing, Scores
from steelyard.metrics.families import Measure, Metric
from steelyard.schema.target import Target

_NEAR_PERFECT = 0.999  # people's labels are wrong more often than this


def against_guessing(metric: Measure, guessing: Guessing | None) -> list[Finding]:
    if guessing is None or guessing.beaten:
        return []
    how = Phrase("no better than guessing", "并不比盲猜好")
    if guessing.borderline:
        how = Phrase("probably better than guessing, but not clearly", "多半优于盲猜，但还不能肯定")
    message = Phrase(
        f"On these rows the model is {how.en}, judged by {metric.title.en}.",
        f"以{metric.title.zh}衡量，模型在这些行上{how.zh}。",
    )
    return [Finding("no-better-than-guessing", message, severity="warning")]


def small_test(rows: int) -> list[Finding]:
    message = Phrase(
        f"The test has only {counted(rows, 'row')}, so go by the ranges and not by the single "
        "figures.",
        f"测试只有 {rows} 行，请以区间为准，不要只看单个数字。",
    )
    return [Finding("small-test", message, severity="warning")] if rows < FEWEST_ROWS else []


def rare_classes(test: Target, tested: Ints) -> list[Finding]:
    findings = []
    if rare := [c for c, rows in zip(test.task.classes, tested, strict=True) if rows < FEWEST]:
        is_tags = isinstance(test.task, Multilabel)
        some = counted(len(rare), "tag") if is_tags else counted(len(rare), "class", "classes")
        message = Phrase(
            f"Figures mean little for {some} with fewer than {FEWEST} test rows: {listed(rare)}.",
            f"有 {len(rare)} 个{'标签' if is_tags else '类别'}的测试行不足 {FEWEST} 行，"
            "其指标参考价值有限："
            f"{listed(rare)}。",
        )
        findings.append(Finding("rare-class", message, (test.name,), "warning"))
    return findings


def check_guessing(metric: Metric, guessing: Guessing | None, rows: int) -> CheckResult:
    code = "no-better-than-guessing"
    return ran(code, against_guessing(metric, guessing), rows) if guessing else skipped(code)


def check_test_size(rows: int) -> CheckResult:
    return ran("small-test", small_test(rows), rows)


def check_class_sizes(test: Target) -> CheckResult:
    if not test.task.classes:
        return skipped("rare-class")
    return ran("rare-class", rare_classes(test, test.class_rows), len(test.rows))


def check_near_perfect(scores: Scores, rows: int, inputs: Sequence[str]) -> CheckResult:
    """A perfect score is no surprise on few rows, and a lone input cannot be left out."""
    score = scores.get("accuracy") or scores.get("exact_match") or scores["r2"]
    drop = remedy("drop")
    if len(inputs) < 2 or rows < FEWEST_ROWS or not isinstance(score, Estimate):
        return skipped("near-perfect")
    message = Phrase(
        "The score is almost perfect. Check that the columns that matter most are known before "
        f"the answer is, and leave out any that are not ({drop}).",
        f"得分近乎完美。请确认最重要的几列在答案揭晓之前就已知；否则请将其去除（{drop}）。",
    )
    finding = Finding("near-perfect", message, severity="warning")
    return ran("near-perfect", [finding] * (score.value >= _NEAR_PERFECT), rows, inputs)


def seen_in_training(rows: int, metric: Metric, score: float | None) -> Finding:
    shown = "–" if score is None else brief(score)
    message = Phrase(
        f"The test file has {counted(rows, 'copy', 'copies')} of training rows. They are no part "
        f"of the result; on them {metric.title.en} is {shown}.",
        f"测试文件中有 {rows:,} 行与训练行重复。"
        f"它们不计入结果；在这些行上{metric.title.zh} 为 {shown}。",
    )
    return Finding("seen-in-training", message, severity="warning")


def suspect_labels(count: int) -> list[Finding]:
    message = Phrase(
        f"In {counted(count, 'row')}, the label is further from what the model expects than luck "
        "explains. The list of suspect labels ranks them, the likeliest mistakes first.",
        f"有 {count:,} 行的标签与模型的预期相差太远，难以用偶然解释。"
        "可疑标签表按可疑程度列出了它们。",
    )
    return [Finding("suspect-labels", message)] if count else []


def ordered_classes(target: Target) -> list[Finding]:
    if target.task.scale is None:
        return []
    count = len(target.task.classes)
    regression = remedy("task", "regression")
    message = Phrase(
        f"The target's {count} whole numbers were taken as classes. If they measure "
        f"an amount, try {regression}.",
        f"目标列的 {count} 个整数被当作类别。如果它们表示数量，可试试 {regression}。",
    )
    return [Finding("ordered-classes", message, (target.name,))]


def reversed_scores(auc: float | None, column: str, positive: str | None) -> list[Finding]:
    if auc is None or not auc < 0.5:
        return []
    message = Phrase(
        f"The AUC of {quoted(column)} is under 0.5: it ranks the rows backwards, and was not "
        "flipped.",
        f"{quoted(column)} 的 AUC 低于 0.5：排序是反的，且未作翻转。",
    )
    if positive is not None:
        message += Phrase(
            f"If higher does not mean {quoted(positive)}, give {remedy('positive')}.",
            f"如果得分越高并不表示 {quoted(positive)}，请给出 {remedy('positive')}。",
        )
    return [Finding("scores-reversed", message, (column,), "warning")]


def few_groups(groups: int | None) -> list[Finding]:
    if groups is None or groups >= FEWEST:
        return []
    message = Phrase(
        f"With only {counted(groups, 'group')}, the intervals are rough.",
        f"只有 {groups} 个组，区间只是粗略的估计。",
    )
    return [Finding("few-groups", message, severity="warning")]
