"""Texts as points, whose nearness is in subject and not in length or language.

Each view is a linear map of one step's features. So nearness to a theme's centre is a linear score,
which an ordinary model can hold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from steelyard.core.arrays import Floats
from steelyard.core.display import columns_wide
from steelyard.core.recipe import Steps
from steelyard.features.embeddings import Encoded
from steelyard.features.prepared import Texts, Unit
from steelyard.features.text import Terms
from steelyard.language.detection import has_chinese
from steelyard.language.encoders.loading import Encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.language.tokens import has_letters
from steelyard.theming.corpus import ThemeCorpus

# No one view is safe on all texts. The language's own encoder comes first.
_ENCODER_WEIGHTS = (1.0, 0.6)
_WORDING_WEIGHT = 0.5
_COMPONENTS = 100
_MOST_TERMS = 20_000
_LENGTH_REMOVED = 0.6  # not all of it, since one subject's texts may be the longer ones
_LEAST = 1e-6


@dataclass(frozen=True)
class SubjectView:
    step: Encoded | Terms
    basis: Floats  # (features, dimensions)
    origin: Floats
    points: Floats  # of the sample: features @ basis - origin
    weight: float
    oddness: Floats  # weights of the features, for a standard score of being unlike the corpus

    def scorer(self, directions: Floats) -> tuple[Floats, Floats]:
        """Return the weights and bias that give a point's products with (dimensions, n) vectors."""
        scaled = (
            directions * self.weight / max(np.sqrt((self.points**2).sum(axis=1).mean()), _LEAST)
        )
        return self.basis @ scaled, -self.origin @ scaled


def views_of(corpus: ThemeCorpus, encoders: Sequence[Encoder], seed: int) -> list[SubjectView]:
    """Return a view for each encoder, which the corpus has been given, and one of the wording."""
    views = [
        _of_meaning(corpus, encoder, weight)
        for encoder, weight in zip(encoders, _ENCODER_WEIGHTS, strict=False)
    ]
    if not corpus.is_mixed:
        return views + _of_wording(corpus, seed, chinese=corpus.language == "zh")
    # Two languages share no words, so the wording would only keep them apart.
    return views or _of_wording(corpus, seed, chinese=False) + _of_wording(
        corpus, seed, chinese=True
    )


def joined_points(views: Sequence[SubjectView]) -> Floats:
    """Return the sample's points in all the views at once, at unit length."""
    blocks = [view.weight * normalize(view.points) for view in views]
    return normalize(np.hstack(blocks)).astype(np.float32)


def only_terms(step: Terms, is_kept: Sequence[bool]) -> Terms:
    kept = np.flatnonzero(is_kept)
    return structs.replace(step, keys=step.keys[kept], weights=step.weights[kept])


def _of_meaning(corpus: ThemeCorpus, encoder: Encoder, weight: float) -> SubjectView:
    vectors = corpus.prepared.embeddings(encoder.key, corpus.sample).astype(np.float32)
    scales = 1 / np.maximum(vectors.std(axis=0), _LEAST)
    tokens = round(tokens_about(corpus.sampled_texts) / len(corpus.sample), 1)
    step = Encoded(corpus.column.name, encoder.key, tokens, vectors.mean(axis=0), scales)
    features = step.apply(corpus.prepared, corpus.sample)
    # What all the texts have in common is in their mean, of which a stray text has less.
    away = -(step.origins * step.scales).ravel().astype(np.float64)
    oddness = away / max(float((features @ away).std()), _LEAST)
    view = SubjectView(step, np.eye(step.width), np.zeros(step.width), features, weight, oddness)
    return _without_style(corpus, view)


def _of_wording(corpus: ThemeCorpus, seed: int, *, chinese: bool) -> list[SubjectView]:
    """Latent semantic analysis of the terms that recur, if any do."""
    steps = Steps(
        words=(1, 1),
        characters=(1, 2),
        min_texts=2,
        max_terms=_MOST_TERMS,
        stop_words="built-in",
        stem="snowball",
    )
    sample = Texts(corpus.sampled_texts)
    rows = np.arange(len(corpus.sample))
    unit: Unit = "characters" if chinese else "words"
    step = Terms.learn(corpus.column.name, sample, rows, unit, steps)
    is_own = [
        has_letters(term) and not (corpus.is_mixed and has_chinese(term) != chinese)
        for term in step.terms(sample)
    ]
    step = only_terms(step, is_own)
    if step.width < 2:
        return []
    features = step.apply(sample, rows)
    count = min(_COMPONENTS, step.width, max(len(rows) // 4, 4))
    basis = randomized_svd(features, count, n_iter=3, random_state=seed)[2].T
    points = features @ basis
    view = SubjectView(step, basis, np.zeros(count), points, _WORDING_WEIGHT, np.zeros(step.width))
    # Centred, all the texts of the other language would seem alike.
    return [view if corpus.is_mixed else _without_style(corpus, view)]


def _without_style(corpus: ThemeCorpus, view: SubjectView) -> SubjectView:
    """Centre the points, and project out the directions in which language and length move them."""
    basis = view.basis
    origin = view.points.mean(axis=0)
    points = view.points - origin
    lengths = np.log([columns_wide(text[:1000]) for text in corpus.sampled_texts])
    traits = [(corpus.is_chinese * 1.0, 1.0)] * corpus.is_mixed + [(lengths, _LENGTH_REMOVED)]
    for trait, share in traits:
        direction = (trait - trait.mean()) @ points
        direction /= max(float(np.linalg.norm(direction)), _LEAST)
        basis, origin, points = (
            part - share * (part @ direction)[..., None] * direction
            for part in (basis, origin, points)
        )
    return replace(view, basis=basis, origin=origin, points=points)
