"""`steelyard fit`: read, split, search, test once, refit, report."""

from dataclasses import replace
from pathlib import Path

from steelyard.errors import speaking
from steelyard.evaluation.guessing import compare_with_guessing
from steelyard.evaluation.scores import estimate_all
from steelyard.features.prepared import prepare
from steelyard.metrics.table import METRICS, metrics_for
from steelyard.phrase import Lang, Phrase
from steelyard.recipe import DateOrder, DecimalMark
from steelyard.results.values import Progress, Task
from steelyard.search.executor import local_executor
from steelyard.search.explaining import column_importance, telling_words
from steelyard.search.problem import Problem
from steelyard.search.trials import Search
from steelyard.splits.stratified import hold_out
from steelyard.tables.atomic import require_writable
from steelyard.tables.reader import Data, read_table
from steelyard.tables.typed import ColumnReader
from steelyard.workflows.fit_result import RUN_FILES, FitResult
from steelyard.workflows.fit_summary import Run
from steelyard.workflows.options import Names, PathLike, names, no_progress, require_between
from steelyard.workflows.planning import Plan, plan_run, wished_recipe


def fit(
    data: Data,
    target: str | None = None,
    *,
    out: PathLike | None = None,
    task: Task | None = None,
    positive: str | None = None,
    metric: str | None = None,
    drop: Names = None,
    keep: Names = None,
    folds: int | None = None,
    recipe: PathLike | None = None,
    refit: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    lang: Lang = "en",
    progress: Progress = no_progress,
) -> FitResult:
    """Trains and tests a model of `target`. Files are written only when `out` names a folder."""
    with speaking(lang):
        require_between("jobs", jobs, 1, 1024)
        wished = wished_recipe(
            recipe,
            folds,
            target=target,
            task=task,
            positive=positive,
            metric=metric,
            seed=seed,
            refit=refit,
        )
        progress(Phrase("Reading", "读取"), 0, 0)
        table = read_table(data, encoding=encoding, sheet=sheet, expected=[wished.target])
        reader = ColumnReader(table, decimal, dates)
        plan = plan_run(reader, wished, names(drop), names(keep))
        if out is not None:
            paths = [Path(out).expanduser() / name for name in RUN_FILES]
            require_writable(paths, force=force, inputs=[table.path])

        run = _run(reader, plan, jobs, progress)
        result = FitResult(
            run.summary(), lang, [table.path], run.saved_model, plan.recipe, run.test_predictions()
        )
        if out is not None:
            progress(Phrase("Writing the report", "生成报告"), 0, 0)
            result.save(out, force=force)
        return result


def _run(reader: ColumnReader, plan: Plan, jobs: int | None, progress: Progress) -> Run:
    progress(Phrase("Preparing the columns", "准备各列"), 0, 0)
    columns, metric, seed = plan.recipe.columns or (), METRICS[plan.metric], plan.seed
    whole = Problem(columns, prepare(columns, plan.inputs.values), plan.target, metric, seed)
    training_rows, test_rows = hold_out(whole.strata, plan.split.test_share, seed)
    training = replace(whole, target=plan.target.take(training_rows))
    test = plan.target.take(test_rows)

    with local_executor(jobs) as executor:
        choice = Search(training, plan.split.folds, executor, progress).choose(plan.candidates)

        progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
        refitted = executor.submit(choice.train, whole) if plan.recipe.refit else None
        tested = executor.submit(choice.train, training).result()
        importance = column_importance(training, choice, executor)

        progress(Phrase("Testing", "测试"), 0, 0)
        answers = tested.apply(whole.prepared, test.rows)
        predictions = test.beside(test.values, *answers, seed)
        scores = estimate_all(predictions, test.scope)
        known = training.target.values
        return Run(
            reader=reader,
            plan=plan,
            training=training.target,
            test=test,
            choice=choice,
            predictions=predictions,
            scores=scores,
            guessing=compare_with_guessing(
                predictions, known, metric, scores, metrics_for(test.scope)
            ),
            importance=importance,
            words=telling_words(training, tested),
            saved_model=refitted.result() if refitted else tested,
        )
