"""A table's texts with their right marks, for training or as the truth."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from steelyard.audit.evidence import FEWEST
from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option, quoted, remedy
from steelyard.core.recipe import BlankMeaning
from steelyard.extraction.reading.blanks import unmarked_rows, unreached_by_field
from steelyard.extraction.reading.counting import Counting
from steelyard.extraction.reading.marking import Marking, read_marking
from steelyard.extraction.reading.marks import RowIssue, RowIssues, TextMarks
from steelyard.extraction.reading.searching import SearchedText
from steelyard.io.table import Table
from steelyard.model.extractor import texts_in

_MOST_LEFT_OUT = 0.3  # of the rows; with more, those that remain are no fair sample

_LEFT_OUT = Phrase("These rows were left out.", "这些行已略去。")
_NOT_IN_TEXT = RowIssue(
    "value-not-found",
    Phrase("a value or a span is not in its text", "的值或片段不在文本中"),
    _LEFT_OUT,
    "warning",
)
_UNREADABLE = RowIssue(
    "unreadable-spans",
    Phrase("the cell is no list of spans", "的单元格不是片段列表"),
    _LEFT_OUT,
    "warning",
)
_OVERLAP = RowIssue(
    "overlapping-spans",
    Phrase("two marks overlap", "的标注互相重叠"),
    Phrase(
        "The longer is learned. Both are tested, so the other counts as missed.",
        "训练时只用较长的一个；两个都参与测试，因此另一个会算作漏掉。",
    ),
    "warning",
)
_INSIDE_WORD = RowIssue(
    "span-inside-word",
    Phrase("a mark begins or ends inside a word or a number", "的标注起止于单词或数字的中间"),
    Phrase("The whole word is learned.", "训练时按整个单词处理。"),
)
_UNMARKED = RowIssue(
    "unmarked-rows",
    Phrase("nothing is marked", "没有任何标注"),
    Phrase(
        f"They were taken as not marked yet, and left out. If they have no values, add "
        f"{remedy('blank', 'no-tag')}.",
        f"已视为尚未标注而略去。如果它们确实没有值，请加上 {remedy('blank', 'no-tag')}。",
    ),
)
_EMPTY = RowIssue(
    "unmarked-rows",
    Phrase("the cells are blank", "的单元格为空"),
    Phrase(
        f"They were taken to have no values. If they are not marked yet, add "
        f"{remedy('blank', 'unlabelled')}.",
        f"已视为没有值。如果它们只是尚未标注，请加上 {remedy('blank', 'unlabelled')}。",
    ),
)


@dataclass(frozen=True)
class Examples:
    """Sequences have an entry for every row of the table."""

    table: Table
    text: str | None
    targets: Sequence[str]
    texts: Sequence[str]
    marks: Sequence[TextMarks]
    tested: Sequence[TextMarks]  # before any were corrected where a model disputed them
    rows: Ints  # those that are marked, be it with nothing
    counting: Counting
    findings: Sequence[Finding]
    chosen: Collection[int] = field(default_factory=set)  # for being hard, and so no fair test

    @cached_property
    def fields(self) -> list[str]:
        """In the order of their columns, if they have one each."""
        found = {
            m.field for row in self.rows for m in (*self.marks[row].marks, *self.tested[row].marks)
        }
        return [*(name for name in self.targets if name in found), *sorted(found - {*self.targets})]


def read_examples(
    table: Table,
    targets: Sequence[str],
    text: str | None,
    *,
    separator: str | None = None,
    blank: BlankMeaning | None = None,
    known: Sequence[str] = (),
    in_progress: bool = False,
) -> Examples:
    given = None if text is None else texts_in(table, text)
    texts = given or [""] * len(table)
    marking = read_marking(table, targets, given, separator=separator, known=known)
    is_used = ~unmarked_rows(marking, texts, blank, in_progress=in_progress)
    issues = marking.issues
    for place in np.flatnonzero(~is_used).tolist():
        issues.add(_UNMARKED, place)
    for place in np.flatnonzero(is_used & marking.is_blank).tolist() if blank is None else ():
        issues.add(_EMPTY, place)
    if len(targets) > 1 and blank != "no-tag":
        is_used &= ~_with_unreached_fields(marking, texts, is_used, bool(blank))
    is_used[broken_rows(marking, table, int(is_used.sum()), text)] = False
    if given:
        is_used &= [bool(own.strip()) for own in given]
    findings = [*table.findings, *issues.findings(table, targets)]
    rows = np.flatnonzero(is_used)
    return Examples(
        table, text, targets, texts, marking.rows, marking.rows, rows, marking.counting, findings
    )


def _with_unreached_fields(
    marking: Marking, texts: Sequence[str], is_used: Bools, is_told: bool
) -> Bools:
    """Mark the rows below the place where the marking of one field stopped."""
    is_unreached = np.zeros(len(texts), bool)
    for name in marking.fields:
        rows, is_sure = unreached_by_field(marking, name, texts, np.flatnonzero(is_used))
        is_sure |= is_told
        is_unreached[rows] |= is_sure
        what = Phrase(f"{quoted(name)} is blank down to the end", f"的 {quoted(name)} 一直空到最后")
        issue = RowIssue(
            "unmarked-rows", what, (_UNMARKED if is_sure else _EMPTY).outcome, "warning"
        )
        for place in rows.tolist():
            marking.issues.add(issue, place)
    return is_unreached


def broken_rows(marking: Marking, table: Table, marked: int, text: str | None) -> list[int]:
    """Note the rows whose marks cannot all be placed. Many of them are refused."""
    issues = marking.issues
    for place, own in enumerate(marking.rows):
        if own.lost:
            issues.add(_NOT_IN_TEXT, place, ": ".join(own.lost[0]))
    for place, cell in marking.unreadable.items():
        issues.add(_UNREADABLE, place, cell)
    found = {
        issue: issues.found[issue] for issue in (_NOT_IN_TEXT, _UNREADABLE) if issue in issues.found
    }
    broken = sorted({place for places in found.values() for place in places})
    if len(broken) > max(_MOST_LEFT_OUT * marked, 1):
        issue = max(found, key=lambda issue: len(found[issue]))
        raise InputError(issues.said(issue, table), _how_to_mark(text))
    return broken


def _how_to_mark(text: str | None) -> Phrase:
    where = (
        Phrase(f"column {quoted(text)}", f" {quoted(text)} 列")
        if text
        else Phrase("a text", "文本")
    )
    task = option("task")
    return Phrase(
        f"Copy each value out of {where.en} as it stands there, or give spans as "
        f'[[start, end, "field"], ...] in characters. For classes or tags, give {task}.',
        f"请把每个值从{where.zh}中原样复制出来，"
        '或按 [[起点, 终点, "字段"], ...] 以字符位置给出片段。'
        f"如果这是类别或标签，请给出 {task}。",
    )


def unlearnable_marks(examples: Examples) -> list[Finding]:
    """Name the rows whose marks a model cannot give just as they are."""
    issues = RowIssues()
    for row in examples.rows.tolist():
        text, marks = SearchedText(examples.texts[row]), examples.marks[row].marks
        for mark in marks:
            if not text.is_whole(mark.start, mark.end):
                issues.add(_INSIDE_WORD, row, text.text[mark.start : mark.end])
        for mark, following in pairwise(marks):
            if mark.overlaps(following):
                issues.add(_OVERLAP, row, text.text[following.start : following.end])
    if len(issues.found.get(_INSIDE_WORD, ())) > max(_MOST_LEFT_OUT * len(examples.rows), FEWEST):
        raise InputError(issues.said(_INSIDE_WORD, examples.table), _how_to_mark(examples.text))
    findings = issues.findings(examples.table, examples.targets)
    if empty := [
        name for name in examples.targets if name not in examples.fields and examples.targets[1:]
    ]:
        message = Phrase(
            f"No value of {listed(empty)} is marked, so none can be learned.",
            f"{listed(empty)} 中没有标注任何值，因此无法学习。",
        )
        findings.append(Finding("rare-field", message, (*empty,), "warning"))
    return findings


def some_values(examples: Examples) -> list[Finding]:
    """Show each field's first values, so that a user can see how the marks were read."""
    values = {name: dict[str, None]() for name in examples.fields}
    for row in examples.rows.tolist():
        for start, end, name in examples.marks[row].marks:
            values[name][examples.texts[row][start:end]] = None
    text = quoted(examples.text or "")
    messages = (
        Phrase(
            f"{quoted(name)} marks {listed([*own])} in {text}.",
            f"{quoted(name)} 在 {text} 中标出了 {listed([*own])}。",
        )
        for name, own in values.items()
    )
    return [Finding("marked-values", message) for message in messages]


def no_text(table: Table, targets: Sequence[str]) -> InputError:
    name, kind = table.source.name, option("kind", "COL=text")
    return InputError(
        Phrase(
            f"{name} has no column of texts in which to find {listed(targets)}.",
            f"{name} 中没有可供查找 {listed(targets)} 的文本列。",
        ),
        Phrase(f"Keep each text in its row ({kind}).", f"请把文本放在对应的行中（{kind}）。"),
    )


def nothing_marked(table: Table) -> InputError:
    name = table.source.name
    return InputError(Phrase(f"Nothing is marked in {name}.", f"{name} 中没有任何标注。"))
