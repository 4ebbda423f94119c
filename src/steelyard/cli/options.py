"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from steelyard.phrase import Lang
from steelyard.recipe import DateOrder, DecimalMark
from steelyard.results.values import Task

_READING = "Reading the file"

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, Excel, Parquet or JSON Lines file, gzipped or not; or sample:reviews, "
        "sample:iris, sample:breast-cancer, sample:digits or sample:diabetes.",
    ),
]
Target = Annotated[str | None, Option(metavar="COL", help="The column to predict.")]
TaskName = Annotated[Task | None, Option(help="Inferred from the target if not given.")]
Positive = Annotated[
    str | None,
    Option(metavar="LABEL", help="The class to find. Default: 1, true, yes or 是, else the rarer."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds all that is random. Default: 0.")]
Force = Annotated[bool, Option("--force", help="Replace earlier output.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Language = Annotated[Lang, Option(help="The language of reports and messages.")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="Such as big5. Detected if not given.", rich_help_panel=_READING),
]
Sheet = Annotated[
    str | None,
    Option(metavar="NAME", help="Default: the first with data.", rich_help_panel=_READING),
]
Decimal = Annotated[
    DecimalMark | None, Option(help="The decimal mark, if in doubt.", rich_help_panel=_READING)
]
Dates = Annotated[
    DateOrder | None, Option(help="How to read 01/02/2024.", rich_help_panel=_READING)
]
