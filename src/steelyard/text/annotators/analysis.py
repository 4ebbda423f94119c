"""Tags, parses, phrases and entities: each sentence goes to the model of its own language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec.structs import replace

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, remedy
from steelyard.core.values import Notice, Progress
from steelyard.language.detection import detect
from steelyard.language.document import Document, Language, Span, Token
from steelyard.language.sentences import passages, sentence_spans
from steelyard.language.tokens import has_letters
from steelyard.text.annotators import pipelines
from steelyard.text.annotators.chunks import phrases_of
from steelyard.text.annotators.cutting import Cutter
from steelyard.text.annotators.tagging import jieba_documents
from steelyard.text.chinese.analysis import LONGEST_SENTENCE, Analyser

Command = Literal["cut", "tag", "parse", "phrases", "entities"]
_Model = Literal["en", "zh"]

_LONG_INPUT = 30_000  # characters, which take about ten seconds of one core
_STAGE = Phrase("Analysing Chinese sentences", "分析中文句子")
_NO_ENGLISH = Phrase(
    "English was read by the Chinese model. For the English one, install the extra nlp and run: "
    "steelyard text install",
    "英文由中文模型分析。如需英文模型，请安装扩展 nlp 并运行：steelyard text install",
)
_NO_CHINESE = Phrase("Chinese was read by the English model.", "中文由英文模型分析。")
_ONLY_JIEBA = Phrase(
    "Chinese was read by jieba, which is less accurate.", "中文由 jieba 分析，准确度较低。"
)


class _Passage(NamedTuple):
    text: str
    start: int
    model: _Model


@dataclass
class Analysing:
    command: Command
    language: Language | None
    dictionary: tuple[str, ...]
    uses_encoder: bool
    full_batch: int  # texts; a shorter batch is the last, so the work in all is then known
    jobs: int | None
    progress: Progress
    _is_mostly_chinese: bool = False
    _failure: InputError | None = None  # of the encoder, which is not asked for again
    _sentences_done: int = 0

    def check(self, texts: Sequence[str]) -> None:
        """Refuse texts if the model of their main language is missing, but not for a few rows."""
        lettered = [text for text in texts if has_letters(text)]
        chinese = [text for text in lettered if self._language(text) == "zh"]
        self._is_mostly_chinese = bool(chinese) and 2 * len(chinese) >= len(lettered)
        if not self._is_mostly_chinese:
            if lettered and self.command != "cut":
                pipelines.require_installed()
        elif self._analyser():
            if sum(map(len, chinese)) > _LONG_INPUT:
                self.progress(_fast_way(), 0, 0)
        elif self._failure and self.command != "tag":
            raise self._failure

    def __call__(self, texts: Sequence[str]) -> list[Document]:
        split = [list(self._passages(text)) for text in texts]
        chinese = [passage.text for row in split for passage in row if passage.model == "zh"]
        english = [passage.text for row in split for passage in row if passage.model == "en"]
        is_last = len(texts) < self.full_batch
        found = {
            "zh": iter(self._chinese(chinese, is_last=is_last) if chinese else ()),
            "en": iter(self._english(english) if english else ()),
        }
        return [
            self._joined(text, [(passage, next(found[passage.model])) for passage in row])
            for text, row in zip(texts, split, strict=True)
        ]

    def _language(self, text: str) -> Language:
        return self.language or detect(text)

    def _passages(self, text: str) -> Iterator[_Passage]:
        """Yield each sentence for the Chinese model, and each run of them for the English one."""
        overall = self._model(text, "zh" if self._is_mostly_chinese else "en")
        sentences = sentence_spans(text)
        for model, group in groupby(sentences, lambda at: self._model(text[slice(*at)], overall)):
            spans = list(group)
            runs = spans if model == "zh" else [(spans[0][0], spans[-1][1])]
            most = LONGEST_SENTENCE if model == "zh" else pipelines.LONGEST_PASSAGE
            for first, last in runs:
                for start, end in passages(text[first:last], most):
                    yield _Passage(text[first + start : first + end], first + start, model)

    def _model(self, text: str, if_no_letters: _Model) -> _Model:
        """Any script but Chinese goes to the English model, if it is there."""
        if not self._has_english:
            return "zh"
        if not has_letters(text):
            return if_no_letters
        return "zh" if self._language(text) == "zh" else "en"

    @cached_property
    def _has_english(self) -> bool:
        return self.command == "cut" or pipelines.is_installed()

    def _analyser(self) -> Analyser | None:
        if self._failure or not self.uses_encoder:
            return None
        try:
            return Analyser.load(self.dictionary, self.progress)
        except InputError as error:
            self._failure = error
            return None

    def _english(self, texts: Sequence[str]) -> list[Document]:
        if self.command == "cut":
            return Cutter("en", self.dictionary)(texts)
        return pipelines.english_documents(self.command, texts)

    def _chinese(self, texts: Sequence[str], *, is_last: bool) -> list[Document]:
        total = self._sentences_done + len(set(texts)) if is_last else 0

        def advance(sentences: int) -> None:
            self._sentences_done += sentences
            self.progress(_STAGE, self._sentences_done, total)

        if analyser := self._analyser():
            documents = analyser.documents(texts, self.jobs, advance)
        elif self.command in ("tag", "cut"):
            documents = jieba_documents(self.dictionary, texts)
        else:
            documents = self._english(texts)
        return [
            replace(document, caveat=caveat) if (caveat := self._caveat(text)) else document
            for text, document in zip(texts, documents, strict=True)
        ]

    def _caveat(self, sentence: str) -> Phrase | None:
        """Say so if a sentence that went as Chinese did not get its own language's model."""
        if self._failure:
            stand_in = _ONLY_JIEBA if self.command in ("tag", "cut") else _NO_CHINESE
            return stand_in + self._failure.in_full
        is_english = has_letters(sentence) and self._language(sentence) != "zh"
        return _NO_ENGLISH if is_english and self.uses_encoder and not self._has_english else None

    def _joined(self, text: str, parts: Sequence[tuple[_Passage, Document]]) -> Document:
        """Put a text's passages together, with only what the command gives."""
        tokens = list[Token]()
        spans = list[Span]()
        for (passage, offset, _), part in parts:
            tokens += self._tokens(part, offset, len(tokens))
            spans += [
                Span(span.text, offset + span.start, offset + span.end, span.label)
                for span in self._spans(passage, part) or ()
            ]
        return Document(
            self._language(text),
            tokens,
            sentences=spans if self.command == "parse" else None,
            entities=spans if self.command == "entities" else None,
            phrases=spans if self.command == "phrases" else None,
            caveat=next((part.caveat for _, part in parts if part.caveat), None),
        )

    def _tokens(self, part: Document, offset: int, before: int) -> list[Token]:
        is_parse = self.command == "parse"
        return [
            Token(
                token.text,
                offset + token.start,
                offset + token.end,
                pos=token.pos,
                tag=token.tag,
                head=before + (token.head or 0) if is_parse else None,
                relation=token.relation if is_parse else None,
            )
            for token in part.tokens or ()
        ]

    def _spans(self, passage: str, part: Document) -> list[Span] | None:
        if self.command == "phrases":
            return phrases_of(passage, part)
        return part.entities if self.command == "entities" else part.sentences


def _fast_way() -> Notice:
    fast = remedy("encoder", "none")
    return Notice(
        f"The full analysis of this much Chinese takes a while. Plain cut, and tag with {fast}, "
        "are rougher but many times as fast.",
        f"完整分析这么多中文需要一些时间。普通的 cut 和带 {fast} 的 tag 较粗略，但快得多。",
    )
