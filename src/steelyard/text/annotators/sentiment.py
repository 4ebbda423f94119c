"""Sentiment with no training: VADER for English, and similarity to anchor phrases for Chinese."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from math import log
from typing import Any

import numpy as np
from scipy.special import expit

from steelyard.core.arrays import Floats
from steelyard.core.errors import missing_extra
from steelyard.core.messages import Phrase
from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Polarity, Sentiment
from steelyard.language.encoder import embed, revision_of
from steelyard.language.sentences import passages
from steelyard.language.tokens import HAN, half_width, is_word, words

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_POSITIVE_ANCHORS = (
    *("很好", "非常满意", "我很喜欢", "太棒了，值得推荐", "质量不错", "服务很周到", "让人很开心"),
    *("下次还会再来", "速度很快", "物美价廉", "还不错，挺好的", "谢谢，辛苦了"),
)
_NEGATIVE_ANCHORS = (
    *("很差", "非常失望", "我不喜欢", "太糟糕了，不推荐", "质量不好", "服务很差劲", "让人很生气"),
    *("再也不会来了", "等了很久，太慢了", "又贵又不值", "很一般，不怎么样", "弄错了，也没人管"),
)
_NEUTRAL_ANCHORS = (
    *("今天是星期三", "会议在下午举行", "这是一张桌子"),
    *("他在北京工作", "请问几点开门", "文件共有十页"),
)
_NEUTRAL_MARGIN = 0.15  # in cosine; less would find more facts, and lose more mild opinions
_LOGIT_SCALE = 10  # spreads small differences of cosine over 0 to 1, and changes no label
_ENGLISH_PASSAGE = 1000  # characters; VADER's time grows with the square of the length
_CHINESE_PASSAGE = 150  # characters; the encoder reads only the start of a text
_MOST_PASSAGES = 300  # spread over a long text, which bounds the time on a whole book
_VADER_NEUTRAL = 0.05  # the cut-off that VADER's authors give
_CHINESE_CLAUSE = re.compile(f"[{HAN}]{{4}}")  # longer than most names
_RELATED_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")  # they share many words with English
_CLEAR_ODDS = 7  # log odds, about 1,000 to 1, by which one of them must lead English
_UNLISTED_FREQUENCY = 1e-7  # a tenth of that of the rarest word in wordfreq's small lists
# VADER reads an emoji by its name, which for these has no feeling, or the wrong one.
_EMOJI = {
    ord(emoji): f" {word} "
    for word, each in {
        "good": "👍👏👌💯",
        "love": "❤💕♥",
        "bad": "👎💩",
        "angry": "😡🤬",
        "disgusting": "🤮🤢",
        "sad": "💔",
    }.items()
    for emoji in each
}

NO_TEXT = Phrase("there is no text", "没有文本")
NOT_UNDERSTOOD = Phrase("its words were not understood", "无法理解其中的词语")
_NO_ENCODER = Phrase(
    'Chinese needs the extra named deep: pip install ".[deep]"',
    '中文需要 deep 扩展：pip install ".[deep]"',
)


def with_sentiment(language: Language | None, texts: Sequence[str]) -> list[Document]:
    languages = [language or detect(text) for text in texts]
    found = [_without_encoder(*each) for each in zip(texts, languages, strict=True)]
    chinese = [at for at, each in enumerate(found) if each.reason is _NO_ENCODER]
    if chinese and find_spec("sentence_transformers"):
        for at, each in zip(chinese, _by_encoder([texts[at] for at in chinese]), strict=True):
            found[at] = each
    return [Document(own, sentiment=each) for own, each in zip(languages, found, strict=True)]


def _sentiment(pos: float, neutral: float, method: str) -> Sentiment:
    label: Polarity = "neutral" if neutral > 0.5 else "pos" if pos >= 0.5 else "neg"
    return Sentiment(label, float(pos), float(1 - pos), float(neutral), method)


def require_encoder(language: Language | None, texts: Sequence[str]) -> None:
    """Refuse mostly Chinese texts if there is no encoder. A few would just get no label."""
    chinese = sum((language or detect(text)) == "zh" for text in texts)
    if 2 * chinese > sum(map(bool, texts)) and not find_spec("sentence_transformers"):
        raise missing_extra("deep", Phrase("Chinese sentiment", "中文情感分析"))


def _without_encoder(text: str, language: Language) -> Sentiment:
    if not text.strip():
        return Sentiment(None, reason=NO_TEXT)
    if language == "other":
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    if language == "zh" or _CHINESE_CLAUSE.search(text):
        return Sentiment(None, reason=_NO_ENCODER)
    parts = [half_width(part).translate(_EMOJI) for part in _some_passages(text, _ENGLISH_PASSAGE)]
    own = [word for word in words(parts[0]) if word.isalpha()]
    foreign = max(_log_likelihood(own, each) for each in _RELATED_LANGUAGES)
    if foreign > _log_likelihood(own, "en") + _CLEAR_ODDS:
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    compound = float(np.mean([_vader().polarity_scores(part)["compound"] for part in parts]))
    neutral = max(1 - abs(compound) / (2 * _VADER_NEUTRAL), 0)
    found = _sentiment((1 + compound) / 2, neutral, "vader")
    # VADER is silent on whatever it cannot read, which is not the same as neutral.
    if found.label == "neutral" and has_chinese(text):
        return Sentiment(None, reason=_NO_ENCODER)
    known = sum(word in _frequencies("en") for word in own)
    if found.label == "neutral" and (2 * known < len(own) or not is_word(parts[0])):
        return Sentiment(None, reason=NOT_UNDERSTOOD)
    return found


@cache
def _frequencies(language: str) -> Mapping[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small")


def _log_likelihood(own: list[str], language: str) -> float:
    return sum(log(_frequencies(language).get(word, _UNLISTED_FREQUENCY)) for word in own)


def _some_passages(text: str, size: int) -> list[str]:
    spans = passages(text, size)
    return [text[start:end] for start, end in spans[:: -(-len(spans) // _MOST_PASSAGES)]]


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


def _vectors(texts: Sequence[str]) -> Floats:
    return embed(texts, ENCODER, revision_of(ENCODER), lambda *_: None)


def _by_encoder(texts: Sequence[str]) -> list[Sentiment]:
    parts = [_some_passages(text, _CHINESE_PASSAGE) for text in texts]
    vectors = _vectors([part for each in parts for part in each])
    anchors = (_POSITIVE_ANCHORS, _NEGATIVE_ANCHORS, _NEUTRAL_ANCHORS)
    praise, blame, facts = (vectors @ _vectors(each).T for each in anchors)
    polarity = praise.mean(axis=1) - blame.mean(axis=1)
    # Neutral is what is clearly nearer to a plain fact than to any feeling.
    neutrality = facts.max(axis=1) - np.maximum(praise, blame).max(axis=1) - _NEUTRAL_MARGIN
    ends = np.cumsum([len(each) for each in parts])[:-1]
    return [
        _sentiment(expit(_LOGIT_SCALE * pos.mean()), expit(_LOGIT_SCALE * mild.mean()), "encoder")
        for pos, mild in zip(np.split(polarity, ends), np.split(neutrality, ends), strict=True)
    ]
