"""Whether the checked rows look like a random sample of all the rows."""

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted
from steelyard.quantification.inputs import Observed
from steelyard.schema.slices import Slices

_FALSE_ALARMS = 0.001  # for each test
_FEWEST_EXPECTED = 5  # checked rows, in a part that the chi-squared test takes on its own
_PARTS = 5
_HINT = Phrase(
    "For a share to trust, check rows drawn at random.", "要得到可信的占比，请随机抽取行来核对。"
)


def is_uneven(parts: Ints, is_checked: Bools) -> bool:
    """Return whether some parts have more of the checked rows than luck would give them."""
    share = is_checked.mean()
    parts = np.unique(parts, return_inverse=True)[1]
    is_small = np.bincount(parts) * min(share, 1 - share) < _FEWEST_EXPECTED
    parts = np.unique(np.where(is_small[parts], -1, parts), return_inverse=True)[1]
    expected = np.bincount(parts) * share
    if len(expected) < 2:
        return False
    statistic = ((np.bincount(parts, is_checked) - expected) ** 2 / expected).sum() / (1 - share)
    return bool(scipy.special.chdtrc(len(expected) - 1, statistic) < _FALSE_ALARMS)


def depends_on_answers(observed: Observed) -> bool:
    answers = observed.answers
    first = np.where(answers.any(axis=1), answers.argmax(axis=1), -1)
    return is_uneven(first, observed.is_checked)


def check_sample(observed: Observed, slices: Slices | None) -> list[Finding]:
    is_checked = observed.is_checked
    rows = len(is_checked)
    fifths = np.arange(rows) * _PARTS // rows
    if depends_on_answers(observed):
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
    elif slices and is_uneven(slices.codes, is_checked):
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
