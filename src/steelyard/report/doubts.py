"""What the verdict says of the checks: the doubts that they raised, and those not made."""

from steelyard.audit.checks import (
    CLASSES_ONLY,
    DOMINANT_COLUMN,
    NOT_FOR_A_LONE_TEXT,
    TEST_FILE_ONLY,
    TOPICS,
)
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.evaluation.results import Evaluated
from steelyard.training.result import FitSummary

# As notes, these tell of something that the split has allowed for.
_ALLOWED_FOR = ("duplicate-rows", "repeated-subject", "timeline", "row-order", "oversampled")


def raised(result: Evaluated) -> list[Finding]:
    """Return the warnings, and then the question about a dominant column."""
    warnings = [finding for finding in result.findings if finding.severity == "warning"]
    return warnings + [finding for finding in result.findings if finding.code == DOMINANT_COLUMN]


def is_allowed_for(finding: Finding) -> bool:
    return finding.severity == "note" and finding.code in _ALLOWED_FOR


def topic(code: str) -> Phrase:
    return TOPICS.get(code, Phrase(code, code))


def applies(fit: FitSummary, code: str) -> bool:
    """Return whether a check has anything to do with a fit of this kind."""
    if code == "oversampled":
        return fit.task in ("binary", "multiclass")
    if code in CLASSES_ONLY:
        return fit.classes is not None
    paired = {name for pair in fit.pairs for name in pair.columns}
    used = [column.kind for column in fit.columns if column.used and column.name not in paired]
    used += ["text"] * len(fit.pairs)
    if code in NOT_FOR_A_LONE_TEXT:
        return used != ["text"]  # which has no other column to go by, and no values to slice by
    if code == DOMINANT_COLUMN:
        # With the columns' importance at hand, it is skipped only where it would be no news.
        return not fit.importance and len(used) > 1
    return code not in TEST_FILE_ONLY or fit.split.test_file is not None


def not_checked(result: Evaluated) -> Phrase | None:
    if not isinstance(result, FitSummary):
        return Phrase(
            "Not checked, since that takes the training data: leaks, copies, repeated subjects, "
            "timelines.",
            "以下几项需要训练数据，因此未作检查：泄露、重复的行、同一对象多次出现、时间先后。",
        )
    codes = [check.code for check in result.skipped_checks if applies(result, check.code)]
    if not (topics := list(dict.fromkeys(map(topic, codes)))):
        return None
    english, chinese = (
        ", ".join(topic.en for topic in topics),
        "、".join(topic.zh for topic in topics),
    )
    return Phrase(f"Not checked: {english}.", f"未作检查：{chinese}。")


def of_the_checks(result: Evaluated) -> Phrase | None:
    """Say which checks were not made or, if all were and none left a doubt, say that."""
    if (unmade := not_checked(result)) or raised(result):
        return unmade
    if isinstance(result, FitSummary) and not all(check.passed for check in result.checks):
        return Phrase(
            "The checks left notes, below, but no doubt about this score.",
            "各项检查留下了一些说明（见下文），但对这个得分没有疑点。",
        )
    return Phrase("No check raised a doubt.", "各项检查没有发现疑点。")
