"""Data sets: tables that are kept until they are deleted, with the labels given to their rows."""

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from steelyard.core.errors import InputError, OutputError
from steelyard.core.files.atomic import write_files
from steelyard.core.messages import Phrase, quoted
from steelyard.labelling.given import GivenLabel
from steelyard.server.errors import RefusalError
from steelyard.server.storage.library_file import LibraryFile
from steelyard.server.storage.uploads import ID, new_id, now


class KeptTable(Struct, frozen=True):
    id: str
    origin: str  # the same for the sheets of one upload
    file: str
    name: str
    created: str
    reading: dict[str, Any]  # how it is read, by every call that names it
    sheets: list[str]

    @classmethod
    def of(cls, id: str, file: Path, sheets: list[str]) -> "KeptTable":
        # The sheet is named from the start, or a call that looks for a column might pick another.
        reading = {"sheet": sheets[0]} if sheets else {}
        return cls(id, id, file.name, file.name, now(), reading, sheets)

    @property
    def sheet(self) -> str | None:
        return self.reading.get("sheet")

    @property
    def title(self) -> str:
        return f"{self.name} · {self.sheet}" if len(self.sheets) > 1 else self.name

    def on_its_sheet(self, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("sheet", self.sheet) != self.sheet:
            problem = Phrase("Each sheet is a data set of its own.", "每个工作表各自是一个数据集。")
            raise RefusalError(409, problem)
        return options | ({"sheet": self.sheet} if self.sheet else {})


class Library:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        own = [path for path in sorted(folder.iterdir()) if re.fullmatch(ID, path.name)]
        tables = {path: next(path.glob("[!.]*"), None) for path in own}
        file = LibraryFile(folder / "library.sqlite", has_tables=any(tables.values()))
        self._transaction = file.transaction
        self.unlisted = (
            [*filter(None, tables.values())] if file.is_new else []
        )  # since the file was lost
        for own_folder, table in tables.items():
            if not table:  # embeddings that outlived their table
                shutil.rmtree(own_folder, ignore_errors=True)

    def relist(self, table: Path, sheets: list[str], reading: dict[str, Any]) -> None:
        """List one of the `unlisted` tables under its own id, by which its runs know it."""
        kept = KeptTable.of(table.parent.name, table, sheets)
        with self._transaction() as database:
            _list(database, structs.replace(kept, reading=kept.reading | reading))

    def add(self, upload: Path, sheets: list[str]) -> KeptTable:
        return self._insert(KeptTable.of(new_id(), upload, sheets), upload)

    def for_sheet(self, id: str, sheet: str, *, has_runs: bool) -> KeptTable:
        """Return the data set of another sheet, and delete this one unless it has been used.

        An id never changes its sheet, so no label can land on another sheet's row.
        """
        kept = self.get(id)
        if kept.sheets and sheet not in kept.sheets:
            problem = Phrase(f"No sheet {quoted(sheet)}.", f"没有工作表 {quoted(sheet)}。")
            raise InputError(problem)
        alike = (e for e in self.all() if (e.origin, e.sheet) == (kept.origin, sheet))
        other = next(alike, None) or self._insert(
            KeptTable(
                new_id(), kept.origin, kept.file, kept.file, now(), {"sheet": sheet}, kept.sheets
            ),
            self.path(kept),
        )
        is_changed = kept.name != kept.file or kept.reading.keys() - {"sheet"}
        if other.id != id and not has_runs and not is_changed:
            self.delete(id, unless_labelled=True)
        return other

    def _insert(self, kept: KeptTable, file: Path) -> KeptTable:
        try:
            with self._transaction() as database:
                self.path(kept).parent.mkdir()
                write_files(self.path(kept).parent, {kept.file: file.read_bytes()}, force=True)
                _list(database, kept)
        except OutputError:
            shutil.rmtree(self.path(kept).parent, ignore_errors=True)
            raise
        return kept

    def all(self) -> list[KeptTable]:
        with self._transaction() as database:
            found = database.execute("SELECT * FROM datasets ORDER BY created DESC").fetchall()
        return [KeptTable(*[*row[:-2], *map(json.loads, row[-2:])]) for row in found]

    def get(self, id: str) -> KeptTable:
        if kept := next((dataset for dataset in self.all() if dataset.id == id), None):
            return kept
        raise _no_such_dataset()

    @contextmanager
    def in_use(self, id: str) -> Iterator[KeptTable]:
        """If it is deleted in the meantime, clear away what the work has left, and say so."""
        kept = self.get(id)
        try:
            yield kept
        finally:
            if all(dataset.id != id for dataset in self.all()):
                shutil.rmtree(self.path(kept).parent, ignore_errors=True)
                raise _no_such_dataset()

    def path(self, kept: KeptTable) -> Path:
        return self._folder / kept.id / kept.file

    def cache(self, kept: KeptTable) -> Path:
        """Embeddings would give the texts away, so they are deleted along with the table."""
        return self._folder / kept.id / ".embeddings"

    def change(self, id: str, name: str | None, reading: dict[str, Any] | None) -> KeptTable:
        kept = self.get(id)
        reading = kept.reading if reading is None else kept.on_its_sheet(reading)
        with self._transaction() as database:
            fields = (name or "").strip() or kept.name, json.dumps(reading), id
            database.execute("UPDATE datasets SET name = ?, reading = ? WHERE id = ?", fields)
        return self.get(id)

    def delete(self, id: str, *, unless_labelled: bool = False) -> None:
        folder = self.path(self.get(id)).parent
        query = """DELETE FROM datasets WHERE id = ?
            AND NOT (? AND id IN (SELECT dataset FROM labels))"""
        with self._transaction() as database:
            is_deleted = database.execute(query, (id, unless_labelled)).rowcount
        if is_deleted:
            shutil.rmtree(folder, ignore_errors=True)

    def counts(self, id: str) -> dict[str, int]:
        """Return the number of rows that have been given a label, in each column."""
        query = """SELECT target, count(DISTINCT row) FROM labels
            WHERE dataset = ? AND label > '' GROUP BY target"""
        with self._transaction() as database:
            return dict(database.execute(query, (id,)))

    def tasks(self, id: str) -> dict[str, str]:
        """Return the task that each column was last labelled for, where one was named."""
        query = "SELECT target, task FROM labels WHERE dataset = ? AND task NOT NULL ORDER BY rowid"
        with self._transaction() as database:
            return dict(database.execute(query, (id,)))

    def targets(self, id: str) -> list[str]:
        query = "SELECT target FROM labels WHERE dataset = ? GROUP BY target ORDER BY min(rowid)"
        with self._transaction() as database:
            return [target for (target,) in database.execute(query, (id,))]

    def join(self, id: str, target: str, spellings: list[str]) -> None:
        """Move labels that were stored under other spellings. Of a row's, the latest stands."""
        own = "dataset = ?1 AND (target = ?2 OR target IN (SELECT value FROM json_each(?3)))"
        latest = f"SELECT max(rowid) FROM labels WHERE {own} GROUP BY row, is_review"
        fields = id, target, json.dumps(spellings)
        with self._transaction() as database:
            database.execute(f"DELETE FROM labels WHERE {own} AND rowid NOT IN ({latest})", fields)
            database.execute(f"UPDATE labels SET target = ?2 WHERE {own}", fields)

    def labels(self, id: str, target: str) -> list[GivenLabel]:
        """Return a column's labels and reviews in the order given. A row has one version."""
        query = """SELECT row, label, why, max(version) OVER (PARTITION BY row) FROM labels
            WHERE dataset = ? AND target = ? ORDER BY rowid"""
        with self._transaction() as database:
            return [GivenLabel(*row) for row in database.execute(query, (id, target))]

    def label(self, id: str, target: str, given: GivenLabel, task: str | None) -> GivenLabel:
        """Store a label, unless the row has had another since the version that the caller saw."""
        key = (id, target, given.row)
        is_review = given.why == "suspect"
        where = "WHERE (dataset, target, row) = (?, ?, ?)"
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            query = f"SELECT row, label, why, version FROM labels {where} ORDER BY is_review"
            earlier = [GivenLabel(*row) for row in database.execute(query, key)]
            version = max((entry.version for entry in earlier), default=0)
            standing = [entry for entry in earlier if entry.label]
            if standing and version != given.version:
                raise _overtaken(given.row, standing[-1].label or "")
            stored = given._replace(version=version + 1)
            if not is_review:
                # A row that was chosen for being hard stays so, and a review was of the old label.
                whys = (entry.why for entry in standing if entry.why != "suspect")
                stored = stored._replace(why=next(whys, given.why))
                database.execute(f"DELETE FROM labels {where}", key)
            fields = *key, is_review, *stored[1:], task
            database.execute("REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?)", fields)
        return stored


def _list(database: sqlite3.Connection, kept: KeptTable) -> None:
    *plain, reading, sheets = structs.astuple(kept)
    fields = *plain, json.dumps(reading), json.dumps(sheets)
    database.execute("INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?, ?)", fields)


def _no_such_dataset() -> RefusalError:
    return RefusalError(404, Phrase("There is no such data set.", "没有这个数据集。"))


def _overtaken(row: int, label: str) -> RefusalError:
    return RefusalError(
        409,
        Phrase(
            f"Row {row} was labelled {quoted(label)} elsewhere. Your label was not saved.",
            f"第 {row} 行已在别处被标为 {quoted(label)}。你的标签没有保存。",
        ),
    )


def bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # a fit may be clearing its files away
            total += path.stat().st_size * path.is_file()
    return total
