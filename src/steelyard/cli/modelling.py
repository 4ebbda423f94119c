"""The commands that make and use a model."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared


def fit(
    data: shared.Data,
    target: shared.Target = None,
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder.")] = Path("steelyard-run"),
    task: shared.TaskName = None,
    positive: shared.Positive = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="What to optimize. Default: macro_f1, or rmse.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Use a column taken for an id. Repeatable.")
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="K", help="Cross-validation folds. Default: 5.")
    ] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="Run a recipe.toml; other options override it.")
    ] = None,
    refit: Annotated[
        bool | None,
        Option(help="Refit on all rows after the test (default), or keep the tested model."),
    ] = None,
    seed: shared.Seed = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Cores to use; changes no result. Default: all.")
    ] = None,
    force: shared.Force = False,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    lang: shared.Language = "en",
    json: shared.Json = False,
) -> None:
    """Train a model, test it once, and write a report."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.fit(**options, progress=progress)
    console.finish(result, json, lang, [out / "report.html", out / "model.steelyard"])


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model.steelyard that fit wrote.")],
    data: shared.Data,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=".csv, .tsv, .xlsx, .parquet or .jsonl. Default: print CSV."),
    ] = None,
    force: shared.Force = False,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    lang: shared.Language = "en",
    json: shared.Json = False,
) -> None:
    """Add a model's predictions to a table."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.predict(**options, progress=progress)
    console.tell_findings(result.findings, lang)
    if out or json:
        console.show(result, json)
    else:
        console.write_csv(result.to_csv())
        console.tell(result.to_text())


def inspect(
    data: shared.Data,
    target: Annotated[
        str | None, Option(metavar="COL", help="Also show the task that this column sets.")
    ] = None,
    task: shared.TaskName = None,
    positive: shared.Positive = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    lang: shared.Language = "en",
    json: shared.Json = False,
) -> None:
    """Show how a file is read, and each column's kind."""
    console.finish(steelyard.inspect(**console.keywords(locals())), json, lang)


def charts(
    report: Annotated[Path, Argument(metavar="REPORT", help="A report.html, or its folder.")],
    format: Annotated[Literal["svg", "png"], Option(help="The kind of image.")] = "svg",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: a folder named charts, by the report.")
    ] = None,
    force: shared.Force = False,
    lang: shared.Language = "en",
    json: shared.Json = False,
) -> None:
    """Export a report's charts as images."""
    console.show(steelyard.charts(**console.keywords(locals())), json)
