"""`steelyard.fit`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from steelyard.api.reported import Reported
from steelyard.audit.checks import CheckResult
from steelyard.core.errors import InputError, not_together
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, option
from steelyard.core.options import Kinds, Names, PathLike
from steelyard.core.recipe import BlankMeaning, EffortName, Recipe, SplitScheme
from steelyard.core.values import Progress, TaskName, no_progress
from steelyard.evaluation.goals import CostsGiven
from steelyard.io.reader import Data, path_of
from steelyard.io.writer import table_bytes
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.model.model import Model
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.fit import fit_charts
from steelyard.report.charts.renderer import warm_up
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import fit_text
from steelyard.training.config import default_encoder, resolve_recipe
from steelyard.training.fit import run_fit
from steelyard.training.result import FitSummary
from steelyard.training.user_estimators import EstimatorInput, user_estimators


@dataclass(frozen=True, repr=False)
class FitResult(Reported[FitSummary]):
    """What `fit` returns. `save` writes the files of a run's folder."""

    model: Model
    model_file: bytes
    recipe: Recipe
    test_predictions: pl.DataFrame
    suspects: pl.DataFrame
    audit: list[CheckResult]  # every check, also those that were skipped
    resumed: int  # fits that an interrupted run had finished

    def draw(self) -> dict[str, Chart]:
        return fit_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return fit_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("fit.html", self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        return super().files() | {
            "model.steelyard": self.model_file,
            "test-predictions.csv": table_bytes(
                self.test_predictions, Path("test-predictions.csv")
            ),
            "suspect-labels.csv": table_bytes(self.suspects, Path("suspect-labels.csv")),
            "recipe.toml": self.recipe.to_toml(),
        }


@public
def fit(
    data: Data,
    target: Names = None,
    *,
    out: PathLike | None = None,
    labels: LabelSources = None,
    task: TaskName | None = None,
    separator: str | None = None,
    blank: BlankMeaning | None = None,
    positive: str | None = None,
    metric: str | None = None,
    cost: CostsGiven = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    weight: str | None = None,
    drop: Names = None,
    keep: Names = None,
    kind: Kinds = None,
    split: SplitScheme | None = None,
    group: str | None = None,
    time: str | None = None,
    test: Data = None,
    test_share: float | None = None,
    folds: int | None = None,
    recipe: PathLike | None = None,
    effort: EffortName | None = None,
    budget: float | None = None,
    encoder: str | None = None,
    estimator: Any = None,
    estimator_input: EstimatorInput = "features",
    refit: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **reading: Unpack[ReadOptions],
) -> FitResult:
    """Train a model, test it on rows that it never saw, and report how good it is.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        The column to predict, or a yes/no column for each tag. A recipe may name it instead.
    out
        A folder for the model, the report and the other files. Without it nothing is written.
    labels
        Filled-in suggestions or suspect labels, as a file, a table or a list of them. They
        override the labels in `data`, which is not changed.
    task
        "binary", "multiclass", "multilabel" or "regression". Inferred if not given.
    separator
        The mark between a cell's tags. Inferred if not given.
    blank
        What a blank cell among tags means: "no-tag" or "unlabelled". Inferred if not given.
    positive
        Of two classes, the one to find. Default: 1, true, yes or 是, or else the rarer.
    metric
        The metric that the answers are tuned for. Default: macro_f1 for classes, micro_f1 for
        tags, rmse for amounts.
    cost
        What each mistake costs, as in {"fp": 1, "fn": 5}. The threshold is then the cheapest one.
    min_precision
        The precision that the threshold is to promise. It then finds as many rows as it can.
    min_recall
        The recall that the threshold is to promise. It then flags as few rows as it can.
    weight
        A column that says how much each row matters, in learning and in the scores.
    drop
        A column to leave out, or a list of them.
    keep
        Columns to use although they look like ids or give the target away.
    kind
        How to read some columns, as in {"zip": "category"}: number, category, text, date or id.
    split
        "auto", the default, keeps rows that depend on each other together, and predicts later rows
        from earlier ones, where a random split would flatter the score. "random" never does, and
        "blocks" tests on blocks of neighbouring rows.
    group
        A column, such as a patient's id, whose rows must stay on one side of every split.
    time
        A column of dates or numbers, or several, as in "year + month". Later rows are then always
        predicted from earlier ones.
    test
        A second table to test on, in place of rows of `data`. It is never trained on.
    test_share
        The share of the rows to hold out for one test. Default: 0.2, but each row of a small
        table is tested in turn.
    folds
        The number of cross-validation folds. Default: 5.
    recipe
        A recipe.toml to follow. The other options override it.
    effort
        How much work to spend: "quick" for trying things out, "standard", the default, or "best",
        which spends about ten times more.
    budget
        The seconds after which the search stops and keeps its best so far.
    encoder
        The pretrained model that reads the meaning of texts: "auto", the default, picks one by
        each column's language; "none" reads only their wording; or give a model's name or folder.
    estimator
        Your own scikit-learn estimator, or a dict of named ones, to compare with the winner.
    estimator_input
        What those estimators are given: Steelyard's "features", or the "table" of inputs.
    refit
        False saves the model that was tested. By default it is trained again on all the rows.
    **reading
        How to read the file: `encoding` and the like.

    Returns
    -------
    FitResult
        It has `.model`, `.metrics`, `.findings`, `.test_predictions`, `.suspects`, `.charts`,
        `.to_html()` and `.save(out)`.

    Examples
    --------
    >>> result = steelyard.fit("sample:iris", target="target")
    >>> result.task, result.scored_rows
    ('multiclass', 150)
    >>> result.metrics["accuracy"].value > 0.8
    True
    """
    if test is not None and test_share is not None:
        raise InputError(not_together(option("test"), option("test_share")))
    estimators = user_estimators(estimator, estimator_input)
    resolved = resolve_recipe(
        recipe,
        usual_encoder=default_encoder(),
        target=target,
        task=task,
        separator=separator,
        blank=blank,
        positive=positive,
        metric=metric,
        cost=cost,
        min_precision=min_precision,
        min_recall=min_recall,
        weight=weight,
        scheme=split,
        group=group,
        time=time,
        test_share=test_share,
        folds=folds,
        effort=effort,
        budget=budget,
        encoder=encoder,
        seed=seed,
        refit=refit,
    )
    if out is not None:
        warm_up()
    return run_fit(
        data,
        resolved,
        partial(FitResult, lang=lang),
        reading=reading,
        drop=drop,
        keep=keep,
        kind=kind,
        test=test,
        labels=label_sources(labels),
        estimators=estimators,
        out=out,
        force=force,
        sources=[*map(path_of, (data, test, recipe, *label_sources(labels)))],
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
