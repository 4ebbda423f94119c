"""Arguments and options that several commands share."""

from collections.abc import Callable, Mapping
from functools import cache
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from steelyard.core.keywords import About, ReadOptions, unpacked
from steelyard.core.messages import Lang
from steelyard.core.options import MissingValues
from steelyard.core.recipe import BlankMeaning, SplitScheme
from steelyard.core.values import TaskName

THRESHOLDS = "Thresholds, for two classes"
_READING = "Reading the file"

DataArgument = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, Excel, Parquet or JSON Lines file, or a folder of parts; or "
        "sample:reviews, sample:iris, sample:breast-cancer, sample:digits or sample:diabetes.",
    ),
]
TargetOption = Annotated[
    list[str] | None,
    Option(metavar="COL", help="The column to predict. Repeat it for a yes/no column a tag."),
]
SeparatorOption = Annotated[
    str | None,
    Option(metavar="MARK", help="The mark between a cell's tags. Inferred if not given."),
]
BlankOption = Annotated[
    BlankMeaning | None, Option(help="What a blank cell among tags means. Inferred if not given.")
]
LabelsOption = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Filled-in suggestions or suspect labels to use. Repeatable."),
]
TaskOption = Annotated[TaskName | None, Option(help="Inferred from the target if not given.")]
PositiveOption = Annotated[
    str | None,
    Option(metavar="LABEL", help="The class to find. Default: 1, true, yes or 是, else the rarer."),
]
CostOption = Annotated[
    str | None,
    Option(metavar="fp=1,fn=5", help="Find the cheapest threshold.", rich_help_panel=THRESHOLDS),
]
MinPrecisionOption = Annotated[
    float | None,
    Option(metavar="P", help="Find the best with this precision.", rich_help_panel=THRESHOLDS),
]
MinRecallOption = Annotated[
    float | None,
    Option(metavar="R", help="Find the best with this recall.", rich_help_panel=THRESHOLDS),
]
WeightOption = Annotated[str | None, Option(metavar="COL", help="Each row's weight.")]
SeedOption = Annotated[
    int | None, Option(metavar="N", help="Seeds all that is random. Default: 0.")
]
DropOption = Annotated[
    list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")
]
KeepOption = Annotated[
    list[str] | None, Option(metavar="COL", help="Use a column taken for an id or a leak.")
]
KindOption = Annotated[
    list[str] | None,
    Option(metavar="COL=KIND", help="Read a column as number, category, text, date or id."),
]
SplitOption = Annotated[
    SplitScheme | None,
    Option(help="auto (default) splits by subject, time or blocks where the rows need it."),
]
GroupOption = Annotated[
    str | None, Option(metavar="COL", help="Keep rows with the same value on one side of a split.")
]
TimeOption = Annotated[
    str | None, Option(metavar="COL", help="Always predict later rows from earlier.")
]
TestShareOption = Annotated[
    float | None,
    Option(metavar="P", help="Hold out this share of the rows for one test, such as 0.2."),
]
FoldsOption = Annotated[int | None, Option(metavar="K", help="Cross-validation folds. Default: 5.")]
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
    return own + [_option(name, *each, panels.get(name)) for name, each in keywords.items()]


@cache  # many commands share each option, and all are built at every start
def _option(name: str, kind: Any, about: About, panel: str | None) -> Parameter:
    flags = [f"--{name.replace('_', '-')}"] if kind is bool else []  # without Typer's --no-... twin
    panel = _READING if name in ReadOptions.__annotations__ else panel
    option = Option(*flags, metavar=about.metavar, help=about.help, rich_help_panel=panel)
    if kind == MissingValues:
        kind = list[str] | None
    elif kind is Any or str in get_args(kind):  # Python may take objects too, such as a table
        kind = Path | None if about.metavar == "FILE" else str | None
    annotation = Annotated[kind, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=about.default, annotation=annotation)


def with_parameters(function: Callable[..., None], own: list[Parameter]) -> Callable[..., None]:
    """Show Typer these parameters in place of the function's."""
    function.__signature__ = Signature(own)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in own}
    return function
