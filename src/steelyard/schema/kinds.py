"""What kind of thing a column holds. No label is looked at."""

import re

import polars as pl

from steelyard.core.values import Kind
from steelyard.io.cells import as_text, spread_sample, tidy, with_a_value
from steelyard.io.numbers import common_unit, holds_codes, numbers_if_any
from steelyard.language.tokens import HAN
from steelyard.schema.dates import dates_if_any

_SAMPLE_CELLS = 3000  # gives a share to within about two points
_MANY_CELLS = 20_000  # a labelled table is seldom longer, and so is judged whole
_STRAY_SHARE = 0.05  # forgives notes among numbers or dates; any more may be labels
_FEWEST_WITH_A_STRAY = 5  # from this many cells on, one stray is always forgiven
_FEWEST_IDS = 10  # fewer values are often all different by chance
_ID_SHARE = 0.9  # distinct values; ids repeat a little where rows were pasted twice
_SENTENCE_WORDS = 4  # names of categories are seldom so long on average
_PHRASE_WORDS = 1.5  # halfway between values of one word and of two
_SERIAL_SHARE = 0.8  # values with a digit; a random code may happen to have none
_MOST_PHRASE_CATEGORIES = 50  # more phrases are better learned by the words that they share
_VARIED_SHARE = 0.2  # distinct values; below it, each has five rows on average to learn from
_ID_NAME = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|uuid|guid|isbn\d*)|^(?:index|idx|item|user|key|no\.?|unnamed: 0))$"
    r"|[a-z](?:Id|ID)$|(?:序号|编号|单号|学号|工号|账号|卡号|证号|手机号|编码)$"
)


def infer_kind(name: str, cells: pl.Series) -> Kind:
    """Infer a column's kind. A long one is sampled, except to see whether its values repeat."""
    cells = cells.drop_nulls()
    is_sampled = len(cells) > _MANY_CELLS
    tidied = tidy(sample_if_long(cells)).drop_nulls()
    if is_sampled and len(with_a_value(tidied)) < _SAMPLE_CELLS / 10:
        tidied = tidy(cells).drop_nulls()  # the sample may have missed the few values
    if tidied.is_empty():
        return "empty"
    valued = with_a_value(tidied)
    if valued.is_empty():
        return "category"
    if holds_numbers(valued):
        may_be_id = is_sampled and _are_whole(valued) and _mostly_distinct(valued, _ID_SHARE)
        return _kind_of_numbers(name, _numbers_in(cells) if may_be_id else valued)
    if _nearly_all(dates_if_any(_sample(valued))):
        return "date"
    return _kind_of_words(name, tidied, cells if is_sampled else tidied)


def sample_if_long(cells: pl.Series) -> pl.Series:
    """Return enough of a column to tell how it is written."""
    return _sample(cells) if len(cells) > _MANY_CELLS else cells


def _numbers_in(cells: pl.Series) -> pl.Series:
    """Return the cells with a value. Tidying is slow, so plain integers go without."""
    text = as_text(cells)
    return with_a_value(tidy(text)) if text.cast(pl.Int64, strict=False).has_nulls() else text


def holds_numbers(valued: pl.Series) -> bool:
    sample = _sample(valued)
    if unit := common_unit(sample):
        sample = sample.str.strip_suffix(unit).str.strip_chars()
    return _nearly_all(numbers_if_any(sample))


def _sample(valued: pl.Series) -> pl.Series:
    return spread_sample(valued, _SAMPLE_CELLS)


def _nearly_all(parsed: pl.Series) -> bool:
    allowed = max(_STRAY_SHARE * len(parsed), len(parsed) >= _FEWEST_WITH_A_STRAY)
    return parsed.count() > 0 and parsed.null_count() <= allowed


def _mostly_distinct(values: pl.Series, share: float) -> bool:
    return len(values) >= _FEWEST_IDS and values.n_unique() >= share * len(values)


def _are_whole(values: pl.Series) -> bool:
    numbers = values.cast(pl.Float64, strict=False)
    return not numbers.has_nulls() and (numbers == numbers.round()).all()


def _kind_of_numbers(name: str, valued: pl.Series) -> Kind:
    numbers = valued.cast(pl.Float64, strict=False)
    whole = _are_whole(numbers)
    if holds_codes(sample_if_long(valued)) or (whole and _ID_NAME.search(name.strip())):
        # Numbers are quicker to count than their spellings, while they keep every digit.
        exact = whole and (numbers.abs() < 1e15).all()
        values = numbers.sort() if exact else valued
        return "id" if _mostly_distinct(values, _ID_SHARE) else "category"
    counts = whole and (numbers.is_between(0, len(numbers)).all() or _is_counter(numbers))
    return "id" if counts and _mostly_distinct(numbers.sort(), 1) else "number"


def _is_counter(numbers: pl.Series) -> bool:
    """Return whether the numbers mostly go up by one from row to row, and are not years."""
    steps = numbers.diff().drop_nulls()
    return bool((steps == 1).sum() > len(steps) / 2) and not numbers.is_between(1500, 2100).all()


def _kind_of_words(name: str, tidied: pl.Series, everything: pl.Series) -> Kind:
    distinct = _sample(tidied.unique(maintain_order=True))
    chinese = distinct.str.count_matches(f"[{HAN}]").to_numpy()
    # A Chinese word has about two characters.
    words = (distinct.str.count_matches(rf"[^\s{HAN}]+").to_numpy() + chinese / 2).mean()
    if words >= _SENTENCE_WORDS:
        return "text"
    if _mostly_distinct(tidied, _ID_SHARE) and _mostly_distinct(everything, _ID_SHARE):
        with_digits = distinct.str.contains(r"\d").sum()
        serial = words < _PHRASE_WORDS and with_digits > _SERIAL_SHARE * len(distinct)
        # Addresses and amounts in mixed units (147g, 52kg) say something; a serial code does not.
        meaningful = distinct.str.contains(r"[/@]|^[\d.]+ ?\p{L}{1,3}$").all()
        return "id" if _ID_NAME.search(name.strip()) or (serial and not meaningful) else "text"
    varied = len(distinct) > _MOST_PHRASE_CATEGORIES and _mostly_distinct(everything, _VARIED_SHARE)
    return "text" if varied and (words >= _PHRASE_WORDS or chinese.mean() >= 2) else "category"
