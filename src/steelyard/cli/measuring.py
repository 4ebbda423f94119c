"""The commands that judge predictions and raters: score, compare, agree and shares."""

from pathlib import Path
from typing import Annotated, Literal, Unpack

from typer import Argument, Option

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.core.options.shared import CompareOptions, ReadOptions, ScoreOptions
from steelyard.core.recipe import BlankMeaning
from steelyard.core.values import RatingTask, TimeUnit

FileArgument = Annotated[
    str, Argument(metavar="FILE", help="A CSV, Excel, Parquet or JSON Lines file, or a folder.")
]
TruthOption = Annotated[
    list[str], Option(metavar="COL", help="The column of right answers, or one for each field.")
]
PredFileOption = Annotated[
    str | None, Option(metavar="FILE", help="A second file, with the predictions. Needs --id.")
]
IdOption = Annotated[str | None, Option(metavar="COL", help="The column that joins the two files.")]
OrderOption = Annotated[
    str | None, Option(metavar="A,B,C", help="The labels, from lowest to highest.")
]
AllowUnknownOption = Annotated[
    bool, Option("--allow-unknown", help="Count a label that the truth never has as wrong.")
]
ResampledGroupOption = Annotated[
    str | None, Option(metavar="COL", help="Rows that are resampled together.")
]
OutOption = Annotated[Path | None, Option(metavar="DIR", help="Write the report into this folder.")]


def _reports(out: Path | None) -> list[Path]:
    return [out / "report.html"] if out else []


def score(
    data: FileArgument,
    truth: TruthOption,
    pred: Annotated[
        list[str] | None, Option(metavar="COL", help="Predicted labels, numbers or spans.")
    ] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Raw scores: one (higher is positive), or one a class."),
    ] = None,
    proba: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Probabilities: the positive class's, or one a class."),
    ] = None,
    pred_file: PredFileOption = None,
    id: IdOption = None,
    order: OrderOption = None,
    allow_unknown: AllowUnknownOption = False,
    metric: Annotated[str | None, Option(metavar="NAME", help="The verdict's metric.")] = None,
    beta: Annotated[float | None, Option(metavar="B", help="Also give F-beta.")] = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="T", help="Call a row positive from here up.", rich_help_panel=shared.THRESHOLDS
        ),
    ] = None,
    group: ResampledGroupOption = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Also score each slice. Repeatable.")
    ] = None,
    auc_interval: Annotated[
        Literal["logit", "plain"], Option(help="The form of DeLong's interval; pROC's is plain.")
    ] = "logit",
    seed: shared.SeedOption = None,
    out: OutOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[ScoreOptions],
) -> None:
    """Evaluate any model's predictions, with intervals."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.score(**options, progress=progress)
    console.finish(result, json, lang, _reports(out))


def compare(
    data: FileArgument,
    truth: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The column of right answers. Default: the models' target."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A saved model to run on the rows. Repeat it."),
    ] = None,
    pred: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A model's labels, numbers or spans. Repeat it."),
    ] = None,
    score: Annotated[
        list[str] | None, Option(metavar="COL", help="A model's raw scores. Repeat it.")
    ] = None,
    proba: Annotated[
        list[str] | None, Option(metavar="COL", help="A model's probabilities. Repeat it.")
    ] = None,
    pred_file: PredFileOption = None,
    id: IdOption = None,
    order: OrderOption = None,
    allow_unknown: AllowUnknownOption = False,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Default: roc_auc, accuracy or rmse. Repeatable."),
    ] = None,
    group: ResampledGroupOption = None,
    seed: shared.SeedOption = None,
    out: OutOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[CompareOptions],
) -> None:
    """Say whether one model is really better, on the same rows."""
    console.finish(steelyard.compare(**console.keywords(locals())), json, lang, _reports(out))


def agree(
    data: FileArgument,
    item: Annotated[str | None, Option(metavar="COL", help="What was rated.")] = None,
    rater: Annotated[str | None, Option(metavar="COL", help="In a long table: who rated.")] = None,
    label: Annotated[str | None, Option(metavar="COL", help="In a long table: the rating.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="COL", help="In a wide table: a rater. Repeatable.")
    ] = None,
    order: OrderOption = None,
    level: Annotated[
        Literal["nominal", "ordinal", "interval"] | None,
        Option(help="Names, ranks or amounts. Inferred if not given."),
    ] = None,
    task: Annotated[
        RatingTask | None,
        Option(help="One label a rating, a set of tags, or spans. Inferred if not given."),
    ] = None,
    separator: shared.SeparatorOption = None,
    blank: Annotated[
        BlankMeaning | None, Option(help="What a blank among tags means. Default: unlabelled.")
    ] = None,
    seed: shared.SeedOption = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the report and consensus labels here.")
    ] = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[ReadOptions],
) -> None:
    """Measure how far raters agree, and find consensus labels."""
    console.finish(steelyard.agree(**console.keywords(locals())), json, lang, _reports(out))


def shares(
    data: FileArgument,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A saved model to run on the rows.")
    ] = None,
    pred: Annotated[
        str | None, Option(metavar="COL", help="In place of a model: anyone's predicted labels.")
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="COL", help="People's labels, of some rows drawn at random.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Also for each period, shop or other value.")
    ] = None,
    period: Annotated[
        TimeUnit | None, Option(help="For a column of dates. Chosen if not given.")
    ] = None,
    margin: Annotated[
        float, Option(metavar="P", help="Say how many more rows to check for this margin.")
    ] = 0.05,
    separator: shared.SeparatorOption = None,
    out: OutOption = None,
    jobs: shared.JobsOption = None,
    force: shared.ForceOption = False,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
    **unpacked: Unpack[ReadOptions],
) -> None:
    """Give each class's true share, corrected for the predictions' mistakes."""
    options = console.keywords(locals())
    with console.progress_bar(lang) as progress:
        result = steelyard.shares(**options, progress=progress)
    console.finish(result, json, lang, _reports(out))
