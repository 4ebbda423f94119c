"""What the routes share."""

import logging
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request
from filelock import FileLock, Timeout

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.options.declaring import declared, picked
from steelyard.core.options.shared import FileOptions, ReadOptions
from steelyard.io.table import free_names, loosely
from steelyard.labelling.given import GivenLabels
from steelyard.model.file import AnyModel, load, name_of
from steelyard.server import operations
from steelyard.server.errors import RefusalError
from steelyard.server.jobs import FitQueue
from steelyard.server.settings import ServerSettings
from steelyard.server.storage.library import KeptTable, Library
from steelyard.server.storage.uploads import FileStore
from steelyard.server.worker import WorkerProcess

_RUNS_KEPT_LOADED = 4  # each takes memory, and loading one again takes time
_OUTLINES_KEPT = 16  # a team labels fewer columns at a time


class ServerState:
    def __init__(self, settings: ServerSettings) -> None:
        paths = [path.expanduser().absolute() for path in settings.models]
        names = [*map(name_of, paths)]
        self.given = dict(zip(free_names(names, []), map(load, paths), strict=True))
        folder = settings.data.expanduser().absolute()
        self._lock = _lock_folder(folder)
        self.uploads, self.outputs = FileStore(folder / ".uploads"), FileStore(folder / ".outputs")
        self.folder = folder
        self.library = Library(folder / "datasets")
        self.jobs = FitQueue(folder / "runs")
        self.worker = WorkerProcess()
        self.reader = WorkerProcess()  # for a look at a table, which must not wait behind encoding
        self.is_private = not (settings.token or settings.cors)
        self._outline = lru_cache(_OUTLINES_KEPT)(self._read_outline)
        self._load = lru_cache(_RUNS_KEPT_LOADED)(load)
        for table in self.library.unlisted:
            self._relist(table)

    def _relist(self, table: Path) -> None:
        """It is read as its latest run read it."""
        runs = (job.options for job in self.jobs.all() if job.dataset == table.parent.name)
        options = next(runs, None) or {}
        sheets = list[str]()
        with suppress(InputError):  # which is said when the table is used
            sheets = self.sheets_in(table)
        reading = {**picked(options, ReadOptions)}
        self.library.relist(table, sheets, reading)
        logging.getLogger(__name__).warning("Listed %s again, without its labels.", table)

    def sheets_in(self, path: Path) -> list[str]:
        return self.reader.run(operations.sheets_in, path)

    def model(self, name: str) -> AnyModel:
        """Return a model given at the start, by its name, or a finished fit's, by its id."""
        if name in self.given:
            return self.given[name]
        try:
            return self._load(self.jobs.file(name, "model.steelyard"))
        except RefusalError:
            problem = Phrase(f"No model {quoted(name)}.", f"没有模型 {quoted(name)}。")
            raise RefusalError(404, problem) from None

    def table(
        self, upload: str | None, dataset: str | None, options: dict[str, Any]
    ) -> tuple[Path, dict[str, Any], Path | None]:
        """Return a table's path, the options to read it with, and any cache that it has.

        A data set brings its own way of being read, and the `labels` given to the target.
        """
        if (upload is None) == (dataset is None):
            raise InputError(
                Phrase("Give either upload or dataset.", "请给出 upload 或 dataset 之一。")
            )
        if upload is not None:
            return self.uploads.path(upload), options, None
        kept = self.library.get(dataset or "")
        options = kept.reading | kept.on_its_sheet(options)
        if isinstance(target := options.get("target"), str):
            options["target"] = target = self.join_spellings(kept, target)
            options["labels"] = GivenLabels(self.library.labels(kept.id, target))
            self.require_same_rows(kept, options, [target])
        return self.library.path(kept), options, self.library.cache(kept)

    def outline(self, kept: KeptTable, target: str) -> operations.Outline:
        options = msgspec.json.encode(kept.reading | {"target": target})
        return self._outline(self.library.path(kept), options)

    def _read_outline(self, path: Path, options: bytes) -> operations.Outline:
        return self.reader.run(operations.outline, path, msgspec.json.decode(options))

    def join_spellings(self, kept: KeptTable, target: str, *, to_store: bool = False) -> str:
        """Bring a column's labels under one name, and return it: Y is y, if there is no Y."""
        stored = [
            name for name in self.library.targets(kept.id) if loosely(name) == loosely(target)
        ]
        if not to_store and set(stored) <= {target}:
            return target
        columns = [c for c in self.outline(kept, target).columns if loosely(c) == loosely(target)]
        if len(columns) > 1:
            return target
        name = [*columns, *stored, target][0]
        if set(stored) - {name}:
            self.library.join(kept.id, name, stored)
        return name

    def require_same_rows(
        self, kept: KeptTable, reading: dict[str, Any], targets: list[str]
    ) -> None:
        """Refuse a way of reading under which these columns' labels would move or be lost."""
        new = {**picked(reading, FileOptions)}
        if all(new.get(key) == kept.reading.get(key) for key in declared(FileOptions)):
            return
        for target in targets:
            rows = [label.row for label in self.library.labels(kept.id, target) if label.label]
            readings = (options | {"target": target} for options in (kept.reading, new))
            path = self.library.path(kept)
            if rows and not self.reader.run(operations.keeps_labels, path, *readings, rows):
                raise _labels_would_move(target)

    def address_of(self, output: Path) -> str:
        return f"/v1/outputs/{output.parent.name}"

    def run(
        self, command: str, arguments: list[Any], options: dict[str, Any], *, report: bool = False
    ) -> dict[str, Any]:
        """Return a public function's result, with the addresses of any files that it makes."""
        result, files = self.worker.run(operations.command, command, arguments, options, report)
        stem = PurePath(result["source"]["name"]).stem[:20] if files else ""
        for name, content in files.items():
            is_report = name == "report.html"
            with self.outputs.new(
                f"{stem}-{command}-{name}" if is_report else f"{stem}-{name}"
            ) as path:
                path.write_bytes(content)
            if is_report:
                result["report"] = self.address_of(path)
            else:
                method = name.removeprefix("consensus-").removesuffix(".csv")
                result.setdefault("consensus", {})[method] = self.address_of(path)
        return result

    def close_workers(self) -> None:
        self.worker.close()
        self.reader.close()

    def close(self) -> None:
        self.jobs.interrupt()
        self.close_workers()
        self._lock.release()


def _labels_would_move(target: str) -> RefusalError:
    problem = Phrase(
        f"Read in that way, the labels given to {quoted(target)} would lose their rows or their "
        "column, so nothing was changed.",
        f"如果这样读取，{quoted(target)} 列已有的标签会对不上原来的行或列，因此未作任何改动。",
    )
    hint = Phrase(
        "Download the table with its labels, mend it, and add it as a new data set.",
        "请下载带标签的表格，修改后再添加为新的数据集。",
    )
    return RefusalError(409, problem, hint)


def _lock_folder(folder: Path) -> FileLock:
    lock = FileLock(folder / ".lock", blocking=False, thread_local=False)
    hint = Phrase(f"Choose another {option('data')}.", f"请换一个 {option('data')}。")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        problem = Phrase(f"Another server is using {folder}.", f"另一个服务正在使用 {folder}。")
        raise InputError(problem, hint) from error
    except OSError as error:
        problem = Phrase(f"Cannot write {folder}.", f"无法写入 {folder}。")
        raise InputError(problem, hint) from error
    return lock


async def _state(request: Request) -> ServerState:
    return request.app.state.shared


SharedState = Annotated[ServerState, Depends(_state)]
