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
            lists = [choices_in(each, separator) for each in distinct]
            if _are_choices([each for each in lists if each], separator):
                return separator
    return None


def _are_choices(lists: list[list[str]], separator: str) -> bool:
    counts = Counter(part for each in lists for part in each)
    # Answers to "other" are each met once.
    usual = {part for part, count in counts.items() if count > 1}
    is_prose = separator in _IN_PROSE and any(len(each.encode()) > _LONGEST_TAG for each in usual)
    if len(usual) > (_MOST_PROSE_CHOICES if is_prose else _MOST_CHOICES):
        return False
    # In "Paris, France" each part keeps to its place. A choice may come first, or later.
    mobile = {each[0] for each in lists} & {part for each in lists for part in each[1:]}
    moves = (
        len(mobile) > 1 and sum(map(counts.__getitem__, mobile)) > _MOBILE_SHARE * counts.total()
    )
    alone = {each[0] for each in lists if len(each) == 1}
    stands_alone = alone & usual if separator not in _IN_PROSE else alone >= counts.keys()
    if not (moves or stands_alone) or 2 * sum(map(counts.__getitem__, usual)) < counts.total():
        return False
    # A form lists its choices in one order, which the clauses of a text do not keep.
    pairs = {pair for each in lists for pair in combinations(each[:_MOST_CHOICES], 2)}
    return not (is_prose and any((b, a) in pairs for a, b in pairs))


def reading_of_commas(valued: pl.Series) -> Literal["choices", "rising", "either", "decimals"]:
    """Judge cells such as 1, 3 and 1,3. Pairs that are "rising" are too few to be sure of."""
    if not valued.str.contains(r"^\d{1,2}(?:, ?[1-9]\d?)*$").all():
        return "decimals"
    lists = [[int(part) for part in each.split(",")] for each in valued.unique()]
    several = [each for each in lists if len(each) > 1]
    first, later = {each[0] for each in lists}, {part for each in several for part in each[1:]}
    if not several or any(len(set(each)) < len(each) for each in several):
        return "decimals"
    if max(map(len, several)) > 2 or valued.str.contains(" ", literal=True).any():
        return "choices"
    if later == {5} or 2 * len(later & first) < len(later):  # halves, or digits that are no choice
        return "decimals"
    if all(a < b for a, b in several):
        return "choices" if len(several) >= _FEWEST_PAIRS else "rising"
    return "either" if len(valued) >= _FEWEST_TO_ASK else "decimals"
