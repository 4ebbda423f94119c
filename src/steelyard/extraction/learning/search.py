"""Trying a few heads on the folds, and choosing among them and their blends with the wording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Recipe
from steelyard.core.tasks import Binary
from steelyard.core.values import Progress
from steelyard.extraction.learning.corpus import MarkedCorpus
from steelyard.extraction.learning.encoders import allowed
from steelyard.extraction.learning.heads import HeadPlan, train_head
from steelyard.language.heads.crf import LikelySpan, likely_spans, without_overlaps
from steelyard.language.heads.span_head import SpanHead, StateView, blend_of
from steelyard.metrics.spans.tally import Mark
from steelyard.model.extractor import SpanDecision, log_odds
from steelyard.schema.target import Target
from steelyard.search.space.effort import EFFORTS
from steelyard.splits.stratified import Fold
from steelyard.tasks.calibration import fit_scales

WORDING = HeadPlan(None)
_USUAL = HeadPlan(StateView(0, 2), 64)
# In the order in which they are added, while the effort lasts.
_OTHERS = (HeadPlan(StateView(0, 4), 96), HeadPlan(StateView(0, 1), 64), HeadPlan(StateView(0, 2)))
_BEST_ONLY = (HeadPlan(StateView(1, 2), 128), HeadPlan(StateView(0, 4), 256, epochs=15))
_SEARCH_SHARE = 0.4  # of an effort's work, since more heads hardly find a better one
_WORDING_SHARES = (0.2, 0.0, 0.5)
_LEAST_THRESHOLD = 0.15  # the best for F1 is half of it, which for a poor model admits noise

Blend = tuple[tuple[HeadPlan, float], ...]
Found = dict[int, list[LikelySpan]]  # by the texts' numbers


def plans_for(corpus: MarkedCorpus, folds: Sequence[Fold], recipe: Recipe) -> list[HeadPlan]:
    if not corpus.readers:
        return [WORDING]
    sizes = [int(corpus.features.lengths[corpus.windows_in(f.training)].sum()) for f in folds]
    most = allowed(_SEARCH_SHARE * EFFORTS[recipe.effort].work, recipe)
    plans = [_USUAL, WORDING]
    for plan in (*(_BEST_ONLY if recipe.effort == "best" else ()), *_OTHERS):
        assert plan.view
        if plan.view.reader < len(corpus.readers):
            work = sum(p.work(corpus, size) for p, size in product([*plans, plan], sizes))
            plans += [plan] * (work <= most)
    return plans


def usual_blend(corpus: MarkedCorpus) -> Blend:
    return _blends([_USUAL] if corpus.readers else [], joins_networks=False)[0]


def _blends(plans: Sequence[HeadPlan], *, joins_networks: bool) -> list[Blend]:
    """Several networks together are a little better than one, and slower to predict."""
    networks = [plan for plan in plans if plan != WORDING]
    teams = [[plan] for plan in networks] + [networks] * (joins_networks and len(networks) > 1)
    blends = [
        (*((plan, (1 - share) / len(team)) for plan in team), *[(WORDING, share)] * bool(share))
        for team in teams
        for share in _WORDING_SHARES
    ]
    return [*blends, ((WORDING, 1.0),)]


def find_spans(
    corpus: MarkedCorpus, heads: Mapping[HeadPlan, SpanHead], blends: Sequence[Blend], texts: Ints
) -> list[Found]:
    """Return each blend's likely spans. Each head's scores are worked out once."""
    found = [list[tuple[int, LikelySpan]]() for _ in blends]
    for windows, features in corpus.in_parts(texts):
        scores = {plan: head.scores(features) for plan, head in heads.items()}
        for spans, blend in zip(found, blends, strict=True):
            mixed = np.sum([share * scores[plan] for plan, share in blend], axis=0)
            transitions = np.sum([share * heads[plan].transitions for plan, share in blend], axis=0)
            spans += likely_spans(corpus.tags, mixed, transitions, windows)
    return [without_overlaps(spans) for spans in found]


@dataclass(frozen=True)
class Judged:
    """Likely spans against the marks: each one's text, its probability and whether it is right."""

    texts: Ints
    marginals: Floats
    is_right: Bools
    marks: Ints  # how many each text of the corpus has

    @classmethod
    def of(cls, corpus: MarkedCorpus, found: Found) -> "Judged":
        right = {text: {*corpus.marks[text].marks, *corpus.marks[text].repeats} for text in found}
        rows = [
            (text, span.probability, Mark(*span[:3]) in right[text])
            for text, spans in found.items()
            for span in spans
        ]
        texts, marginals, is_right = np.array(rows, np.float64).reshape(-1, 3).T
        marks = np.array([len(marked.marks) for marked in corpus.marks])
        return cls(texts.astype(np.int64), marginals, is_right.astype(bool), marks)

    def best_f1(self, texts: Ints) -> float:
        """Return the F1 on these texts at the threshold that suits them best."""
        own = np.isin(self.texts, texts)
        hits = self.is_right[own][np.argsort(-self.marginals[own], kind="stable")].cumsum()
        scores = 2 * hits / (np.arange(1, len(hits) + 1) + self.marks[texts].sum())
        return float(scores.max(initial=0))

    def decision(self, texts: Ints) -> SpanDecision:
        """The best threshold on true probabilities is half the F1 (Lipton and others 2014)."""
        own = np.flatnonzero(np.isin(self.texts, texts))
        threshold = float(np.clip(self.best_f1(texts) / 2, _LEAST_THRESHOLD, 0.5))
        if not len(own):
            return SpanDecision(1, 0, threshold)
        target = Target("", Binary(("wrong", "right"), 1), own, self.is_right[own].astype(np.int64))
        [scale], shift = fit_scales(target, log_odds(self.marginals[own])[None, :, None])
        return SpanDecision(float(scale), shift, threshold)


@dataclass(frozen=True)
class HeadSearch:
    corpus: MarkedCorpus
    folds: Sequence[Fold]  # of the corpus's texts
    heads: Sequence[Mapping[HeadPlan, SpanHead]]  # of each fold
    found: Mapping[Blend, Found]  # out of fold
    judged: Mapping[Blend, Judged]

    @classmethod
    def run(
        cls,
        corpus: MarkedCorpus,
        folds: Sequence[Fold],
        recipe: Recipe,
        threads: Threads,
        progress: Progress,
    ) -> "HeadSearch":
        plans = plans_for(corpus, folds, recipe)
        blends = _blends(plans, joins_networks=recipe.effort == "best")
        training = [fold.training for fold in folds]
        heads = train_heads(corpus, training, plans, recipe.seed or 0, threads, progress)
        by_fold = list(
            threads.map(lambda h, f: find_spans(corpus, h, blends, f.validation), heads, folds)
        )
        found = {
            blend: {text: spans for own in by_fold for text, spans in own[at].items()}
            for at, blend in enumerate(blends)
        }
        return cls(corpus, folds, heads, found, {b: Judged.of(corpus, found[b]) for b in blends})

    @property
    def validated(self) -> Ints:
        return np.concatenate([fold.validation for fold in self.folds])

    def choose(self, texts: Ints) -> tuple[Blend, SpanDecision]:
        blend = max(self.judged, key=lambda blend: self.judged[blend].best_f1(texts))
        return blend, self.judged[blend].decision(texts)

    def answers(self, fold: Fold) -> Found:
        """Answer a fold by the choice that the other folds alone would make."""
        others = np.setdiff1d(self.validated, fold.validation)
        blend, decision = self.choose(others if len(others) else fold.validation)
        found = self.found[blend]
        return {
            text: decision.answers(found.get(text, []), None) for text in fold.validation.tolist()
        }


def bagged(blend: Blend, heads: Sequence[Mapping[HeadPlan, SpanHead]]) -> SpanHead:
    return blend_of([(share / len(heads), own[plan]) for own in heads for plan, share in blend])


def train_heads(
    corpus: MarkedCorpus,
    training: Sequence[Ints],
    plans: Sequence[HeadPlan],
    seed: int,
    threads: Threads,
    progress: Progress,
) -> list[dict[HeadPlan, SpanHead]]:
    """Train each plan on each set of texts, the longest work first."""
    units = [len(corpus.units_in(corpus.windows_in(texts))) for texts in training]
    tasks = list(product(range(len(training)), plans))
    tasks.sort(key=lambda task: -task[1].work(corpus, units[task[0]]))

    def train(task: tuple[int, HeadPlan]) -> SpanHead:
        return train_head(corpus, training[task[0]], task[1], seed + task[0])

    heads = [dict[HeadPlan, SpanHead]() for _ in training]
    for done, ((at, plan), head) in enumerate(
        zip(tasks, threads.map(train, tasks), strict=True), 1
    ):
        heads[at][plan] = head
        progress(Phrase("Training", "训练"), done, len(tasks))
    return heads
