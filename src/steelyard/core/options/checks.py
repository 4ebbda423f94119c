"""Checks on what a caller passes."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import TypeAlias, cast

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase, option
from steelyard.core.recipe import Codes
from steelyard.core.values import Kind

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str] | None
Kinds: TypeAlias = Mapping[str, str] | Names
CostsGiven: TypeAlias = str | Mapping[str, float] | None
PairsGiven: TypeAlias = str | Sequence[str | Sequence[str]] | None
MissingValues: TypeAlias = str | float | Sequence[str | float] | None


def names(given: Names) -> list[str]:
    """Return one column name, or several, as a list."""
    if given is None:
        return []
    return [str(given)] if isinstance(given, str | int) else [str(name) for name in given]


def missing_codes(given: MissingValues) -> Codes | None:
    """Return each value as a number if it is one, or else as a word. "none" gives no codes."""
    if given is None:
        return None
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    codes = tuple(dict.fromkeys(_code(str(value).strip()) for value in values))
    if "none" in codes and len(codes) > 1:
        none = option("missing", "none")
        raise InputError(
            Phrase(f"{none} cannot be given with other values.", f"{none} 不能与其他取值同时使用。")
        )
    return () if "none" in codes else codes


def _code(written: str) -> int | float | str:
    try:
        number = float(written)
    except ValueError:
        return written
    # 007 is a label, and 1_000 is a number only to Python.
    if not math.isfinite(number) or re.match(r"0\d|.*_", written):
        return written
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def require_between(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(
            Phrase(f"{name} cannot be {value!r}.", f"{name} 不能是 {value!r}。"),
            hint=Phrase(
                f"Give a whole number from {least:,} to {most:,}.",
                f"请给出 {least:,} 到 {most:,} 之间的整数。",
            ),
        )


def require_share(name: str, value: float | None, *, ends: str = "(]") -> float | None:
    """Return a share as a float. `ends` tells whether 0 and 1 are allowed, as in mathematics."""
    if value is None:
        return None
    allowed = [end for end, mark in zip((0, 1), ends, strict=True) if mark in "[]"]
    if isinstance(value, Real) and (0 < value < 1 or value in allowed):
        return float(value)
    given = f"{value:g}" if isinstance(value, float) else repr(value)
    raise InputError(
        Phrase(f"{option(name)} cannot be {given}.", f"{option(name)} 不能是 {given}。"),
        hint=Phrase(
            "Give a share between 0 and 1, such as 0.9.", "请给出 0 到 1 之间的比例，如 0.9。"
        ),
    )


def require_seed(seed: int | None) -> int:
    require_between("seed", seed, 0, 2**31 - 1)
    return int(seed or 0)


def kinds_of(given: Kinds) -> dict[str, Kind]:
    """Return columns' kinds, from a mapping or from strings such as zip=category."""
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else (name.rpartition("=")[::2] for name in names(given))
    )
    kinds = dict(pairs)
    for kind in kinds.values():
        require_one_of("the kind in COL=KIND", kind, ("number", "category", "text", "date", "id"))
    return cast("dict[str, Kind]", kinds)
