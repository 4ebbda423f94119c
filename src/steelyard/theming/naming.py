"""The phrases that tell each theme from the others, and a short name made of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.display import columns_wide, shortened
from steelyard.language.contrasts import negated_in
from steelyard.language.detection import has_chinese

# Of the texts with each term here, all texts here, and the same two elsewhere.
Contrast: TypeAlias = Callable[[Ints, int, Ints, int], Floats]

JOINT = " · "  # a comma would make a column of names look like tags
_MOST_PHRASES, _IN_A_NAME = 8, 3
_NAME_COLUMNS = 40
_WORTH_NAMING = 0.03  # of the most telling phrase's weight
_STEM = 5  # letters


class TellingPhrase(NamedTuple):
    text: str
    weight: float


def telling_phrases(
    terms: Sequence[set[str]], themes: Ints, count: int, contrast: Contrast
) -> list[list[TellingPhrase]]:
    """Return each theme's phrases, from each text's terms and theme."""
    everywhere = Counter(term for own in terms for term in own)
    found = []
    for theme in range(count):
        members = np.flatnonzero(themes == theme).tolist()
        counts = Counter(term for at in members for term in terms[at])
        recurring = [term for term, texts in counts.items() if texts > 1]
        candidates = sorted(recurring or counts)
        here = np.array([counts[term] for term in candidates], dtype=np.int64)
        elsewhere = np.array([everywhere[term] for term in candidates], dtype=np.int64) - here
        others = max(len(terms) - len(members), 1)
        weights = contrast(here, len(members), elsewhere, others) if candidates else np.zeros(0)
        weights = weights * np.sqrt(here)  # a rare word may be telling, but describes few texts
        is_commoner = here * others > elsewhere * len(members)
        ranked = (at for at in np.argsort(-weights.round(9), kind="stable") if is_commoner[at])
        phrases = list[TellingPhrase]()
        for at in ranked:
            if not any(_repeats(candidates[at], phrase.text) for phrase in phrases):
                phrases.append(TellingPhrase(candidates[at], float(weights[at])))
            if len(phrases) == _MOST_PHRASES:
                break
        found.append(phrases)
    return found


def _repeats(term: str, other: str) -> bool:
    """Whether one is part of the other, or another form of the same word. An opposite is not."""
    if bool(negated_in(term)) != bool(negated_in(other)):
        return False
    if has_chinese(term + other):
        return term in other or other in term
    shorter, longer = sorted((term, other), key=len)
    if " " in longer:
        return f" {shorter}" in f" {longer}"
    return len(shorter) > 2 and longer.startswith(shorter[:_STEM])


def name_of_theme(phrases: Sequence[TellingPhrase], typical: str, *, is_mixed: bool) -> str:
    """Join the best phrases. A theme with none goes by a typical text."""
    worthy = [p.text for p in phrases if p.weight >= _WORTH_NAMING * phrases[0].weight]
    if is_mixed:  # readers of either language should find a word of theirs
        foreign = [text for text in worthy if has_chinese(text) != has_chinese(worthy[0])]
        worthy = list(dict.fromkeys([*worthy[:1], *foreign[:1], *worthy]))
    chosen = worthy[:_IN_A_NAME] or [" ".join(typical.replace("?", " ").split())]
    while len(chosen) > 1 and columns_wide(JOINT.join(chosen)) > _NAME_COLUMNS:
        chosen.pop()
    return shortened(JOINT.join(chosen), _NAME_COLUMNS)
