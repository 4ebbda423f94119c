"""Sentiment with no labels of the user's: VADER for English, and an encoder for Chinese."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Polarity, Sentiment
from steelyard.language.likelihood import RELATED_LANGUAGES, frequencies, is_foreign
from steelyard.language.sentences import passages
from steelyard.language.tokens import HAN, half_width, is_word, words
from steelyard.text.annotators.chinese_sentiment import Head, load_head

_ENGLISH_PASSAGE = 1000  # characters; VADER's time grows with the square of the length
_CHINESE_PASSAGE = 150  # characters; the head learned from short texts
_MOST_PASSAGES = 300  # spread over a long text, which bounds the time on a whole book
_MOST_ENCODED = 30  # likewise, for the encoder
_VADER_NEUTRAL = 0.05  # the cut-off that VADER's authors give
_CHINESE_CLAUSE = re.compile(f"[{HAN}]{{4,}}")  # longer than most names
# VADER reads an emoji by its name, which for these has no feeling, or the wrong one.
_EMOJI = {
    ord(emoji): f" {word} "
    for word, faces in {
        "good": "👍👏👌💯",
        "love": "❤💕♥",
        "bad": "👎💩",
        "angry": "😡🤬",
        "disgusting": "🤮🤢",
        "sad": "💔",
    }.items()
    for emoji in faces
}

NO_TEXT = Phrase("there is no text", "没有文本")
NOT_UNDERSTOOD = Phrase("its words were not understood", "无法理解其中的词语")
_FOR_THE_ENCODER = Sentiment(None)
_FEELINGS = ("pos", "neg")
_ENCODING = threading.Lock()  # one batch at a time, since it takes every core


@dataclass
class Sentiments:
    language: Language | None
    jobs: int | None
    failure: InputError | None = None  # of the encoder, which is not asked for again
    keep: bool = False  # whether embeddings are looked for on the disk, and left there

    def check(self, progress: Progress, texts: Sequence[str]) -> None:
        """Refuse mostly Chinese texts if the encoder cannot be had. A few just get no label."""
        chinese = sum((self.language or detect(text)) == "zh" for text in texts if text.strip())
        if chinese:
            self._head(progress)
        if self.failure and 2 * chinese > sum(map(bool, texts)):
            raise self.failure

    def __call__(self, texts: Sequence[str]) -> list[Document]:
        languages = [self.language or detect(text) for text in texts]
        found = [_without_encoder(*pair) for pair in zip(texts, languages, strict=True)]
        if chinese := {
            at: text for at, text in enumerate(map(_for_the_encoder, texts, found)) if text
        }:
            with _ENCODING:
                answers = self._by_encoder([*chinese.values()])
            for at, answer in zip(chinese, answers, strict=True):
                # Where the Chinese is only a name, any English around it decides.
                english = answer if self.language == "zh" else _without_encoder(texts[at], "en")
                found[at] = max(answer, english, key=_strength)
        return [
            Document(language, sentiment=sentiment)
            for language, sentiment in zip(languages, found, strict=True)
        ]

    def _head(self, progress: Progress = no_progress) -> Head | None:
        try:
            return None if self.failure else load_head(self.jobs, progress)
        except InputError as error:
            self.failure = error
            return None

    def _by_encoder(self, texts: Sequence[str]) -> list[Sentiment]:
        if not (head := self._head()):
            return [Sentiment(None, reason=self.failure.in_full if self.failure else None)] * len(
                texts
            )
        parts = [_some_passages(text, _CHINESE_PASSAGE, _MOST_ENCODED) for text in texts]
        every = [part for clauses in parts for part in clauses]
        logits = head.logits(every, self.jobs, keep=self.keep)
        ends = np.cumsum([len(part) for part in parts])[:-1]
        return [
            _sentiment(expit(pos - neg), expit(neutral - max(pos, neg)), "encoder")
            for pos, neg, neutral in (part.mean(axis=0) for part in np.split(logits, ends))
        ]


def _sentiment(pos: float, neutral: float, method: str) -> Sentiment:
    label: Polarity = "neutral" if neutral > 0.5 else "pos" if pos >= 0.5 else "neg"
    return Sentiment(label, float(pos), float(1 - pos), float(neutral), method)


def _strength(sentiment: Sentiment) -> float:
    return abs((sentiment.pos or 0) - 0.5) if sentiment.label in _FEELINGS else -1


def _for_the_encoder(text: str, found: Sentiment) -> str:
    """Return all of a Chinese text, and the Chinese clauses of an English one."""
    if found is _FOR_THE_ENCODER:
        return text
    return "，".join(_CHINESE_CLAUSE.findall(text)) if found.label else ""


def _without_encoder(text: str, language: Language) -> Sentiment:
    if not text.strip():
        return Sentiment(None, reason=NO_TEXT)
    if language == "other":
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    if language == "zh":
        return _FOR_THE_ENCODER
    parts = [half_width(part).translate(_EMOJI) for part in _some_passages(text, _ENGLISH_PASSAGE)]
    own = [word for word in words(parts[0]) if word.isalpha()]
    if is_foreign(own, RELATED_LANGUAGES):
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    compound = float(np.mean([_vader().polarity_scores(part)["compound"] for part in parts]))
    neutral = max(1 - abs(compound) / (2 * _VADER_NEUTRAL), 0)
    found = _sentiment((1 + compound) / 2, neutral, "vader")
    # VADER is silent on whatever it cannot read, which is not the same as neutral.
    if found.label == "neutral" and has_chinese(text):
        return _FOR_THE_ENCODER
    known = sum(word in frequencies("en") for word in own)
    if found.label == "neutral" and (2 * known < len(own) or not is_word(parts[0])):
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    return found


def _some_passages(text: str, size: int, most: int = _MOST_PASSAGES) -> list[str]:
    spans = passages(text, size)
    return [text[start:end] for start, end in spans[:: -(-len(spans) // most)]]


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
