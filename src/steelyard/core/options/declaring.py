"""From the declaration of some options to a function's signature and documentation."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_type_hints

from steelyard.core.errors import speaking
from steelyard.core.options.checks import require_between

_MOST_JOBS = 1024  # more than any one machine has, so a larger number is a slip
Options = TypeVar("Options")
F = TypeVar("F", bound=Callable[..., Any])


class About(NamedTuple):
    """What every interface says of an option."""

    help: str
    metavar: str | None = None
    default: Any = None
    pattern: str | None = None  # that a value must match if it comes over HTTP
    detail: str = ""  # that only the Python documentation adds


def declared(options: Any) -> dict[str, tuple[Any, About]]:
    """Return the type and the description of each option in a class of `shared`."""
    hints = get_type_hints(options, include_extras=True)
    return {name: get_args(hint)[:2] for name, hint in hints.items()}


def picked(given: Mapping[str, Any], options: type[Options]) -> Options:
    """Return those of the given options that one class declares."""
    return cast("Options", {name: given[name] for name in options.__annotations__ if name in given})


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
    names = {parameter.name for parameter in parameters}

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
    helps |= {name: f"{about.help} {about.detail}".strip() for name, (_, about) in shared.items()}
    entries = "".join(f"\n{name}\n{textwrap.indent(text, '    ')}" for name, text in helps.items())
    # The entry for `**options` is there for editors, which read the source.
    before, returns, after = written.partition("\n\nReturns\n")
    call.__doc__ = re.sub(r"\n\*\*\w+(\n .*)*", "", before) + entries + returns + after
    signature = inspect.signature(function).replace(parameters=parameters)
    call.__signature__ = signature  # type: ignore[attr-defined]
    return cast("F", call)
