"""What the routes share."""

from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request
from filelock import FileLock, Timeout

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.io.table import free_names
from steelyard.model.file import load, name_of
from steelyard.model.model import Model
from steelyard.server import errands
from steelyard.server.errors import RefusalError
from steelyard.server.jobs import FitQueue
from steelyard.server.library import KeptTable, Library
from steelyard.server.settings import ServerSettings
from steelyard.server.uploads import FileStore
from steelyard.server.worker import WorkerProcess

_RUNS_KEPT_LOADED = 4  # each takes memory, and loading one again takes time


class ServerState:
    def __init__(self, settings: ServerSettings) -> None:
        paths = [path.expanduser().absolute() for path in settings.models]
        names = [*map(name_of, paths)]
        self.given = dict(zip(free_names(names, []), map(load, paths), strict=True))
        folder = settings.data.expanduser().absolute()
        self._lock = _lock_folder(folder)
        self.uploads, self.outputs = FileStore(folder / ".uploads"), FileStore(folder / ".outputs")
        self.jobs, self.worker = FitQueue(folder / "runs"), WorkerProcess()
        self.folder, self.library = folder, Library(folder / "datasets")
        self._row_numbers = lru_cache(_RUNS_KEPT_LOADED)(self._read_row_numbers)
        self._load = lru_cache(_RUNS_KEPT_LOADED)(load)

    def model(self, name: str) -> Model:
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

        A data set brings its own way of being read, and the labels `given` to the target.
        """
        if (upload is None) == (dataset is None):
            raise InputError(
                Phrase("Give either upload or dataset.", "请给出 upload 或 dataset 之一。")
            )
        if upload is not None:
            return self.uploads.path(upload), options, None
        kept = self.library.get(dataset or "")
        if isinstance(target := options.get("target"), str):
            options = options | {"given": self.library.labels(kept.id, target)}
        options = kept.reading | kept.on_its_sheet(options)
        return self.library.path(kept), options, self.library.cache(kept)

    def row_numbers(self, kept: KeptTable) -> frozenset[int]:
        return self._row_numbers(self.library.path(kept), msgspec.json.encode(kept.reading))

    def _read_row_numbers(self, path: Path, reading: bytes) -> frozenset[int]:
        return self.worker.run(errands.row_numbers, path, msgspec.json.decode(reading))

    def address_of(self, output: Path) -> str:
        return f"/v1/outputs/{output.parent.name}"

    def run(
        self, command: str, arguments: list[Any], options: dict[str, Any], *, report: bool = False
    ) -> dict[str, Any]:
        """Return a public function's result, with the addresses of any files that it makes."""
        result, files = self.worker.run(errands.command, command, arguments, options, report)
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

    def close(self) -> None:
        self.jobs.interrupt()
        self.worker.close()
        self._lock.release()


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
