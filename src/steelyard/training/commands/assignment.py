"""`split`: the part and the fold that `fit` would give each row."""

import numpy as np
import polars as pl

from steelyard.audit.copies import check_copies, find_copies, with_copies
from steelyard.core.concurrency.parallel import training_threads
from steelyard.core.findings import Finding
from steelyard.core.recipe import Split
from steelyard.features.prepared import on_threads
from steelyard.io.table import free_names
from steelyard.schema.target import Target
from steelyard.splits.schemes import for_few_groups, held_out, validation_folds
from steelyard.splits.stratified import Fold
from steelyard.training.result import SplitFileSummary
from steelyard.training.setup.dataset import Dataset, with_keys


def audit_split(dataset: Dataset) -> tuple[Target, Split, list[Finding]]:
    """Return the rows and the split that a fit would use, with what the audit says of them."""
    target = with_keys(dataset, dataset.target)
    inputs = dataset.inputs
    split = dataset.recipe.split
    if not inputs.columns:
        return target, for_few_groups(target, split), []
    copies = find_copies(inputs.columns, inputs.values)
    if not target.task.is_supervised:
        target = with_copies(target, copies)
        return target, for_few_groups(target, split), []
    from steelyard.training.audited import audit_rows  # which brings scikit-learn with it

    with training_threads(None) as threads:
        audited = audit_rows(dataset, inputs.values, copies, on_threads(threads.width), threads)
    return audited.whole.target, audited.split, audited.findings


def assign_rows(dataset: Dataset, out: str | None) -> tuple[pl.DataFrame, SplitFileSummary]:
    """Return the table with columns added for the parts and the folds."""
    table = dataset.table
    inputs = dataset.inputs
    seed = dataset.recipe.seed or 0
    target, split, findings = audit_split(dataset)
    repeats = 1 if target.times is not None else split.repeats
    columns = dict[str, pl.Series]()
    for at, test in enumerate(held_out(target, split, seed), start=1):
        training = target.take(test.training)
        suffix = f"_outer_{at}" if split.outer_folds else ""
        folds = validation_folds(training, split, seed)
        parts = np.full(len(table), None, dtype=object)
        parts[training.rows], parts[target.rows[test.validation]] = "train", "test"
        if split.validation_share and len(folds) == 1:
            parts[training.rows[folds[0].validation]] = "validation"
        columns[f"split{suffix}"] = pl.Series(parts.tolist(), dtype=pl.String)
        folds_a_repeat = len(folds) // repeats
        for repeat in range(repeats):
            name = f"fold_{repeat + 1}" if repeats > 1 else "fold"
            own = folds[repeat * folds_a_repeat : (repeat + 1) * folds_a_repeat]
            columns[name + suffix] = _fold_numbers(len(table), training, own)
    added = free_names(list(columns), table.cells.columns)
    findings = [*check_copies(target, inputs.values).findings, *findings, *dataset.findings]
    sizes = len(table), len(test.training), len(test.validation)
    cells = table.cells.hstack(list(map(pl.Series.alias, columns.values(), added)))
    return cells, SplitFileSummary(*sizes, folds_a_repeat, split.outer_folds, added, out, findings)


def _fold_numbers(rows: int, training: Target, folds: list[Fold]) -> pl.Series:
    """Return the fold that validates each row, from 1; or 0 for a training row that none does."""
    numbers = np.full(rows, -1)
    numbers[training.rows] = 0
    for at, fold in enumerate(folds, start=1):
        numbers[training.rows[fold.validation]] = at
    return pl.Series(numbers).replace(-1, None)
