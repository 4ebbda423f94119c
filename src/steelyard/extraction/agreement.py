"""`agree` on spans: the F1 between markers, since kappa needs a count of what nobody marked."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, option
from steelyard.core.recipe import BlankMeaning
from steelyard.evaluation.results import Scores
from steelyard.extraction.judging import SpanTrial
from steelyard.extraction.reading.cells import annotations_in
from steelyard.extraction.reading.columns import holds_offsets, text_column
from steelyard.extraction.reading.examples import broken_rows, no_text
from steelyard.extraction.reading.marking import read_marking
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.results import MarkerPair, SpanAgreeSummary
from steelyard.io.table import Table, free_names
from steelyard.model.extractor import spans_as_json, texts_in
from steelyard.schema.labels import as_labels

_RATER = re.compile(
    r"(?i)annotator|rater|marker|coder|labell?er|worker|user|completed.by|标注[者员人]"
)
_ONE_FIELD = "value"


@dataclass(frozen=True)
class MarkedItems:
    """Each item's marks by their markers. An item goes by the place of its first row."""

    table: Table
    text: str | None
    columns: Sequence[str]
    marks: Mapping[int, Mapping[str, TextMarks]]
    findings: Sequence[Finding]


def read_markers(
    table: Table,
    *,
    item: str | None,
    rater: str | None,
    label: str | None,
    columns: Sequence[str],
    separator: str | None,
    blank: BlankMeaning | None,
) -> MarkedItems:
    """Read a column for each marker, a row for each, or Label Studio's full export."""
    named = [*map(table.find, [label] if label else columns)]
    named = named or [name for name in table.cells.columns if holds_offsets(table, name)]
    if "annotations" in named and not columns:
        named = ["annotations"]  # and not its drafts or its predictions
    if not named:
        raise _no_markers(table)
    is_long = len(named) == 1
    if is_long and rater is None and (expanded := _row_for_each_annotation(table, named[0])):
        table, rater = expanded
    text, fits = text_column(table, named[:1], named)
    if not fits and holds_offsets(table, named[0]):
        text = None
    elif text is None:
        raise no_text(table, named)
    texts = None if text is None else texts_in(table, text)
    items, raters = list(range(len(table))), list[str]()
    if is_long:
        rater = rater or next(filter(_RATER.search, table.cells.columns), None)
        if rater is None or (item := item or text) is None:
            raise _no_markers(table)
        firsts = dict[str, int]()
        items = [firsts.setdefault(key, at) for at, key in enumerate(texts_in(table, item))]
        raters = as_labels(table.column(table.find(rater))).fill_null("").to_list()

    marks = dict[int, dict[str, TextMarks]]()
    findings = [*table.findings]
    known = list[str]()
    for name in named:
        marking = read_marking(
            table, [name], texts, separator=separator, fields=[_ONE_FIELD], known=known
        )
        known += marking.fields
        # A row of a long table is a marker's answer, even if it is blank.
        is_rated = ~(marking.is_untouched if is_long or blank == "no-tag" else marking.is_blank)
        is_rated[broken_rows(marking, table, int(is_rated.sum()), text)] = False
        findings += marking.issues.of_columns(table, [name])
        for at in np.flatnonzero(is_rated).tolist():
            marks.setdefault(items[at], {})[raters[at] if is_long else name] = marking.rows[at]
    return MarkedItems(table, text, named, marks, findings)


def _row_for_each_annotation(table: Table, column: str) -> tuple[Table, str] | None:
    cells = enumerate(texts_in(table, column))
    found = [(at, a) for at, cell in cells for a in annotations_in(cell, column) or () if a.rater]
    if not found:
        return None
    spans = [
        json.dumps([[*(s.offsets or ()), s.field, s.value] for s in a.spans]) for _, a in found
    ]
    table = table.take(np.array([at for at, _ in found]))
    [rater] = free_names(["annotator"], table.cells.columns)
    added = pl.Series(column, spans), pl.Series(rater, [a.rater for _, a in found])
    return replace(table, cells=table.cells.with_columns(added)), rater


def _no_markers(table: Table) -> InputError:
    name, column = table.source.name, option("column")
    long = ", ".join(map(option, ("item", "rater", "label")))
    return InputError(
        Phrase(
            f"No text in {name} has two markers' spans.",
            f"{name} 中没有哪条文本带有两位标注者的片段。",
        ),
        Phrase(
            f"Give {column} for each marker or, with a row for each marker, {long}.",
            f"请用 {column} 指定每位标注者的列；如果每位标注者各占一行，请给出 {long}。",
        ),
    )


def measure_markers(items: MarkedItems, seed: int) -> tuple[SpanAgreeSummary, pl.DataFrame]:
    """Pool every pair of markers on every item. Also return the consensus."""
    table = items.table
    raters = list(dict.fromkeys(rater for own in items.marks.values() for rater in own))
    pairs = [
        (item, a, b)
        for item, own in items.marks.items()
        for a, b in combinations([rater for rater in raters if rater in own], 2)
    ]
    if not pairs:
        raise _no_markers(table)
    texts = texts_in(table, items.text) if items.text else [""] * len(table)
    rows = np.array([item for item, _, _ in pairs])
    fields = sorted(
        {m.field for own in items.marks.values() for by in own.values() for m in by.marks}
    )
    firsts = [items.marks[item][a] for item, a, _ in pairs]
    trial = SpanTrial(
        table.row_numbers[rows], [texts[row] for row in rows], firsts, fields, rows, seed
    )
    judgement = trial.judge([items.marks[item][b] for item, _, b in pairs])

    def of_pair(a: str, b: str) -> MarkerPair:
        places = np.flatnonzero([pair[1:] == (a, b) for pair in pairs])
        return MarkerPair(a, b, len(places), _symmetric(judgement.on(places).metrics))

    results = judgement.shared_results()
    results["scored_rows"] = len(np.unique(rows))
    results["metrics"] = _symmetric(judgement.metrics)
    results["fields"] = [
        structs.replace(f, metrics=_symmetric(f.metrics)) for f in results["fields"]
    ]
    results["mistakes"] = [
        structs.replace(mistake, raters=pairs[at][1:])
        for mistake, at in zip(results["mistakes"], judgement.worst, strict=False)
    ]
    summary = SpanAgreeSummary(
        **results,
        rows=len(np.unique(table.row_numbers)),
        text=items.text,
        targets=[*items.columns],
        metric="span_f1",
        findings=[*trial.cautions(), *items.findings],
        source=table.source,
        raters=raters,
        pairs=[of_pair(a, b) for a, b in dict.fromkeys(pair[1:] for pair in pairs)],
    )
    return summary, _consensus(items, texts)


def _symmetric(metrics: Scores) -> Scores:
    """Precision and recall would only say which marker came first."""
    return {name: score for name, score in metrics.items() if name.endswith("_f1")}


def _consensus(items: MarkedItems, texts: Sequence[str]) -> pl.DataFrame:
    """Keep the spans of most markers. An item on which they are tied stays blank."""
    labels = list[str | None]()
    for own in items.marks.values():
        first = next(iter(own.values()))
        votes = Counter(mark for marks in own.values() for mark in marks.against(first))
        kept = sorted(mark for mark, count in votes.items() if 2 * count > len(own))
        labels.append(None if len(own) / 2 in votes.values() else spans_as_json(kept))
    rows = list(items.marks)
    columns = {"row": items.table.row_numbers[rows], "text": [texts[row] for row in rows]}
    return pl.DataFrame(columns | {"label": pl.Series(labels, dtype=pl.String)})
