"""The one document-and-token result of every text command, in both languages."""

from typing import Literal

from steelyard.core.messages import Phrase
from steelyard.core.values import Value

Language = Literal["en", "zh", "other"]
Polarity = Literal["pos", "neg", "neutral"]


class Sense(Value, frozen=True):
    name: str
    pos: str
    definition: str
    examples: list[str]
    synonyms: list[str]
    hypernyms: list[str]


class Token(Value, frozen=True, omit_defaults=True, gc=False):
    """A word or mark. `text` is the original's characters from `start` up to `end`."""

    text: str
    start: int
    end: int
    stem: str | None = None
    lemma: str | None = None
    pos: str | None = None  # universal
    tag: str | None = None  # the tagger's own
    head: int | None = None  # a place among the document's tokens; a root's is its own
    relation: str | None = None
    senses: list[Sense] | None = None


class Span(Value, frozen=True, omit_defaults=True, gc=False):
    text: str
    start: int
    end: int
    label: str | None = None


class Keyword(Value, frozen=True):
    text: str
    weight: float


class Sentiment(Value, frozen=True):
    """`pos` and `neg` add up to 1. Text that was not understood has no label, and a reason."""

    label: Polarity | None
    pos: float | None = None
    neg: float | None = None
    neutral: float | None = None
    method: str | None = None
    prediction: str | None = None  # a user's model's own class
    reason: Phrase | None = None


class Document(Value, frozen=True, omit_defaults=True):
    language: Language
    tokens: list[Token] | None = None
    sentences: list[Span] | None = None
    ngrams: list[Span] | None = None
    entities: list[Span] | None = None
    phrases: list[Span] | None = None
    keywords: list[Keyword] | None = None
    sentiment: Sentiment | None = None
    caveat: Phrase | None = None  # if a lesser model stood in for a missing one

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens or ()]

    @property
    def tokens_by_sentence(self) -> list[range]:
        """The indices of each sentence's tokens."""
        tokens = self.tokens or []
        found = []
        first = 0
        for sentence in self.sentences or ():
            last = first
            while last < len(tokens) and tokens[last].start < sentence.end:
                last += 1
            found.append(range(first, last))
            first = last
        return found
