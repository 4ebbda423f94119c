"""English words' senses, synonyms and hypernyms, from WordNet."""

import io
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.language.detection import detect
from steelyard.language.document import Document, Sense, Token
from steelyard.language.offsets import token_spans
from steelyard.language.stop_words import STOP_WORDS
from steelyard.language.tokens import is_word
from steelyard.text.annotators.downloads import missing_model, nltk_folder
from steelyard.text.annotators.stemming import lemma_of
from steelyard.text.nltk_import import import_nltk

_PARTS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}
_LEXICOGRAPHER_FILES = 45  # as many as WordNet 3 has
_LONGEST_ENTRY = 80  # longer than any in WordNet, so a whole text is not looked up
_LOCK = threading.Lock()  # the reader seeks in files that it keeps open


@cache
def _reader() -> Any:
    import_nltk()
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            if file != "lexnames":
                return super().open(file)
            # Debian's package lacks this file, whose names are not used here.
            return io.StringIO("".join(f"{n} file{n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))

        def map_wn(self, version: str = "wordnet") -> None:
            """Mapping to another WordNet takes seconds, and serves only other languages."""

    if (folder := nltk_folder("wordnet")) is None:
        raise missing_model("wordnet")
    with warnings.catch_warnings(action="ignore"):
        return Reader(folder, None)


def _senses(word: str) -> list[Sense]:
    def names(synset: Any) -> list[str]:
        return [name.replace("_", " ") for name in synset.lemma_names()]

    if len(word) > _LONGEST_ENTRY:
        return []
    return [
        Sense(
            synset.name(),
            _PARTS[synset.pos()],
            synset.definition(),
            synset.examples(),
            names(synset),
            sorted(names(above)[0] for above in synset.hypernyms() + synset.instance_hypernyms()),
        )
        for synset in dict.fromkeys(_reader().synsets(word))
    ]


def require_english(texts: Sequence[str]) -> None:
    if texts and "en" not in map(detect, texts):
        raise InputError(Phrase("WordNet has English words only.", "WordNet 只收录英语单词。"))


def with_senses(texts: Sequence[str]) -> list[Document]:
    """Look a text up whole if it is one entry, such as "ice cream", or else word by word."""
    languages = [detect(text) for text in texts]
    senses = cache(_senses)
    documents = []
    with _LOCK:
        for text, language, found in zip(texts, languages, token_spans(texts), strict=True):
            words = [token_span for token_span in found if is_word(token_span.form)]
            if len(words) > 1:
                start, end = words[0].start, words[-1].end
                whole = words[0]._replace(form="_".join(text[start:end].split()), end=end)
                words = [whole] if senses(whole.form) else words
            tokens = [Token(text[s:e], s, e, senses=senses(form)) for form, s, e in words]
            documents.append(Document(language, tokens))
    return documents


def noun_or_lemma(form: str) -> str:
    """Return the lemma, but as in NLTK keep a word in -ing that WordNet has as a noun."""
    with _LOCK:
        noun = None if form in STOP_WORDS else _reader().morphy(form, "n")
    return form if noun == form and form.endswith("ing") else lemma_of(form)
