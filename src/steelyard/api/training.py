"""`steelyard.fit`."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from steelyard.api.reported import RunResult
from steelyard.api.spans.measuring import refuse_given
from steelyard.api.spans.training import ExtractionResult, fit_spans
from steelyard.audit.checks import CheckResult
from steelyard.core.concurrency.deadline import deadline_after
from steelyard.core.errors import InputError, not_together
from steelyard.core.messages import Lang, Phrase, option
from steelyard.core.options.checks import Names, PathLike
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import FitOptions, ReadOptions
from steelyard.core.recipe import EffortName
from steelyard.core.values import EstimatorInput, Progress, no_progress
from steelyard.extraction.fit import ExtractionJob
from steelyard.extraction.reading.opening import asks_for_extraction, open_examples
from steelyard.io.reader import Data, path_of, read_table
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.model.model import Model
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.fit import fit_charts
from steelyard.report.charts.renderer import warm_up
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import fit_text
from steelyard.training.result import FitSummary
from steelyard.training.setup.config import default_encoder, resolve_recipe
from steelyard.training.setup.memory import require_memory_to_read


@dataclass(frozen=True, repr=False)
class FitResult(RunResult[FitSummary]):
    """What `fit` returns for classes, tags and amounts."""

    model: Model
    audit: list[CheckResult]  # every check, also those that were skipped

    def draw(self) -> dict[str, Chart]:
        return fit_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return fit_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("fit.html", self.summary, self.charts, self.lang)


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
) -> FitResult | ExtractionResult:
    """Train a model, test it on rows that it never saw, and report how good it is.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        The column to predict, a yes/no column for each tag, or a column for each field
        to extract. A recipe may name it instead.
    out
        A folder for the model, the report and the other files. Without it nothing is written.
    labels
        Filled-in suggestions or suspect labels, as a file, a table or a list of them. They
        override the labels in `data`, which is not changed.
    metric
        The metric that the answers are tuned for. Default: macro_f1 for classes, micro_f1 for
        tags, rmse for amounts, span_f1 for extraction.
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
    FitResult or ExtractionResult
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
    deadline = deadline_after(resolved.budget)
    sheets = label_sources(labels)
    sources = [*map(path_of, (data, test, recipe, *sheets))]
    if out is not None:
        warm_up()
    require_memory_to_read(path_of(data))
    progress(Phrase("Reading", "读取"), 0, 0)
    table = read_table(data, picked(options, ReadOptions), expected=resolved.targets)
    running: dict[str, Any] = {"out": out, "force": force, "sources": sources}
    running |= {"jobs": jobs, "cluster": cluster, "progress": progress}
    may_extract = estimator is None or resolved.task
    if may_extract and asks_for_extraction(table, resolved, options, sheets):
        refuse_given(estimator=estimator)
        examples = open_examples(table, resolved, options, sheets)
        return fit_spans(ExtractionJob.of(examples, resolved, test, options), lang=lang, **running)
    # These bring scikit-learn and LightGBM, which an extractor need not wait for.
    from steelyard.training.fit import run_fit
    from steelyard.training.user_estimators import user_estimators

    return run_fit(
        table,
        resolved,
        partial(FitResult, lang=lang),
        options=options,
        test=test,
        labels=sheets,
        estimators=user_estimators(estimator, estimator_input),
        deadline=deadline,
        **running,
    )
