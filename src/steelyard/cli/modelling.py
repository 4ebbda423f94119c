"""The commands that make and use a model."""

from pathlib import Path
from typing import Annotated, Literal, Unpack

from typer import Argument, Option

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.core.messages import Phrase, counted
from steelyard.core.options.shared import (
    FeatureOptions,
    FitOptions,
    InspectOptions,
    PredictOptions,
    SplitFileOptions,
    SuggestOptions,
)
from steelyard.core.recipe import EffortName


def fit(
    data: shared.DataArgument,
    target: shared.TargetOption = None,
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder.")] = Path("steelyard-run"),
    labels: shared.LabelsOption = None,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="What to optimize. Default: macro_f1, micro_f1 or rmse."),
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Test on this file, which is never trained on.")
    ] = None,
    recipe: shared.RecipeOption = None,
    effort: Annotated[
        EffortName | None, Option(help="How much work to spend. Default: standard.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop in time, and keep the best so far.")
    ] = None,
    encoder: shared.EncoderOption = None,
    refit: Annotated[
        bool | None,
        Option(help="Refit on all rows after the test (default), or keep the tested model."),
    ] = None,
    seed: shared.SeedOption = None,
    jobs: shared.JobsOption = None,
    cluster: shared.ClusterOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[FitOptions],
) -> None:
    """Train a model, test it, and write a report."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.fit(**options, progress=progress)
    if result.resumed:
        resumed = Phrase(
            f"Resumed an interrupted run, and reused {counted(result.resumed, 'finished fit')}.",
            f"已从中断处继续，沿用了 {result.resumed:,} 次已完成的拟合。",
        )
        console.tell(resumed.say(lang))
    console.finish(result, json, lang, [out / "report.html", out / "model.steelyard"])


def predict(
    model: shared.ModelArgument,
    data: shared.DataArgument,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=".csv, .tsv, .xlsx, .parquet or .jsonl. Default: print CSV."),
    ] = None,
    jobs: shared.JobsOption = None,
    cluster: shared.ClusterOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[PredictOptions],
) -> None:
    """Add a model's predictions to a table."""
    options = console.keywords(locals())
    printer = None if out or json else console.RowPrinter()
    with console.progress_bar(lang, prints_rows=bool(printer)) as progress:
        result = steelyard.predict(**options, each_batch=printer, progress=progress)
    console.finish_table(result, json, lang, bool(printer))


def explain(
    model: shared.ModelArgument,
    data: shared.DataArgument,
    row: Annotated[
        int | None,
        Option(metavar="N", help="Write one row as a page. N is as a spreadsheet numbers it."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A table, or an .html page. Default: print CSV, or row-N.html."
        ),
    ] = None,
    jobs: shared.JobsOption = None,
    cluster: shared.ClusterOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[PredictOptions],
) -> None:
    """Give each column's effect on each row's answer."""
    out = Path(f"row-{row}.html") if out is None and row is not None else out
    options = console.keywords(locals())
    printer = None if out or json else console.RowPrinter()
    with console.progress_bar(lang, prints_rows=bool(printer)) as progress:
        result = steelyard.explain(**options, each_batch=printer, progress=progress)
    console.finish_table(result, json, lang, bool(printer))


def suggest(
    data: shared.DataArgument,
    target: Annotated[list[str], Option(metavar="COL", help="The column of labels, partly blank.")],
    count: Annotated[int, Option(metavar="N", help="The number of rows to suggest.")] = 100,
    out: Annotated[
        Path, Option(metavar="FILE", help="The sheet. An .xlsx has a drop-down of the classes.")
    ] = Path("to-label.xlsx"),
    labels: shared.LabelsOption = None,
    encoder: shared.EncoderOption = None,
    seed: shared.SeedOption = None,
    jobs: shared.JobsOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[SuggestOptions],
) -> None:
    """Write a sheet of the rows most worth labelling next."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.suggest(**options, progress=progress)
    console.finish(result, json, lang)


def inspect(
    data: shared.DataArgument,
    target: Annotated[
        list[str] | None, Option(metavar="COL", help="Also show the task that this column sets.")
    ] = None,
    labels: shared.LabelsOption = None,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[InspectOptions],
) -> None:
    """Show how a file is read, and each column's kind."""
    console.finish(steelyard.inspect(**console.keywords(locals())), json, lang)


def split(
    data: shared.DataArgument,
    target: Annotated[
        list[str] | None, Option(metavar="COL", help="Stratify by this column.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: print CSV.")] = None,
    recipe: shared.RecipeOption = None,
    seed: shared.SeedOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[SplitFileOptions],
) -> None:
    """Write the test rows and folds that fit would use."""
    result = steelyard.split(**console.keywords(locals()))
    prints = not (out or json)
    if prints:
        console.RowPrinter()(result.table)
    console.finish_table(result, json, lang, prints)


def features(
    data: shared.DataArgument,
    target: Annotated[
        list[str] | None, Option(metavar="COL", help="It is not made a feature.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="FILE", help="A sparse .npz, or a table such as .csv or .parquet.")
    ] = Path("features.npz"),
    recipe: shared.RecipeOption = None,
    encoder: shared.EncoderOption = None,
    seed: shared.SeedOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[FeatureOptions],
) -> None:
    """Write the feature matrix with its names."""
    console.finish(steelyard.feature_matrix(**console.keywords(locals())), json, lang)


def charts(
    report: Annotated[Path, Argument(metavar="REPORT", help="A report.html, or its folder.")],
    format: Annotated[Literal["svg", "png"], Option(help="The kind of image.")] = "svg",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: a folder named charts, by the report.")
    ] = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
) -> None:
    """Export a report's charts as images."""
    console.show(steelyard.charts(**console.keywords(locals())), json)
