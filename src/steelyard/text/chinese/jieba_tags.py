"""jieba's parts of speech, and the universal tags that they stand for."""

import unicodedata
from functools import lru_cache

import rjieba

from steelyard.language.detection import has_chinese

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
_AUXILIARIES = frozenset("是 会 能 能够 可以 可 要 应 应该 必须 可能 被 了 着 过".split())  # noqa: SIM905


@lru_cache(maxsize=2**16)
def jieba_tag(form: str) -> str:
    """Return jieba's tag, which ignores context. An unknown word goes by its last part."""
    if has_chinese(form):
        return rjieba.tag(form)[-1][1]
    return "m" if form[0].isdigit() else "eng" if form[0].isalpha() else "x"


def universal_tag(form: str, tag: str) -> str:
    if form in _AUXILIARIES:
        return "AUX"
    if tag == "x":
        return {"P": "PUNCT", "S": "SYM"}.get(unicodedata.category(form[0])[0], "X")
    return _UNIVERSAL.get(tag) or _UNIVERSAL.get(tag[0], "X")
