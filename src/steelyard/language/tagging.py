"""Parts of speech: jieba's for Chinese, spaCy's for English, and universal tags for both."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import rjieba

from steelyard.language.cutting import Cutter
from steelyard.language.detection import detect, has_chinese
from steelyard.language.pipelines import analyse
from steelyard.results.text import Document, Token

# jieba's tags are ICTCLAS's. The first letter gives the class, but for those listed whole.
_UNIVERSAL = {
    tag: universal
    for universal, tags in {
        "PROPN": "nr nrfg nrt ns nt nz j",
        "NOUN": "n vn an t s q l g f",
        "VERB": "v i",
        "ADJ": "a b z",
        "ADV": "d ad vd zg",
        "PRON": "r",
        "NUM": "m",
        "ADP": "p",
        "CCONJ": "c",
        "PART": "u y k h",
        "INTJ": "e o",
        "X": "eng x",
    }.items()
    for tag in tags.split()
}
_AUXILIARIES = frozenset(
    [
        "是",
        "会",
        "能",
        "能够",
        "可以",
        "可",
        "要",
        "应",
        "应该",
        "必须",
        "可能",
        "被",
        "了",
        "着",
        "过",
    ]
)


@lru_cache(maxsize=2**16)
def jieba_tag(form: str) -> str:
    """jieba's tags do not depend on the neighbours. An unknown word goes by its last part."""
    if has_chinese(form):
        return rjieba.tag(form)[-1][1]
    return "m" if form[0].isdigit() else "eng" if form[0].isalpha() else "x"


def universal_tag(form: str, tag: str) -> str:
    if form in _AUXILIARIES:
        return "AUX"
    if tag == "x":
        return {"P": "PUNCT", "S": "SYM"}.get(unicodedata.category(form[0])[0], "X")
    return _UNIVERSAL.get(tag) or _UNIVERSAL.get(tag[0], "X")


def with_tags(cutter: Cutter, own: Mapping[str, str], texts: Sequence[str]) -> list[Document]:
    """`own` has the tags that the user's dictionary gives, by their words' forms."""

    def token(text: str, form: str, start: int, end: int) -> Token:
        tag = own.get(form) or jieba_tag(form)
        return Token(text[start:end], start, end, pos=universal_tag(form, tag), tag=tag)

    is_chinese = [(cutter.language or detect(text)) == "zh" for text in texts]
    chinese = [text for text, zh in zip(texts, is_chinese, strict=True) if zh]
    others = [text for text, zh in zip(texts, is_chinese, strict=True) if not zh]
    of_others, of_chinese = (
        iter(analyse("tag", cutter.language, others)),
        iter(cutter.pieces(chinese)),
    )
    return [
        Document("zh", [token(text, *each) for each in next(of_chinese)]) if zh else next(of_others)
        for text, zh in zip(texts, is_chinese, strict=True)
    ]
