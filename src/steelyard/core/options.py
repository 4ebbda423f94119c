"""Checks on what a caller passes."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TypeAlias, cast

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase
from steelyard.core.values import Kind

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str] | None
Kinds: TypeAlias = Mapping[str, str] | Names


def names(given: Names) -> list[str]:
    """Return one column name, or several, as a list."""
    if given is None:
        return []
    return [str(given)] if isinstance(given, str | int) else [str(name) for name in given]


def require_between(option: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(
            Phrase(f"{option} cannot be {value!r}.", f"{option} 不能是 {value!r}。"),
            hint=Phrase(
                f"Give a whole number from {least:,} to {most:,}.",
                f"请给出 {least:,} 到 {most:,} 之间的整数。",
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
        else (each.rpartition("=")[::2] for each in names(given))
    )
    kinds = dict(pairs)
    for kind in kinds.values():
        require_one_of("the kind in COL=KIND", kind, ("number", "category", "text", "date", "id"))
    return cast("dict[str, Kind]", kinds)
