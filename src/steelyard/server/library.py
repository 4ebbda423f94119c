"""Data sets: tables that are kept until they are deleted, with the labels given to their rows."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from steelyard.core.atomic import write_files
from steelyard.core.errors import InputError, OutputError
from steelyard.core.messages import Phrase
from steelyard.labelling.given import GivenLabel
from steelyard.server.errors import RefusalError
from steelyard.server.uploads import new_id

_VERSION = 1
_TABLES = f"""
CREATE TABLE datasets (
    id TEXT PRIMARY KEY, file TEXT, name TEXT, created TEXT, reading TEXT, sheets TEXT
);
-- A label that was taken back stays as a null, so that its version goes on counting.
CREATE TABLE labels (
    dataset TEXT REFERENCES datasets ON DELETE CASCADE, target TEXT, row INTEGER,
    label TEXT, why TEXT, version INTEGER, PRIMARY KEY (dataset, target, row)
);
PRAGMA user_version = {_VERSION};
"""


class KeptTable(msgspec.Struct, frozen=True):
    id: str
    file: str
    name: str
    created: str
    reading: dict[str, Any]  # how it is read, by every call that names it
    sheets: list[str]


class Library:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        with self._transaction() as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise InputError(
                    Phrase(
                        f"{folder} comes from a later Steelyard.",
                        f"{folder} 来自更新版本的 Steelyard。",
                    )
                )
            if not version:
                database.executescript(f"BEGIN; {_TABLES} COMMIT;")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """What is done inside is on the disk by the time that it ends."""
        try:
            with closing(sqlite3.connect(self._folder / "library.sqlite", 30)) as database:
                for pragma in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                    database.execute(f"PRAGMA {pragma}")
                with database:
                    yield database
        except (sqlite3.Error, OSError) as error:
            raise OutputError(
                Phrase(f"Cannot keep the data sets: {error}.", f"无法保存数据集：{error}。")
            ) from error

    def add(self, upload: Path, sheets: list[str]) -> KeptTable:
        # The sheet is named from the start, or a call that looks for a column might pick another.
        now, reading = datetime.now(UTC).isoformat(), {"sheet": sheets[0]} if sheets else {}
        kept = KeptTable(new_id(), upload.name, upload.name, now, reading, sheets)
        try:
            with self._transaction() as database:
                self.path(kept).parent.mkdir()
                write_files(self.path(kept).parent, {kept.file: upload.read_bytes()}, force=True)
                fields = kept.id, kept.file, kept.name, now, json.dumps(reading), json.dumps(sheets)
                database.execute("INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?)", fields)
        except OutputError:
            shutil.rmtree(self.path(kept).parent, ignore_errors=True)
            raise
        return kept

    def all(self) -> list[KeptTable]:
        with self._transaction() as database:
            found = database.execute("SELECT * FROM datasets ORDER BY created DESC").fetchall()
        return [KeptTable(*[*each[:4], *map(json.loads, each[4:])]) for each in found]

    def get(self, id: str) -> KeptTable:
        if kept := next((each for each in self.all() if each.id == id), None):
            return kept
        raise RefusalError(404, Phrase("There is no such data set.", "没有这个数据集。"))

    def path(self, kept: KeptTable) -> Path:
        return self._folder / kept.id / kept.file

    def cache(self, kept: KeptTable) -> Path:
        """Embeddings would give the texts away, so they are deleted along with the table."""
        return self._folder / kept.id / ".embeddings"

    def change(self, id: str, name: str | None, reading: dict[str, Any] | None) -> KeptTable:
        kept = self.get(id)
        sheet = {"sheet": kept.reading["sheet"]} if "sheet" in kept.reading else {}
        reading = kept.reading if reading is None else sheet | reading
        if reading.get("sheet") != kept.reading.get("sheet") and self.counts(id):
            raise RefusalError(
                409,
                Phrase("This sheet's rows have been labelled.", "这个工作表中已有标注过的行。"),
                Phrase(
                    "Add the file again, for another sheet.",
                    "如需使用别的工作表，请再添加一次这个文件。",
                ),
            )
        with self._transaction() as database:
            fields = name or kept.name, json.dumps(reading), id
            database.execute("UPDATE datasets SET name = ?, reading = ? WHERE id = ?", fields)
        return self.get(id)

    def delete(self, id: str) -> None:
        folder = self.path(self.get(id)).parent
        with self._transaction() as database:
            database.execute("DELETE FROM datasets WHERE id = ?", (id,))
        shutil.rmtree(folder, ignore_errors=True)

    def counts(self, id: str) -> dict[str, int]:
        """Return the number of labels that each column has been given."""
        query = (
            "SELECT target, count(*) FROM labels WHERE dataset = ? AND label NOT NULL GROUP BY 1"
        )
        with self._transaction() as database:
            return dict(database.execute(query, (id,)))

    def labels(self, id: str, target: str) -> list[GivenLabel]:
        query = "SELECT row, label, why, version FROM labels WHERE dataset = ? AND target = ?"
        with self._transaction() as database:
            return [GivenLabel(*each) for each in database.execute(query, (id, target))]

    def label(self, id: str, target: str, given: GivenLabel) -> GivenLabel:
        """Store a label, unless the row has had another since the version that the caller saw."""
        key = id, target, given.row
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            query = (
                "SELECT label, why, version FROM labels WHERE (dataset, target, row) = (?, ?, ?)"
            )
            label, why, version = database.execute(query, key).fetchone() or (None, None, 0)
            if version != given.version:
                raise _overtaken(given.row, label)
            # A row that was chosen for being hard stays so when its label is corrected.
            why = why if why in ("uncertain", "uncovered") and label else given.why
            stored = GivenLabel(given.row, given.label, why, version + 1)
            fields = *key, stored.label, stored.why, stored.version
            database.execute("REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?)", fields)
        return stored


def _overtaken(row: int, label: str | None) -> RefusalError:
    now = (
        Phrase("has no label", "没有标签")
        if label is None
        else Phrase(f"is {label!r}", f"是 {label!r}")
    )
    return RefusalError(
        409,
        Phrase(
            f"Row {row} was changed elsewhere, and now {now:en}. Your label was not saved.",
            f"第 {row} 行已在别处被修改，现在{now:zh}。你的标签没有保存。",
        ),
    )


def bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # a fit may be clearing its files away
            total += path.stat().st_size * path.is_file()
    return total
