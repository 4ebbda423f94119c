"""A recipe: every choice that `fit` makes before it searches, as `recipe.toml` states it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from steelyard.errors import InputError
from steelyard.phrase import Phrase
from steelyard.results.values import Kind, Task

RECIPE_FORMAT = 1

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]
_Length = Annotated[int, Meta(ge=1, le=8)]
NgramRange = tuple[_Length, _Length]


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a recipe or a model file, in which a mistyped key is an error."""


class Column(Part, frozen=True, omit_defaults=True):
    """An input column, and how its cells are written."""

    name: str
    kind: Kind
    decimal: DecimalMark | None = None
    unit: str | None = None
    dates: DateOrder | None = None
    words: NgramRange | None = None
    characters: NgramRange | None = None

    def __post_init__(self) -> None:
        if any(lengths and lengths[0] > lengths[1] for lengths in (self.words, self.characters)):
            raise ValueError("an n-gram range is [shortest, longest]")


class Split(Part, frozen=True):
    test_share: Annotated[float, Meta(gt=0, le=0.5)] = 0.2
    folds: Annotated[int, Meta(ge=2, le=100)] = 5


class Grid(Part, frozen=True):
    """A learner, and the values to try of each of its settings."""

    learner: str
    grid: dict[str, Annotated[list[int | float | str], Meta(min_length=1)]] = {}


class Recipe(Part, frozen=True, kw_only=True, omit_defaults=True):
    """`fit` infers whatever is left as None."""

    format: int
    target: str
    task: Task | None = None
    positive: str | None = None
    metric: str | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    refit: bool | None = None
    split: Split | None = None
    columns: tuple[Column, ...] | None = None
    candidates: Annotated[tuple[Grid, ...], Meta(min_length=1)] | None = None

    def to_toml(self) -> bytes:
        return msgspec.toml.encode(self)


def parse_recipe(content: bytes, name: str) -> Recipe:
    try:
        fields = msgspec.toml.decode(content.decode("utf-8-sig"))
        version = fields.get("format")
        if isinstance(version, int) and version > RECIPE_FORMAT:
            raise InputError(
                Phrase(
                    f"{name} has recipe format {version}; this Steelyard reads {RECIPE_FORMAT}.",
                    f"{name} 的配方格式为 {version}，当前 Steelyard 只能读取 {RECIPE_FORMAT}。",
                ),
                hint=Phrase("Upgrade Steelyard.", "请升级 Steelyard。"),
            )
        return msgspec.convert(fields, Recipe)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError(
            Phrase(f"{name} is not a valid recipe: {error}.", f"{name} 不是有效的配方：{error}。"),
            hint=Phrase(
                "Start from a recipe.toml that fit wrote.",
                "请以 fit 写出的 recipe.toml 为起点修改。",
            ),
        ) from error
