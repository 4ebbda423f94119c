"""Each unit's wording as hashed features: the words, characters and shapes in and around it.

Saved models hold these hashes, so their making must not change.
"""

import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex

from steelyard.core.arrays import Keys, scrambled
from steelyard.core.recipe import Part
from steelyard.language.detection import has_chinese
from steelyard.language.encoders.weights import Singles
from steelyard.language.heads.windows import Window

# A unit's attributes. For Chinese, the last four describe the word that jieba finds around it.
_FORM, _SHAPE, _PREFIX, _SUFFIX, _SPACING, _ENDING = range(6)
_REACH = 2
# Each feature joins some attributes, at their distances from the unit.
_TEMPLATES = (
    *(((_FORM, at),) for at in range(-2, 3)),
    *(((_FORM, at), (_FORM, at + 1)) for at in range(-2, 2)),
    *(((attribute, at),) for attribute in (_SHAPE, _PREFIX, _SUFFIX) for at in (-1, 0, 1)),
    ((_SPACING, 0),),
    ((_ENDING, 0),),
    ((_SHAPE, -1), (_SHAPE, 0), (_SHAPE, 1)),
)
FEATURES = len(_TEMPLATES)
_SIGNS = ((r"\p{Han}", "汉"), (r"\p{Lu}", "A"), (r"[\p{L}--[\p{Han}A]]", "a"), (r"\d", "0"))
_LONGEST_SHAPE = 12  # enough to tell a phone number by its length

_Attributes = tuple[int, ...]


class WordingWeights(Part, frozen=True, eq=False):
    """A linear model: each known feature's score for each tag."""

    keys: Keys  # in order
    weights: Singles

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.keys.shape != self.weights.shape[:1]:
            raise ValueError("each feature needs one row of weights")

    def scores(self, wording: Keys) -> Singles:
        scores = np.zeros((len(wording), self.weights.shape[1]), np.float32)
        for keys in wording.T if len(self.keys) else ():
            places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
            known = np.flatnonzero(self.keys[places] == keys)
            scores[known] += self.weights[places[known]]
        return scores


def wording_of(windows: Sequence[Window]) -> Keys:
    """Return (units, FEATURES) hashes, with one window's units after another's."""
    gap = [(0,) * (_ENDING + 1)] * _REACH
    rows = [*gap, *(row for window in windows for row in (*_attributes(window), *gap))]
    attributes = np.array(rows, np.uint64)
    lengths = [len(window.units) for window in windows]
    places = np.arange(sum(lengths)) + np.repeat(_REACH * np.arange(1, len(windows) + 1), lengths)
    wording = np.zeros((len(places), FEATURES), np.uint64)
    for number, template in enumerate(_TEMPLATES):
        for attribute, distance in template:
            joined = wording[:, number] + attributes[places + distance, attribute]
            wording[:, number] = scrambled(joined, number)
    return wording


def _attributes(window: Window) -> list[_Attributes]:
    rows = [_of_unit(unit.text, unit.follows_space) for unit in window.units]
    start = window.units[0].start
    if not has_chinese(text := window.text[start : window.units[-1].end]):
        return rows
    import rjieba

    by_character = [row for word, tag in rjieba.tag(text) for row in _of_word(word, tag)]
    return [
        row if unit.text.isascii() else row[:_PREFIX] + by_character[unit.start - start]
        for unit, row in zip(window.units, rows, strict=True)
    ]


@lru_cache(maxsize=2**16)
def _of_unit(unit: str, follows_space: bool) -> _Attributes:
    shape = plain = unicodedata.normalize("NFKC", unit)
    for pattern, sign in _SIGNS:
        shape = regex.sub(pattern, sign, shape, flags=regex.VERSION1)
    shape = regex.sub(r"([Aa])\1+", r"\1\1", shape)[:_LONGEST_SHAPE]
    form = plain.lower()
    return _hashes(form, shape, form[:3], form[-3:], " " * follows_space + shape[:2], form[-2:])


@lru_cache(maxsize=2**16)
def _of_word(word: str, tag: str) -> list[_Attributes]:
    parts = "S" if len(word) == 1 else f"B{'I' * (len(word) - 2)}E"
    return [_hashes(word + part, tag + part, part, word[-1] + part) for part in parts]


def _hashes(*attributes: str) -> _Attributes:
    return tuple(zlib.crc32(attribute.encode()) for attribute in attributes)
