"""`suggest` for spans: the texts most worth marking, with a quick model's guesses filled in."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option
from steelyard.core.recipe import Column, Recipe
from steelyard.core.values import Progress
from steelyard.extraction.holdout import marked_target
from steelyard.extraction.learning.corpus import MarkedCorpus
from steelyard.extraction.learning.encoders import encoders_for
from steelyard.extraction.learning.search import bagged, train_heads, usual_blend
from steelyard.extraction.reading.examples import Examples
from steelyard.extraction.reading.sheets import (
    checked_column,
    field_cells,
    field_columns,
    without_targets,
)
from steelyard.features.prepared import on_threads, prepare
from steelyard.labelling.choice import choose_batch
from steelyard.labelling.points import as_points
from steelyard.labelling.sheet import Suggestions
from steelyard.language.heads.crf import LikelySpan
from steelyard.metrics.spans.tally import Mark
from steelyard.model.extractor import Extractor, SpanDecision, spans_as_json
from steelyard.splits.fair import is_fair, kept_for_the_test, row_hash

_FEWEST_LOOKED_AT = 1500  # texts; each round encodes them anew
_LOOKED_AT_A_CHOICE = 10
_MOST_LEARNED = 3000
_FEWEST_MARKED = 5
_LIKELY = 0.3  # a wrong guess is quicker to delete than a missing one is to copy


def suggest_texts(
    examples: Examples, recipe: Recipe, count: int, threads: Threads, progress: Progress
) -> tuple[Suggestions, list[Finding]]:
    columns, seed = field_columns(examples), recipe.seed or 0
    unmarked = np.setdiff1d(
        np.flatnonzero([bool(t.strip()) for t in examples.texts]), examples.rows
    )
    _require_work(examples, len(unmarked), len(columns))
    # The same text twice would teach nothing more.
    marked = {examples.texts[row] for row in examples.rows}
    firsts = {
        examples.texts[row]: row for row in unmarked[::-1] if examples.texts[row] not in marked
    }
    unmarked = np.array([*firsts.values()] or unmarked)
    most = max(_FEWEST_LOOKED_AT, _LOOKED_AT_A_CHOICE * count)
    pool = np.sort(unmarked[np.argsort(row_hash(unmarked))[:most]])
    target = marked_target(examples)
    learned = target.rows[~kept_for_the_test(target)]
    learned = learned[np.argsort(row_hash(learned))[:_MOST_LEARNED]]
    texts = [examples.texts[row] for row in pool]
    found, findings = _likely_spans(examples, learned, texts, recipe, threads, progress)

    progress(Phrase("Choosing the rows", "挑选行"), 0, 0)
    column = Column("text", "text")
    values = {"text": pl.Series([*texts, *(examples.texts[row] for row in learned)])}
    prepared = prepare([column], values, on_threads(threads.width))
    points = as_points([column], prepared, np.arange(len(values["text"])), "none", 1, progress)[0]
    doubt = None if found is None else np.array([*map(_doubt, found, texts)])
    fair = int(is_fair(target).sum())
    places, reasons = choose_batch(
        pool, points[: len(pool)], points[len(pool) :], doubt, count, fair, seed
    )

    guesses = [
        [Mark(*s[:3]) for s in found[at] if s.probability >= _LIKELY] if found else []
        for at in places
    ]
    inputs = without_targets(examples.table, examples.targets)
    cells = [
        *inputs.cells[pool[places]],
        *field_cells(columns, [texts[at] for at in places], guesses),
        pl.Series(checked_column(inputs), [None] * len(places), pl.String),
    ]
    numbers = examples.table.row_numbers[pool[places]]
    suggested = pl.Series([*map(spans_as_json, guesses)], dtype=pl.String)
    return Suggestions(numbers, pl.DataFrame(cells), suggested, reasons), findings


def _require_work(examples: Examples, unmarked: int, fields: int) -> None:
    names = listed(examples.targets)
    if not unmarked:
        raise InputError(
            Phrase(f"Every row is marked in {names}.", f"{names} 的每一行都已标注。"),
            Phrase(
                "Add the texts to be marked, with those cells empty.",
                "请加入待标注的文本，并把这些列留空。",
            ),
        )
    if not fields:
        target = option("target")
        raise InputError(
            Phrase(f"{names} names no field yet.", f"{names} 中还没有任何字段。"),
            Phrase(
                f"Mark a few texts, or give {target} for each field.",
                f"请先标注几条文本，或为每个字段各给出一次 {target}。",
            ),
        )


def _likely_spans(
    examples: Examples,
    learned: Ints,
    texts: Sequence[str],
    recipe: Recipe,
    threads: Threads,
    progress: Progress,
) -> tuple[list[list[LikelySpan]] | None, list[Finding]]:
    """Return None while there are too few marks to learn from."""
    marks = [examples.marks[row] for row in learned]
    if sum(bool(own.marks) for own in marks) < _FEWEST_MARKED:
        return None, []
    own_texts, column = [examples.texts[row] for row in learned], examples.text or ""
    encoders, findings = encoders_for([*own_texts, *texts], column, recipe, progress)
    corpus = MarkedCorpus.of(own_texts, marks, examples.fields, encoders, threads, progress)
    blend = usual_blend(corpus)
    plans = [plan for plan, _ in blend]
    heads = train_heads(corpus, [np.arange(len(marks))], plans, recipe.seed or 0, threads, progress)
    progress(Phrase("Predicting", "预测"), 0, 0)
    model = Extractor(
        column,
        (*examples.targets,),
        corpus.tags.types,
        corpus.readers,
        bagged(blend, heads),
        SpanDecision(1, 0, 0),
        np.zeros(0, np.uint64),
    )
    return model.spans(texts, threads), findings


def _doubt(spans: Sequence[LikelySpan], text: str) -> float:
    """Return the mistakes to be expected, for the work of reading. That grows with the length."""
    return sum(min(span.probability, 1 - span.probability) for span in spans) / len(text) ** 0.5
