"""The path of an extractor's fit: read, split, encode, search, test, report."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.arrays import Ints, Keys
from steelyard.core.concurrency.parallel import Threads, Workers
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, counted, listed, option
from steelyard.core.options.declaring import picked
from steelyard.core.options.shared import FitOptions, ReadOptions, for_another_file
from steelyard.core.recipe import Column, Recipe, needs_test_file
from steelyard.core.values import Progress
from steelyard.extraction import reviewing
from steelyard.extraction.holdout import SpanHoldout, hold_out_texts
from steelyard.extraction.judging import MISTAKES_SHOWN, SpanTrial, metric_named
from steelyard.extraction.learning.corpus import MarkedCorpus
from steelyard.extraction.learning.encoders import encoders_for
from steelyard.extraction.learning.search import HeadSearch, bagged, train_heads
from steelyard.extraction.reading.examples import (
    Examples,
    nothing_marked,
    read_examples,
    unlearnable_marks,
)
from steelyard.extraction.results import ExtractionSplit, ExtractionSummary, SavedExtractor
from steelyard.io.reader import Data, read_table
from steelyard.language.heads.span_head import SpanHead, blend_of
from steelyard.model.extractor import Extractor, SpanDecision, not_for_extraction
from steelyard.model.file import model_bytes
from steelyard.model.seen import hashes_of
from steelyard.schema.columns import ColumnReader
from steelyard.splits.fair import is_fair
from steelyard.splits.stratified import Fold

_FEWEST_ROWS = 10  # with a value
_MOST_FIELDS = 100  # the work grows with their square
_OTHER_TASKS_OPTIONS = ("positive", "weight", "cost", "min_precision", "min_recall", "candidates")


@dataclass(frozen=True)
class ExtractionJob:
    """All that is read and checked before any work is done."""

    examples: Examples
    test: Examples | None
    recipe: Recipe
    holdout: SpanHoldout

    @classmethod
    def of(
        cls, examples: Examples, recipe: Recipe, test: Data, options: FitOptions
    ) -> "ExtractionJob":
        for name in _OTHER_TASKS_OPTIONS:
            if getattr(recipe, name) is not None:
                raise not_for_extraction(name)
        _require_learnable(examples)
        examples = replace(examples, findings=[*examples.findings, *unlearnable_marks(examples)])
        if test is None and recipe.tested_on:
            raise needs_test_file(recipe.tested_on)
        reading = picked(options, ReadOptions)
        tested = None if test is None else _test_file(examples, test, recipe, reading)
        is_one = len(examples.targets) == 1
        recipe = structs.replace(
            recipe,
            task="extraction",
            target=examples.targets[0] if is_one else "",
            tag_columns=None if is_one else tuple(examples.targets),
            metric=metric_named(recipe.metric).name,
            seed=recipe.seed or 0,
            effort=recipe.effort or "standard",
            columns=(Column(examples.text or "", "text"),),
        )
        holdout = hold_out_texts(examples, ColumnReader(examples.table, reading), recipe, tested)
        return cls(examples, tested, recipe, holdout)


def _require_learnable(examples: Examples) -> None:
    names = listed(examples.targets)
    marked = sum(bool(examples.marks[row].marks) for row in examples.rows)
    if marked < _FEWEST_ROWS:
        suggest = option("command", "suggest")
        raise InputError(
            Phrase(
                f"{names} marks a value in {counted(marked, 'row')}; learning and testing need at "
                f"least {_FEWEST_ROWS}.",
                f"{names} 只在 {marked} 行中标出了值；学习和测试至少需要 {_FEWEST_ROWS} 行。",
            ),
            Phrase(
                f"Mark more. {suggest} chooses which.", f"请再标注一些，可以用 {suggest} 挑选。"
            ),
        )
    if (fields := len(examples.fields)) > _MOST_FIELDS:
        raise InputError(
            Phrase(
                f"{names} has {fields:,} types of span, and the most is {_MOST_FIELDS}: "
                f"{listed(examples.fields)}.",
                f"{names} 中有 {fields:,} 种片段，最多只能有 {_MOST_FIELDS} 种："
                f"{listed(examples.fields)}。",
            )
        )


def _test_file(examples: Examples, data: Data, recipe: Recipe, reading: ReadOptions) -> Examples:
    table = read_table(data, for_another_file(reading), expected=examples.targets)
    targets, text = [*map(table.find, examples.targets)], table.find(examples.text or "")
    test = read_examples(
        table, targets, text, separator=recipe.separator, blank=recipe.blank, known=examples.fields
    )
    if not any(test.marks[row].marks for row in test.rows):
        raise nothing_marked(table)
    return test


class ExtractionRun(NamedTuple):
    """What a fit of an extractor gives."""

    summary: ExtractionSummary
    model: Extractor
    model_file: bytes
    recipe: Recipe
    test_predictions: pl.DataFrame
    suspects: pl.DataFrame


def fit_extractor(
    job: ExtractionJob, threads: Threads, workers: Workers, progress: Progress
) -> ExtractionRun:
    """`workers` encode the texts, and `threads` train."""
    examples, recipe, holdout = job.examples, job.recipe, job.holdout
    texts = [examples.texts[row] for row in examples.rows]
    marks = [examples.marks[row] for row in examples.rows]
    hashes = hashes_of([pl.Series(texts, dtype=pl.String)])

    # Encode and search. The folds' own heads, together, are the model.
    encoders, findings = encoders_for(texts, examples.text or "", recipe, progress)
    corpus = MarkedCorpus.of(texts, marks, examples.fields, encoders, workers, progress)
    search = HeadSearch.run(corpus, holdout.folds[: holdout.folds_run], recipe, threads, progress)
    blend, decision = search.choose(search.validated)

    def with_all_of(head: SpanHead, places: Ints) -> SpanHead:
        """Give half of the say to a head that has learned from all these texts."""
        plans, seed = [plan for plan, _ in blend], (recipe.seed or 0) + len(places)
        heads = train_heads(corpus, [places], plans, seed, threads, progress)
        return blend_of([(0.5, head), (0.5, bagged(blend, heads))])

    head = bagged(blend, search.heads)
    if holdout.folds_run < len(holdout.folds) or holdout.split.time:
        head = with_all_of(head, holdout.training)
    model = _extractor(examples, corpus, head, decision, hashes[holdout.training])

    # Test.
    progress(Phrase("Checking the result", "检查结果"), 0, 0)
    out_of_fold = {text: own for fold in search.folds for text, own in search.answers(fold).items()}
    places, rows, trial = _trial_of(job)
    if holdout.test is None:
        found, tests = [out_of_fold[place] for place in places.tolist()], holdout.folds
    else:
        found, tests = model.spans(trial.texts, workers), [Fold(holdout.training, places)]
    judgement = trial.judge_likely(found)
    guessing, unseen = reviewing.against_lookup(
        judgement, places, tests, texts, marks, recipe.metric
    )
    curve = reviewing.learning_curve(search, holdout, blend, decision, recipe, threads, progress)
    slips, suspects = reviewing.likely_slips(examples, out_of_fold)

    # Refit.
    if recipe.refit is not False and len(holdout.training) < len(texts):
        model = structs.replace(model, head=with_all_of(head, np.arange(len(texts))), seen=hashes)
    file = model_bytes(model)

    # Report.
    findings += [*holdout.findings, *examples.findings, *(job.test.findings if job.test else ())]
    title, names = reviewing.title_of(blend, corpus), [encoder.name for encoder in model.pretrained]
    summary = ExtractionSummary(
        **judgement.shared_results(),
        rows=len(examples.table),
        text=examples.text,
        targets=[*examples.targets],
        metric=recipe.metric or "",
        findings=reviewing.doubts(judgement, guessing, recipe.metric) + findings,
        source=examples.table.source,
        guessing=guessing,
        unseen=unseen,
        model=SavedExtractor(title, names, decision.threshold, len(model.seen), len(file)),
        split=_described(job, len(places)),
        candidates=reviewing.candidates(search, blend),
        learning_curve=curve,
        suspect_labels=len(suspects),
        slips=slips[:MISTAKES_SHOWN],
    )
    # A rerun is to give the same model, even where the encoder can be had.
    steps = recipe.steps if encoders else structs.replace(recipe.steps, encoder="none")
    followed = structs.replace(recipe, steps=steps, tested_on=summary.split.test_file)
    tested = reviewing.predictions_table(job.test or examples, rows, found, model.classes)
    return ExtractionRun(summary, model, file, followed, tested, suspects)


def _extractor(
    examples: Examples, corpus: MarkedCorpus, head: SpanHead, decision: SpanDecision, seen: Keys
) -> Extractor:
    """It holds no encoder after the last that its head reads."""
    readers = corpus.readers[: max((view.reader + 1 for view in head.views), default=0)]
    targets, fields = (*examples.targets,), corpus.tags.types
    return Extractor(examples.text or "", targets, fields, readers, head, decision, seen)


def _trial_of(job: ExtractionJob) -> tuple[Ints, Ints, SpanTrial]:
    """Return the tested texts' places in the holdout, their rows in their table, and the trial."""
    holdout, source = job.holdout, job.test or job.examples
    places = np.flatnonzero(is_fair(holdout.target)) if holdout.test is None else holdout.test
    rows = source.rows[places - len(job.examples.rows) if job.test else places]
    trial = SpanTrial(
        source.table.row_numbers[rows],
        [source.texts[row] for row in rows],
        [source.tested[row] for row in rows],
        list(dict.fromkeys([*job.examples.fields, *source.fields])),
        holdout.groups_of(places),
        job.recipe.seed or 0,
        is_crossed=holdout.test is None,
    )
    return places, rows, trial


def _described(job: ExtractionJob, tested: int) -> ExtractionSplit:
    holdout = job.holdout
    return ExtractionSplit(
        training_rows=len(holdout.training),
        test_rows=tested,
        folds=len(holdout.folds),
        every_row=holdout.test is None,
        group=holdout.split.group,
        time=holdout.split.time,
        test_file=job.test.table.source.name if job.test else None,
        chosen_rows=int((~is_fair(holdout.target)).sum()),
        seed=job.recipe.seed or 0,
    )
