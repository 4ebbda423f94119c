"""The apostrophe that stops a spreadsheet from running a CSV cell, and its removal."""

import polars as pl

_STARTS_FORMULA = r"(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER_OR_DASHES = r"^\s*(?:[+-]?[¥$€£]?[\d.,]*\d(?:[eE][+-]?\d+)?%?|-+)\s*$"
_PLAINLY_SAFE = r"^(?:[^'\s=+\-@＝＋－＠]|-[0-9.]*[0-9]$|$)"


def guard(text: pl.Series) -> pl.Series:
    if text.str.contains(_PLAINLY_SAFE).all():  # one quick look, for nearly every column
        return text
    # A cell that already has such an apostrophe gets another, so that reading undoes only ours.
    risky = text.str.contains(f"^'*{_STARTS_FORMULA}") & ~text.str.contains(_NUMBER_OR_DASHES)
    return ("'" + text).zip_with(risky.fill_null(False), text)


def unguard(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'('*{_STARTS_FORMULA})", "${1}")
