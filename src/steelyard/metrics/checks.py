"""What predictions must satisfy, whether they come from a file or from arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, counted, remedy

_CONVENTIONAL_POSITIVES = ("1", "true", "yes", "是", "y", "positive", "pos", "阳性")
# A probability that is rounded to two decimals is off by this much at most.
_ROUNDING_A_CLASS = 0.005
# With many classes the allowance stops here, or it would let a missing column pass.
_MOST_ROUNDING = 0.05
# Sums of weights are raised to the fourth power, and must not overflow.
_MOST_WEIGHT = 1e50


def has_convention(classes: Sequence[str]) -> bool:
    return any(label.casefold() in _CONVENTIONAL_POSITIVES for label in classes)


def default_positive(classes: Sequence[str], rows: Ints) -> int:
    """Return the place of the positive of two classes: a conventional one, else the rarer."""
    folded = [label.casefold() for label in classes]
    conventional = (folded.index(word) for word in _CONVENTIONAL_POSITIVES if word in folded)
    return next(conventional, 0 if rows[0] < rows[1] else 1)


@dataclass(frozen=True)
class Place:
    """Names some values, and their rows, in an error."""

    name: str
    row_numbers: Ints | None = None  # counted from 1 if there are none
    is_batch: bool = False  # so that more of the file may have the same fault
    parts: Sequence[tuple[int, str]] = ()  # of a folder: the rows before each, and its name

    def refuse(self, bad: Bools | np.bool_, problem: Phrase, hint: Phrase | None = None) -> None:
        if not bad.any():
            return
        first, count = int(bad.argmax()), int(bad.sum())
        row = first + 1 if self.row_numbers is None else self.row_numbers[first]
        least = Phrase("at least ", "至少") if self.is_batch else Phrase("", "共")
        more = f" (and {least.en}{counted(count - 1, 'more row')})" if count > 1 else ""
        in_all = f"（{least.zh} {count:,} 行）" if count > 1 else ""
        for before, name in [part for part in self.parts if part[0] < row][-1:]:
            more += f". It is data row {row - before} of {name}"
            in_all += f"，即 {name} 的第 {row - before} 个数据行"
        raise InputError(
            Phrase(
                f"Row {row} of {self.name} {problem.en}{more}.",
                f"{self.name} 第 {row} 行{problem.zh}{in_all}。",
            ),
            hint,
        )

    def finite(self, values: Floats) -> Floats:
        if not np.isfinite(values).all():
            self.refuse(
                ~np.isfinite(values).reshape(len(values), -1).all(axis=1),
                Phrase("is blank, NaN or not a finite number", "为空、NaN 或不是有限的数字"),
                Phrase("Fill it in, or remove the row.", "请补上，或删除该行。"),
            )
        return values

    def probabilities(self, values: Floats) -> Floats:
        """Check one column, or one for each class. Rounding to two decimals is allowed for."""
        table = self.finite(values).reshape(len(values), -1)
        raw = Phrase(
            f"For raw scores, use {remedy('score')}.", f"如果是原始得分，请使用 {remedy('score')}。"
        )
        outside = ((table < 0) | (table > 1 + 1e-6)).any(axis=1)
        self.refuse(outside, Phrase("is not between 0 and 1", "不在 0 到 1 之间"), raw)
        if table.shape[1] > 1:
            sums = table.sum(axis=1)
            off = np.abs(sums - 1) > min(_ROUNDING_A_CLASS * table.shape[1], _MOST_ROUNDING) + 1e-9
            total = f"{sums[off.argmax()]:.4g}"
            self.refuse(off, Phrase(f"sums to {total}, not 1", f"之和为 {total} 而不是 1"), raw)
        return values.clip(max=1)

    def weights(self, values: Floats) -> Floats:
        self.refuse(self.finite(values) < 0, Phrase("is a negative weight", "是负的权重"))
        self.refuse(values > _MOST_WEIGHT, Phrase("is a weight above 1e50", "是超过 1e50 的权重"))
        if not values.any():
            self.refuse(values == 0, Phrase("has no weight", "的权重为 0"))
        return values
