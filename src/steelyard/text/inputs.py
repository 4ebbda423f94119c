"""Where a text command's texts come from: an argument, a text file or a table's column."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, option, remedy
from steelyard.core.values import no_progress
from steelyard.io.cells import as_text
from steelyard.io.decoding import read_text, word_list
from steelyard.io.folders import joined_parts
from steelyard.io.reader import path_of, read_batches, read_table
from steelyard.io.table import Source, Table
from steelyard.language.detection import language_named
from steelyard.language.stop_words import STOP_WORDS
from steelyard.language.tokens import token_forms
from steelyard.schema.kinds import infer_kind
from steelyard.text.annotators.analysis import Analysing, Command
from steelyard.text.annotators.cutting import Cutter
from steelyard.text.options import TextOptions, WordList

TextArgument: TypeAlias = str | Iterable[str | None] | None

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json")
_BATCH_ROWS = 2000  # few enough to share among workers and to show progress often


@dataclass(frozen=True)
class TextInput:
    text: TextArgument
    options: TextOptions

    def __post_init__(self) -> None:
        if (self.text is None) == (self.options.get("file") is None):
            file = option("file")
            raise InputError(Phrase(f"Give one text, or {file}.", f"请给出一段文本，或 {file}。"))
        if hasattr(self.text, "columns"):
            raise InputError(Phrase("Give a table as file=.", "表格请通过 file= 传入。"))
        if self.options.get("column") is not None and self.text is not None:
            raise needs(option("column"), remedy("file"))

    @property
    def is_table(self) -> bool:
        if self.path is None or self.options.get("column") is not None:
            return self.options.get("file") is not None
        name = self.path.name.lower().removesuffix(".gz")
        return name.endswith(_TABLE_ENDINGS) or os.path.isdir(self.path)  # noqa: PTH112

    @property
    def path(self) -> Path | None:
        return path_of(self.options.get("file"))

    def repeatable(self) -> "TextInput":
        """Return an input that can be read twice, as a generator or a pipe cannot."""
        if self.is_table and self.path and self.path.is_fifo():
            table = read_table(self.path, self.options)
            return TextInput(None, {**self.options, "file": table})
        if self.is_table or (self.path and self.path.is_file()):
            return self
        return TextInput(self._plain_texts(), {**self.options, "file": None})

    def batches(self) -> Iterator[tuple[Table, list[str]]]:
        """Yield (table, texts) pairs. Texts from no table get one, with the column `text`."""
        options = self.options
        if not self.is_table:
            texts = self._plain_texts()
            source = Source(self.path.name if self.path else "text", "text")
            for start in range(0, len(texts) or 1, _BATCH_ROWS):
                batch = texts[start : start + _BATCH_ROWS]
                rows = np.arange(start + 1, start + len(batch) + 1)
                yield Table(pl.DataFrame({"text": batch}, {"text": pl.String}), source, rows), batch
            return
        column = options.get("column")
        expected = [] if column is None else [column]
        file = options.get("file")
        for table in read_batches(file, options, expected=expected, rows=_BATCH_ROWS):
            column = text_column_of(table, column)
            yield table, texts_in(table, column)

    def whole(self) -> Table:
        """Return all the rows, in which each line of a text file is one."""
        if self.is_table:
            expected = [*filter(None, [self.options.get("column")])]
            return read_table(self.options.get("file"), self.options, expected=expected)
        by_line = TextInput(self.text, {**self.options, "lines": True})
        return joined_parts([table for table, _ in by_line.batches()])

    def texts(self) -> Iterator[list[str]]:
        """Yield the texts alone, a batch at a time."""
        return (texts for _, texts in self.batches())

    def _plain_texts(self) -> list[str]:
        text = read_text(self.path, self.options.get("encoding")) if self.path else self.text
        if isinstance(text, str):
            lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
            text = lines if self.options.get("lines") else [text]
        return [] if text is None else [as_string(item) for item in text]


def as_string(text: object) -> str:
    """Return a valid string: None and NaN are empty, and a lone surrogate is replaced."""
    written = "" if text is None or text != text else str(text)
    return written if written.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", written)


def texts_in(table: Table, column: str) -> list[str]:
    return as_text(table.column(table.find(column))).fill_null("").to_list()


def text_column_of(
    table: Table, given: str | None = None, likely: Sequence[str] = (), asking: str = "column"
) -> str:
    """Return the column that is given, or else one with a likely name, or else the only text."""
    named = next(filter(table.has, likely), None) if given is None else given
    if named is not None:
        return table.find(named)
    names = table.cells.columns
    texts = [
        name for name in names if len(names) == 1 or infer_kind(name, table.column(name)) == "text"
    ]
    if len(texts) == 1:
        return texts[0]
    column = remedy(asking)
    choices = listed(texts or names, 12)
    raise InputError(
        Phrase(
            f"Which column of {table.source.name} holds the text?",
            f"{table.source.name} 的哪一列是文本？",
        ),
        hint=Phrase(f"Give {column}, one of {choices}.", f"请用 {column} 从 {choices} 中选择。"),
    )


def needs(given: str, missing: str) -> InputError:
    """Return the error for an option that is of no use without another."""
    return InputError(Phrase(f"{given} needs {missing}.", f"{given} 需要 {missing}。"))


def words_of(words: WordList) -> tuple[str, ...]:
    """Return the lines of a dictionary or a stop list, which is a file or a list."""
    if isinstance(words, str | os.PathLike):
        return word_list(Path(words).expanduser())
    return tuple(words or ())


def cutter_for(options: Mapping[str, Any]) -> Cutter:
    """Return the cutter for whichever of `language`, `dictionary` and `stop_words` are given."""
    given = options.get("stop_words")
    stops = token_forms(STOP_WORDS if given == "built-in" else words_of(given))
    language = language_named(options.get("language"))
    dictionary = options.get("dictionary")
    return Cutter(language, words_of(dictionary), frozenset(stops))


def analysing_for(
    command: Command, options: Mapping[str, Any], *, uses_encoder: bool = True
) -> Analysing:
    # A cluster's workers have a core each, and no terminal.
    is_local = options.get("cluster") is None
    return Analysing(
        command,
        language_named(options.get("language")),
        words_of(options.get("dictionary")),
        uses_encoder,
        _BATCH_ROWS,
        jobs=options.get("jobs") if is_local else 1,
        progress=(is_local and options.get("progress")) or no_progress,
    )
