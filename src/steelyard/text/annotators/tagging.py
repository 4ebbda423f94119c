"""The fast way to parts of speech: jieba's, which ignore the context."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from steelyard.language.document import Document, Token
from steelyard.language.offsets import token_spans
from steelyard.language.tokens import tags_by_form
from steelyard.text.annotators.pipelines import is_installed, tags_of_words
from steelyard.text.chinese.jieba_tags import jieba_tag, universal_tag


def jieba_documents(dictionary: tuple[str, ...], texts: Sequence[str]) -> list[Document]:
    own_tags = tags_by_form(dictionary)

    def token(text: str, form: str, start: int, end: int) -> Token:
        tag = own_tags.get(form) or jieba_tag(form)
        return Token(text[start:end], start, end, pos=universal_tag(form, tag), tag=tag)

    tokens = [
        [token(text, *span) for span in spans]
        for text, spans in zip(texts, token_spans(texts, dictionary), strict=True)
    ]
    return [Document("zh", tagged) for tagged in _with_english_tags(tokens)]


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
    if runs and is_installed():
        tagged = tags_of_words([[tokens[at].text for at in places] for tokens, places in runs])
        for (tokens, places), tags in zip(runs, tagged, strict=True):
            for at, tag in zip(places, tags, strict=True):
                tokens[at] = replace(tokens[at], **tag)
    return texts
