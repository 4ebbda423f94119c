"""The path of a fit: read, type, audit, split, search, test, refit, report."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Protocol, TypeVar

from msgspec import structs

from steelyard.audit.copies import find_copies
from steelyard.core.concurrency.deadline import deadline_after
from steelyard.core.concurrency.parallel import thread_count, training_threads
from steelyard.core.concurrency.workers import workers_for
from steelyard.core.files.atomic import claimed
from steelyard.core.messages import Phrase
from steelyard.core.options.checks import PathLike
from steelyard.core.options.declaring import picked
from steelyard.core.options.shared import DatasetOptions, ReadOptions
from steelyard.core.recipe import Recipe
from steelyard.core.values import Progress
from steelyard.features.prepared import on_threads, segment_on
from steelyard.io.reader import Data
from steelyard.labelling.corrections import LabelSource
from steelyard.model.file import model_bytes
from steelyard.model.model import Model
from steelyard.schema.inputs import by_source
from steelyard.search.ranges import learn_ranges
from steelyard.search.running.checkpoints import Checkpoints
from steelyard.search.running.scheduler import Resources
from steelyard.search.selection import search
from steelyard.search.space.encoders import AUTO, UNAVAILABLE
from steelyard.search.trends import with_trends
from steelyard.search.winner import SearchResult
from steelyard.training.audited import audit_rows, problem_of
from steelyard.training.evaluation import evaluate
from steelyard.training.finishing import finished_model
from steelyard.training.holdout import hold_out, hold_out_file, with_test_rows
from steelyard.training.interpretation.words import telling_words
from steelyard.training.result import RUN_FILES
from steelyard.training.review import review
from steelyard.training.selection import (
    select,
    tested_predictions,
    train_winner,
)
from steelyard.training.setup.config import without_encoders
from steelyard.training.setup.dataset import (
    Dataset,
    fingerprint,
    read_dataset,
    require_enough_rows,
    with_defaults,
    with_test_file,
)
from steelyard.training.setup.memory import fits_twice, require_memory
from steelyard.training.summary import describe_saved, predictions_table, summarize
from steelyard.training.user_estimators import UserEstimator, compare_estimators


class _HasFiles(Protocol):
    def files(self) -> dict[str, bytes]: ...


Report = TypeVar("Report", bound=_HasFiles)


def run_fit(
    data: Data,
    recipe: Recipe,
    report: Callable[..., Report],
    *,
    options: DatasetOptions,
    test: Data,
    labels: Sequence[LabelSource],
    estimators: Sequence[UserEstimator],
    deadline: float,
    out: PathLike | None,
    force: bool,
    sources: Sequence[Path | None],
    jobs: int | None,
    cluster: Any,
    progress: Progress,
) -> Report:
    """Fit and test a model. `report` makes the result, while the output folder is still held."""
    with ExitStack() as stack:
        workers = None if cluster is None else stack.enter_context(workers_for(cluster, jobs))

        # Type the columns.
        dataset = read_dataset(data, recipe, options, labels)
        require_enough_rows(dataset.target)
        dataset = with_defaults(dataset)
        test_file = None
        if test is not None:
            dataset, test_file = with_test_file(dataset, test, picked(options, ReadOptions))
        require_memory(dataset)
        recipe = dataset.recipe
        outputs = None
        checkpoints = None
        if out is not None:
            folder = Path(out).expanduser()
            command = fingerprint(dataset, test_file)
            claim = claimed(folder, RUN_FILES, force=force, inputs=sources, command=command)
            outputs = stack.enter_context(claim)
            checkpoints = Checkpoints(outputs.kept, command)

        # Audit the rows for copies, subjects and timelines.
        threads = stack.enter_context(training_threads(jobs))
        progress(Phrase("Preparing the columns", "准备各列"), 0, 0)
        segment = partial(segment_on, workers) if workers else on_threads(thread_count(jobs))
        values = with_test_rows(dataset, test_file)
        copies = find_copies(dataset.inputs.columns, values)
        audited = audit_rows(dataset, values, copies, segment, threads, is_split=test_file is None)

        # Split.
        if test_file is None:
            holdout = hold_out(audited.whole, audited.split, recipe)
        else:
            holdout = hold_out_file(audited.whole, dataset, test_file, values, copies)

        # Leave out the leaks, and search.
        resources = Resources(threads, progress, deadline, workers, checkpoints)
        selection = select(holdout, recipe, resources)

        # Refit and test.
        refits = bool(recipe.refit) and len(selection.training) < len(holdout.whole)
        tested, model = train_winner(
            selection,
            holdout.whole if refits else None,
            dataset,
            audited.saved_subject,
            resources,
            at_once=fits_twice(dataset),
            averaging=holdout.tests_the_winner,
        )
        progress(Phrase("Checking the result", "检查结果"), 0, 0)
        predictions, outcomes = tested_predictions(holdout, selection, tested, recipe, resources)
        has_time = monotonic() < deadline
        evaluation = evaluate(audited, holdout, selection, tested, predictions, outcomes, threads)
        others, failures = compare_estimators(
            estimators,
            by_source(dataset.inputs.columns, values),
            holdout,
            selection,
            evaluation,
            recipe.steps,
        )
        checked = review(
            dataset,
            audited,
            holdout,
            selection,
            tested,
            evaluation,
            failures,
            threads if has_time else None,
        )

        # Report.
        rows = len(holdout.whole if refits else selection.training)
        file = model_bytes(model)
        saved = describe_saved(
            model, file, selection.found.winner, rows, refit=refits or not holdout.tests_the_winner
        )
        words = telling_words(selection.found.problem, tested)
        result = report(
            summary=summarize(
                dataset,
                audited,
                holdout,
                selection,
                model,
                saved,
                evaluation,
                checked,
                words,
                others,
            ),
            inputs=sources,
            model=model,
            model_file=file,
            recipe=structs.replace(
                _as_followed(recipe, selection.found),
                tested_on=test_file.table.source.name if test_file else None,
                # Each search chose its own defaults, which one list could not repeat.
                candidates=recipe.candidates if holdout.searches > 1 else selection.found.grids,
            ),
            test_predictions=predictions_table(dataset, holdout, predictions),
            suspects=checked.suspects,
            audit=checked.checks,
            resumed=checkpoints.resumed if checkpoints else 0,
        )
        if outputs:
            progress(Phrase("Writing the report", "生成报告"), 0, 0)
            outputs.write(result.files())
        return result


def _as_followed(recipe: Recipe, found: SearchResult) -> Recipe:
    """A rerun is to give the same model, even where the encoder can be had."""
    was_missing = any(finding.code == UNAVAILABLE for finding in found.findings)
    return without_encoders(recipe, AUTO) if was_missing else recipe


def train_without_test(dataset: Dataset, jobs: int | None) -> tuple[Model, SearchResult]:
    """Search and train on all the rows and columns, for a caller who does the testing."""
    deadline = deadline_after(dataset.recipe.budget)
    dataset = with_defaults(dataset)
    require_memory(dataset)
    columns, values = dataset.inputs.columns, dataset.inputs.values
    segment = on_threads(thread_count(jobs))
    problem = problem_of(dataset, values, find_copies(columns, values), segment)
    with training_threads(jobs) as threads:
        found = search(problem, dataset.recipe, Resources(threads, deadline=deadline))
        model = found.train(problem, threads, deadline - monotonic())
        ranges = learn_ranges(found.validation, problem, None)
        model = with_trends(model, ranges, problem, blends=bool(dataset.recipe.blend))
        return finished_model(model, dataset, problem, found), found
