"""Formatting of numbers and users' text for display."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Context

from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase

# These would steer a terminal, reorder the text around them, or make an SVG invalid.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Return the text on one line, with control characters spelled out."""
    line = re.sub(r"[\t\n\r]+", " ", text)
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], line)


def columns_wide(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def shortened(text: str, columns: int) -> str:
    text = printable(text)
    if columns_wide(text) <= columns:
        return text
    text = text[:columns]
    while columns_wide(text) >= columns:
        text = text[:-1]
    return text + "…"


def figure(value: float | None, like: float | None = None) -> str:
    """Format with three decimals near 1 and about four digits elsewhere, or as `like` would be."""
    if value is None:
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    size = abs(like or value)
    if size >= 1e13 or 0 < size < 1e-5:
        return f"{value:.2e}"
    if 0 < size < 0.01:
        return f"{value:z.{1 - math.floor(math.log10(size))}f}"
    return f"{value:z,.{0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3}f}"


def figure_beside(value: float, other: float) -> str:
    """Format with enough decimals to show how far it is from another: 1,700,000,000.25."""
    gap = abs(value - other)
    size = max(abs(value), abs(other))
    if not 0 < gap < size / 100 or not math.isfinite(size):
        return figure(value)
    return f"{value:z,.{max(1 - math.floor(math.log10(gap)), 0)}f}"


def digits_to_tell(values: Iterable[float]) -> int:
    """Return how many significant digits, from the usual six, keep these values apart."""
    distinct = set(values)
    enough = (n for n in range(6, 17) if len({f"{x:.{n}g}" for x in distinct}) == len(distinct))
    return next(enough, 17)


def span(low: float, high: float) -> str:
    # A dash between negative numbers would read as one more sign.
    return f"{figure(low)} {'…' if low < 0 else '–'} {figure(high)}"


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else f"{p:.2g}" if p < 0.01 else f"{p:.3f}"


def threshold_text(threshold: float) -> str:
    """Round a threshold down, so that typing it in still admits the row that set it."""
    return f"{float(Context(6, ROUND_FLOOR).create_decimal(repr(threshold))):.6g}"


def count_text(rows: float) -> str:
    """Format a count of rows, which need not be whole if they are weighted."""
    return str(rows) if isinstance(rows, int) else f"{rows:.0f}" if rows >= 100 else f"{rows:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def finding_line(finding: Finding, lang: Lang) -> str:
    labels = {"warning": Phrase("Warning:", "注意："), "note": Phrase("Note:", "说明：")}
    return printable((labels[finding.severity] + finding.message).say(lang))
