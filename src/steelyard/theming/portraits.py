"""What shows a theme to a reader: its quotes, its mood and its place on the map."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import TypeAlias

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from steelyard.core.arrays import Floats, Ints
from steelyard.core.display import shortened
from steelyard.language.detection import has_chinese
from steelyard.language.document import Polarity
from steelyard.theming.clusters import centres_of
from steelyard.theming.corpus import ThemeCorpus
from steelyard.theming.result import ThemeMood

MoodReader: TypeAlias = Callable[[Sequence[str]], list[Polarity | None]]

_QUOTES, _QUOTE_COLUMNS, _CANDIDATES = 3, 220, 30
_TOO_ALIKE = 0.6  # of two quotes' characters
_MOODS_READ, _FEWEST_MOODS = 1000, 25  # in all, and for each theme


def quotes_of(texts: Sequence[str], ranked: Ints, *, is_mixed: bool) -> list[str]:
    """Return the first texts that do not repeat each other, in both languages if there are two."""
    candidates = [
        shortened(texts[at].strip()[:1000], _QUOTE_COLUMNS) for at in ranked[:_CANDIDATES]
    ]
    if is_mixed:
        foreign = [text for text in candidates if has_chinese(text) != has_chinese(candidates[0])]
        candidates[1:1] = foreign[:1]
    quotes = list[str]()
    for text in filter(None, candidates):
        if all(SequenceMatcher(None, text, other).ratio() < _TOO_ALIKE for other in quotes):
            quotes.append(text)
        if len(quotes) == _QUOTES:
            break
    return quotes


def moods_of(
    corpus: ThemeCorpus, themes: Ints, count: int, read: MoodReader, seed: int
) -> list[ThemeMood | None]:
    """Read a random sample of each theme's rows. `themes` is that of each distinct text."""
    rows = np.random.default_rng(seed).permutation(np.sort(corpus.places))
    most = len(rows) if len(rows) <= _MOODS_READ else max(_MOODS_READ // count, _FEWEST_MOODS)
    samples = [rows[themes[rows] == theme][:most] for theme in range(count)]
    distinct = np.unique(np.concatenate(samples))
    polarity = dict(zip(distinct, read([corpus.texts[at] for at in distinct]), strict=True))
    moods = list[ThemeMood | None]()
    for sample in samples:
        known = [polarity[at] for at in sample if polarity[at]]
        if 2 * len(known) <= len(sample):
            moods.append(None)
            continue
        sides: tuple[Polarity, ...] = ("pos", "neutral", "neg")
        positive, neutral, negative = (known.count(side) / len(known) for side in sides)
        moods.append(ThemeMood(positive, neutral, negative, len(known)))
    return moods


def positions_of(points: Floats, themes: Ints, seed: int) -> dict[int, tuple[float, float]]:
    """Lay out the centres of the themes that have points, by multidimensional scaling."""
    present, numbers = np.unique(themes, return_inverse=True)
    if len(present) < 3:
        return {}
    # Squared, since in many dimensions all centres are nearly as far apart.
    distances = squareform(pdist(centres_of(points, numbers), "sqeuclidean"))
    layout, _ = smacof(distances, n_init=4, eps=1e-4, random_state=seed, normalized_stress=False)
    return {int(at): (x, y) for at, (x, y) in zip(present, layout.round(3).tolist(), strict=True)}
