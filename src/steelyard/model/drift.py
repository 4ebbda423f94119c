"""How new rows differ from the training rows, counted a batch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.model.profile import Profile, drift

_LABELS_NAMED = 5


@dataclass(frozen=True)
class DriftReport:
    unseen: Mapping[str, tuple[int, list[str]]]  # by column: the rows, and the first labels
    bins: list[Ints]  # for each profile

    def __add__(self, other: "DriftReport") -> "DriftReport":
        unseen = {}
        for column, (rows, labels) in self.unseen.items():
            more, others = other.unseen[column]
            unseen[column] = rows + more, sorted({*labels, *others})[: _LABELS_NAMED + 1]
        return DriftReport(unseen, [a + b for a, b in zip(self.bins, other.bins, strict=True)])

    def findings(self, profiles: Sequence[Profile]) -> list[Finding]:
        findings = []
        for column, (rows, labels) in self.unseen.items():
            name, values = quoted(column), listed(labels, _LABELS_NAMED)
            message = Phrase(
                f"Column {name} has values that the model never saw, in "
                f"{counted(rows, 'row')}: {values}.",
                f"{name} 列有 {rows:,} 行的取值是模型没见过的：{values}。",
            )
            findings += [Finding("unseen-values", message, (column,))] * (rows > 0)
        return findings + drift(profiles, self.bins)
