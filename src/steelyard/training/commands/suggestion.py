"""`suggest`: the rows of a partly labelled table that are most worth labelling next."""

from collections import Counter

import numpy as np
import polars as pl

from steelyard.core.arrays import concatenated
from steelyard.core.concurrency.parallel import thread_count, training_threads
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import Progress
from steelyard.features.prepared import on_threads, prepare
from steelyard.io.numbers import in_multiples
from steelyard.labelling.choice import choose_batch
from steelyard.labelling.opinion import opinion_of
from steelyard.labelling.points import as_points
from steelyard.labelling.sheet import REASONS, Suggestions
from steelyard.schema.target import BY_ROW
from steelyard.search.weak import apart, rescaled
from steelyard.splits.fair import is_fair, kept_for_the_test, row_hash
from steelyard.tasks.catalog import behaviour_of
from steelyard.training.result import SuggestSummary
from steelyard.training.setup.dataset import Dataset, require_features

MOST_SUGGESTED = 2000
_MOST_ROWS = 20_000  # that are looked at; the same in every round, so that they are encoded once
_MOST_LABELLED = 5000  # that the quick model learns from


def suggest_rows(
    dataset: Dataset, count: int, jobs: int | None, progress: Progress
) -> tuple[Suggestions, SuggestSummary]:
    require_features(dataset)
    table = dataset.table
    whole, weak = apart(dataset.target)
    seed = dataset.recipe.seed or 0
    name = whole.name
    if not len(blank := np.setdiff1d(np.arange(len(table)), whole.rows)):
        raise InputError(
            Phrase(
                f"Every row has a label in {quoted(name)}.",
                f"{quoted(name)} 列的每一行都已有标签。",
            ),
            hint=Phrase(
                "Add the rows to be labelled, with that cell empty.",
                "请加入待标注的行，并把该列留空。",
            ),
        )
    if len(unseen := np.setdiff1d(blank, [*dataset.skipped])):
        blank = unseen
    pool = np.sort(blank[np.argsort(row_hash(blank))[:_MOST_ROWS]])
    target = whole.take(np.flatnonzero(~kept_for_the_test(whole)))
    target = target.take(np.sort(np.argsort(row_hash(target.rows))[:_MOST_LABELLED]))
    taught = target
    if weak:
        filling = weak.sample(_MOST_LABELLED - len(target.rows)).rows
        taught = concatenated([target, rescaled(target, filling)], BY_ROW)
    rows = np.union1d(taught.rows, pool)
    columns = dataset.inputs.columns
    progress(Phrase("Preparing the columns", "准备各列"), 0, 0)
    values = {key: column.gather(rows) for key, column in dataset.inputs.values.items()}
    with training_threads(jobs) as threads:
        prepared = prepare(columns, values, on_threads(thread_count(jobs)))
        points, findings = as_points(
            columns,
            prepared,
            np.arange(len(rows)),
            dataset.recipe.steps.encoder,
            threads.width,
            progress,
        )
        progress(Phrase("Choosing the rows", "挑选行"), 0, 0)
        labelled, known, others = (
            points[rows.searchsorted(places)] for places in (target.rows, taught.rows, pool)
        )
        is_text = all(column.kind == "text" for column in columns)
        opinion = opinion_of(taught, known, others, is_text=is_text, seed=seed, threads=threads)
        doubt = opinion.acquisition_scores if opinion else None
        fair = int(is_fair(whole).sum())
        places, reasons = choose_batch(pool, others, labelled, doubt, count, fair, seed)
    task = whole.task
    guesses = pl.Series([None] * len(places), dtype=pl.String)
    if opinion:
        guesses = behaviour_of(task).cells(opinion.answers[places])
    if guesses.dtype.is_float():
        guesses = guesses.round_sig_figs(4)
        guesses = in_multiples(guesses, dataset.multiple) if dataset.multiple else guesses
    counts = Counter(reasons)
    summary = SuggestSummary(
        task=task.name if task.is_supervised else None,
        target=name,
        classes=list(task.classes) or None,
        separator=dataset.recipe.separator,
        multiple=dataset.multiple,
        rows=len(table),
        labelled=len(whole.rows),
        suggested={why: counts[why] for why in REASONS},
        source=table.source,
        out=None,
        findings=findings
        + [
            finding
            for finding in dataset.findings
            if finding.code not in ("missing-target", "blank-tags")
        ],
    )
    return Suggestions.of(table, name, pool[places], guesses, reasons), summary
