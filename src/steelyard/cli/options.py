"""Arguments and options that several commands share."""

from collections.abc import Callable, Mapping
from functools import cache
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from steelyard.core.messages import Lang
from steelyard.core.options.checks import Kinds, MissingValues, Names, PairsGiven
from steelyard.core.options.declaring import About, unpacked
from steelyard.core.options.shared import GoalOptions, ReadOptions

THRESHOLDS = "Thresholds, for two classes"
_PANELS = {
    **dict.fromkeys(GoalOptions.__annotations__, THRESHOLDS),
    **dict.fromkeys(ReadOptions.__annotations__, "Reading the file"),
}
_LISTED_LAST = ("seed", "jobs", "cluster", "force", "lang", "json")

DataArgument = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, Excel, Parquet or JSON Lines file, or a folder of parts; or "
        "sample:reviews, sample:complaints, sample:complaints-zh, sample:comments, sample:iris, "
        "sample:breast-cancer, sample:digits or sample:diabetes.",
    ),
]
TargetOption = Annotated[
    list[str] | None,
    Option(metavar="COL", help="The column to predict. Repeat it for each tag or field."),
]
SeparatorOption = Annotated[
    str | None,
    Option(metavar="MARK", help="The mark between a cell's tags. Inferred if not given."),
]
LabelsOption = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Filled-in suggestions or suspect labels to use. Repeatable."),
]
SeedOption = Annotated[
    int | None, Option(metavar="N", help="Seeds all that is random. Default: 0.")
]
RecipeOption = Annotated[
    Path | None, Option(metavar="FILE", help="Follow a recipe.toml; other options override it.")
]
EncoderOption = Annotated[
    str | None,
    Option(
        metavar="auto|none|NAME",
        help="The pretrained model that reads texts' meaning. In fit, the default is auto.",
    ),
]
ModelArgument = Annotated[Path, Argument(metavar="MODEL", help="A model.steelyard that fit wrote.")]
JobsOption = Annotated[
    int | None, Option(metavar="N", help="Cores to use; changes no result. Default: all.")
]
ClusterOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster, or on a `local` one.")
]
ForceOption = Annotated[bool, Option("--force", help="Replace earlier output.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
LanguageOption = Annotated[Lang, Option(help="The language of reports and messages.")]


def parameters_of(function: Callable[..., None], panels: Mapping[str, str] = {}) -> list[Parameter]:
    """Return a command's parameters, with an option for each keyword that it unpacks.

    `panels` gives the heading that `--help` lists an option under.
    """
    own, keywords = unpacked(function)
    more = [_option(name, *declared, panels.get(name)) for name, declared in keywords.items()]
    last = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name in _LISTED_LAST]
    first = [p for p in own if p.name not in _LISTED_LAST]
    return [*first, *more, *last]


@cache  # many commands share each option, and all are built at every start
def _option(name: str, kind: Any, about: About, panel: str | None) -> Parameter:
    flags = [f"--{name.replace('_', '-')}"] if kind is bool else []  # without Typer's --no-... twin
    panel = _PANELS.get(name, panel)
    option = Option(*flags, metavar=about.metavar, help=about.help, rich_help_panel=panel)
    if kind in (MissingValues, Names, Kinds, PairsGiven):
        kind = list[str] | None
    elif kind is Any or str in get_args(kind):  # Python may take objects too, such as a table
        kind = Path | None if about.metavar == "FILE" else str | None
    annotation = Annotated[kind, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=about.default, annotation=annotation)


def with_parameters(
    function: Callable[..., None], parameters: list[Parameter]
) -> Callable[..., None]:
    """Show Typer these parameters in place of the function's."""
    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function
