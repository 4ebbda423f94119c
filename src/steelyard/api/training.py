"""`steelyard fit`: read, split, search, test once, refit, report."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

from msgspec.structs import replace

from steelyard.api.fit_result import RUN_FILES, FitResult
from steelyard.core.atomic import claimed
from steelyard.core.errors import require_one_of
from steelyard.core.keywords import ReadOptions, for_another_file, public
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options import Kinds, Names, PathLike, kinds_of, names, require_between
from steelyard.core.parallel import local_executor, thread_count
from steelyard.core.values import Progress, TaskName, no_progress
from steelyard.core.workers import workers_for
from steelyard.features.prepared import on_threads, segment_on
from steelyard.io.reader import Data, path_of, read_table
from steelyard.io.table import free_names
from steelyard.schema.columns import ColumnReader
from steelyard.search.checkpoints import Checkpoints
from steelyard.search.scheduler import Resources
from steelyard.training.config import wished_recipe
from steelyard.training.dataset import fingerprint, plan_run
from steelyard.training.fit import Experiment, deadline_after
from steelyard.training.holdout import divide
from steelyard.training.memory import (
    bytes_free,
    bytes_to_train,
    require_memory,
    require_memory_to_read,
)
from steelyard.training.summary import Run

# Past this, the tested and the saved model are trained in turn, however much memory there is.
_AMPLE = 4 * 2**30


@public
def fit(
    data: Data,
    target: str | None = None,
    *,
    out: PathLike | None = None,
    task: TaskName | None = None,
    positive: str | None = None,
    metric: str | None = None,
    drop: Names = None,
    keep: Names = None,
    kind: Kinds = None,
    group: str | None = None,
    time: str | None = None,
    test: Data = None,
    folds: int | None = None,
    recipe: PathLike | None = None,
    budget: float | None = None,
    encoder: str | None = None,
    estimator: Any = None,
    estimator_input: Literal["features", "table"] = "features",
    refit: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **reading: Unpack[ReadOptions],
) -> FitResult:
    """Trains and tests a model of `target`. Files are written only when `out` names a folder."""
    with ExitStack() as stack:
        require_between("jobs", jobs, 1, 1024)
        require_one_of("estimator_input", estimator_input, ("features", "table"))
        wished = wished_recipe(
            recipe,
            target=target,
            task=task,
            positive=positive,
            metric=metric,
            group=group,
            time=time,
            folds=folds,
            budget=budget,
            encoder=encoder,
            seed=seed,
            refit=refit,
            decimal=reading.get("decimal"),
            dates=reading.get("dates"),
        )
        reading.update({"decimal": wished.decimal, "dates": wished.dates})
        deadline = deadline_after(wished.budget)
        workers = None if cluster is None else stack.enter_context(workers_for(cluster, jobs))
        require_memory_to_read(path_of(data))
        progress(Phrase("Reading", "读取"), 0, 0)
        table = read_table(data, reading, expected=[wished.target])
        reader, tests = ColumnReader(table, reading), None
        plan = plan_run(reader, wished, names(drop), names(keep), kinds_of(kind))
        if test is not None:
            tests = ColumnReader.open(test, for_another_file(reading), [wished.target])
        needed = bytes_to_train(
            plan.inputs.columns, plan.inputs.values, len(plan.target.task.classes)
        )
        require_memory(needed, len(table))
        sources = [table.path, path_of(test), path_of(recipe)]
        outputs = checkpoints = None
        if out is not None:
            folder, command = Path(out).expanduser(), fingerprint(plan, tests)
            outputs = stack.enter_context(
                claimed(folder, RUN_FILES, force=force, inputs=sources, command=command)
            )
            checkpoints = Checkpoints(outputs.kept, command)

        progress(Phrase("Preparing the columns", "准备各列"), 0, 0)
        rows = divide(
            plan, tests, partial(segment_on, workers) if workers else on_threads(thread_count(jobs))
        )
        with local_executor(jobs) as threads:
            resources = Resources(threads, progress, deadline, workers, checkpoints)
            raw_input, has_room = estimator_input == "table", 2 * needed < min(bytes_free(), _AMPLE)
            outcome = Experiment(plan, _named(estimator), raw_input, resources, has_room).run(rows)
        run = Run(reader, tests, plan, rows.whole.target, outcome)
        used = replace(plan.recipe, tested_on=tests.table.source.name if tests else None)
        # Each outer fold chose its own defaults, which one list could not repeat.
        used = used if used.split.outer_folds else replace(used, candidates=outcome.grids)
        result = FitResult(
            run.summary(),
            lang,
            sources,
            outcome.saved_model,
            used,
            run.test_predictions(),
            run.suspect_labels,
            checkpoints.resumed if checkpoints else 0,
        )
        if outputs:
            progress(Phrase("Writing the report", "生成报告"), 0, 0)
            outputs.write(result.files())
        return result


def _named(estimator: Any) -> Mapping[str, Any]:
    if estimator is None or isinstance(estimator, Mapping):
        return estimator or {}
    listed = estimator if isinstance(estimator, list | tuple) else [estimator]
    return dict(zip(free_names([type(each).__name__ for each in listed], []), listed, strict=True))
