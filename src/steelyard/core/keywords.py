"""The options that commands share, declared once for the command line, Python and HTTP."""

import inspect
import re
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypedDict, TypeVar, cast, get_args, get_type_hints

from steelyard.core.errors import speaking
from steelyard.core.options import MissingValues, require_between
from steelyard.core.recipe import DateOrder, DecimalMark

_MOST_JOBS = 1024  # more than any one machine has, so a larger number is a slip

F = TypeVar("F", bound=Callable[..., Any])


class About(NamedTuple):
    """What every interface says of an option."""

    help: str
    metavar: str | None = None
    default: Any = None
    pattern: str | None = None  # that a value must match if it comes over HTTP


class FileOptions(TypedDict, total=False):
    """How to find the table in a file."""

    encoding: Annotated[
        str | None,
        About(
            "The file's encoding, such as big5. Detected if not given.",
            "NAME",
            pattern=r"^[A-Za-z0-9_-]{1,20}$",
        ),
    ]
    sheet: Annotated[
        str | None, About("A workbook's sheet. Default: the first that holds the data.", "NAME")
    ]
    header: Annotated[
        int | None,
        About(
            "The row that holds the columns' names; 0 for none. Detected if not given.",
            "N",
        ),
    ]


class CellOptions(TypedDict, total=False):
    """How to read cells that could mean two things."""

    decimal: Annotated[DecimalMark | None, About("The decimal mark in 1,234: point or comma.")]
    dates: Annotated[
        DateOrder | None, About("How to read 01/02/2024: day-first, month-first or year-first.")
    ]
    missing: Annotated[
        MissingValues,
        About(
            "A number or word that means missing, such as -999; none for no codes. Repeatable. "
            "Detected if not given.",
            "VALUE",
        ),
    ]


class ReadOptions(FileOptions, CellOptions, total=False):
    """How to read a table."""


class AnswerOptions(TypedDict, total=False):
    """What to ask of a model besides its answers."""

    coverage: Annotated[
        float | None,
        About("Add a range, or the possible classes, that holds the truth so often: 0.9.", "P"),
    ]
    reasons: Annotated[int | None, About("Add each row's strongest reasons, in words.", "K")]
    threshold: Annotated[
        float | None, About("Of two classes: answer the positive one from here up.", "T")
    ]
    top: Annotated[
        int | None, About("Keep only the likeliest rows, or the highest amounts, in order.", "N")
    ]
    top_class: Annotated[
        str | None,
        About("The class to rank by. Default: the positive one, or each row's answer.", "LABEL"),
    ]


class PredictOptions(AnswerOptions, ReadOptions, total=False):
    """What to add to a table, and how to read it."""


def for_another_file(reading: ReadOptions) -> ReadOptions:
    """Return the options for a second file: written alike, but with its own sheets and titles."""
    return {**reading, "sheet": None, "header": 0 if reading.get("header") == 0 else None}


def declared(options: Any) -> dict[str, tuple[Any, About]]:
    """Return the type and the description of each option in one of the classes above."""
    hints = get_type_hints(options, include_extras=True)
    return {name: get_args(hint)[:2] for name, hint in hints.items()}


def unpacked(function: Callable[..., Any]) -> tuple[list[inspect.Parameter], dict[str, Any]]:
    """Return a function's own parameters, and those behind its `**options: Unpack[...]`."""
    *own, last = inspect.signature(function).parameters.values()
    if last.kind is not last.VAR_KEYWORD:
        return [*own, last], {}
    return own, declared(get_args(last.annotation)[0])


# These mean the same in every function, so its docstring need not repeat them.
_COMMON = {
    "seed": "Seeds all that is random. Default: 0.",
    "jobs": "The number of cores to use, which changes no result. Default: all.",
    "cluster": 'A Dask client, the address of a scheduler, or "local".',
    "force": "Replace output that exists already.",
    "lang": 'The language of reports and messages: "en" or "zh".',
    "progress": "Called with the name of a stage, the steps done and the steps in all (or 0).",
}


def public(function: F) -> F:
    """Make a function part of the Python interface.

    Its signature and `help()` spell out the shared options, an unknown keyword is refused, and
    its errors read in the language of its `lang`.
    """
    own, shared = unpacked(function)
    parameters = own + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=a.default, annotation=kind)
        for name, (kind, a) in shared.items()
    ]
    names = {each.name for each in parameters}

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - names:
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        with speaking(keywords.get("lang", "en")):
            require_between("jobs", keywords.get("jobs"), 1, _MOST_JOBS)
            return function(*arguments, **keywords)

    written = inspect.getdoc(function) or ""
    helps = {
        name: text
        for name, text in _COMMON.items()
        if name in names and f"\n{name}\n" not in written
    }
    helps |= {name: about.help for name, (_, about) in shared.items()}
    entries = "".join(f"\n{name}\n{textwrap.indent(text, '    ')}" for name, text in helps.items())
    # The entry for `**options` is there for editors, which read the source.
    before, returns, after = written.partition("\n\nReturns\n")
    call.__doc__ = re.sub(r"\n\*\*\w+(\n .*)*", "", before) + entries + returns + after
    signature = inspect.signature(function).replace(parameters=parameters)
    call.__signature__ = signature  # type: ignore[attr-defined]
    return cast("F", call)
