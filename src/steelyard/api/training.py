"""`steelyard.fit`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from steelyard.api.reported import Reported
from steelyard.audit.checks import CheckResult
from steelyard.core.errors import InputError, not_together
from steelyard.core.messages import Lang, option
from steelyard.core.options.checks import Names, PathLike
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import FitOptions
from steelyard.core.recipe import EffortName, Recipe
from steelyard.core.values import Progress, no_progress
from steelyard.io.reader import Data, path_of
from steelyard.io.writer import table_bytes
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.model.model import Model
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.fit import fit_charts
from steelyard.report.charts.renderer import warm_up
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import fit_text
from steelyard.training.fit import run_fit
from steelyard.training.result import FitSummary
from steelyard.training.setup.config import default_encoder, resolve_recipe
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
    metric: str | None = None,
    test: Data = None,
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
    **options: Unpack[FitOptions],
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
    metric
        The metric that the answers are tuned for. Default: macro_f1 for classes, micro_f1 for
        tags, rmse for amounts.
    test
        A second table to test on, in place of rows of `data`. It is never trained on.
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
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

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
    if test is not None and options.get("test_share") is not None:
        raise InputError(not_together(option("test"), option("test_share")))
    estimators = user_estimators(estimator, estimator_input)
    resolved = resolve_recipe(
        recipe,
        usual_encoder=default_encoder(),
        target=target,
        metric=metric,
        effort=effort,
        budget=budget,
        encoder=encoder,
        seed=seed,
        refit=refit,
        **options,
    )
    sheets = label_sources(labels)
    if out is not None:
        warm_up()
    return run_fit(
        data,
        resolved,
        partial(FitResult, lang=lang),
        options=options,
        test=test,
        labels=sheets,
        estimators=estimators,
        out=out,
        force=force,
        sources=[*map(path_of, (data, test, recipe, *sheets))],
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
