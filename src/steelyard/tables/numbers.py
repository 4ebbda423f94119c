"""Numbers as people write them: ¥8,110, 12%, 1.234,5, 35岁."""

import polars as pl

from steelyard.recipe import DecimalMark

_CURRENCY = r"(?:US\$|HK\$|R\$|[¥$€£₹₩]|RMB|CNY|USD|EUR)"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_SPELLED: dict[DecimalMark, str] = {
    "point": rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}$",
    "comma": rf"^[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?{_EXPONENT}$",
}
_NUMBER_THEN_UNIT = r"^[+-]?\d[\d.,]* ?([\p{L}°][\p{L}°/.]{0,9}[23]?)$"


def _figures(tidied: pl.Series, unit: str | None) -> pl.Series:
    """The sign, digits and marks alone."""
    figures = tidied.str.strip_suffix(unit) if unit else tidied
    figures = figures.str.replace(f"{_CURRENCY} ?", "").str.strip_suffix("%").str.strip_chars()
    # Accountants bracket a negative amount.
    return figures.str.replace(r"^[−–]", "-").str.replace(r"^\(([\d.,]+)\)$", "-${1}")


def parse_numbers(tidied: pl.Series, decimal: DecimalMark, unit: str | None = None) -> pl.Series:
    """Null where a cell is not a finite number. 12% is 0.12, as a workbook stores it."""
    numbers = tidied.cast(pl.Float64, strict=False)
    if numbers.null_count() > tidied.null_count() or decimal == "comma":
        figures = _figures(tidied, unit)
        digits = figures.str.replace_all("[, ']" if decimal == "point" else "[. ']", "")
        digits = digits.str.replace(",", ".", literal=True)
        # Moving the exponent, unlike dividing by 100, rounds as the same number typed in would.
        digits = (digits + "e-2").zip_with(tidied.str.ends_with("%").fill_null(False), digits)
        numbers = digits.cast(pl.Float64, strict=False)
        numbers = numbers.set(~figures.str.contains(_SPELLED[decimal]).fill_null(False), None)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def numbers_if_any(tidied: pl.Series) -> pl.Series:
    """Each cell read with whichever decimal mark works, for telling numbers from words."""
    return parse_numbers(tidied, "point").fill_null(parse_numbers(tidied, "comma"))


def common_unit(valued: pl.Series) -> str | None:
    """A suffix such as 岁 or kg, if it is the only one, and most cells have it."""
    units = valued.str.extract(_NUMBER_THEN_UNIT).drop_nulls()
    if len(units) <= len(valued) / 2:
        return None
    unit, count = units.rename("unit").value_counts(sort=True).row(0)
    return unit if count >= 0.98 * len(units) else None


def decimal_evidence(valued: pl.Series, unit: str | None) -> DecimalMark | None:
    """The mark under which more cells are numbers. 1,200 alone could be either."""
    figures = _figures(valued.filter(valued.str.contains("[.,]")), unit)
    point, comma = (figures.str.contains(_SPELLED[mark]).sum() for mark in ("point", "comma"))
    return None if point == comma else "point" if point > comma else "comma"


def two_faced_number(valued: pl.Series, unit: str | None) -> str | None:
    """A cell whose value depends on the decimal mark."""
    marked = valued.filter(valued.str.contains("[.,]"))
    differs = parse_numbers(marked, "point", unit) != parse_numbers(marked, "comma", unit)
    return next(iter(marked.filter(differs)), None)
