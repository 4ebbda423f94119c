"""CoNLL files, with a token and its tag on each line, as a table of texts and their spans."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.io.table import Source, Table
from steelyard.language.tokens import HAN

# IOB1, IOB2, IOE, BIOES, BILOU and BMES, with the type after the part or before it.
_TAG = re.compile(r"([BIESLUM])[-_](\S+)|(\S+)[-_]([BIESLUM])|([OBIESLUM])")
_PARTS = {"M": "I", "L": "E", "U": "S"}
_UNTYPED = "span"
_NEW_DOCUMENT = ("-DOCSTART-", "# newdoc")
_SAMPLE_BYTES = 20_000
_NEARLY_ALL = 0.9
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")


class ConllLayout(NamedTuple):
    token: int  # its column
    tags: list[int]  # their columns, counted back from the line's end
    is_bare: bool = False  # whether a tag is only a type, as in Stanford's files


class _Sentence(NamedTuple):
    line: int
    document: int
    rows: list[list[str]]


def _cells(line: str) -> list[str]:
    """A line that begins with its separator has a space for its token."""
    cells = (
        line.rstrip(" \t\r").split("\t") if "\t" in line.rstrip() else re.findall(r"[^ \r]+", line)
    )
    return [" ", *cells] if line[0] == " " and len(cells) == 1 else cells


def _has_tag(cells: Sequence[str], place: int) -> bool:
    return len(cells) > -place and bool(_TAG.fullmatch(cells[place].strip()))


def conll_layout(opening: bytes) -> ConllLayout | None:
    """Return the columns, if a file's first lines have tags, no header and gaps between texts."""
    sample = opening[:_SAMPLE_BYTES].decode(errors="ignore").strip()
    if not re.search(r"\n\s*\n", sample):
        return None
    lines = [line for line in sample.split("\n") if line.strip()]
    rows = [_cells(line) for line in lines if not line.startswith(("#", *_NEW_DOCUMENT))]

    def holds_tags(place: int) -> bool:
        tags = [cells[place].strip() for cells in rows if _has_tag(cells, place)]
        is_scheme = "O" in tags or any(re.match("[IME][-_]", tag) for tag in tags)
        return is_scheme and len(tags) >= _NEARLY_ALL * len(rows) and _has_tag(rows[0], place)

    if not rows:
        return None
    if not (tags := [*filter(holds_tags, range(1 - len(rows[0]), 0))]):
        types = [cells[1].strip() for cells in rows if len(cells) == 2]
        is_bare = len(types) >= _NEARLY_ALL * len(rows) and types.count("O") > len(rows) / 2
        # A header's name for the tags would occur once.
        return ConllLayout(0, [-1], True) if is_bare and types.count(types[0]) > 1 else None
    is_numbered = len(rows[0]) + tags[0] > 1 and all(cells[0][:1].isdigit() for cells in rows)
    return ConllLayout(int(is_numbered), tags)


def conll_table(content: str, layout: ConllLayout, source: Source) -> Table:
    """Return `text` and `label`. A row's number is that of its first line."""
    sentences = list(_sentences(content, layout, source.name))
    tokens = [[cells[layout.token] or " " for cells in sentence.rows] for sentence in sentences]
    singles = float(np.mean([len(token) == 1 for some in tokens for token in some]))
    texts, places = zip(*(_joined(some, singles > _NEARLY_ALL) for some in tokens), strict=True)
    columns: dict[str, Sequence[object]] = {"text": texts}
    for column in layout.tags:
        number = len(sentences[0].rows[0]) + column + 1
        columns["label" if column == layout.tags[-1] else f"column_{number}"] = [
            _as_json([cells[column].strip() for cells in sentence.rows], own)
            for sentence, own in zip(sentences, places, strict=True)
        ]
    if sentences[-1].document > sentences[0].document:
        columns["document"] = [sentence.document for sentence in sentences]
    return Table(pl.DataFrame(columns), source, np.array([s.line for s in sentences]))


def _sentences(content: str, layout: ConllLayout, name: str) -> Iterator[_Sentence]:
    rows = list[list[str]]()
    document = first = 0
    for number, line in enumerate([*content.split("\n"), ""], start=1):
        if not line.strip() or line.startswith(_NEW_DOCUMENT):
            if rows:
                yield _Sentence(first, document, rows)
            rows = []
            document += line.startswith(_NEW_DOCUMENT)
        elif cells := _tagged_cells(line, layout):
            first = first if rows else number
            rows.append(cells)
        elif not line.startswith("#"):
            raise InputError(
                Phrase(
                    f"Line {number} of {name} is not a token with a tag such as O or B-NAME.",
                    f"{name} 第 {number} 行不是“词 + 标记（如 O、B-NAME）”的形式。",
                )
            )


def _tagged_cells(line: str, layout: ConllLayout) -> list[str] | None:
    cells = _cells(line)
    if layout.is_bare and len(cells) == 2 and cells[1].strip() != "O":
        cells[1] = f"I-{cells[1].strip()}"
    return cells if all(_has_tag(cells, place) for place in layout.tags) else None


def _joined(tokens: Sequence[str], are_characters: bool) -> tuple[str, list[tuple[int, int]]]:
    """Put spaces between tokens, but not beside Chinese. Also return where each token is."""
    is_chinese = any(map(_UNSPACED.search, tokens))
    spaced = [tokens[0]] + [
        token
        if (are_characters and is_chinese) or _UNSPACED.search(before[-1] + token[0])
        else f" {token}"
        for before, token in pairwise(tokens)
    ]
    ends = accumulate(map(len, spaced))
    return "".join(spaced), [(end - len(t), end) for t, end in zip(tokens, ends, strict=True)]


def _as_json(tags: Sequence[str], places: Sequence[tuple[int, int]]) -> str:
    """Read spans as conlleval does: one that lacks its first tag still begins."""
    spans = list[tuple[int, int, str]]()
    is_open = False
    for tag, (start, end) in zip(tags, places, strict=True):
        found = _TAG.fullmatch(tag)
        assert found
        part = found[1] or found[4] or found[5]
        part = _PARTS.get(part, part)
        kind = found[2] or found[3] or _UNTYPED
        if part in "IE" and is_open and spans[-1][2] == kind:
            start = spans.pop()[0]
        if part != "O":
            spans.append((start, end, kind))
        is_open = part in "BI"
    return json.dumps(spans, ensure_ascii=False)
