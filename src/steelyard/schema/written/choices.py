"""Cells that list several choices, as the answers to a multiple-choice question do."""

from collections import Counter
from itertools import combinations
from typing import Literal

import polars as pl

from steelyard.io.cells import spread_sample

_SEPARATORS = "┋|#;、,"  # as they are in half width; the rarer in prose come first
_IN_PROSE = "、,"
_CELLS_TRIED = 500  # distinct ones; enough to meet each choice several times
_MOST_CHOICES = 60  # a question offers fewer
_MOST_PROSE_CHOICES = 30  # and fewer still if they are long
_LONGEST_TAG = 24  # bytes; a longer part between commas may be a clause
_MOBILE_SHARE = 0.4  # of all parts; a form's first choice never comes later
_FEWEST_PAIRS = 3  # so many decimals seldom all rise across the comma
_FEWEST_TO_ASK = 10  # rows; fewer decimals may well look like lists
_WRAPPING = "[]'\" "  # of a list as JSON or Python writes it
_LIST = r"""^\[ ?(?:(?:"[^"]*"|'[^']*')(?:, ?(?:"[^"]*"|'[^']*'))*|\d+)? ?\]$"""


def choices_in(cell: str, separator: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (p.strip(_WRAPPING) for p in cell.split(separator)))))


def find_separator(valued: pl.Series) -> str | None:
    """Return what parts the choices, if a few recur in different combinations and places."""
    if not valued.str.contains(f"[{_SEPARATORS}]").any():
        return None
    distinct = spread_sample(valued.unique(maintain_order=True), _CELLS_TRIED)
    if distinct.str.contains(_LIST).all():
        return ","
    for separator in _SEPARATORS:
        parts = distinct.str.split(separator).list.explode()
        # Choices recur, which rules out most columns at once.
        if len(parts) > len(distinct) and parts.n_unique() <= len(distinct) + _MOST_CHOICES:
            lists = [choices_in(cell, separator) for cell in distinct]
            if _are_choices([choices for choices in lists if choices], separator):
                return separator
    return None


def _are_choices(lists: list[list[str]], separator: str) -> bool:
    counts = Counter(part for choices in lists for part in choices)
    # Answers to "other" are each met once.
    usual = {part for part, count in counts.items() if count > 1}
    is_prose = separator in _IN_PROSE and any(
        len(choice.encode()) > _LONGEST_TAG for choice in usual
    )
    if len(usual) > (_MOST_PROSE_CHOICES if is_prose else _MOST_CHOICES):
        return False
    # In "Paris, France" each part keeps to its place. A choice may come first, or later.
    mobile = {choices[0] for choices in lists} & {part for choices in lists for part in choices[1:]}
    moves = (
        len(mobile) > 1 and sum(map(counts.__getitem__, mobile)) > _MOBILE_SHARE * counts.total()
    )
    alone = {choices[0] for choices in lists if len(choices) == 1}
    stands_alone = alone & usual if separator not in _IN_PROSE else alone >= counts.keys()
    if not (moves or stands_alone) or 2 * sum(map(counts.__getitem__, usual)) < counts.total():
        return False
    # A form lists its choices in one order, which the clauses of a text do not keep.
    pairs = {pair for choices in lists for pair in combinations(choices[:_MOST_CHOICES], 2)}
    return not (is_prose and any((b, a) in pairs for a, b in pairs))


def reading_of_commas(valued: pl.Series) -> Literal["choices", "rising", "either", "decimals"]:
    """Judge cells such as 1, 3 and 1,3. Pairs that are "rising" are too few to be sure of."""
    if not valued.str.contains(r"^\d{1,2}(?:, ?[1-9]\d?)*$").all():
        return "decimals"
    lists = [[int(part) for part in cell.split(",")] for cell in valued.unique()]
    several = [choices for choices in lists if len(choices) > 1]
    first, later = (
        {choices[0] for choices in lists},
        {part for choices in several for part in choices[1:]},
    )
    if not several or any(len(set(choices)) < len(choices) for choices in several):
        return "decimals"
    if max(map(len, several)) > 2 or valued.str.contains(" ", literal=True).any():
        return "choices"
    if later == {5} or 2 * len(later & first) < len(later):  # halves, or digits that are no choice
        return "decimals"
    if all(a < b for a, b in several):
        return "choices" if len(several) >= _FEWEST_PAIRS else "rising"
    return "either" if len(valued) >= _FEWEST_TO_ASK else "decimals"
