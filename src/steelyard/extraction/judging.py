"""Anyone's answers against the marks: scores, kinds of error and the worst mistakes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from steelyard.audit import cautions
from steelyard.audit.evidence import FEWEST
from steelyard.core.arrays import Ints
from steelyard.core.errors import require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed
from steelyard.core.values import Estimate
from steelyard.evaluation.results import Scores
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.results import FieldScores, SpanErrors, SpanMistake
from steelyard.language.heads.crf import LikelySpan
from steelyard.metrics.paired import Difference
from steelyard.metrics.spans.tally import Mark, SpanTally, paired_marks
from steelyard.metrics.table.spans import SPAN_METRICS, SpanCount, SpanMetric
from steelyard.metrics.weighting import Resamples
from steelyard.splits.schemes import SHARED_TRAINING

MISTAKES_SHOWN = 20
_LONGEST_SHOWN = 400  # characters
_BEFORE_MISTAKE = 100
# The average of the folds' heads makes up to 8% fewer errors than each one does.
_GAIN_OF_AVERAGING = 0.08


def metric_named(name: str | None) -> SpanMetric:
    require_one_of("metric", name or "span_f1", list(SPAN_METRICS))
    return SPAN_METRICS[name or "span_f1"]


@dataclass(frozen=True)
class SpanTrial:
    """Some texts with their right marks, on which answers are judged."""

    numbers: Ints  # the rows', as a spreadsheet has them
    texts: Sequence[str]
    truth: Sequence[TextMarks]
    fields: Sequence[str]
    groups: Ints | None  # that are resampled together
    seed: int
    is_crossed: bool = False  # whether each text was answered by a fold's heads, and not the model

    @property
    def widening(self) -> float:
        return SHARED_TRAINING if self.is_crossed else 1

    @cached_property
    def resamples(self) -> Resamples:
        groups = self.groups if self.groups is not None and np.ptp(self.groups) else None
        return Resamples.draw(len(self.truth), self.seed, groups=groups)

    def judge(self, answers: Sequence[TextMarks]) -> "Judgement":
        predicted = [*map(TextMarks.against, answers, self.truth)]
        return Judgement(self, answers, predicted)

    def judge_likely(self, found: Sequence[Sequence[LikelySpan]]) -> "Judgement":
        chances = [{Mark(*span[:3]): span.probability for span in spans} for spans in found]
        return replace(self.judge([TextMarks([*own]) for own in chances]), probabilities=chances)

    def take(self, places: Ints) -> "SpanTrial":
        texts, truth = [self.texts[at] for at in places], [self.truth[at] for at in places]
        groups = None if self.groups is None else self.groups[places]
        return replace(self, numbers=self.numbers[places], texts=texts, truth=truth, groups=groups)

    def cautions(self) -> list[Finding]:
        counts = Counter(mark.field for own in self.truth for mark in own.marks)
        findings = cautions.small_test(len(self.truth))
        if self.resamples.units < len(self.truth):
            findings += cautions.few_groups(self.resamples.units)
        if rare := [name for name in self.fields if counts[name] < FEWEST]:
            message = Phrase(
                f"Figures mean little for {counted(len(rare), 'field')} with fewer than {FEWEST} "
                f"tested values: {listed(rare)}.",
                f"有 {len(rare)} 个字段参与测试的值不足 {FEWEST} 个，"
                f"其指标参考价值有限：{listed(rare)}。",
            )
            findings.append(Finding("rare-field", message, severity="warning"))
        return findings


@dataclass(frozen=True)
class Judgement:
    trial: SpanTrial
    answers: Sequence[TextMarks]
    predicted: Sequence[Sequence[Mark]]
    probabilities: Sequence[Mapping[Mark, float]] = field(default_factory=list)

    @cached_property
    def tally(self) -> SpanTally:
        trial = self.trial
        others = {mark.field for marks in self.predicted for mark in marks} - {*trial.fields}
        truth = [own.marks for own in trial.truth]
        return SpanTally.of(
            truth, self.predicted, [*trial.fields, *sorted(others)], trial.resamples
        )

    @cached_property
    def metrics(self) -> Scores:
        return self._scores(None)

    def _scores(self, field: str | None) -> Scores:
        gain = _GAIN_OF_AVERAGING * self.trial.is_crossed
        return {
            name: structs.replace(score, high=score.high + gain * (1 - score.high))
            if isinstance(score, Estimate)
            else score
            for name, score in self.tally.estimates(field, self.trial.widening).items()
        }

    def lead_over(self, other: "Judgement", metric: SpanMetric) -> Difference:
        differs = [a != b for a, b in zip(self.predicted, other.predicted, strict=True)]
        differing = len(np.unique(self.trial.resamples.blocks[differs]))
        return self.tally.lead_over(other.tally, metric, differing)

    def shared_results(self) -> dict[str, Any]:
        """Return what every `SpanEvaluation` has of it."""
        return {
            "task": "extraction",
            "scored_rows": len(self.predicted),
            "classes": list(self.tally.fields),
            "metrics": self.metrics,
            "fields": [self._field_scores(name) for name in self.tally.fields],
            "errors": self._errors(),
            "mistakes": [*map(self.shown, self.worst[:MISTAKES_SHOWN])],
        }

    def on(self, places: Ints) -> "Judgement":
        return self.trial.take(places).judge([self.answers[at] for at in places.tolist()])

    def _field_scores(self, name: str) -> FieldScores:
        counts = self.tally.counts(name)[0]
        metrics = self._scores(name)
        return FieldScores(
            name, int(counts[SpanCount.MARKED]), int(counts[SpanCount.PREDICTED]), metrics
        )

    def _errors(self) -> SpanErrors:
        counts = Counter[str]()
        for own, predicted in zip(self.trial.truth, self.predicted, strict=True):
            pairs = list(paired_marks(own.marks, predicted))
            missed = {*own.marks} - {mark for mark, _ in pairs}
            extra = {*predicted} - {guess for _, guess in pairs}
            untyped = ([mark._replace(field="") for mark in marks] for marks in (missed, extra))
            swapped = len(list(paired_marks(*untyped)))
            counts["other_ends"] += sum(mark != guess for mark, guess in pairs)
            counts.update(
                other_field=swapped, missed=len(missed) - swapped, extra=len(extra) - swapped
            )
        return SpanErrors(**counts)

    def _disputed(self, at: int) -> set[Mark]:
        return {*self.trial.truth[at].marks} ^ {*self.predicted[at]}

    @cached_property
    def worst(self) -> list[int]:
        """The texts with a mistake, from those with the most."""
        counts = {at: len(self._disputed(at)) for at in range(len(self.predicted))}
        return sorted(filter(counts.get, counts), key=lambda at: -counts[at])

    def surest_wrong(self, at: int) -> tuple[float, Mark] | None:
        chances = self.probabilities[at] if self.probabilities else {}
        return max(((chances[m], m) for m in self._disputed(at) if m in chances), default=None)

    def shown(self, at: int) -> SpanMistake:
        """Of a long text, show the part around its surest or its first mistake."""
        text = self.trial.texts[at]
        surest = self.surest_wrong(at)
        place = (
            surest[1].start
            if surest
            else min((m.start for m in self._disputed(at) if m.start >= 0), default=0)
        )
        start = max(min(place - _BEFORE_MISTAKE, len(text) - _LONGEST_SHOWN), 0)
        end = start + _LONGEST_SHOWN if text else np.inf

        def inside(marks: Sequence[Mark]) -> list[Mark]:
            return [
                Mark(max(mark.start - start, 0), int(min(mark.end, end)) - start, mark.field)
                for mark in marks
                if mark.end > start and mark.start < end
            ]

        return SpanMistake(
            row=int(self.trial.numbers[at]),
            text=text[start : start + _LONGEST_SHOWN],
            start=start,
            is_cut_short=len(text) > end,
            truth=inside(self.trial.truth[at].marks),
            prediction=inside(self.predicted[at]),
            not_in_text=list(self.answers[at].lost),
            probability=surest[0] if surest else None,
        )
