"""Parts of speech: jieba's for Chinese and spaCy's for English."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from steelyard.language.detection import detect
from steelyard.language.dictionary import parse_entry
from steelyard.language.document import Document, Token
from steelyard.language.tokens import normalize
from steelyard.text.annotators.chinese_tags import jieba_tag, universal_tag
from steelyard.text.annotators.cutting import Cutter
from steelyard.text.annotators.pipelines import is_installed, tags_of_words, with_spacy


@lru_cache(maxsize=1)
def _own_tags(dictionary: tuple[str, ...]) -> dict[str, str | None]:
    entries = [parse_entry(line) for line in dictionary]
    forms = normalize([entry.word for entry in entries])
    return {form.replace(" ", "_"): entry.tag for form, entry in zip(forms, entries, strict=True)}


def _with_english_tags(texts: list[list[Token]]) -> list[list[Token]]:
    """Tag each run of English words among Chinese ones, if the English model is installed."""
    runs = [
        (tokens, [*places])
        for tokens in texts
        for is_english, places in groupby(
            range(len(tokens)), [t.tag == "eng" for t in tokens].__getitem__
        )
        if is_english
    ]
    if runs and is_installed("en"):
        tagged = tags_of_words([[tokens[at].text for at in places] for tokens, places in runs])
        for (tokens, places), tags in zip(runs, tagged, strict=True):
            for at, tag in zip(places, tags, strict=True):
                tokens[at] = replace(tokens[at], **tag)
    return texts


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
    cut = cutter.token_spans([texts[at] for at in others])
    tokens = [
        [token(texts[at], *token_span) for token_span in spans]
        for at, spans in zip(others, cut, strict=True)
    ]
    for at, english_tags in zip(others, _with_english_tags(tokens), strict=True):
        found[at] = Document(languages[at], english_tags)
    return [found[at] for at in range(len(texts))]
