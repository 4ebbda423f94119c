"""A text as units with offsets, and the encoder's states for each unit."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex

from steelyard.core.arrays import Ints
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import CHINESE
from steelyard.language.encoders.vocabulary import Tokens, Vocabulary
from steelyard.language.encoders.weights import Singles

_UNIT = regex.compile(
    r"""
    \p{Han} \p{M}*
    | (?: https?:// | www\. ) [!-~]* [A-Za-z0-9/]
    | [A-Za-z0-9] [A-Za-z0-9_.+-]{0,63} @ [A-Za-z0-9-]+ (?: \. [A-Za-z]+ )+
    | \d+ (?: , \d{3} (?! \d ) )* (?: [.:．] \d+ )* \p{M}*
    | (?: [\p{L}--\p{Han}] \p{M}* )+ (?: ['’] [a-z]+ )?
    | (?<mark> [!?.,~*_=！？。，～…—-] ) \g<mark>*
    | (?! [\s\p{Cc}\p{Cf}] ) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_PICTURE = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
# The Chinese encoder met its marks in full width, and has no curly quotes and few emoji.
_AS_PRINTED = str.maketrans(",!?:;()“”‘’—…", '，！？：；（）""""－⋯')
AS_TYPED = str.maketrans("“”‘’—–", "\"\"''--")
_ANY_PICTURE = "★"
_MOST_PIECES = 4  # of a long word or a link, which would only crowd out its neighbours
FLAGS = 4


class Unit(NamedTuple):
    """What is never cut: a Chinese character, a number, a run of letters, a link or a mark."""

    text: str
    start: int
    end: int
    follows_space: bool

    @property
    def is_picture(self) -> bool:
        return bool(_PICTURE.match(self.text))


@dataclass(frozen=True)
class TokenStates:
    """Some sentences, padded with zeros to the longest."""

    states: Singles  # (sentences, units, depths, width)
    flags: Singles  # (sentences, units, FLAGS): what the encoder does not see
    lengths: Ints


def units_of(text: str) -> list[Unit]:
    units = list[Unit]()
    for found in _UNIT.finditer(text):
        gap = text[units[-1].end : found.start()] if units else ""
        units.append(Unit(found[0], found.start(), found.end(), any(map(str.isspace, gap))))
    return units


def has_units(text: str) -> bool:
    return bool(_UNIT.search(text))


def token_states(encoder: Bert, sentences: Sequence[Sequence[Unit]]) -> TokenStates:
    """Give each unit its first piece's states. A sentence must fit the encoder's window."""
    vocabulary = encoder.vocabulary
    is_chinese = encoder.name == CHINESE.name
    lengths = np.array([len(units) for units in sentences])
    states = np.zeros((len(sentences), lengths.max(), *encoder.shape), np.float32)
    flags = np.zeros((*states.shape[:2], FLAGS), np.float32)
    windows = []
    first_pieces = []
    for at, units in enumerate(sentences):
        pieces = [
            _pieces(vocabulary, unit.text, unit.follows_space or not place, is_chinese)
            for place, unit in enumerate(units)
        ]
        [window] = vocabulary.windows([token for tokens in pieces for token in tokens])
        before = len(window) - sum(map(len, pieces)) - 1
        windows.append(window)
        first_pieces.append(np.array([*accumulate(map(len, pieces[:-1]), initial=before)]))
        flags[at, : len(units)] = [(unit.follows_space, *_shape(unit.text)) for unit in units]
    for batch, by_depth in encoder.states(windows):
        for depth, found in enumerate(by_depth):
            for at, window_states in zip(batch, found, strict=True):
                states[at, : lengths[at], depth] = window_states[first_pieces[at]]
    return TokenStates(states, flags, lengths)


def most_pieces(unit: str) -> int:
    return min(len(unit), _MOST_PIECES)


@lru_cache(maxsize=2**16)
def _pieces(vocabulary: Vocabulary, unit: str, follows_space: bool, is_chinese: bool) -> Tokens:
    """Return at least one piece."""
    if _PICTURE.match(unit):
        form = _ANY_PICTURE
    else:
        marks = _AS_PRINTED if is_chinese else AS_TYPED
        form = unit if unit[0].isalnum() or unit[-1].isalpha() else unit[0]
        form = unicodedata.normalize("NFKC", form.translate(marks)).translate(marks)
    pieces = vocabulary.pieces(form, follows_space=follows_space)
    return (pieces or vocabulary.tokens(_ANY_PICTURE))[: most_pieces(unit)]


def _shape(unit: str) -> tuple[bool, bool, bool]:
    return unit[0].isupper(), unit[0].isdecimal(), unit.lower() != unit.upper()
