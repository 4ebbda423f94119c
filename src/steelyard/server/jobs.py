"""Fits: queued, run one at a time in a process of their own, and kept in the data folder."""

import shutil
import threading
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal

import msgspec

from steelyard.core.atomic import write_files
from steelyard.core.errors import OutputError
from steelyard.core.messages import Lang, Phrase
from steelyard.server.errors import NotFoundError
from steelyard.server.settings import MOST_WAITING
from steelyard.server.uploads import new_id
from steelyard.server.worker import CRASHED, SPAWNING, queue_full, run_fit

JobState = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]


class Job(msgspec.Struct):
    id: str
    name: str
    target: str
    created: str
    state: JobState = "queued"
    message: tuple[str, str] | None = None  # the stage or the error, in English and Chinese
    done: int = 0
    total: int = 0
    score: dict[str, Any] | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    def shown(self, lang: Lang) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {
            "message": self.message and Phrase(*self.message).say(lang)
        }


class FitQueue:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._changed = folder, threading.Condition()
        self._jobs: dict[str, Job] = {}
        self._waiting: deque[tuple[Job, dict[str, Any]]] = deque()
        self._process: BaseProcess | None = None
        for path in folder.glob("*/job.json"):
            with suppress(msgspec.MsgspecError, OSError):
                job = msgspec.json.decode(path.read_bytes(), type=Job)
                job.id = path.parent.name
                self._jobs[job.id] = job
        self.interrupt()
        threading.Thread(target=self._work, daemon=True).start()

    def all(self) -> list[Job]:
        with self._changed:
            return sorted(self._jobs.values(), key=lambda job: job.created, reverse=True)

    def get(self, id: str) -> Job:
        if (job := self._jobs.get(id)) is None:
            raise NotFoundError(Phrase("There is no such fit.", "没有这次训练。"))
        return job

    def file(self, id: str, name: str) -> Path:
        path = self._folder / self.get(id).id / name
        if self.get(id).state != "done" or not path.is_file():
            raise NotFoundError(Phrase("This fit has no such file.", "这次训练没有这个文件。"))
        return path

    def create(self, upload: Path, options: dict[str, Any]) -> Job:
        job = Job(new_id(), upload.name, options["target"], datetime.now(UTC).isoformat())
        with self._changed:
            if len(self._waiting) >= MOST_WAITING:
                raise queue_full()
            self._store(job)
            self._jobs[job.id] = job
            try:  # the upload may be cleared away before the fit's turn
                self._input(job).parent.mkdir()
                shutil.copyfile(upload, self._input(job))
            except OSError as error:
                self._end(job, "failed", Phrase(f"{error.strerror}.", f"{error.strerror}。"))
                return job
            self._waiting.append((job, options))
            self._changed.notify_all()
        return job

    def cancel(self, id: str, state: JobState = "cancelled") -> Job:
        with self._changed:
            job = self.get(id)
            if job.state == "running" and self._process:
                self._process.kill()
                self._process.join()
            self._waiting = deque(each for each in self._waiting if each[0] is not job)
            self._end(job, state)
        return job

    def delete(self, id: str) -> None:
        with self._changed:
            del self._jobs[self.cancel(id).id]
            shutil.rmtree(self._folder / id, ignore_errors=True)

    def interrupt(self) -> None:
        """For the server's stop, and its next start if it had no time for that."""
        with self._changed:
            for job in self.all():
                self.cancel(job.id, "interrupted")

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                job, options = self._waiting.popleft()
                news, sender = SPAWNING.Pipe(duplex=False)
                asked = (self._input(job), {**options, "out": self._folder / job.id}, sender)
                process = self._process = SPAWNING.Process(target=run_fit, args=asked)
                with sender, suppress(OSError):  # a process that cannot start sends no news
                    process.start()
                    job.state = "running"
            with news, suppress(EOFError, OSError):
                while True:
                    self._hear(job, *news.recv())
            with self._changed:
                self._end(job, "failed", CRASHED)
                if process.pid:
                    process.join()

    def _hear(self, job: Job, kind: str, content: Any) -> None:
        with self._changed:
            if kind == "failed":
                self._end(job, "failed", content)
            elif kind == "done" and job.is_active:
                job.score = {"metric": content["metric"], **content["metrics"][content["metric"]]}
                self._end(job, "done")
            elif job.is_active:
                stage, job.done, job.total = content
                job.message = (stage.en, stage.zh)

    def _end(self, job: Job, state: JobState, message: Phrase | None = None) -> None:
        if not job.is_active:
            return
        job.state, job.message = state, (message.en, message.zh) if message else None
        for leftover in ("input", ".steelyard-unfinished"):
            shutil.rmtree(self._folder / job.id / leftover, ignore_errors=True)
        with suppress(OutputError):  # on a full disk it shows as interrupted after a restart
            self._store(job)

    def _store(self, job: Job) -> None:
        write_files(self._folder / job.id, {"job.json": msgspec.json.encode(job)}, force=True)

    def _input(self, job: Job) -> Path:
        return self._folder / job.id / "input" / job.name
