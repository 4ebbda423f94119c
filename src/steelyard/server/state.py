"""What the routes share."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from filelock import FileLock, Timeout

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.io.table import free_names
from steelyard.model.file import load, name_of
from steelyard.model.model import Model
from steelyard.server.errors import RefusalError
from steelyard.server.jobs import FitQueue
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

    def run(
        self, command: str, arguments: list[Any], options: dict[str, Any], *, report: bool
    ) -> dict[str, Any]:
        """Return a public function's result, with the address of its report if that is wanted."""
        if not report:
            return self.worker.run(command, arguments, options)
        with self.outputs.new("report.html") as path:
            result = self.worker.run(command, arguments, options, report=path)
        return result | {"report": f"/v1/outputs/{path.parent.name}"}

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
