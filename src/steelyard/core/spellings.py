"""Which spellings are one label, in a file or an array: `Spam ` is spam; AA and Aa are two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
WHOLE_NUMBER = r"^(-?(?:0|[1-9]\d*))(?:\.0+|,00?)$"

_STRAY_SHARE = 0.01  # where case may matter, only so rare a spelling is taken for a slip
_LISTS_REMEMBERED = 64  # of known labels; a category column has two
_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\ufeff"))
_WHOLE = re.compile(WHOLE_NUMBER)


def as_label(text: str) -> str | None:
    """Return text in the form in which labels compare: 1.0 is "1", and #N/A is a blank.

    `schema.labels.as_labels` does this to a column at once, and a test holds the two alike.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).split())
    if text.startswith('="') and text.find('"', 2) == len(text) - 1:
        text = text[2:-1]
    if not text or text in SHEET_ERRORS:
        return None
    return whole[1] if (whole := _WHOLE.match(text)) else text


def folded(label: str) -> str:
    folded = label.casefold().rstrip(".。") or label
    return {"true": "1", "false": "0"}.get(folded, folded)


def _grouped_spellings(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[folded(label)].append(label)
    return groups


def _case_may_matter(spellings: Sequence[str]) -> bool:
    """Return whether these look like grades or genotypes: one letter, or mixed case."""
    if len({spelling.rstrip(".。") for spelling in spellings}) == 1:
        return False
    one_letter = len({char for char in spellings[0].casefold() if char.isalpha()}) == 1
    return one_letter or any(
        spelling
        not in (spelling.lower(), spelling.upper(), spelling.title(), spelling.capitalize())
        for spelling in spellings
    )


def merge_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each stray spelling to the commonest spelling of its label."""
    merges: dict[str, str] = {}
    for spellings in _grouped_spellings(counts).values():
        usual, *others = sorted(spellings, key=lambda spelling: (-counts[spelling], spelling))
        if others and (
            not _case_may_matter(spellings)
            or (len(others) == 1 and counts[others[0]] <= _STRAY_SHARE * counts[usual])
        ):
            merges |= dict.fromkeys(others, usual)
    return merges


def match_spellings(labels: Sequence[str], known: Sequence[str]) -> list[int]:
    """Return each label's index among the known ones, or -1. An exact spelling wins."""
    places = _places(known := tuple(known))
    if all(label in places for label in labels):
        return [places[label] for label in labels]
    loose = _folded_places(known)
    return [places[label] if label in places else loose.get(folded(label), -1) for label in labels]


# A model asks about the same labels for every batch, and for every row that it serves.
@lru_cache(maxsize=_LISTS_REMEMBERED)
def _places(known: tuple[str, ...]) -> dict[str, int]:
    return {label: place for place, label in enumerate(known)}


@lru_cache(maxsize=_LISTS_REMEMBERED)
def _folded_places(known: tuple[str, ...]) -> dict[str, int]:
    places = _places(known)
    groups = _grouped_spellings(known).items()
    return {key: places[group[0]] for key, group in groups if len(group) == 1}
