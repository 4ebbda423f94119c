"""Where a text command's texts come from: an argument, a text file or a table's column."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.keywords import FileOptions
from steelyard.core.messages import Lang, Phrase, listed
from steelyard.core.options import PathLike
from steelyard.core.values import Progress
from steelyard.io.cells import as_text
from steelyard.io.files import read_text, word_list
from steelyard.io.output import EachBatch
from steelyard.io.reader import Data, path_of, read_batches, read_table
from steelyard.io.table import Source, Table
from steelyard.language.detection import language_named
from steelyard.language.stop_words import STOP_WORDS
from steelyard.language.tokens import normalize
from steelyard.schema.kinds import infer_kind
from steelyard.text.annotators.cutting import Cutter

TextArgument: TypeAlias = str | Iterable[str | None] | None
WordList: TypeAlias = PathLike | Sequence[str] | None

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json")
_BATCH_ROWS = 2000


class Options(FileOptions, total=False):
    """The keywords that every text function takes."""

    file: Data
    column: str | None
    lines: bool
    out: PathLike | None
    each_batch: EachBatch | None
    force: bool
    jobs: int | None
    cluster: Any
    lang: Lang
    progress: Progress


def is_table(file: Data, column: str | None) -> bool:
    if file is None or column is not None or (path := path_of(file)) is None:
        return file is not None
    return path.name.lower().removesuffix(".gz").endswith(_TABLE_ENDINGS) or os.path.isdir(path)  # noqa: PTH112


@dataclass(frozen=True)
class TextInput:
    text: TextArgument
    options: Options

    def __post_init__(self) -> None:
        if unknown := sorted(self.options.keys() - Options.__annotations__.keys()):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        if (self.text is None) == (self.options.get("file") is None):
            raise InputError(Phrase("Give one text, or --file.", "请给出一段文本，或 --file。"))
        if hasattr(self.text, "columns"):
            raise InputError(Phrase("Give a table as file=.", "表格请通过 file= 传入。"))
        if self.options.get("column") is not None and self.text is not None:
            raise InputError(Phrase("--column needs --file.", "--column 需要 --file。"))

    @property
    def is_table(self) -> bool:
        return is_table(self.options.get("file"), self.options.get("column"))

    @property
    def path(self) -> Path | None:
        return path_of(self.options.get("file"))

    def repeatable(self) -> "TextInput":
        """For reading twice, which a generator or a pipe does not allow."""
        if self.is_table and self.path and self.path.is_fifo():
            table = read_table(self.path, self.options)
            return TextInput(None, {**self.options, "file": table})
        if self.is_table or (self.path and self.path.is_file()):
            return self
        return TextInput(self._plain(), {**self.options, "file": None})

    def batches(self) -> Iterator[tuple[Table, list[str]]]:
        """Texts that come from no table get one, with the one column `text`."""
        options = self.options
        if not self.is_table:
            texts, source = self._plain(), Source(self.path.name if self.path else "text", "text")
            for start in range(0, len(texts) or 1, _BATCH_ROWS):
                batch = texts[start : start + _BATCH_ROWS]
                rows = np.arange(start + 1, start + len(batch) + 1)
                yield Table(pl.DataFrame({"text": batch}, {"text": pl.String}), source, rows), batch
            return
        column = options.get("column")
        expected = [] if column is None else [column]
        for table in read_batches(
            options.get("file"),
            options,
            expected=expected,
            rows=_BATCH_ROWS,
        ):
            column = _only_text(table) if column is None else column
            yield table, texts_in(table, column)

    def _plain(self) -> list[str]:
        text = read_text(self.path, self.options.get("encoding")) if self.path else self.text
        if isinstance(text, str):
            lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
            text = lines if self.options.get("lines") else [text]
        return [] if text is None else [as_string(each) for each in text]


def as_string(text: object) -> str:
    """A blank, which pandas calls NaN, is empty. Half of a surrogate pair is no character."""
    written = "" if text is None or text != text else str(text)
    return written if written.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", written)


def texts_in(table: Table, column: str) -> list[str]:
    return as_text(table.column(table.find(column))).fill_null("").to_list()


def _only_text(table: Table) -> str:
    names = table.cells.columns
    texts = [
        name for name in names if len(names) == 1 or infer_kind(name, table.column(name)) == "text"
    ]
    if len(texts) == 1:
        return texts[0]
    choices = listed(texts or names, 12)
    raise InputError(
        Phrase(
            f"Which column of {table.source.name} holds the text?",
            f"{table.source.name} 的哪一列是文本？",
        ),
        hint=Phrase(f"Give --column, one of {choices}.", f"请用 --column 从 {choices} 中选择。"),
    )


def lines_of(words: WordList) -> tuple[str, ...]:
    return (
        word_list(Path(words).expanduser())
        if isinstance(words, str | os.PathLike)
        else tuple(words or ())
    )


def cutter_for(
    language: str | None, dictionary: WordList = None, stop_words: WordList = None
) -> Cutter:
    stops = STOP_WORDS if stop_words == "built-in" else lines_of(stop_words)
    forms = frozenset(form.replace(" ", "_") for form in normalize(stops))
    return Cutter(language_named(language), lines_of(dictionary), forms)
