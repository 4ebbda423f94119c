"""How an encoder reads a text: its tokens, in windows that it can take at once."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from steelyard.core.errors import ModelFileError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Part
from steelyard.language.tokens import HAN

MOST_TOKENS = 1000  # of a longer text, the first half of these and the last half are read
_MOST_CHARACTERS = 20_000  # at each end; they hold those tokens, and bound the time on a book
_TOKEN = re.compile(rf"[^\W{HAN}]{{1,6}}|\S")
_TEXTS_COUNTED = 500
_LONE_SPACES = ("▁", "Ġ")  # as SentencePiece and RoBERTa write one
_AROUND = 3  # the tokens that frame a text

Tokens = list[int]


def tokens_about(texts: Sequence[str]) -> float:
    """Estimate the tokens of all these texts, with no vocabulary at hand."""
    some = texts[:: len(texts) // _TEXTS_COUNTED + 1]
    counts = (min(len(_TOKEN.findall(text[:_MOST_CHARACTERS])), MOST_TOKENS) for text in some)
    return len(texts) * (sum(counts) / max(len(some), 1) + _AROUND)


class Vocabulary(Part, frozen=True, eq=False, dict=True):
    tokenizer: NDArray[np.uint8]  # the bytes of a tokenizer.json
    size: int
    window: Annotated[int, Meta(ge=8)]  # the most tokens that the encoder reads at once
    prefix: str = ""
    lowercase: bool = False
    spellings: dict[str, str] = field(default_factory=dict)  # what some characters are read as

    @cached_property
    def _translation(self) -> dict[int, str]:
        return {ord(char): text for char, text in self.spellings.items() if len(char) == 1}

    @cached_property
    def _parsed(self) -> tuple[Any, Tokens]:
        """The tokenizer, and the tokens around a text: all come before it but the last."""
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_buffer(self.tokenizer.tobytes())
            tokenizer.no_padding()
            tokenizer.no_truncation()
            frame = tokenizer.encode(self.prefix.strip()).ids
            if max(*frame, *tokenizer.get_vocab().values()) >= self.size:
                raise ValueError("it has more words than weights")
            if not 2 <= len(frame) < self.window:
                raise ValueError("it leaves no room for a text")
        except Exception as error:  # the library raises no narrower kind
            cause = quoted(str(error), 120)
            problem = Phrase(
                f"The encoder's vocabulary is damaged: {cause}.", f"编码器的词表已损坏：{cause}。"
            )
            raise ModelFileError(problem) from error
        return tokenizer, frame

    def tokens(self, text: str) -> Tokens:
        if len(text) > 2 * _MOST_CHARACTERS:
            text = f"{text[:_MOST_CHARACTERS]} {text[-_MOST_CHARACTERS:]}"
        return _ends(self._encoded(self._spelled(text).strip()).ids)

    def pieces(self, word: str, *, follows_space: bool) -> Tokens:
        """Return the tokens that a word has inside a text. Some vocabularies mark a space."""
        encoded = self._encoded(" " * follows_space + self._spelled(word).strip())
        pieces = zip(encoded.ids, encoded.tokens, strict=True)
        return [token for token, piece in pieces if piece not in _LONE_SPACES]

    def _encoded(self, text: str) -> Any:
        return self._parsed[0].encode(text, add_special_tokens=False)

    def _spelled(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # half a surrogate pair is no character
        text = unicodedata.normalize("NFC", text)  # macOS may write an accent apart
        text = text.replace("\r\n", "\n").replace("\u00a0", " ")  # RoBERTa tells these apart
        text = text.translate(self._translation)
        return text.lower() if self.lowercase else text

    def joined(self, texts: Sequence[Tokens]) -> Tokens:
        """Return several texts as one, with a separator between each and the next."""
        separator = self._parsed[1][-1]
        return _ends([token for text in texts for token in (*text, separator)][:-1])

    @property
    def room(self) -> int:
        """The most tokens of a text that one window holds."""
        return self.window - len(self._parsed[1])

    def windows(self, tokens: Tokens) -> list[Tokens]:
        """Cut a text into equal parts that each fit the window, and frame each."""
        frame = self._parsed[1]
        count = max(-(-len(tokens) // self.room), 1)
        ends = (len(tokens) * part // count for part in range(count + 1))
        return [[*frame[:-1], *tokens[a:b], frame[-1]] for a, b in pairwise(ends)]


def _ends(tokens: Tokens) -> Tokens:
    half = MOST_TOKENS // 2
    return tokens if len(tokens) <= MOST_TOKENS else tokens[:half] + tokens[-half:]
