"""Which spellings are one label: `Spam ` is spam, while AA, Aa and aa stay apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from steelyard.tables.cells import tidy

_STRAY_SHARE = 0.01


def as_labels(cells: pl.Series) -> pl.Series:
    """Tidied text, in which 1, 1.0 and "1" are the same."""
    return tidy(cells).str.replace(r"^(-?(?:0|[1-9]\d*))[.,]0+$", "${1}")


def _loosely(label: str) -> str:
    return label.casefold().rstrip(".。") or label


def _alike(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[_loosely(label)].append(label)
    return groups


def _case_may_matter(spellings: Sequence[str]) -> bool:
    """Grades and genotypes, unlike words, repeat one letter or mix their cases."""
    if len({spelling.rstrip(".。") for spelling in spellings}) == 1:
        return False
    one_letter = len({char for char in spellings[0].casefold() if char.isalpha()}) == 1
    return one_letter or any(
        each not in (each.lower(), each.upper(), each.title(), each.capitalize())
        for each in spellings
    )


def merge_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each stray spelling, and the commonest spelling of its label."""
    merges: dict[str, str] = {}
    for spellings in _alike(counts).values():
        usual, *others = sorted(spellings, key=lambda each: (-counts[each], each))
        if others and (
            not _case_may_matter(spellings)
            or (len(others) == 1 and counts[others[0]] <= _STRAY_SHARE * counts[usual])
        ):
            merges |= dict.fromkeys(others, usual)
    return merges


def match_labels(labels: Sequence[str], known: Sequence[str]) -> list[int]:
    """Each label's place among the known ones, or -1. An exact spelling wins."""
    places = {label: place for place, label in enumerate(known)}
    if any(label not in places for label in labels):
        groups = _alike(known)
        for label in labels:
            if label not in places and len(group := groups.get(_loosely(label), [])) == 1:
                places[label] = places[group[0]]
    return [places.get(label, -1) for label in labels]
