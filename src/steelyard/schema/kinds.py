"""What kind of thing a column holds. No label is looked at."""

import re

import polars as pl

from steelyard.core.values import Kind
from steelyard.io.cells import as_text, present, spread_sample, tidy, unguarded, with_a_value
from steelyard.io.numbers import (
    are_plain,
    common_unit,
    holds_codes,
    numbers_if_any,
    with_digits,
    without_limit_signs,
)
from steelyard.language.tokens import HAN
from steelyard.schema.written.choices import find_separator
from steelyard.schema.written.dates import are_compact, dates_if_any, from_serials
from steelyard.schema.written.periods import as_periods

_SAMPLE_CELLS = 3000  # gives a share to within about two points
_MANY_CELLS = 20_000  # a labelled table is seldom longer, and so is judged whole
_STRAY_SHARE = 0.05  # of cells; forgives slips even among a few distinct numbers or dates
_FEWEST_AMOUNTS = 8  # distinct; fewer may be grades, beside which a word is one more grade
_AMOUNTS_A_WORD = 4  # distinct; codes that are partly digits have far more words than that
_MOST_WORDS_FOR_NONE = 10  # a form or a team has only a few ways to say it
_MOST_GRADES = 30  # distinct; among more numbers, a letter stands for "none" as a word does
_MOST_SLIPS = 3  # distinct; forgiven beside any number of distinct values
_FEWEST_WITH_A_STRAY = 5  # from this many cells on, one stray is always forgiven
_FEWEST_IDS = 10  # fewer values are often all different by chance
_ID_SHARE = 0.9  # distinct values; ids repeat a little where rows were pasted twice
_SENTENCE_WORDS = 4  # names of categories are seldom so long on average
_PHRASE_WORDS = 1.5  # halfway between values of one word and of two
_SERIAL_SHARE = 0.8  # values with a digit; a random code may happen to have none
_MOST_PHRASE_CATEGORIES = 50  # more phrases are better learned by the words that they share
_VARIED_SHARE = 0.2  # distinct values; below it, each has five rows on average to learn from
_MAY_BE_DATE = (
    r"[0-9] ?[-/.年] ?[0-9]|(?i-u:[a-z]{3}[-/., ]+[0-9]|[0-9][-/ ][a-z]{3})"
    r"|^[0-9]{5}(?:$|[.,]|[0-9]{3})"
)
_ID_NAME = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|uuid|guid|hash|md5|sha\d+|crc\d+|checksum|isbn\d*)"
    r"|^(?:index|idx|item|user|key|no\.?|unnamed: 0))$"
    r"|[a-z](?:Id|ID|Hash)$|(?:序号|编号|单号|学号|工号|账号|卡号|证号|手机号|编码)$"
)


def infer_kind(name: str, cells: pl.Series) -> Kind:
    """Infer a column's kind. A long one is sampled, except to see whether its values repeat."""
    cells = present(cells)
    is_sampled = len(cells) > _MANY_CELLS
    sample = as_text(sample_if_long(cells))
    if not sample.has_nulls() and are_plain(sample):
        return _kind_of_figures(name, sample, cells)
    tidied = present(tidy(sample))
    if is_sampled and len(with_a_value(tidied)) < _SAMPLE_CELLS / 10:
        tidied = tidy(cells).drop_nulls()  # the sample may have missed the few values
    if tidied.is_empty():
        return "empty"
    valued = unguarded(with_a_value(tidied))
    if valued.is_empty():
        return "category"
    if holds_numbers(valued):
        return _kind_of_figures(name, with_digits(valued), cells)
    if _holds_dates(_sample(valued)):
        return "date"
    if find_separator(valued) or as_periods(_sample(valued)) is not None:
        return "category"
    return _kind_of_words(name, tidied, cells if is_sampled else tidied)


def _kind_of_figures(name: str, valued: pl.Series, cells: pl.Series) -> Kind:
    """Judge a column whose `valued` cells, which may be a sample, all read as numbers."""
    if are_compact(_sample(valued)) and not is_named_id(name):
        return "date"
    is_sampled = len(cells) > _MANY_CELLS
    may_be_id = is_sampled and _are_whole(valued) and _mostly_distinct(valued, _ID_SHARE)
    return _kind_of_numbers(name, _numbers_in(cells) if may_be_id else valued)


def is_named_id(name: str) -> bool:
    return bool(_ID_NAME.search(name.strip()))


def sample_if_long(cells: pl.Series) -> pl.Series:
    """Return enough of a column to tell how it is written."""
    return _sample(cells) if len(cells) > _MANY_CELLS else cells


def _numbers_in(cells: pl.Series) -> pl.Series:
    """Return the cells with a value. Tidying is slow, so plain integers go without."""
    text = as_text(cells)
    return (
        with_digits(unguarded(tidy(text)))
        if text.cast(pl.Int64, strict=False).has_nulls()
        else text
    )


def holds_numbers(valued: pl.Series) -> bool:
    sample = _sample(valued)
    if not _may_be_values(sample, "^.{0,5}[0-9]|-$"):
        return False
    unit = common_unit(sample)
    numbers = numbers_if_any(sample, unit)
    # Among few numbers, <18 and >60 are the names of bands.
    if numbers.has_nulls() and numbers.n_unique() > _FEWEST_AMOUNTS:
        numbers = numbers_if_any(without_limit_signs(sample), unit)
    return _are_values(sample, numbers)


def _holds_dates(sample: pl.Series) -> bool:
    if not _may_be_values(sample, _MAY_BE_DATE):
        return False
    moments = dates_if_any(sample)
    # Cells that lost their format in a spreadsheet.
    is_mixed = moments.has_nulls() and moments.n_unique() > _FEWEST_AMOUNTS
    return _are_values(sample, moments.fill_null(from_serials(sample)) if is_mixed else moments)


def _sample(valued: pl.Series) -> pl.Series:
    return spread_sample(valued, _SAMPLE_CELLS)


def _may_be_values(sample: pl.Series, pattern: str) -> bool:
    """Rule out most columns of words by a loose pattern, since parsing is slow."""
    others = sample.filter(~sample.str.contains(pattern))
    most = _MOST_WORDS_FOR_NONE + _STRAY_SHARE * len(sample) + 1
    return len(others) < len(sample) and (len(others) <= most or others.n_unique() <= most)


def _are_values(cells: pl.Series, parsed: pl.Series) -> bool:
    """Return whether the cells that did not parse are only slips, and ways of saying "none"."""
    if not parsed.has_nulls() or not parsed.count():
        return bool(parsed.count())
    others = cells.filter(parsed.is_null())
    slips = others.filter(~others.is_in(words_for_none(cells, parsed)))
    allowed = max(_STRAY_SHARE * len(parsed), len(parsed) >= _FEWEST_WITH_A_STRAY)
    return len(slips) <= allowed and slips.n_unique() <= max(parsed.n_unique(), _MOST_SLIPS)


def words_for_none(cells: pl.Series, parsed: pl.Series) -> list[str]:
    """Return the words among numbers or dates, if they are few beside many distinct values."""
    others = cells.filter(parsed.is_null())
    values = parsed.drop_nulls().n_unique()
    words = others.filter(~others.str.contains(r"\d")).rename("word").value_counts(name="rows")
    most = min(values // _AMOUNTS_A_WORD, _MOST_WORDS_FOR_NONE) * (values >= _FEWEST_AMOUNTS)
    is_short_list = values <= min(_MOST_GRADES, parsed.count() / 2)
    if is_short_list and words["word"].str.contains("^[A-Z]$").any():
        return []  # sizes S and 38, or chromosomes X and 21
    if len(words) > most:  # those that are met once may be slips
        words = words.filter(pl.col("rows") > 1)
    return sorted(words["word"]) if len(words) <= most else []


def _mostly_distinct(values: pl.Series, share: float) -> bool:
    return len(values) >= _FEWEST_IDS and values.n_unique() >= share * len(values)


def _are_whole(values: pl.Series) -> bool:
    numbers = values.cast(pl.Float64, strict=False)
    return not numbers.has_nulls() and (numbers == numbers.round()).all()


def _kind_of_numbers(name: str, valued: pl.Series) -> Kind:
    numbers = valued.cast(pl.Float64, strict=False)
    whole = _are_whole(numbers)
    if holds_codes(sample_if_long(valued)) or (whole and is_named_id(name)):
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
        return "id" if is_named_id(name) or (serial and not meaningful) else "text"
    varied = len(distinct) > _MOST_PHRASE_CATEGORIES and _mostly_distinct(everything, _VARIED_SHARE)
    return "text" if varied and (words >= _PHRASE_WORDS or chinese.mean() >= 2) else "category"
