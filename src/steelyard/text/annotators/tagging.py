"""Parts of speech: jieba's for Chinese and spaCy's for English."""

from collections.abc import Sequence
from functools import lru_cache

from steelyard.language.detection import detect
from steelyard.language.dictionary import parse_entry
from steelyard.language.document import Document, Token
from steelyard.language.tokens import normalize
from steelyard.text.annotators.chinese_tags import jieba_tag, universal_tag
from steelyard.text.annotators.cutting import Cutter
from steelyard.text.annotators.pipelines import with_spacy


@lru_cache(maxsize=1)
def _own_tags(dictionary: tuple[str, ...]) -> dict[str, str | None]:
    entries = [parse_entry(line) for line in dictionary]
    forms = normalize([each.word for each in entries])
    return {form.replace(" ", "_"): each.tag for form, each in zip(forms, entries, strict=True)}


def with_tags(cutter: Cutter, texts: Sequence[str]) -> list[Document]:
    own = _own_tags(cutter.dictionary)

    def token(text: str, form: str, start: int, end: int) -> Token:
        tag = own.get(form) or jieba_tag(form)
        return Token(text[start:end], start, end, pos=universal_tag(form, tag), tag=tag)

    languages = [cutter.language or detect(text) for text in texts]
    # Text with no letters, such as 666 among Chinese reviews, needs no English model.
    english = [
        at for at, text in enumerate(texts) if languages[at] != "zh" and any(map(str.isalpha, text))
    ]
    tagged = with_spacy("tag", cutter.language, [texts[at] for at in english])
    found = dict(zip(english, tagged, strict=True))
    others = [at for at in range(len(texts)) if at not in found]
    for at, spans in zip(others, cutter.token_spans([texts[at] for at in others]), strict=True):
        found[at] = Document(languages[at], [token(texts[at], *each) for each in spans])
    return [found[at] for at in range(len(texts))]
