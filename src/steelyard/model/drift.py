"""How new rows differ from the training rows, counted a batch at a time."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.features.categories import unseen_labels
from steelyard.features.prepared import Categories, Prepared
from steelyard.model.limits import Limits
from steelyard.model.profile import Profile
from steelyard.schema.written.periods import periods_if_any

_LABELS_NAMED = 5  # as in every list inside a message
_FEWEST_ROWS = 30  # three for each bin of a profile


@dataclass(frozen=True)
class Outliers:
    """A column's values far outside its training range: how many, and the first with its row."""

    rows: int
    value: float
    row: int
    limits: Limits
    is_whole_range: bool  # or else the limits hold only the first and the last decile

    @classmethod
    def of(cls, profile: Profile, values: Floats) -> "Outliers | None":
        limits = profile.limits or Limits.of_deciles(profile.edges)
        if limits is None or not (far := limits.exclude(values)).any():
            return None
        first = int(far.argmax())
        return cls(int(far.sum()), float(values[first]), first, limits, limits is profile.limits)

    def finding(self, column: str) -> Finding:
        name = quoted(column)
        value = f"{self.value:.10g}"
        low, high = f"{self.limits.low:.10g}", f"{self.limits.high:.10g}"
        which = Phrase("The", "") if self.is_whole_range else Phrase("Four in five", "八成")
        message = Phrase(
            f"Column {name} has {counted(self.rows, 'value')} far outside the training range, such "
            f"as {value} (row {self.row}). {which:en} training rows run from {low} to {high}. "
            "Check the unit and the decimal point: a prediction from such a value is unreliable.",
            f"{name} 列有 {self.rows:,} 个值远远超出训练范围，例如 {value}（第 {self.row} 行）。"
            f"{which:zh}训练行的取值在 {low} 到 {high} 之间。"
            "请检查单位和小数点：根据这类值做出的预测并不可靠。",
        )
        return Finding("out-of-range", message, (column,), "warning")


@dataclass(frozen=True)
class DriftReport:
    """The reports of a file's batches add up to the file's."""

    # By column: the rows with a label that training never met, and the first such labels.
    unseen: Mapping[str, tuple[int, list[str]]] = field(default_factory=dict)
    bins: Mapping[Profile, Ints] = field(default_factory=dict)
    outliers: Mapping[str, Outliers] = field(default_factory=dict)
    recognized: Mapping[str, int] = field(default_factory=dict)  # rows of known subjects
    beyond: Counter[str] = field(default_factory=Counter)  # rows well past a column's range

    @classmethod
    def of(
        cls,
        profiles: Sequence[Profile],
        prepared: Mapping[str, Prepared],
        rows: Ints,
        known: Mapping[str, Sequence[str]] | None = None,
        periods: Collection[str] = (),
    ) -> "DriftReport":
        """Count these rows into the profiles' bins, and any labels that are not `known`."""
        unseen = {}
        for column, labels in {**dict.fromkeys(sorted(periods), ()), **(known or {})}.items():
            new = unseen_labels(cast("Categories", prepared[column]), labels)
            if column in periods:  # of which those to come are known by their year and season
                read = periods_if_any(pl.Series(list(new), dtype=pl.String))
                new = {n: new[n] for n, period in zip(new, read, strict=True) if period is None}
            unseen[column] = sum(new.values()), list(new)
        bins = {}
        outliers = {}
        beyond = Counter[str]()
        for profile in profiles:
            values = prepared[profile.column]
            bins[profile] = profile.count(values, rows)
            if not isinstance(values, np.ndarray):
                continue
            if far := Outliers.of(profile, own := values[rows]):
                outliers[profile.column] = far
            if profile.limits and (passed := profile.limits.count_passed(own)):
                beyond[profile.column] = passed
        return cls(unseen, bins, outliers, beyond=beyond)

    def numbered(self, row_numbers: Ints) -> "DriftReport":
        """Give the examples their rows' numbers in the file, for their places among the rows."""
        outliers = {n: replace(o, row=int(row_numbers[o.row])) for n, o in self.outliers.items()}
        return replace(self, outliers=outliers)

    def __add__(self, other: "DriftReport") -> "DriftReport":
        unseen = dict(other.unseen)
        for column, (rows, labels) in self.unseen.items():
            more, others = other.unseen[column]
            unseen[column] = rows + more, sorted({*labels, *others})[: _LABELS_NAMED + 1]
        bins = {
            profile: self.bins.get(profile, 0) + counts for profile, counts in other.bins.items()
        }
        outliers = {**other.outliers, **self.outliers}
        for column in self.outliers.keys() & other.outliers.keys():
            rows = self.outliers[column].rows + other.outliers[column].rows
            outliers[column] = replace(self.outliers[column], rows=rows)
        recognized = {n: self.recognized.get(n, 0) + rows for n, rows in other.recognized.items()}
        return DriftReport(unseen, bins, outliers, recognized, self.beyond + other.beyond)

    @property
    def compared(self) -> list[Profile]:
        """The profiles that have enough new rows to be compared."""
        return [profile for profile, counts in self.bins.items() if counts.sum() >= _FEWEST_ROWS]

    def findings(self) -> list[Finding]:
        names_in_order = (
            profile.column for profile in self.bins if profile.column in self.outliers
        )
        findings = [self.outliers[name].finding(name) for name in names_in_order]
        if passed := [profile.column for profile in self.bins if profile.column in self.beyond]:
            some = self.beyond.total()
            names = listed(passed, _LABELS_NAMED)
            message = Phrase(
                f"In {names}, {counted(some, 'value lies', 'values lie')} well past those of "
                "the training rows. The test says little of answers there, so check them.",
                f"{names} 有 {some:,} 个值明显超出了训练行的范围。"
                "测试结果难以说明这些行的预测是否可靠，请核对。",
            )
            findings.append(Finding("extrapolated", message, tuple(passed)))
        for column, (rows, labels) in self.unseen.items():
            name = quoted(column)
            values = listed(labels, _LABELS_NAMED)
            message = Phrase(
                f"Column {name} has values that the model never saw, in "
                f"{counted(rows, 'row')}: {values}.",
                f"{name} 列有 {rows:,} 行的取值是模型没见过的：{values}。",
            )
            findings += [Finding("unseen-values", message, (column,))] * (rows > 0)
        for column, rows in self.recognized.items():
            name = quoted(column)
            message = Phrase(
                f"In {counted(rows, 'row')}, {name} names a subject that the model was trained on, "
                "and the answer uses that. If the codes now stand for others, delete the column.",
                f"按 {name}，有 {rows:,} 行属于训练时见过的对象，预测利用了这一点。"
                "如果这些编号现在指的是别的对象，请删去该列。",
            )
            findings += [Finding("known-subjects", message, (column,))] * (rows > 0)
        shifted = [p.column for p in self.compared if p.has_shifted(self.bins[p], len(self.bins))]
        names = listed(shifted, 10)
        message = Phrase(
            f"These columns are distributed unlike the training rows: {names}. The model "
            "may do worse here than on rows like those.",
            f"这些列的分布与训练行不同：{names}。模型在这里的表现可能不如在同类的行上。",
        )
        return findings + [Finding("drift", message, tuple(shifted), "warning")] * bool(shifted)
