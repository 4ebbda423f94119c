"""One text's marks, and what there is to say of the rows in which they were found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from steelyard.core.findings import Finding, Severity
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.io.table import Table
from steelyard.metrics.spans.tally import Mark, paired_marks

_MOST_RUNS = 30


@dataclass(frozen=True)
class TextMarks:
    marks: Sequence[Mark] = ()
    # A value without offsets may occur again. Each other occurrence, with the one that was marked.
    repeats: Mapping[Mark, Mark] = field(default_factory=dict)
    lost: Sequence[tuple[str, str]] = ()  # the field and the value of each that is not in the text

    def against(self, truth: "TextMarks") -> list[Mark]:
        """Return these as answers. A value without offsets is right at any of its occurrences."""
        wanted = set(truth.marks)
        occurrences = {mark: [mark] for mark in self.marks}
        for other, mark in self.repeats.items():
            occurrences[mark].append(other)
        answers = set[Mark]()
        for places in occurrences.values():
            places = [p if p in wanted else truth.repeats.get(p, p) for p in places]
            near = [guess for _, guess in paired_marks(truth.marks, places)] if places[1:] else []
            answers.update(wanted.intersection(places) or (near or places)[:1])
        # One that is not in the text is wrong, and overlaps nothing.
        nowhere = [Mark(-at - 2, -at - 1, field) for at, (field, _) in enumerate(self.lost)]
        return [*sorted(answers), *nowhere]


class RowIssue(NamedTuple):
    """Something that rows have, and what was done about it."""

    code: str
    what: Phrase
    outcome: Phrase
    severity: Severity = "note"


@dataclass
class RowIssues:
    """The rows that have each issue, by their places in a table, with an example from each."""

    found: dict[RowIssue, dict[int, str]] = field(default_factory=dict)

    def add(self, issue: RowIssue, place: int, example: str = "") -> None:
        self.found.setdefault(issue, {}).setdefault(place, example)

    def findings(self, table: Table, columns: Sequence[str]) -> list[Finding]:
        return [
            Finding(
                issue.code, self.said(issue, table) + issue.outcome, (*columns,), issue.severity
            )
            for issue in self.found
        ]

    def of_columns(self, table: Table, columns: Sequence[str]) -> list[Finding]:
        """Say which columns are meant, where several are read."""
        which = Phrase(f"Column {listed(columns)}:", f"{listed(columns)} 列：")
        findings = self.findings(table, columns)
        return [structs.replace(found, message=which + found.message) for found in findings]

    def said(self, issue: RowIssue, table: Table) -> Phrase:
        examples = self.found[issue]
        places = sorted(examples)
        numbers = _as_runs(table.row_numbers[places].tolist())
        example = quoted(examples[places[0]]) if examples[places[0]] else ""
        first = (
            Phrase(f"; the first is {example}", f"，首先是 {example}")
            if example
            else Phrase("", "")
        )
        name = table.source.name
        return Phrase(
            f"In {counted(len(places), 'row')} of {name}, {issue.what:en} "
            f"(row {numbers}{first.en}).",
            f"{name} 中有 {len(places):,} 行{issue.what:zh}（第 {numbers} 行{first.zh}）。",
        )


def _as_runs(numbers: Sequence[int]) -> str:
    """Write 2, 3, 4, 9 as 2-4, 9."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    shown = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MOST_RUNS]]
    return ", ".join(shown + ["…"] * (len(runs) > _MOST_RUNS))
