"""Texts as weighted terms."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from steelyard.core.arrays import Floats, Ints, Keys, Matrix
from steelyard.core.recipe import IdfForm, NgramRange, Norm, Steps
from steelyard.core.values import Kind
from steelyard.features.prepared import Texts, Unit
from steelyard.features.step import Step
from steelyard.language.stemmers import CURRENT_STEMMERS
from steelyard.language.stop_words import STOP_WORDS
from steelyard.language.tokenizer import Tokenizer

if TYPE_CHECKING:
    from steelyard.features.ngrams import Counts


def inverse_frequency(form: IdfForm, texts: int, texts_with: Ints) -> Floats:
    above, below = {"smooth": (1, 1), "textbook": (0, 1), "plain": (0, 0)}[form]
    return np.log((texts + above) / (texts_with + below)) + 1


def tokenizer_of(steps: Steps, unit: Unit) -> Tokenizer:
    """Return the tokenizer for some steps, whose word lists have been read from their files."""
    if unit == "characters":
        return Tokenizer()
    named = {"none": (), "built-in": STOP_WORDS}
    lists = (steps.dictionary, steps.stop_words)
    dictionary, stops = (named[words] if isinstance(words, str) else words for words in lists)
    return Tokenizer(dictionary, stops, CURRENT_STEMMERS[steps.stem])


class Terms(Step, frozen=True, eq=False, tag="terms"):
    """A bag of n-grams: each one's count (or 1 + ln count, or 1) times its weight."""

    reads: ClassVar[Kind] = "text"
    work: ClassVar[float] = 20_000  # for a sentence or two
    unit: Unit
    lengths: NgramRange
    tokenizer: Tokenizer
    keys: Keys
    weights: Floats
    binary: bool
    sublinear: bool
    norm: Norm

    def __post_init__(self) -> None:
        if self.keys.ndim != 1 or self.weights.shape != self.keys.shape:
            raise ValueError("each term needs one weight")
        if (self.keys[1:] <= self.keys[:-1]).any() or self.lengths[0] > self.lengths[1]:
            raise ValueError("terms and lengths must be in order")

    @classmethod
    def learn(
        cls,
        column: str,
        prepared: Texts,
        rows: Ints,
        unit: Unit,
        steps: Steps,
        most_texts: float = np.inf,
    ) -> "Terms":
        lengths = getattr(steps, unit)
        tokenizer = tokenizer_of(steps, unit)
        counts = prepared.counts(unit, lengths, tokenizer)
        texts_with = counts.texts_with(rows)
        # Characters met in one text are too many, and the words cover them.
        fewest = max(steps.min_texts, 2 if unit == "characters" and steps.words != "none" else 1)
        kept = np.flatnonzero(
            (texts_with >= fewest)
            & (texts_with <= most_texts)
            & (counts.lengths >= lengths[0])
            & (counts.lengths <= lengths[1])
        )
        if len(kept) > steps.max_terms:
            kept = np.sort(kept[np.argsort(-texts_with[kept], kind="stable")[: steps.max_terms]])
        tf_idf = steps.weighting == "tf-idf"
        weights = inverse_frequency(steps.idf, len(rows), texts_with[kept])
        return cls(
            column,
            unit,
            lengths,
            tokenizer,
            counts.keys[kept],
            weights if tf_idf else np.ones(len(kept)),
            steps.weighting == "binary",
            steps.sublinear and tf_idf,
            steps.text_norm,
        )

    @property
    def width(self) -> int:
        return len(self.keys)

    def counts(self, prepared: Texts) -> "Counts":
        return prepared.counts(self.unit, self.lengths, self.tokenizer)

    def terms(self, prepared: Texts) -> list[str]:
        joint = " " if self.unit == "words" else ""
        return [joint.join(units) for units in self.counts(prepared).units(self.keys)]

    def names(self, prepared: Texts) -> list[str]:
        marks = "{}: {}" if self.unit == "words" else "{}: [{}]"
        return [marks.format(self.column, term) for term in self.terms(prepared)]

    def apply(self, prepared: Texts, rows: Ints) -> Matrix:
        form = 0 if self.binary else 2 if self.sublinear else 1
        power = {"none": 0, "l1": 1, "l2": 2}[self.norm]
        return self.counts(prepared).weighted(rows, self.keys, self.weights, form, power)
