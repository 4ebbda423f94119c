"""The command that finds what some texts are about."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.core.options.shared import ReadOptions
from steelyard.core.values import TimeUnit


def themes(
    data: shared.DataArgument,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the report, the tables and the model here.")
    ] = None,
    column: Annotated[
        str | None, Option(metavar="COL", help="The column of texts. Default: the only one.")
    ] = None,
    count: Annotated[
        int | None, Option(metavar="N", help="How many themes. Default: as many as stand apart.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Break the themes down by dates or categories.")
    ] = None,
    period: Annotated[
        TimeUnit | None,
        Option(help="For dates. Default: by the number of rows."),
    ] = None,
    codebook: Annotated[
        Path | None, Option(metavar="FILE", help="Apply an edited themes.csv.")
    ] = None,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep this run's themes. Default: the one beside --codebook."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="auto|none|NAME", help="What reads the texts' meaning. Default: auto."),
    ] = None,
    seed: shared.SeedOption = None,
    jobs: shared.JobsOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[ReadOptions],
) -> None:
    """Find what some texts are about, with no labels."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.themes(**options, progress=progress)
    names = ["report.html", "rows.csv", *["themes.csv"] * (codebook is None), "model.steelyard"]
    console.finish(result, json, lang, [out / name for name in names] if out else [])
