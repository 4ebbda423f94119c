"""Chinese sentences to documents that have words, tags, a tree and names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from steelyard.core.concurrency.parallel import in_order, local_threads, one_blas_thread
from steelyard.core.values import Progress, no_progress
from steelyard.language.document import Document, Span, Token
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import CHINESE
from steelyard.language.encoders.loading import load_encoder
from steelyard.language.heads.token_states import has_units, token_states, units_of
from steelyard.language.offsets import TokenSpan, token_spans
from steelyard.language.tokens import tags_by_form
from steelyard.text.chinese.head import Analysis, AnalysisHead, Sentence, load_analysis_head
from steelyard.text.chinese.jieba_tags import universal_tag

LONGEST_SENTENCE = 200  # characters; the head has learned from few longer ones
_ENCODER_LAYERS = 10  # the last two take a sixth of the time, and add little
_CHARACTERS_A_TASK = 800  # each thread holds their states
_NAME_TYPES = {"nr": "PERSON", "ns": "GPE", "nt": "ORG"}  # by the tags of a user's dictionary


@dataclass(frozen=True)
class Analyser:
    encoder: Bert
    head: AnalysisHead
    dictionary: tuple[str, ...] = ()

    @classmethod
    def load(cls, dictionary: tuple[str, ...] = (), progress: Progress = no_progress) -> "Analyser":
        return cls(analysis_encoder(progress), load_analysis_head(), dictionary)

    def documents(
        self, sentences: Sequence[str], jobs: int | None, advance: Callable[[int], None]
    ) -> list[Document]:
        """Analyse each distinct sentence once. `advance` is told how many more are done."""
        found = dict.fromkeys(sentences, Document("zh"))
        tasks = ((task, task) for task in _tasks(list(filter(has_units, found))))
        with local_threads(jobs) as threads, one_blas_thread():
            for task, documents in in_order(threads, self, Analyser._analyse, tasks):
                found.update(zip(task, documents, strict=True))
                advance(len(task))
        return [found[text] for text in sentences]

    def _analyse(self, texts: Sequence[str]) -> list[Document]:
        tags = tags_by_form(self.dictionary)
        listed = self._listed_words(texts)
        sentences = list(map(_sentence, texts, listed))
        encoded = token_states(self.encoder, [sentence.units for sentence in sentences])
        documents = map(_document, texts, sentences, self.head.analyse(sentences, encoded))
        return [_with_own_tags(*pair, tags) for pair in zip(documents, listed, strict=True)]

    def _listed_words(self, texts: Sequence[str]) -> list[list[TokenSpan]]:
        """Find the user's words where jieba does, so that 和服 is not found in 和服务."""
        tags = tags_by_form(self.dictionary)
        found = token_spans(texts, self.dictionary) if tags else [[] for _ in texts]
        return [[word for word in words if word.form in tags] for words in found]


def analysis_encoder(progress: Progress = no_progress) -> Bert:
    return _lower_layers(load_encoder(CHINESE.name, progress))


@lru_cache(maxsize=1)
def _lower_layers(encoder: Bert) -> Bert:
    return encoder.with_layers(_ENCODER_LAYERS)


def _tasks(texts: Sequence[str]) -> Iterator[list[str]]:
    """Group sentences of like length, which need the least padding."""
    task = list[str]()
    for text in sorted(texts, key=len):
        if len(task) * len(text) > _CHARACTERS_A_TASK:
            yield task
            task = []
        task.append(text)
    if task:
        yield task


def _sentence(text: str, listed: Sequence[TokenSpan]) -> Sentence:
    units = units_of(text)
    firsts = {unit.start: at for at, unit in enumerate(units)} if listed else {}
    stops = {unit.end: at + 1 for at, unit in enumerate(units)} if listed else {}
    whole = [
        (firsts[w.start], stops[w.end]) for w in listed if w.start in firsts and w.end in stops
    ]
    return Sentence(units, whole)


def _document(text: str, sentence: Sentence, analysis: Analysis) -> Document:
    def located(first: int, stop: int) -> tuple[str, int, int]:
        start, end = sentence.units[first].start, sentence.units[stop - 1].end
        return text[start:end], start, end

    tokens = [
        Token(*located(first, stop), pos=pos, tag=tag, head=head, relation=relation)
        for first, stop, pos, tag, head, relation in analysis.words
    ]
    entities = [Span(*located(first, stop), label) for first, stop, label in analysis.entities]
    return Document("zh", tokens, [Span(*located(0, len(sentence.units)))], entities=entities)


def _with_own_tags(
    document: Document, listed: Sequence[TokenSpan], tags: Mapping[str, str | None]
) -> Document:
    """A tag in the user's dictionary wins, and makes a name unless it is part of a longer one."""
    own_tags = {(start, end): tag for form, start, end in listed if (tag := tags[form])}
    if not own_tags:
        return document
    tokens = list(document.tokens or ())
    entities = {(entity.start, entity.end): entity for entity in document.entities or ()}
    for at, token in enumerate(tokens):
        if tag := own_tags.get(place := (token.start, token.end)):
            tokens[at] = replace(token, tag=tag, pos=universal_tag(token.text, tag))
            is_inside = any(start <= token.start < end for start, end in entities.keys() - {place})
            if tag in _NAME_TYPES and not is_inside:
                entities[place] = Span(token.text, *place, _NAME_TYPES[tag])
    return replace(document, tokens=tokens, entities=[entities[key] for key in sorted(entities)])
