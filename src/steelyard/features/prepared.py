"""The stateless work on each column, done once before any fold."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.concurrency.parallel import Workers, in_order
from steelyard.core.recipe import Column, NgramRange
from steelyard.core.spellings import folded
from steelyard.features.overlap import Overlap, OverlapUnit, spellings
from steelyard.language import tokens
from steelyard.language.alignment import PairEncoder, as_one
from steelyard.language.contrasts import numbers_in
from steelyard.language.encoders.embedding import Encodes, embed, no_embeddings
from steelyard.language.encoders.loading import Encoder
from steelyard.language.masking import mask
from steelyard.language.tokenizer import Tokenizer
from steelyard.schema.labels import places_in
from steelyard.schema.written.periods import as_periods, periods_if_any

if TYPE_CHECKING:
    from steelyard.features.ngrams import Counts

_MOST_TEXTS_A_TASK = 20_000  # a few megabytes to send to a worker

Unit = Literal["words", "characters"]
Segmenter: TypeAlias = Callable[[Tokenizer, list[str]], list[str]]
Embedder: TypeAlias = Callable[[Encodes, Sequence[str]], np.ndarray]


def on_threads(threads: int) -> Segmenter:
    return partial(Tokenizer.segment, threads=threads)


@dataclass(frozen=True)
class Categories:
    """Each row's place among the distinct labels, where a blank is the empty label."""

    codes: Ints
    distinct: list[str]
    mask: tuple[str, ...] = ()

    @cached_property
    def hashes(self) -> Floats:
        """Of each distinct label, whatever its case and leading zeros. They are exact as floats."""
        spellings = (folded(label).lstrip("0").encode() for label in self.distinct)
        digests = [
            int.from_bytes(blake2b(spelling, digest_size=6).digest()) for spelling in spellings
        ]
        return np.array(digests, dtype=np.float64) * [bool(label) for label in self.distinct]

    @cached_property
    def are_periods(self) -> bool:
        return as_periods(pl.Series(filter(None, self.distinct), dtype=pl.String)) is not None

    @cached_property
    def periods(self) -> Floats:
        """Each distinct label as 100 times its year plus its month, quarter or week; else NaN."""
        return periods_if_any(pl.Series(self.distinct, dtype=pl.String)).to_numpy()

    def masked(self, phrases: tuple[str, ...]) -> "Categories":
        labels = pl.Series(mask(self.distinct, phrases), dtype=pl.String)
        distinct = labels.unique().sort()
        return Categories(places_in(distinct, labels)[self.codes], distinct.to_list(), phrases)


class _Embeddings:
    """A column's embeddings. Encoding is slow, so a row has none until it is needed."""

    def __init__(self, encoder: Encodes, embedder: Embedder, rows: int) -> None:
        self.encoder = encoder
        self.embedder = embedder
        self.vectors = no_embeddings(encoder, rows)
        self.is_known = np.zeros(rows, dtype=bool)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"embedder": embed}  # the other reports to this process


class Texts:
    """A column of texts, which is segmented, counted or embedded in each way at most once."""

    def __init__(
        self, texts: list[str], segment: Segmenter = Tokenizer.segment, mask: tuple[str, ...] = ()
    ) -> None:
        self.texts = texts
        self._segment = segment
        self.mask = mask
        self._done: dict[Hashable, Any] = {}
        self._counted: dict[Hashable, list[NgramRange]] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> tuple[Any, ...]:
        """Send a worker what has been counted. It does any more on its own."""
        return self.texts, self._done, self._counted, self.mask

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Texts.__init__(self, state[0])
        _, self._done, self._counted, self.mask = state

    def once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        with self._lock:
            if key not in self._done:
                self._done[key] = work()
            return self._done[key]

    def masked(self, phrases: tuple[str, ...]) -> "Texts":
        return self.once(
            ("masked", phrases), lambda: Texts(mask(self.texts, phrases), self._segment, phrases)
        )

    @property
    def normalized(self) -> list[str]:
        return self.once("normalized", lambda: tokens.normalize(self.texts))

    def distinct(self, rows: Ints) -> list[str]:
        return list(dict.fromkeys(self.texts[at] for at in rows.tolist()))

    def counts(self, unit: Unit, lengths: NgramRange, tokenizer: Tokenizer) -> "Counts":
        """Return counts of at least these n-gram lengths. A wider count is reused if it exists."""
        # It brings SciPy's sparse matrices, which `inspect` need not wait for.
        from steelyard.features.ngrams import count_ngrams

        with self._lock:
            if unit == "words":
                texts = self.once(tokenizer, lambda: self._segment(tokenizer, self.texts))
            else:
                texts = self.normalized
            made = self._counted.setdefault((unit, tokenizer), [])
            made.append(lengths)
            wide = next(
                lengths_made
                for lengths_made in made
                if lengths_made[0] <= lengths[0] and lengths[1] <= lengths_made[1]
            )
            key = (unit, tokenizer, wide)
            return self.once(key, lambda: count_ngrams(texts, wide, by_words=unit == "words"))

    def add_encoder(self, key: str, encoder: Encodes, embedder: Embedder = embed) -> None:
        self.once(("encoder", key), lambda: _Embeddings(encoder, embedder, len(self.texts)))

    def encoder(self, key: str) -> Encoder:
        return self._done["encoder", key].encoder

    def encode(self, key: str, rows: Ints) -> None:
        """Make any of these rows' embeddings that are missing, by an encoder that was added."""
        own: _Embeddings = self._done["encoder", key]
        with self._lock:
            if len(new := np.unique(rows[~own.is_known[rows]])):
                own.vectors[new] = own.embedder(own.encoder, [self.texts[at] for at in new])
                own.is_known[new] = True

    def embeddings(self, key: str, rows: Ints, depths: int = 1) -> np.ndarray:
        """Return (rows, depths, width) embeddings, at the encoder's last depths."""
        self.encode(key, rows)
        return self._done["encoder", key].vectors[rows, -depths:]


class TextPairs:
    """Two columns of texts. Each distinct text is segmented once, and each pair compared once."""

    def __init__(self, unique: Texts, first: Ints, second: Ints) -> None:
        self.unique = unique  # the distinct texts
        self.first = first  # the place of each row's first text among them
        self.second = second

    @classmethod
    def of(cls, first: pl.Series, second: pl.Series, segment: Segmenter) -> "TextPairs":
        sides = [side.fill_null("") for side in (first, second)]
        distinct = pl.concat(sides).unique().sort()
        return cls(Texts(distinct.to_list(), segment), *(places_in(distinct, s) for s in sides))

    @property
    def mask(self) -> tuple[str, ...]:
        return self.unique.mask

    def masked(self, phrases: tuple[str, ...]) -> "TextPairs":
        return TextPairs(self.unique.masked(phrases), self.first, self.second)

    def sides(self, rows: Ints) -> list[list[str]]:
        texts = self.unique.texts
        return [[texts[at] for at in side[rows].tolist()] for side in (self.first, self.second)]

    def distinct(self, rows: Ints) -> list[str]:
        return self.unique.distinct(np.r_[self.first[rows], self.second[rows]])

    def counts(self, unit: OverlapUnit) -> "Counts":
        """Return the counts of each distinct text's terms."""
        from steelyard.features.ngrams import count_ngrams

        unique = self.unique
        if unit == "words":
            return unique.counts("words", (1, 1), Tokenizer())
        if unit == "numbers":
            numbers = [" ".join(numbers_in(text)) for text in unique.normalized]
            return count_ngrams(numbers, (1, 1), by_words=True)
        return unique.counts("characters", (1, 1) if unit == "characters" else (2, 3), Tokenizer())

    def overlap(self, unit: OverlapUnit) -> Overlap:
        return self.unique.once(
            unit, lambda: Overlap.of(self.counts(unit), self.first, self.second)
        )

    @property
    def spellings(self) -> Floats:
        unique = self.unique
        return unique.once(
            "spellings", lambda: spellings(unique.normalized, self.first, self.second)
        )

    @property
    def is_blank(self) -> Bools:
        """Whether either text is."""
        unique = self.unique

        def blanks() -> Bools:
            is_empty = np.array([not text for text in unique.normalized], dtype=bool)
            return is_empty[self.first] | is_empty[self.second]

        return unique.once("blank", blanks)

    @property
    def edit_likeness(self) -> Floats:
        """From 0 to 1, which is for copies but for case and punctuation."""
        return self.spellings[:, 0] * ~self.is_blank

    @property
    def _joined(self) -> Texts:
        rows = np.arange(len(self.first))
        return self.unique.once("whole", lambda: Texts([*map(as_one, *self.sides(rows))]))

    def add_encoder(self, key: str, encoder: Encoder, embedder: Embedder = embed) -> None:
        self.unique.add_encoder(key, encoder, embedder)
        self._joined.add_encoder(key, PairEncoder(encoder), embedder)

    def encoder(self, key: str) -> Encoder:
        return self.unique.encoder(key)

    def alignments(self, key: str, rows: Ints) -> np.ndarray:
        """Return (rows, depths, measures), by an encoder that was added."""
        return self._joined.embeddings(key, rows, self.encoder(key).shape[0])


# Numbers have the shape (rows,), and dates (rows, 5 parts); NaN is missing.
Prepared: TypeAlias = Floats | Categories | Texts | TextPairs


def prepare(
    columns: Sequence[Column],
    values: Mapping[str, pl.Series],
    segment: Segmenter = Tokenizer.segment,
) -> dict[str, Prepared]:
    prepared = {column.name: _prepare(column, values[column.name], segment) for column in columns}
    return with_masks(columns, prepared)


def with_masks(columns: Sequence[Column], prepared: Mapping[str, Prepared]) -> dict[str, Prepared]:
    """Apply each column's mask, unless that has been done."""
    result = dict(prepared)
    for column in (column for column in columns if column.mask):
        cells = prepared[column.name]
        if not isinstance(cells, np.ndarray) and cells.mask != column.mask:
            result[column.name] = cells.masked(column.mask)
    return result


def _prepare(column: Column, values: pl.Series, segment: Segmenter) -> Prepared:
    if column.kind == "number":
        return values.to_numpy()
    if column.kind == "date":
        when = values.dt
        parts = (when.epoch("s") / 86_400, when.month(), when.day(), when.weekday(), when.hour())
        return np.column_stack([part.cast(pl.Float64).to_numpy() for part in parts])
    if column.kind == "pair":
        return TextPairs.of(values.struct[0], values.struct[1], segment)
    filled = values.fill_null("") if values.has_nulls() else values
    if column.kind == "text":
        return Texts(filled.to_list(), segment)
    distinct = filled.unique().sort()
    return Categories(places_in(distinct, filled), distinct.to_list())


def segment_on(workers: Workers, tokenizer: Tokenizer, texts: Sequence[str]) -> list[str]:
    size = min(-(-len(texts) // (4 * workers.width)), _MOST_TEXTS_A_TASK)
    batches = ((None, texts[at : at + size]) for at in range(0, len(texts), size))
    return [
        text
        for _, batch in in_order(workers, tokenizer, Tokenizer.segment, batches)
        for text in batch
    ]
