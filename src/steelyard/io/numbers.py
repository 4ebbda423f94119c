"""Numbers as people write them: ¥8,110, 12%, 1.234,5, 35岁."""

from functools import cache

import polars as pl

from steelyard.core.recipe import DecimalMark
from steelyard.io.units import converted, is_known, is_part_of_a_year, unit_of_mixture

_CURRENCY = r"(?:US\$|HK\$|R\$|[¥$€£₹₩]|RMB|CNY|USD|EUR)"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_SPELLED: dict[DecimalMark, str] = {
    "point": rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}$",
    "comma": rf"^[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?{_EXPONENT}$",
}
_NUMBER_THEN_UNIT = r"^[+-]?\d[\d.,]* ?[万亿]?([\p{L}°][\p{L}°/.]{0,9}[23]?)$"
_POWERS_OF_TEN = {"%": -2, "千": 3, "k": 3, "K": 3, "万": 4, "w": 4, "W": 4, "M": 6, "亿": 8}
_POWER = f"[{''.join(_POWERS_OF_TEN)}]$"
_MAY_BE_NUMBER = rf"^[-−–+(. ]*(?:{_CURRENCY}[-−–+(. ]*)?[0-9]|{_CURRENCY} ?-$"
_CLOCK = r"^(?<hours>\d{1,4}):(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d))?$"
_LIMIT_SIGN = (
    r"^(?:[<>]=?|[≤≥≦≧⩽⩾]|[小大低高]于) ?(?<before>.+)$|^(?<after>.+?) ?(?:\+|及?以[上下])$"
)
_PLAIN = r"^-?[0-9]{1,40}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"  # and so finite
_CODE = r"^(?:0\d+|\d{16,})$"  # a leading zero, or more digits than a number can keep
_SAME_UNIT_SHARE = 0.98  # forgives a slip, but kg mixed with g must not be read as one scale
_MOST_CLASS_NAMES = 10  # distinct values
_FEWEST_WITH_A_UNIT = 3  # cells; fewer may be slips
_CODE_SHARE = 0.01  # only some codes begin with a zero, but one slip in many is no evidence
_DIGITS_SHARE = 0.9  # a column of codes may hold a few notes as well


def are_plain(text: pl.Series) -> bool:
    """Return whether all cells are numbers as a program writes them, which need no tidying."""
    return not text.is_empty() and text.str.contains(_PLAIN).all()


def _bare_numbers(tidied: pl.Series, unit: str | None) -> pl.Series:
    """Strip units, currencies and suffixes, to leave the sign, the digits and their marks."""
    figures = tidied.str.strip_suffix(unit) if unit else tidied
    figures = figures.str.replace(f"^{_CURRENCY} ?-$", "0")  # an accountant's zero
    figures = figures.str.replace(f"{_CURRENCY} ?", "").str.replace(_POWER, "").str.strip_chars()
    # Accountants bracket a negative amount.
    return figures.str.replace(r"^[−–]", "-").str.replace(r"^\(([\d.,]+)\)$", "-${1}")


def parse_numbers(tidied: pl.Series, decimal: DecimalMark, unit: str | None = None) -> pl.Series:
    """Parse cells, with null for any but a finite number. 12% is 0.12, and 1:30 is 90."""
    numbers = tidied.cast(pl.Float64, strict=False)
    if not (is_finite := numbers.is_finite()).all():
        numbers = numbers.set(~is_finite.fill_null(False), None)
    if decimal == "point" and numbers.null_count() == tidied.null_count():
        return numbers
    # The patterns are slow, so they are spared plain numbers and mere words.
    is_spelled = tidied.str.contains(_MAY_BE_NUMBER) & (numbers.is_null() | (decimal == "comma"))
    if not len(places := is_spelled.arg_true()):
        return numbers
    return numbers.scatter(places, _parse_spelled(tidied.gather(places), decimal, unit))


def _parse_spelled(tidied: pl.Series, decimal: DecimalMark, unit: str | None) -> pl.Series:
    figures = _bare_numbers(tidied, unit)
    digits = figures.str.replace_all("[, ']" if decimal == "point" else "[. ']", "")
    suffix = (tidied.str.strip_suffix(unit) if unit else tidied).str.extract(f"({_POWER})")
    # An exponent, unlike multiplying, rounds as the same number typed in full would.
    power = suffix.replace({mark: f"e{n}" for mark, n in _POWERS_OF_TEN.items()}).fill_null("")
    numbers = (digits.str.replace(",", ".", literal=True) + power).cast(pl.Float64, strict=False)
    numbers = numbers.set(~figures.str.contains(_SPELLED[decimal]), None)
    if unit and (numbers.has_nulls() or suffix.count()):  # beside 3d, 2w is two weeks
        is_plain = tidied.str.ends_with(unit) & numbers.is_not_null()
        numbers = numbers.zip_with(is_plain, converted(tidied, unit).fill_null(numbers))
    if tidied.str.contains(":", literal=True).any():
        hours, minutes, seconds = clock_parts(tidied)
        numbers = numbers.fill_null(60 * hours + minutes + seconds.fill_null(0) / 60)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def clock_parts(tidied: pl.Series) -> pl.DataFrame:
    """Return the three numbers in 1:30:15. The last is null in 1:30, and all in other cells."""
    return tidied.str.extract_groups(_CLOCK).struct.unnest().cast(pl.Float64)


def without_limit_signs(tidied: pl.Series) -> pl.Series:
    """Turn <0.5, ≥200, 10+ and 60以上, which say that a limit was passed, into the limit."""
    return tidied.str.replace(_LIMIT_SIGN, "${before}${after}")


def numbers_if_any(tidied: pl.Series, unit: str | None = None) -> pl.Series:
    """Parse each cell with whichever decimal mark works, to tell numbers from words."""
    numbers = parse_numbers(tidied, "point", unit)
    if numbers.null_count() == tidied.null_count():
        return numbers
    places = (numbers.is_null() & tidied.str.contains(r"[0-9][,.][0-9]")).arg_true()
    found = parse_numbers(tidied.gather(places), "comma", unit) if len(places) else None
    return numbers if found is None else numbers.scatter(places, found)


def with_digits(valued: pl.Series) -> pl.Series:
    return valued.filter(valued.str.contains("[0-9]"))


def common_unit(valued: pl.Series) -> str | None:
    """Return a suffix such as 岁 or kg, if the cells have that one, or those that convert to it."""
    if not valued.str.contains(r"^[+-]?[0-9].*[^0-9.]").any():
        return None
    valued = with_digits(valued)
    # Among a few values, 3g beside 3 and 6个月 beside 1年 may be the names of classes.
    is_varied = valued.n_unique() > _MOST_CLASS_NAMES
    if is_varied and (mixture := unit_of_mixture(valued)) and _all_convert(valued, *mixture):
        return mixture[0]
    units = valued.str.extract(_NUMBER_THEN_UNIT).drop_nulls()
    if units.is_empty():
        return None
    unit, count = units.rename("unit").value_counts(sort=True).row(0)
    if unit in _POWERS_OF_TEN:
        # K is kelvin, and W watts, only where no cell goes without it.
        return unit if unit.isascii() and count == len(valued) else None
    is_usual = len(units) > len(valued) / 2 or (is_varied and _is_left_unsaid(valued, unit))
    return unit if is_usual and count >= _SAME_UNIT_SHARE * len(units) else None


def _all_convert(valued: pl.Series, unit: str, leading_share: float) -> bool:
    """A bare number is in this unit only if nearly all the others open with it."""
    others = valued.filter(converted(valued, unit).is_null())
    if leading_share >= _SAME_UNIT_SHARE:
        others = others.filter(numbers_if_any(others).is_null() | others.str.contains(_POWER))
    return len(others) <= (1 - _SAME_UNIT_SHARE) * len(valued) + 1


def _is_left_unsaid(valued: pl.Series, unit: str) -> bool:
    """Return whether the few numbers that have this unit are like those that have none."""
    if is_part_of_a_year(unit) or (unit.isascii() and not is_known(unit)):  # 12a, 12bis
        return False
    has_unit = valued.str.ends_with(unit)
    said, bare = (numbers_if_any(valued.filter(mask), unit) for mask in (has_unit, ~has_unit))
    is_among = said.is_between(bare.min(), bare.max()).sum() >= len(said) / 2
    return bool(is_among and said.n_unique() >= _FEWEST_WITH_A_UNIT)  # 60以上 is only one


def common_multiple(valued: pl.Series) -> str | None:
    """Return the sign, such as % or 万, that scales most of the numbers."""
    signs = valued.str.extract(r"\d ?([%万亿])").drop_nulls()
    return signs.mode().sort()[0] if len(signs) > len(valued) / 2 else None


@cache
def scale_of(multiple: str) -> float:
    return float(parse_numbers(pl.Series([f"1{multiple}"]), "point")[0])


def in_multiples(values: pl.Series, multiple: str) -> pl.Series:
    """Write 0.3 as 30%, or 35000 as 3.5万."""
    scaled = (values / scale_of(multiple)).round_sig_figs(10)
    return scaled.cast(pl.String).str.strip_suffix(".0") + multiple


def decimal_evidence(valued: pl.Series, unit: str | None) -> DecimalMark | None:
    """Return the mark under which more cells are numbers. 1,200 alone could be either."""
    if valued.is_empty() or (marked := valued.filter(valued.str.contains("[.,]"))).is_empty():
        return None
    is_bare = not marked.cast(pl.Float64, strict=False).has_nulls()
    figures = marked if is_bare else _bare_numbers(marked, unit)
    point, comma = (figures.str.contains(_SPELLED[mark]).sum() for mark in ("point", "comma"))
    return None if point == comma else "point" if point > comma else "comma"


def ambiguous_number(valued: pl.Series, unit: str | None) -> str | None:
    """Return the first cell whose value depends on the decimal mark, if there is one."""
    marked = valued.filter(valued.str.contains("[.,]"))
    differs = parse_numbers(marked, "point", unit) != parse_numbers(marked, "comma", unit)
    return next(iter(marked.filter(differs)), None)


def holds_codes(valued: pl.Series) -> bool:
    """Return whether these are digits that would lose something as numbers, as postcodes do."""
    if not (codes := int(valued.str.contains(_CODE).sum())):
        return False
    valued = with_digits(valued)
    digits = int(valued.str.contains(r"^\d+$").sum())
    return codes > _CODE_SHARE * len(valued) and digits > _DIGITS_SHARE * len(valued)
