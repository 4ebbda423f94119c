"""The SQLite file in which the library lists its data sets and their labels."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from steelyard.core.errors import InputError, OutputError
from steelyard.core.messages import Phrase

_VERSION = 1
_TABLES = f"""
CREATE TABLE datasets (
    id TEXT PRIMARY KEY, origin TEXT, file TEXT, name TEXT, created TEXT, reading TEXT, sheets TEXT
);
-- A label that was taken back stays as a null, so that its version goes on counting. The review of
-- a suspect label stands beside the label, which is still what a test row is scored against.
CREATE TABLE labels (
    dataset TEXT REFERENCES datasets ON DELETE CASCADE, target TEXT, row INTEGER, is_review INTEGER,
    label TEXT, why TEXT, version INTEGER, task TEXT,
    PRIMARY KEY (dataset, target, row, is_review)
);
PRAGMA user_version = {_VERSION};
"""
# On macOS, only fullfsync gets a write past the disk's own cache.
_PRAGMAS = ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")


class LibraryFile:
    def __init__(self, path: Path, *, has_tables: bool) -> None:
        """Check the file, or make it. An empty one beside tables has lost what it held."""
        self.path = path
        self.is_new = not path.exists()
        if not self.is_new and path.stat().st_size % 512:  # SQLite would pad a page with zeros
            raise self._damaged()
        with self.transaction() as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise InputError(
                    Phrase(
                        f"{path.parent} comes from a later Steelyard.",
                        f"{path.parent} 来自更新版本的 Steelyard。",
                    )
                )
            is_sound = database.execute("PRAGMA quick_check").fetchone() == ("ok",)
            if not is_sound or (not version and has_tables and not self.is_new):
                raise self._damaged()
            if not version:
                database.executescript(f"BEGIN; {_TABLES} COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """What is done inside is on the disk by the time that it ends."""
        try:
            with closing(sqlite3.connect(self.path, 30)) as database:
                for pragma in _PRAGMAS:
                    database.execute(f"PRAGMA {pragma}")
                with database:
                    yield database
        except (sqlite3.Error, OSError) as error:
            is_damage = type(error) is sqlite3.DatabaseError or "no such table" in str(error)
            problem = Phrase(
                f"Cannot write {self.path}: {error}.", f"无法写入 {self.path}：{error}。"
            )
            raise self._damaged() if is_damage else OutputError(problem) from error

    def _damaged(self) -> OutputError:
        return OutputError(
            Phrase(
                f"{self.path}, which lists the data sets and their labels, is damaged.",
                f"记录数据集及其标签的 {self.path} 已损坏。",
            ),
            Phrase(
                "The tables and runs are safe. Put back a copy of that file. Or move it away and "
                "start again: the tables then come back without the labels given on the page.",
                "表格和训练结果都还在。请用备份恢复该文件；或把它移走后重新启动，"
                "表格会恢复，但不含在页面上标注的标签。",
            ),
        )
