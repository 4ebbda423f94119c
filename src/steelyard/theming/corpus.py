"""A column's distinct texts, and the sample of them in which themes are looked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, counted, quoted, remedy
from steelyard.core.recipe import Column
from steelyard.features.prepared import Texts
from steelyard.io.cells import NO_VALUE, tidy
from steelyard.language.detection import detect, language_of_all
from steelyard.language.document import Language
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import places_in

FEWEST_TEXTS = 10
_MOST_SAMPLED = 4000  # every pair of them is compared
_MINORITY = 0.03  # of the texts; fewer in another language could hardly make a theme
# What people type into a box that may not be left empty. Their mood would read as negative.
_NO_COMMENT = (
    *(word for word in NO_VALUE if word != "missing"),
    *("n.a", "no", "nope", "nothing", "no comment", "no comments", "not applicable"),
    *("没有", "没", "没了", "没有了", "无意见", "没意见", "不知道", "略", "無", "沒有"),
)


@dataclass(frozen=True)
class ThemeCorpus:
    column: Column
    prepared: Texts  # the distinct texts, sorted so that the order of the rows changes nothing
    places: Ints  # of each row's text
    sample: Ints  # of the distinct texts

    @classmethod
    def read(cls, reader: ColumnReader, name: str, seed: int, fewest: int) -> "ThemeCorpus":
        missing = _no_comments(reader.cells(name)) if reader.missing is None else reader.missing
        column = replace(reader.describe(name, "text"), missing=missing or None)
        cells = reader.read(column).fill_null("")
        distinct = cells.unique().sort()
        places = places_in(distinct, cells)
        worded = np.flatnonzero(distinct.str.contains(r"\p{L}").to_numpy())
        if len(worded) < fewest:
            raise _too_few(name, len(worded), fewest)
        # Copies say nothing new, but a text that fills much of the table must be able to make a
        # theme. So it counts once for each hundredth of the rows.
        rows = np.bincount(places)[worded]
        pool = worded.repeat(np.ceil(rows / max(rows.sum() / 100, 5)).astype(np.int64))
        sample = np.sort(np.random.default_rng(seed).permutation(pool)[:_MOST_SAMPLED])
        return cls(column, Texts(distinct.to_list()), places, sample)

    @property
    def texts(self) -> list[str]:
        return self.prepared.texts

    @cached_property
    def sampled_texts(self) -> list[str]:
        return [self.texts[at] for at in self.sample]

    @cached_property
    def has_text(self) -> Bools:
        """For each row."""
        return np.array([bool(text.strip()) for text in self.texts])[self.places]

    @cached_property
    def is_chinese(self) -> Bools:
        """For each text of the sample."""
        return np.array([detect(text) == "zh" for text in self.sampled_texts])

    @property
    def is_mixed(self) -> bool:
        return bool(_MINORITY <= self.is_chinese.mean() <= 1 - _MINORITY)

    @cached_property
    def language(self) -> Language:
        return "other" if self.is_mixed else language_of_all(self.sampled_texts)


def _no_comments(cells: pl.Series) -> tuple[str, ...]:
    written = tidy(cells).drop_nulls().unique().sort()
    plain = written.str.to_lowercase().str.replace(r"(.)[.!。！~]+$", "$1")
    return tuple(written.filter(plain.is_in(_NO_COMMENT)))


def _too_few(name: str, count: int, fewest: int) -> InputError:
    column = remedy("column")
    return InputError(
        Phrase(
            f"{quoted(name)} has {counted(count, 'different text')} with words, and themes "
            f"need at least {fewest}.",
            f"{quoted(name)} 列中含有文字的不同文本有 {count} 条，而归纳主题至少需要 {fewest} 条。",
        ),
        Phrase(
            f"Add rows, or name a column of free text with {column}.",
            f"请增加行数，或用 {column} 指定一列自由文本。",
        ),
    )
