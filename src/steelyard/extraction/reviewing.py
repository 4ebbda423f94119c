"""What a fit says beside its score: guessing, unseen values, the learning curve and slips."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.audit import cautions
from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Recipe
from steelyard.core.values import Progress
from steelyard.evaluation.results import Guessing
from steelyard.extraction.holdout import SpanHoldout
from steelyard.extraction.judging import Judgement, SpanTrial, metric_named
from steelyard.extraction.learning.corpus import MarkedCorpus
from steelyard.extraction.learning.heads import HeadPlan
from steelyard.extraction.learning.search import Blend, Found, HeadSearch, find_spans, train_heads
from steelyard.extraction.reading.examples import Examples
from steelyard.extraction.reading.lookup import IndexedText, ValueLookup
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.reading.sheets import field_cells, field_columns, without_targets
from steelyard.extraction.results import HeadScore, SpanMistake, UnseenScores
from steelyard.io.table import free_names
from steelyard.language.heads.crf import LikelySpan
from steelyard.model.extractor import SpanDecision, span_columns, spans_as_json
from steelyard.search.results import CurvePoint
from steelyard.splits.stratified import Fold

_LOOKING_UP = Phrase("looking up the training texts' values", "在文本中查找训练数据里出现过的值")
_SURE = 0.8  # a wrong span that is so likely is as often the marker's slip as the model's
_PARTS_OF_CURVE = (1, 2)  # of the folds, that are trained on


def against_lookup(
    judgement: Judgement,
    places: Ints,
    tests: Sequence[Fold],
    texts: Sequence[str],
    marks: Sequence[TextMarks],
    metric_name: str | None,
) -> tuple[Guessing, UnseenScores]:
    """Score guessing, and the model on the values that guessing cannot know.

    `places` are the trial's texts among those that `tests` divide.
    """
    trial, metric = judgement.trial, metric_named(metric_name)
    indexed = {text: IndexedText.of(text) for text in (*texts, *trial.texts)}
    guesses, truth, predicted = ([TextMarks()] * len(places) for _ in range(3))
    for fold in tests:
        lookup = ValueLookup(
            [indexed[texts[at]] for at in fold.training], [marks[at] for at in fold.training]
        )
        for at in np.flatnonzero(np.isin(places, fold.validation)).tolist():
            text = indexed[trial.texts[at]]
            guesses[at] = TextMarks(list(lookup.marks(text)))
            truth[at], predicted[at] = (
                TextMarks([mark for mark in own if text.value(mark) not in lookup.counts])
                for own in (trial.truth[at].marks, judgement.predicted[at])
            )
    guessed = trial.judge(guesses)
    scores = {name: score.value or 0.0 for name, score in guessed.metrics.items()}
    gap = judgement.lead_over(guessed, metric)
    lead = gap.interval.stretched(gap.value, trial.widening, (-np.inf, np.inf)).around(
        gap.value, (-1, 1)
    )
    new, every = (sum(len(own.marks) for own in rows) for rows in (truth, trial.truth))
    unseen = UnseenScores(
        new, new / max(every, 1), replace(trial, truth=truth).judge(predicted).metrics
    )
    return Guessing(_LOOKING_UP, scores[metric.name], lead, scores), unseen


def doubts(judgement: Judgement, guessing: Guessing, metric: str | None) -> list[Finding]:
    return cautions.against_guessing(metric_named(metric), guessing) + judgement.trial.cautions()


def learning_curve(
    search: HeadSearch,
    holdout: SpanHoldout,
    blend: Blend,
    decision: SpanDecision,
    recipe: Recipe,
    threads: Threads,
    progress: Progress,
) -> list[CurvePoint]:
    """Train on one fold's own texts and on two, and test on the other texts that were validated."""
    corpus, folds = search.corpus, holdout.folds
    if holdout.split.time or len(folds) <= max(_PARTS_OF_CURVE) + 1:
        return []
    parts = [np.concatenate([f.validation for f in folds[-count:]]) for count in _PARTS_OF_CURVE]
    heads = train_heads(
        corpus, parts, [plan for plan, _ in blend], recipe.seed or 0, threads, progress
    )
    tested = [np.setdiff1d(search.validated, part) for part in parts]
    found = threads.map(lambda h, texts: find_spans(corpus, h, [blend], texts)[0], heads, tested)
    points = [
        *zip(parts, found, tested, strict=True),
        (folds[0].training, search.found[blend], search.validated),
    ]
    return [CurvePoint(len(part), _f1(corpus, own, texts, decision)) for part, own, texts in points]


def _f1(corpus: MarkedCorpus, found: Found, texts: Ints, decision: SpanDecision) -> float:
    truth = [corpus.marks[text] for text in texts]
    answers = [decision.answers(found.get(text, []), None) for text in texts.tolist()]
    trial = SpanTrial(texts, [], truth, corpus.tags.types, None, 0)
    return trial.judge_likely(answers).metrics["span_f1"].value or 0.0


def likely_slips(examples: Examples, found: Found) -> tuple[list[SpanMistake], pl.DataFrame]:
    """Return the texts in which a model that never saw them is sure of a span that is not marked.

    Also return them as a sheet to correct.
    """
    places = sorted(found)
    rows = examples.rows[places]
    texts, marks = [examples.texts[row] for row in rows], [examples.marks[row] for row in rows]
    trial = SpanTrial(examples.table.row_numbers[rows], texts, marks, examples.fields, None, 0)
    judgement = trial.judge_likely([found[place] for place in places])
    surest = {
        at: own for at in judgement.worst if (own := judgement.surest_wrong(at)) and own[0] >= _SURE
    }
    order = sorted(surest, key=lambda at: -surest[at][0])
    inputs = without_targets(examples.table, examples.targets).cells[rows[order]]
    suggested = [
        f"{m.field}: {texts[at][m.start : m.end]}" for at in order for _, m in [surest[at]]
    ]
    first = [
        pl.Series("row", trial.numbers[order]),
        pl.Series("suggested", suggested, pl.String),
        pl.Series("probability", [surest[at][0] for at in order], pl.Float64),
    ]
    names = free_names([column.name for column in first], inputs.columns)
    cells = field_cells(
        field_columns(examples), [texts[at] for at in order], [marks[at].marks for at in order]
    )
    sheet = pl.DataFrame([*map(pl.Series.alias, first, names), *inputs, *cells])
    return [*map(judgement.shown, order)], sheet


def predictions_table(
    source: Examples, rows: Ints, found: Sequence[Sequence[LikelySpan]], fields: Sequence[str]
) -> pl.DataFrame:
    """Return the test rows with their row numbers, their marks as scored, and the predictions."""
    texts, truth = [source.texts[row] for row in rows], [source.tested[row].marks for row in rows]
    columns = field_columns(source)
    if {*columns} == {*source.targets}:
        targets = field_cells({name: name for name in source.targets}, texts, truth)
    else:
        targets = [pl.Series(source.targets[0], [*map(spans_as_json, truth)], pl.String)]
    cells = without_targets(source.table, source.targets).cells[rows].hstack(targets)
    added = [pl.Series("row", source.table.row_numbers[rows]), *span_columns(texts, found, fields)]
    row, *answers = map(pl.Series.alias, added, free_names([c.name for c in added], cells.columns))
    return pl.DataFrame([row, *cells, *answers])


def title_of(blend: Blend, corpus: MarkedCorpus) -> Phrase:
    parts = [
        (_plan_title(plan, corpus), f" {share:.0%}" * (len(blend) > 1)) for plan, share in blend
    ]
    return Phrase(
        " + ".join(title.en + share for title, share in parts),
        " + ".join(title.zh + share for title, share in parts),
    )


def _plan_title(plan: HeadPlan, corpus: MarkedCorpus) -> Phrase:
    if plan.view is None:
        return Phrase("wording", "字面特征")
    encoder = corpus.readers[plan.view.reader].encoder
    depths = encoder.weights.depths
    groups = np.array_split(depths, min(plan.view.groups, len(depths)))
    layers = ", ".join("+".join(map(str, group)) for group in groups)
    name = encoder.name.rpartition("/")[2]
    head = (
        Phrase(f"network of {plan.hidden}", f"{plan.hidden} 单元网络")
        if plan.hidden
        else Phrase("linear", "线性")
    )
    return Phrase(f"{head.en} ({name}, layers {layers})", f"{head.zh}（{name}，第 {layers} 层）")


def candidates(search: HeadSearch, chosen: Blend) -> list[HeadScore]:
    scores = [
        HeadScore(title_of(blend, search.corpus), own.best_f1(search.validated), blend == chosen)
        for blend, own in search.judged.items()
    ]
    return sorted(scores, key=lambda candidate: -candidate.score)
