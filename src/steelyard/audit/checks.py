"""Every check that a fit makes, so that the report can list those that passed too."""

from collections.abc import Collection, Sequence

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import Value

# What each check's passing means, under the code of the finding that it would raise.
_PASSES = {
    "duplicate-rows": Phrase("No rows are copies of others.", "没有重复的行。"),
    "leak": Phrase("No column gives the target away.", "没有哪一列泄露答案。"),
    "possible-leak": Phrase(
        "The score does not hang on one suspect column.", "得分并非全靠某个可疑的列。"
    ),
    "near-perfect": Phrase("The score is not too good to be true.", "得分没有好到不可信。"),
    "repeated-subject": Phrase(
        "No repeated subject flatters the split.", "没有因同一对象多次出现而虚高。"
    ),
    "timeline": Phrase("No timeline flatters the split.", "没有因时间先后而虚高。"),
    "conflicting-labels": Phrase(
        "No copies have conflicting labels.", "重复的行之间没有标签冲突。"
    ),
    "rare-class": Phrase("Every class has enough test rows.", "每个类别都有足够的测试行。"),
    "small-test": Phrase("The test has enough rows.", "测试行数量充足。"),
    "no-better-than-guessing": Phrase("The model beats guessing.", "模型优于盲猜。"),
    "training-gap": Phrase("Training and validation scores are close.", "训练得分与验证得分接近。"),
    "weak-slice": Phrase("No slice does much worse than the whole.", "没有哪个分组明显差于总体。"),
    "seen-in-training": Phrase(
        "No test row occurs in training.", "测试行都没有在训练数据中出现过。"
    ),
    "drift": Phrase(
        "The test file's columns resemble the training rows'.", "测试文件各列的分布与训练行相近。"
    ),
}


class Check(Value, frozen=True):
    code: str
    passing: Phrase  # what it means when it passes
    passed: bool


def checks_of(findings: Sequence[Finding], not_run: Collection[str]) -> list[Check]:
    raised = {finding.code for finding in findings}
    return [
        Check(code, text, code not in raised)
        for code, text in _PASSES.items()
        if code not in not_run
    ]
