"""Which marked texts are tested, with copies and groups kept together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.audit.copies import check_copies, find_copies, with_copies
from steelyard.audit.dependence import names
from steelyard.audit.evidence import FEWEST, SOME
from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, option, quoted, remedy
from steelyard.core.recipe import Column, Recipe, Split
from steelyard.core.tasks import Unsupervised
from steelyard.extraction.reading.examples import Examples
from steelyard.model.seen import hashes_of
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import numbered
from steelyard.schema.target import Target
from steelyard.search.space.effort import EFFORTS
from steelyard.splits.columns import with_groups_or_times
from steelyard.splits.fair import is_fair
from steelyard.splits.schemes import as_tested, every_row_in_turn, held_out, validation_folds
from steelyard.splits.stratified import Fold

_FEWEST_FOLDS = 3  # to test every row


@dataclass(frozen=True)
class SpanHoldout:
    """Places among the marked texts, after which come those of any test file."""

    target: Target  # of the table's marked rows
    split: Split
    training: Ints  # of the model that is tested; all of them, if every row is
    folds: list[Fold]  # that divide those
    folds_run: int
    test: Ints | None  # None if the folds are the test
    test_groups: Ints | None  # by which a test file's rows are resampled
    findings: list[Finding]

    def groups_of(self, places: Ints) -> Ints | None:
        if self.test_groups is not None:
            return self.test_groups
        units = self.target.copies if self.target.groups is None else self.target.groups
        return None if units is None or places.max() >= len(units) else units[places]


def marked_target(examples: Examples) -> Target:
    rows = examples.rows
    texts = pl.Series([examples.texts[row] for row in rows], dtype=pl.String)
    chosen = np.isin(rows, [*examples.chosen]) if examples.chosen else None
    return Target(
        "", Unsupervised(), rows, np.zeros(len(rows)), keys=hashes_of([texts]), chosen=chosen
    )


def hold_out_texts(
    examples: Examples, reader: ColumnReader, recipe: Recipe, test: Examples | None
) -> SpanHoldout:
    seed = recipe.seed or 0
    split = structs.replace(recipe.split, repeats=1)  # each text is validated once
    target = with_groups_or_times(reader, marked_target(examples), split)
    findings = list[Finding]()
    if test is None and split.scheme == "auto" and not (split.group or split.time):
        target, split, findings = _with_subjects(examples, target, split)
    others = [test.texts[row] for row in test.rows] if test else []
    copies = _copies([*examples.texts, *others])
    target = with_copies(target, copies)
    findings += check_copies(target, [examples.text or ""]).findings
    everything = np.arange(len(target.rows))
    most_rows = max(EFFORTS[recipe.effort].rows_all_tested, EFFORTS["standard"].rows_all_tested)
    is_open = not (test or split.test_share or split.time) and recipe.refit is not False
    if is_open and len(everything) <= most_rows and split.folds >= _FEWEST_FOLDS:
        held_out(target, split, seed)  # which refuses too few fair rows or groups
        folds = every_row_in_turn(target, split, seed)
        return SpanHoldout(
            as_tested(target, split), split, everything, folds, len(folds), None, None, findings
        )
    test_groups = None
    if test:
        training = everything
        tested, test_groups = _unseen(test, copies, target, len(examples.texts), findings)
    else:
        outer = held_out(target, split, seed)[-1]
        training, tested = outer.training, outer.validation[is_fair(target)[outer.validation]]
    inner = validation_folds(target.take(training), split, seed)
    # Of a timeline's folds, the last has the most to learn from.
    folds = [Fold(training[fold.training], training[fold.validation]) for fold in inner[::-1]]
    folds_run = len(folds) if len(training) <= most_rows else 1
    return SpanHoldout(
        as_tested(target, split), split, training, folds, folds_run, tested, test_groups, findings
    )


def _copies(texts: Sequence[str]) -> Ints | None:
    return find_copies([Column("", "text")], {"": pl.Series(texts, dtype=pl.String)})


def _unseen(
    test: Examples, copies: Ints | None, target: Target, first: int, findings: list[Finding]
) -> tuple[Ints, Ints | None]:
    """Return the test file's texts that are no copies of training texts, and their own copies."""
    places = len(target.rows) + np.arange(len(test.rows))
    if copies is None:
        return places, None
    is_new = ~np.isin(copies[first:], copies[target.rows])
    name, seen = test.table.source.name, int((~is_new).sum())
    if not is_new.any():
        raise InputError(
            Phrase(f"Every row of {name} is also a training row.", f"{name} 的每一行都是训练行。"),
            Phrase(f"Give {option('test')} other texts.", f"请给 {option('test')} 提供别的文本。"),
        )
    if seen:
        message = Phrase(
            f"The test leaves out {counted(seen, 'row')} of {name} whose text is also "
            "a training text.",
            f"{name} 中有 {seen:,} 行的文本也出现在训练数据中，测试时已略去。",
        )
        findings.append(Finding("duplicate-rows", message))
    return places[is_new], copies[first:][is_new]


def _with_subjects(
    examples: Examples, target: Target, split: Split
) -> tuple[Target, Split, list[Finding]]:
    """Sentences of one document or one writer share their names, which would flatter a test."""
    table = examples.table
    for name in table.cells.columns:
        if name in (examples.text, *examples.targets) or not names.says(
            name, names.DOCUMENT, names.PERSON
        ):
            continue
        groups = numbered(table.column(name).gather(examples.rows))[1]
        sizes = np.bincount(groups[groups >= 0])
        if len(sizes) >= FEWEST and sizes[sizes > 1].sum() >= SOME * len(groups):
            random = remedy("split", "random")
            message = Phrase(
                f"Texts with the same {quoted(name)} stay on one side of every split, so the score "
                f"is for new ones. For more texts of the same ones, add {random}.",
                f"{quoted(name)} 相同的文本在每次划分中都留在同一侧，因此得分针对的是新的对象。"
                f"如果要预测同一批对象的其他文本，请加上 {random}。",
            )
            groups = np.where(groups < 0, len(sizes) + np.arange(len(groups)), groups)
            finding = Finding("repeated-subject", message, (name,))
            return replace(target, groups=groups), structs.replace(split, group=name), [finding]
    return target, split, []
