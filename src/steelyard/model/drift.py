"""How new rows differ from the training rows, counted a batch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.features.categories import unseen_labels
from steelyard.features.prepared import Categories, Prepared
from steelyard.model.profile import Profile

_LABELS_NAMED = 5  # as in every list inside a message
_FEWEST_ROWS = 30  # three for each bin of a profile


@dataclass(frozen=True)
class DriftReport:
    """The reports of a file's batches add up to the file's."""

    # By column: the rows with a label that training never met, and the first such labels.
    unseen: Mapping[str, tuple[int, list[str]]] = field(default_factory=dict)
    bins: Mapping[Profile, Ints] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        profiles: Sequence[Profile],
        prepared: Mapping[str, Prepared],
        rows: Ints,
        known: Mapping[str, Sequence[str]] | None = None,
    ) -> "DriftReport":
        """Count these rows into the profiles' bins, and any labels that are not `known`."""
        unseen = {}
        for column, labels in (known or {}).items():
            new = unseen_labels(cast("Categories", prepared[column]), labels)
            unseen[column] = sum(new.values()), list(new)
        return cls(unseen, {each: each.count(prepared[each.column], rows) for each in profiles})

    def __add__(self, other: "DriftReport") -> "DriftReport":
        unseen = dict(other.unseen)
        for column, (rows, labels) in self.unseen.items():
            more, others = other.unseen[column]
            unseen[column] = rows + more, sorted({*labels, *others})[: _LABELS_NAMED + 1]
        bins = {each: self.bins.get(each, 0) + counts for each, counts in other.bins.items()}
        return DriftReport(unseen, bins)

    @property
    def compared(self) -> list[Profile]:
        """The profiles that have enough new rows to be compared."""
        return [each for each, counts in self.bins.items() if counts.sum() >= _FEWEST_ROWS]

    def findings(self) -> list[Finding]:
        findings = []
        for column, (rows, labels) in self.unseen.items():
            name, values = quoted(column), listed(labels, _LABELS_NAMED)
            message = Phrase(
                f"Column {name} has values that the model never saw, in "
                f"{counted(rows, 'row')}: {values}.",
                f"{name} 列有 {rows:,} 行的取值是模型没见过的：{values}。",
            )
            findings += [Finding("unseen-values", message, (column,))] * (rows > 0)
        shifted = [p.column for p in self.compared if p.has_shifted(self.bins[p], len(self.bins))]
        names = listed(shifted, 10)
        message = Phrase(
            f"These columns are distributed unlike the training rows: {names}. The model "
            "may do worse here than on rows like those.",
            f"这些列的分布与训练行不同：{names}。模型在这里的表现可能不如在同类的行上。",
        )
        return findings + [Finding("drift", message, tuple(shifted), "warning")] * bool(shifted)
