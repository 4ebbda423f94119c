"""What the routes share."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from filelock import FileLock, Timeout

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.io.table import free_names
from steelyard.model.file import load
from steelyard.model.model import Model
from steelyard.server.errors import NotFoundError
from steelyard.server.jobs import FitQueue
from steelyard.server.settings import ServerSettings
from steelyard.server.uploads import FileStore
from steelyard.server.worker import WorkerProcess

_RUNS_KEPT_LOADED = 4


class ServerState:
    def __init__(self, settings: ServerSettings) -> None:
        paths = [path.expanduser().absolute() for path in settings.models]
        # Every run's model has the same file name, so it goes by its folder's.
        names = [path.parent.name if path.stem == "model" else path.stem for path in paths]
        self.given = dict(zip(free_names(names, []), map(load, paths), strict=True))
        folder = settings.data.expanduser().absolute()
        self._lock = _claim(folder)
        self.uploads, self.outputs = FileStore(folder / ".uploads"), FileStore(folder / ".outputs")
        self.jobs, self.worker = FitQueue(folder / "runs"), WorkerProcess()
        self._load = lru_cache(_RUNS_KEPT_LOADED)(load)

    def model(self, name: str) -> Model:
        """One that was given with --model, or a finished fit's, by its id."""
        if name in self.given:
            return self.given[name]
        try:
            return self._load(self.jobs.file(name, "model.steelyard"))
        except NotFoundError:
            problem = Phrase(f"No model {quoted(name)}.", f"没有模型 {quoted(name)}。")
            raise NotFoundError(problem) from None

    def close(self) -> None:
        self.jobs.interrupt()
        self.worker.close()
        self._lock.release()


def _claim(folder: Path) -> FileLock:
    lock = FileLock(folder / ".lock", blocking=False, thread_local=False)
    hint = Phrase("Choose another --data.", "请换一个 --data。")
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
