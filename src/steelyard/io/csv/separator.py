"""Which character separates a file's cells."""

import io
import re
from collections import Counter
from itertools import groupby, islice

from steelyard.io.csv.standard import csv
from steelyard.io.layout.header import HeaderHints
from steelyard.io.limits import MOST_COLUMNS
from steelyard.io.table import loosely

ONE_COLUMN = "\x1f"  # stands for the separator of a file that has none
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 300  # enough to outvote a long preamble; each separator is tried on all of them
_TITLE_ROWS = 6  # a header lies close under its title; further down, the name may be data
_TOP_CHARACTERS = 20_000  # saves splitting the whole sample to get those rows
_REGULAR_SHARE = 0.9  # commas in a column of prose split the rows far less evenly
_FEWEST_AMID_NOTES = 4  # rows; fewer lines of prose may be split alike by chance
_HAS_CONTENT = re.compile(r"[^\s,;|]").search


def find_separator(sample: str, hints: HeaderHints) -> tuple[str, int]:
    """Return the separator that gives the most rows one number of fields, and that number."""
    if declared := re.match(r'sep=([^"\r\n])[\r\n]', sample):
        return declared[1], _regularity(sample, declared[1], hints)[1]
    if not _HAS_CONTENT(sample):
        return ",", 1  # so that its cells are blank, and the file is called empty
    if _opens_with_lone_name(sample, hints):
        return ONE_COLUMN, 1
    # R separates by spaces, which shows only where it also quotes the names.
    separators = " " if re.match(r'"[^"\n]*"( "[^"\n]*")+[\r\n]', sample) else _SEPARATORS
    scores = {
        separator: _regularity(sample, separator, hints)
        for separator in separators
        if separator in sample
    }
    best = max(scores, key=lambda mark: scores[mark][0], default=None)
    return (best, scores[best][1]) if best and scores[best][0] else (ONE_COLUMN, 1)


def _opens_with_lone_name(sample: str, hints: HeaderHints) -> bool:
    """Return whether the file is one column, below whose name a comma is part of the text."""
    top = loosely(re.split("[\r\n]", sample, maxsplit=1)[0].strip('"'))
    if hints.row not in (None, 1) or [*map(loosely, hints.names)] != [top]:
        return False
    # The name may have been a title, if the header has it again.
    below = sample[:_TOP_CHARACTERS].splitlines()[1:_TITLE_ROWS]
    fields = [re.split(f"[{_SEPARATORS}]", line) for line in below]
    return not any(top == loosely(cell.strip('"')) for row in fields if row[1:] for cell in row)


def _regularity(sample: str, separator: str, hints: HeaderHints) -> tuple[float, int]:
    """Return the share of rows that have the table's width, and that width."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
    start = max(hints.row or 0, 1) - 1
    rows = islice(reader, start, start + _SAMPLE_ROWS)
    widths = [len(row) for row in rows if any(map(_HAS_CONTENT, row))]
    split = Counter(width for width in widths if width > 1)
    if not split or (hints.row and widths[0] == 1):
        return 0, 1
    usual = max(split, key=lambda width: (split[width] - 1) * width)
    if usual > MOST_COLUMNS:
        return 0.5, usual
    alike = split[usual]
    first = widths.index(usual)
    longest_run = max(len([*run]) for width, run in groupby(widths) if width == usual)
    # In prose, the lines with one number of commas are scattered. A table's lie together.
    is_amid_notes = (
        longest_run >= max(_FEWEST_AMID_NOTES, _REGULAR_SHARE * alike - 1)
        and alike * usual >= len(widths) - alike
    )
    runs_to_end = alike >= _REGULAR_SHARE * (len(widths) - first) > 1 and alike * usual > first
    is_table = widths[0] > 1 or runs_to_end or is_amid_notes
    return (alike + (first == 0)) / len(widths) if is_table else 0, usual
