"""Amounts that are written in several units: 3岁2个月, 5'11", 1h30m, 500g beside 1kg."""

import re
from collections import Counter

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
# Each unit's size. Alone, m and ' belong to the first family that has them.
_FAMILIES = [
    {unit: size for units, size in family.items() for unit in units.split()}
    for family in (_LENGTH, _AGE, _TIME, _WEIGHT, _VOLUME, _DATA)
]
KNOWN_UNITS = sorted({unit for family in _FAMILIES for unit in family}, key=lambda u: (-len(u), u))
_PART = rf"(\d+(?:\.\d+)?) ?({'|'.join(KNOWN_UNITS)})\.?,? ?(?:and |零|又)?"
_AMOUNT = rf"(?i)^(?:{_PART})+$"
_DATE = r"年 ?\d+ ?月|月 ?\d+ ?日"
_FEWEST_TO_CONVERT = 3  # cells; fewer may be slips


def is_known(unit: str) -> bool:
    return unit.lower() in KNOWN_UNITS


def is_part_of_a_year(unit: str) -> bool:
    """Beside "6 months", a bare number is likely years."""
    return _family_of("months").get(unit.lower(), 365) < 365


def _family_of(unit: str) -> dict[str, float]:
    return next((family for family in _FAMILIES if unit.lower() in family), {})


def _are_amounts(tidied: pl.Series) -> pl.Series:
    return tidied.str.contains(_AMOUNT) & ~tidied.str.contains(_DATE)


def unit_of_mixture(valued: pl.Series) -> tuple[str, float] | None:
    """Return the unit to read several in, and the share of the amounts that open with it."""
    amounts = valued.filter(_are_amounts(valued)).str.to_lowercase()
    parts = [[unit for _, unit in re.findall(_PART, cell)] for cell in amounts]
    used = Counter(unit for units in parts for unit in units)
    if len(used) < 2 or len(parts) < _FEWEST_TO_CONVERT:
        return None
    family = max(_FAMILIES, key=lambda family: sum(used[unit] for unit in family))
    leading = Counter(units[0] for units in parts)
    # The unit must tell its family: m would be metres.
    names = [unit for unit in family if _family_of(unit) is family]
    unit = max(names, key=lambda unit: (leading[unit], used[unit]))
    return unit, leading[unit] / len(parts)


def converted(tidied: pl.Series, unit: str) -> pl.Series:
    """Return each amount in this unit, with null for a cell that is none, or of another sort."""
    family = _family_of(unit)
    places = _are_amounts(tidied).arg_true()
    amounts = [_amount(cell.lower(), family) for cell in tidied.gather(places)]
    blank = pl.repeat(None, len(tidied), dtype=pl.Float64, eager=True)
    size = family.get(unit.lower(), 1)
    return blank.scatter(places, pl.Series([a and a / size for a in amounts], dtype=pl.Float64))


def _amount(cell: str, family: dict[str, float]) -> float | None:
    parts = re.findall(_PART, cell)
    if all(unit in family for _, unit in parts):
        return sum(float(number) * family[unit] for number, unit in parts)
    return None
