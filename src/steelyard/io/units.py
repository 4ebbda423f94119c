"""Amounts that are written in several units: 3岁2个月, 5'11", 1h30m, 500g beside 1kg."""

import re
from functools import cache

import polars as pl

_TIME = {
    "w wk wks week weeks 周 星期": 604_800,
    "d day days 天 日": 86_400,
    "h hr hrs hour hours 小时 个小时 时": 3600,
    "m min mins minute minutes 分 分钟 ' ′": 60,
    "s sec secs second seconds 秒 秒钟 \" '' ′′": 1,
}
_AGE = {
    "y yr yrs year years 年 岁 周岁": 365.25,
    "m mo mos month months 月 个月": 365.25 / 12,
    "w wk wks week weeks 周": 7,
    "d day days 天": 1,
}
_LENGTH = {
    "km 公里 千米": 1000,
    "m 米": 1,
    "ft feet foot 英尺 ' ′ ’": 0.3048,
    "in inch inches 英寸 \" '' ′′ ”": 0.0254,
    "cm 厘米 公分": 0.01,
    "mm 毫米": 0.001,
}
_WEIGHT = {
    "st stone": 6350.29318,
    "kg kgs 公斤 千克": 1000,
    "斤": 500,
    "lb lbs 磅": 453.59237,
    "两": 50,
    "oz 盎司": 28.349523125,
    "g 克": 1,
    "mg 毫克": 0.001,
}
_VOLUME = {"l 升": 1000, "ml 毫升": 1}
_DATA = {"tb": 2**30, "gb": 2**20, "mb": 2**10, "kb": 1}
# Each unit's size. Where two fit, as with m and ', the first wins.
_FAMILIES = [
    {unit: size for units, size in family.items() for unit in units.split()}
    for family in (_LENGTH, _TIME, _AGE, _WEIGHT, _VOLUME, _DATA)
]
KNOWN_UNITS = sorted({unit for family in _FAMILIES for unit in family}, key=lambda u: (-len(u), u))
_PART = rf"(\d+(?:\.\d+)?) ?({'|'.join(KNOWN_UNITS)})\.?,? ?(?:and |零|又)?"
_AMOUNT = rf"(?i)^(?:{_PART})+$"


def leading_units(tidied: pl.Series) -> pl.Series:
    """Return the first unit of each cell that is an amount in known units."""
    return tidied.filter(tidied.str.contains(_AMOUNT)).str.extract(f"(?i){_PART}", 2)


def converted(tidied: pl.Series, unit: str) -> pl.Series:
    """Return each amount in this unit, with null for a cell that is none, or of another sort."""
    places = tidied.str.contains(_AMOUNT).arg_true()
    amounts = [_amount(cell.lower(), unit.lower()) for cell in tidied.gather(places)]
    blank = pl.repeat(None, len(tidied), dtype=pl.Float64, eager=True)
    return blank.scatter(places, pl.Series(amounts, dtype=pl.Float64))


def _amount(cell: str, unit: str) -> float | None:
    numbers, units = zip(*re.findall(_PART, cell), strict=True)
    sizes = _sizes(units, unit)
    return sum(float(n) * size for n, size in zip(numbers, sizes, strict=True)) if sizes else None


@cache
def _sizes(units: tuple[str, ...], unit: str) -> list[float] | None:
    """Larger units come first, which tells the months of 2m3d from the minutes of 3d2m."""
    for family in _FAMILIES:
        if family.keys() >= {*units, unit}:
            sizes = [family[each] / family[unit] for each in units]
            if sizes == sorted(set(sizes), reverse=True):
                return sizes
    return None
