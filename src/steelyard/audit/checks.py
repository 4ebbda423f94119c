"""Every check that a fit makes, and how a check says what happened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import Value

Status = Literal["passed", "failed", "skipped"]

DOMINANT_COLUMN = "dominant-column"

# What each check's passing means, under the code of the finding that it would raise.
CHECKS = {
    "duplicate-rows": Phrase("No rows are copies of others.", "没有重复的行。"),
    "leak": Phrase("No column gives the target away.", "没有哪一列泄露答案。"),
    "possible-leak": Phrase("No column is suspected of leaking.", "没有疑似泄露答案的列。"),
    DOMINANT_COLUMN: Phrase("No one column carries the model.", "模型并非主要依靠某一列。"),
    "near-perfect": Phrase("The score is not too good to be true.", "得分没有好到不可信。"),
    "repeated-subject": Phrase(
        "No repeated subject flatters the split.", "没有因同一对象多次出现而虚高。"
    ),
    "timeline": Phrase("No timeline flatters the split.", "没有因时间先后而虚高。"),
    "row-order": Phrase("The order of the rows does not matter.", "各行的先后顺序没有影响。"),
    "oversampled": Phrase("No rows were made by oversampling.", "没有过采样合成的行。"),
    "conflicting-labels": Phrase(
        "No copies have conflicting labels.", "重复的行之间没有标签冲突。"
    ),
    "rare-class": Phrase("Every class has enough test rows.", "每个类别都有足够的测试行。"),
    "small-test": Phrase("The test has enough rows.", "测试行数量充足。"),
    "no-better-than-guessing": Phrase("The model beats guessing.", "模型优于盲猜。"),
    "weak-slice": Phrase("No slice does much worse than the whole.", "没有哪个分组明显差于总体。"),
    "seen-in-training": Phrase(
        "No test row occurs in training.", "测试行都没有在训练数据中出现过。"
    ),
    "drift": Phrase(
        "The test file's columns resemble the training rows'.", "测试文件各列的分布与训练行相近。"
    ),
}

# What each check looks for, to name it when it was not made.
TOPICS = {
    "duplicate-rows": Phrase("copies", "重复的行"),
    "leak": Phrase("leaks", "泄露"),
    "possible-leak": Phrase("suspect columns", "可疑的列"),
    DOMINANT_COLUMN: Phrase("reliance on one column", "对单独一列的依赖"),
    "near-perfect": Phrase("a score too good to be true", "得分是否好得可疑"),
    "repeated-subject": Phrase("repeated subjects", "同一对象多次出现"),
    "timeline": Phrase("timelines", "时间先后"),
    "row-order": Phrase("the order of the rows", "各行的顺序"),
    "oversampled": Phrase("oversampling", "过采样"),
    "conflicting-labels": Phrase("conflicting labels", "标签冲突"),
    "rare-class": Phrase("rare classes", "稀有类别"),
    "small-test": Phrase("the size of the test", "测试行数"),
    "no-better-than-guessing": Phrase("the lead over guessing", "是否优于盲猜"),
    "weak-slice": Phrase("weak slices", "表现差的分组"),
    "seen-in-training": Phrase("test rows seen in training", "测试行是否在训练中出现过"),
    "drift": Phrase("drift in the test file", "测试文件的分布变化"),
}
CLASSES_ONLY = ("conflicting-labels", "rare-class")
NOT_FOR_A_LONE_TEXT = ("possible-leak", "near-perfect", "weak-slice")
TEST_FILE_ONLY = ("seen-in-training", "drift")


@dataclass(frozen=True)
class CheckResult:
    """What one check did. Only a check that ran can pass."""

    code: str
    status: Status
    findings: tuple[Finding, ...] = ()
    # What it looked at. It names no columns if it looked only at the target and the answers.
    rows: int = 0
    columns: tuple[str, ...] = ()


def ran(
    code: str, findings: Sequence[Finding], rows: int, columns: Iterable[str] = ()
) -> CheckResult:
    status: Status = "failed" if findings else "passed"
    return CheckResult(code, status, tuple(findings), rows, tuple(columns))


def skipped(code: str) -> CheckResult:
    return CheckResult(code, "skipped")


class CheckSummary(Value, frozen=True):
    """A check, as the report lists it."""

    code: str
    passing: Phrase  # what it means when it passes
    passed: bool | None  # None if it was skipped
    status: Status


def summarize_checks(results: Iterable[CheckResult], *wanted: Status) -> list[CheckSummary]:
    """List the checks that have one of these statuses."""
    status = {result.code: result.status for result in results}
    passed = {"passed": True, "failed": False}
    return [
        CheckSummary(code, passing, passed.get(status[code]), status[code])
        for code, passing in CHECKS.items()
        if status[code] in wanted
    ]
