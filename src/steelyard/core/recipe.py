"""A recipe: every choice that `fit` makes before it searches, as `recipe.toml` states it."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, inspect

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option
from steelyard.core.values import AnyTask, Kind

# Each format only adds keys and values, so every earlier recipe is also one of this format.
RECIPE_FORMAT = 3

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]
Codes = tuple[int | float | str, ...]  # the numbers or words that stand for a missing value
Clock = Literal["m:ss", "h:mm:ss"]
EffortName = Literal["quick", "standard", "best"]
BlankMeaning = Literal["no-tag", "unlabelled"]
SplitScheme = Literal["auto", "random", "blocks"]
Norm = Literal["l1", "l2", "none"]
TermWeighting = Literal["tf-idf", "counts", "binary"]
IdfForm = Literal["smooth", "textbook", "plain"]
Stemming = Literal["none", "porter", "snowball", "lemma"]
EmbeddingForm = Literal["plain", "standard", "layers", "scores", "tokens"]
SelectionMethod = Literal[
    "none", "variance", "chi2", "f-test", "mutual-information", "l1", "model", "rfe"
]
_Length = Annotated[int, Meta(ge=1, le=8)]
_Count = Annotated[int, Meta(ge=1)]
NgramRange = tuple[_Length, _Length]


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a recipe or a model file, in which a mistyped key is an error."""


class Steps(Part, frozen=True):
    """How columns become features. A recipe gives these keys for all, a column, or a grid."""

    # Text
    words: NgramRange | Literal["none"] = (1, 2)
    characters: NgramRange | Literal["none"] = (1, 3)
    weighting: TermWeighting = "tf-idf"
    idf: IdfForm = "smooth"
    sublinear: bool = True
    text_norm: Norm = "l2"
    min_texts: _Count = 1
    max_terms: _Count = 300_000
    stop_words: str | tuple[str, ...] = "none"  # or "built-in", a file, or the words
    dictionary: str | tuple[str, ...] = "none"  # or a file, or the words
    stem: Stemming = "none"
    encoder: str = "none"  # or "auto", a name or a folder
    embedding: EmbeddingForm = "plain"
    # Numbers
    scale: Literal["standard", "min-max", "rank", "binarize", "none"] = "standard"
    range: tuple[float, float] = (0.0, 1.0)
    above: float = 0.0
    # Categories
    encode: Literal["one-of-k", "target", "both", "hash"] = "one-of-k"
    smoothing: Annotated[float, Meta(gt=0)] = 10.0
    separator: Annotated[str, Meta(min_length=1)] = "none"  # between several choices in a cell
    # The whole matrix, in this order
    select: SelectionMethod = "none"
    keep: _Count = 100
    reduce: Literal["none", "pca", "svd", "lda"] = "none"
    components: _Count = 50
    normalize: Norm = "none"

    def __post_init__(self) -> None:
        for key in ("words", "characters", "range"):
            ends = getattr(self, key)
            if ends != "none" and ends[0] > ends[1]:
                raise ValueError(f"`{key}` is [least, most]")


WHOLE_MATRIX_KEYS = ("select", "keep", "reduce", "components", "normalize")


class Column(Part, frozen=True, omit_defaults=True):
    """An input column, and how its cells are written."""

    name: str
    kind: Kind
    decimal: DecimalMark | None = None
    unit: str | None = None
    multiple: str | None = None  # such as %, in which most cells were written; only for showing
    dates: DateOrder | None = None
    clock: Clock | None = None  # how its times were written, if not as h:mm
    offset: Annotated[int, Meta(gt=-1440, lt=1440)] | None = None  # minutes ahead of UTC
    unix_time: bool = False
    blanks: tuple[str, ...] = ()  # its own words for "none", among numbers or dates
    legacy: bool = False  # read as 0.1.0 did, which knew fewer ways to write a value
    optional: bool = False  # a table to predict may lack it
    missing: Codes | None = None  # if None, `fit` looks for codes, and a model reads none
    steps: dict[str, Any] = {}
    mask: tuple[str, ...] = ()  # phrases that are taken out of every cell
    # A pair is no column of the table. It compares two, and reads both as text.
    of: tuple[str, str] | None = None
    ordered: bool = False  # whether it matters which of them is which

    def __post_init__(self) -> None:
        if (self.kind == "pair") != (self.of is not None):
            raise ValueError("a pair, and only a pair, names two columns with `of`")
        if self.mask and self.kind not in ("text", "category", "pair"):
            raise ValueError("only a text, a category or a pair can have a `mask`")

    @property
    def sources(self) -> tuple[str, ...]:
        """The table's columns that it is read from."""
        return self.of or (self.name,)

    @property
    def has_texts(self) -> bool:
        return self.kind in ("text", "pair")


def sides_beside(columns: Sequence[Column]) -> list[Column]:
    """Return, as texts, those columns of the pairs that are not among these columns themselves."""
    names = {column.name for column in columns}
    sides = dict.fromkeys(name for column in columns for name in column.of or ())
    return [Column(name, "text") for name in sides if name not in names]


_Share = Annotated[float, Meta(gt=0, le=0.5)]


class Split(Part, frozen=True):
    scheme: SplitScheme = "auto"  # which lets the audit choose, unless a group or a time is given
    test_share: _Share | None = None  # a fifth, unless the effort tests every row
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1
    stratify: bool = True
    validation_share: _Share | None = None  # one validation set in place of folds
    outer_folds: Annotated[int, Meta(ge=2, le=100)] | None = None  # nested, in place of one test
    search_rows: Annotated[int, Meta(ge=100)] = 60_000  # of more, a sample chooses the candidate
    group: str | None = None
    time: str | None = None


class Range(Part, frozen=True, rename={"start": "from", "end": "to"}):
    """Values spaced evenly, on a line or on a logarithmic scale."""

    start: float
    end: float
    steps: Annotated[int, Meta(ge=2, le=1000)]
    log: bool = False

    def __post_init__(self) -> None:
        if self.log and min(self.start, self.end) <= 0:
            raise ValueError("a logarithmic range must stay above 0")


class Grid(Part, frozen=True):
    """A learner, and the values to try of each of its settings and of any of the steps."""

    learner: str
    grid: dict[str, Any] = {}


_Least = Annotated[float, Meta(gt=0, le=1)]
OUTCOMES = ("fp", "fn", "tp", "tn")
Costs = dict[str, float]


class Goal(Part, frozen=True, omit_defaults=True):
    """What a threshold is to achieve."""

    cost: Costs | None = None
    min_precision: _Least | None = None
    min_recall: _Least | None = None


class Recipe(Part, frozen=True, kw_only=True):
    """The whole recipe. `fit` infers whatever is left as None."""

    format: int
    target: str = ""  # `split` and `features` need none
    tag_columns: tuple[str, ...] | None = None  # a column for each tag or field, in its place
    task: AnyTask | None = None
    separator: str | None = None  # between tags
    blank: BlankMeaning | None = None  # among tags
    positive: str | int | None = None
    metric: str | None = None
    cost: Costs | None = None
    min_precision: _Least | None = None
    min_recall: _Least | None = None
    weight: str | None = None
    weak: str | None = None  # the column of a machine's labels
    seed: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    effort: EffortName | None = None
    refit: bool | None = None
    blend: bool | None = None
    keep: tuple[str, ...] = ()  # columns that are used even if they look like ids or leaks
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    missing: Codes | None = None  # of every column, in place of their own
    target_missing: Codes | None = None
    tested_on: str | None = None  # the name of a test file, which a rerun must be given again
    budget: Annotated[float, Meta(gt=0)] | None = None
    split: Split = Split()
    steps: Steps = Steps()
    columns: tuple[Column, ...] | None = None
    candidates: Annotated[tuple[Grid, ...], Meta(min_length=1)] | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return self.tag_columns or ((self.target,) if self.target else ())

    @property
    def goal(self) -> Goal | None:
        goal = Goal(self.cost, self.min_precision, self.min_recall)
        return None if goal == Goal() else goal

    def to_toml(self) -> bytes:
        return msgspec.toml.encode(_without_none(msgspec.to_builtins(self)))


def needs_test_file(name: str) -> InputError:
    test = option("test")
    return InputError(
        Phrase(f"This recipe was tested on {name}.", f"这份配方是在 {name} 上测试的。"),
        hint=Phrase(
            f"Give {test} again, or delete tested_on.", f"请再次给出 {test}，或删去 tested_on。"
        ),
    )


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value


def parse_recipe(content: bytes, name: str, encoder: str = "none") -> Recipe:
    """`encoder` is for a recipe whose steps do not say."""
    try:
        fields = msgspec.toml.decode(content.decode("utf-8-sig"))
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError(
            Phrase(
                f"{name} is not TOML in UTF-8: {error}.", f"{name} 不是 UTF-8 的 TOML：{error}。"
            )
        ) from error
    version = fields.get("format")
    if isinstance(version, int) and version > RECIPE_FORMAT:
        raise InputError(
            Phrase(
                f"{name} has recipe format {version}; this Steelyard reads {RECIPE_FORMAT}.",
                f"{name} 的配方格式为 {version}，当前 Steelyard 只能读取 {RECIPE_FORMAT}。",
            ),
            hint=Phrase("Upgrade Steelyard.", "请升级 Steelyard。"),
        )
    recipe = checked(fields, Recipe, name)
    if recipe.format < 3 and recipe.effort == "best" and recipe.split.test_share == 0.2:
        # Those formats always wrote the share, and `best` took 0.2 for none.
        split = msgspec.structs.replace(recipe.split, test_share=None)
        recipe = msgspec.structs.replace(recipe, split=split)
    if "encoder" in fields.get("steps", ()):
        return recipe
    return msgspec.structs.replace(
        recipe, steps=overridden(recipe.steps, {"encoder": encoder}, name)
    )


T = TypeVar("T")


def checked(value: Any, kind: type[T], where: str) -> T:
    """Return the value as that type, or raise an error that names the key and what it allows."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        path = path.rstrip("`").lstrip(".")
        expected = inspect.type_info(kind)
        for key in re.findall(r"[a-z_]+|\[", path):
            expected = _inside(expected, key)
        place = f"{where}, {path}" if path else where
        allowed = _describe(expected)
        raise InputError(
            Phrase(f"{place}: {problem}.", f"{place}：{problem}。"),
            hint=Phrase(f"Allowed: {allowed}.", f"允许的取值：{allowed}。"),
        ) from error


def _inside(kind: inspect.Type, key: str) -> inspect.Type:
    for member in getattr(kind, "types", [kind]):
        if isinstance(member, inspect.StructType) and key != "[":
            return next(field.type for field in member.fields if field.encode_name == key)
        if isinstance(member, inspect.VarTupleType):
            return member.item_type
    return kind


def _describe(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.UnionType):
        return " or ".join(_describe(t) for t in kind.types if not isinstance(t, inspect.NoneType))
    if isinstance(kind, inspect.StructType):
        return ", ".join(field.encode_name for field in kind.fields)
    if isinstance(kind, inspect.LiteralType):
        return ", ".join(map(repr, kind.values))
    if isinstance(kind, inspect.TupleType):
        return f"[{', '.join(map(_describe, kind.item_types))}]"
    if isinstance(kind, inspect.VarTupleType):
        return f"[{_describe(kind.item_type)}, ...]"
    signs = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
    limits = [
        f"{signs[key]} {end:g}" for key in signs if (end := getattr(kind, key, None)) is not None
    ]
    name = type(kind).__name__.removesuffix("Type").lower()
    return f"{name} {' and '.join(limits)}".strip()


def overridden(steps: Steps, changes: dict[str, Any], where: str) -> Steps:
    return checked(msgspec.structs.asdict(steps) | changes, Steps, where) if changes else steps


Settings = dict[str, Any]
