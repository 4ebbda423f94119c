"""The commands. Each hands its options to the function of the same name."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.phrase import Phrase

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def top(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Steelyard (杆秤): from a labelled spreadsheet to a model and a number you can trust.

    Try: steelyard fit sample:reviews --target label
    """
    if version:
        print(f"steelyard {steelyard.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command()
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
    with console.progress_bar(lang) as progress:
        progress(Phrase("Starting", "启动"), 0, 0)
        result = steelyard.fit(
            data,
            target,
            out=out,
            task=task,
            positive=positive,
            metric=metric,
            drop=drop,
            keep=keep,
            folds=folds,
            recipe=recipe,
            refit=refit,
            seed=seed,
            jobs=jobs,
            force=force,
            encoding=encoding,
            sheet=sheet,
            decimal=decimal,
            dates=dates,
            lang=lang,
            progress=progress,
        )
    console.tell_findings([each for each in result.findings if each.severity == "note"], lang)
    console.show(result, json)
    report, model = out / "report.html", out / "model.steelyard"
    console.tell(Phrase(f"Wrote {report} and {model}", f"已写出 {report} 和 {model}").say(lang))


@app.command()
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
    with console.progress_bar(lang) as progress:
        result = steelyard.predict(
            model,
            data,
            out=out,
            force=force,
            encoding=encoding,
            sheet=sheet,
            decimal=decimal,
            dates=dates,
            lang=lang,
            progress=progress,
        )
    console.tell_findings(result.findings, lang)
    if out or json:
        console.show(result, json)
    else:
        console.write_csv(result.to_csv())
        console.tell(result.to_text())


@app.command()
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
    result = steelyard.inspect(
        data,
        target,
        task=task,
        positive=positive,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        dates=dates,
        lang=lang,
    )
    console.tell_findings(result.findings, lang)
    console.show(result, json)


@app.command()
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
    console.show(steelyard.charts(report, format=format, out=out, force=force, lang=lang), json)
