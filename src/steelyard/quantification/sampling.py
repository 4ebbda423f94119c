"""Whether the checked rows look like a random sample of all the rows."""

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, quoted
from steelyard.quantification.checked import first_answers
from steelyard.quantification.inputs import Observed
from steelyard.splits.slices import Slices
from steelyard.tasks.reading.tags import NO_TAG

_FALSE_ALARMS = 0.001  # for each test
_LEAST_VARIANCE = 4  # of its count of checked rows, for the chi-squared test to take a part alone
_SURELY_SOME = 7  # rows; where luck would check so many, it checks none one time in a thousand
_PARTS = 5
_HINT = Phrase(
    "For a share to trust, check rows drawn at random.", "要得到可信的占比，请随机抽取行来核对。"
)


def is_uneven(parts: Ints, is_checked: Bools, within: Ints | None = None) -> bool:
    """Return whether some parts have more of the checked rows than luck would give them.

    Luck is taken to give each group of `within` the checked rows that it has.
    """
    groups = np.zeros(len(parts), dtype=np.int64) if within is None else within - within.min()
    chances = np.bincount(groups, is_checked)[groups] / np.bincount(groups)[groups]
    variances = chances * (1 - chances)
    parts = np.unique(parts, return_inverse=True)[1]
    is_small = np.bincount(parts, variances) < _LEAST_VARIANCE
    parts = np.unique(np.where(is_small[parts], -1, parts), return_inverse=True)[1]
    if not parts.any():
        return False
    surplus, variances = np.bincount(parts, is_checked - chances), np.bincount(parts, variances)
    statistic = (surplus[variances > 0] ** 2 / variances[variances > 0]).sum()
    return bool(scipy.special.chdtrc(parts.max(), statistic) < _FALSE_ALARMS)


def depends_on_slices(observed: Observed, slices: Slices | None) -> bool:
    return slices is not None and is_uneven(slices.codes, observed.is_checked)


def depends_on_answers(observed: Observed, slices: Slices | None) -> bool:
    """One week's rows may have other predictions than the rest, though none was chosen for that."""
    within = slices.codes if slices and depends_on_slices(observed, slices) else None
    return is_uneven(first_answers(observed.answers), observed.is_checked, within)


def require_every_kind(observed: Observed, slices: Slices | None) -> None:
    """Refuse checked rows that plainly pass over one kind of row, of which they tell nothing."""
    is_checked, task = observed.is_checked, observed.task
    has_answer = np.where(observed.answers.any(axis=1), 1, 0)
    are_all_tagged = not task.is_exclusive and observed.truth[is_checked].any(axis=1).all()
    if are_all_tagged and is_uneven(has_answer, is_checked):
        raise InputError(
            Phrase(
                "Every checked row has a tag, and a blank cell is taken as not checked.",
                "每个核对过的行都有标签，而空单元格被视为未核对。",
            ),
            Phrase(
                f"Write {NO_TAG} in each checked row that has no tag.",
                f"请在没有标签的已核对行中填写 {NO_TAG}。",
            ),
        )
    if not depends_on_answers(observed, slices):
        return
    expected = observed.answers.sum(axis=0) * is_checked.mean()
    is_missed = (expected > _SURELY_SOME) & ~observed.answers[is_checked].any(axis=0)
    if missed := [task.classes[at] for at in np.flatnonzero(is_missed)]:
        raise InputError(
            Phrase(
                f"No row that is predicted as {listed(missed)} was checked, so the mistakes among "
                "those are unknown.",
                f"预测为 {listed(missed)} 的行一行也没有核对，因此无从知道其中的错误。",
            ),
            _HINT,
        )


def check_sample(observed: Observed, slices: Slices | None) -> list[Finding]:
    is_checked = observed.is_checked
    rows = len(is_checked)
    fifths = np.arange(rows) * _PARTS // rows
    if depends_on_answers(observed, slices):
        fact = Phrase(
            "The checked rows have other predictions than the rest. That is allowed for, provided "
            "that they were drawn at random within each predicted class.",
            "人工核对的行在预测类别上与其余的行不同。只要它们是在各预测类别内随机抽取的，这一点就已得到校正。",
        )
    elif observed.proba is not None and is_uneven(
        fifths[observed.proba.max(axis=1).argsort().argsort()], is_checked
    ):
        fact = Phrase(
            "The checked rows were chosen by how sure the model is.",
            "人工核对的行是按模型的把握程度选出的。",
        )
    elif slices and depends_on_slices(observed, slices):
        name = quoted(slices.column)
        fact = Phrase(
            f"The checked rows are mostly of some values of {name}.",
            f"人工核对的行集中在 {name} 的某些取值上。",
        )
    elif is_uneven(fifths, is_checked):
        fact = Phrase(
            "The checked rows are mostly in one part of the file, which is safe only if its rows "
            "are in a random order.",
            "人工核对的行集中在文件的某一部分；只有各行的顺序本来就是随机的，这样才没有问题。",
        )
    else:
        return []
    return [Finding("not-a-random-sample", fact + _HINT, severity="warning")]
