"""Fits: queued, run one at a time in a process of their own, and kept in the data folder."""

import logging
import shutil
import threading
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

import msgspec

from steelyard.core.errors import SteelyardError
from steelyard.core.files.atomic import write_files
from steelyard.core.messages import Lang, Phrase, interface, spelled_for
from steelyard.core.options.checks import names
from steelyard.labelling.given import GivenLabels
from steelyard.server.errors import RefusalError, queue_full
from steelyard.server.run_files import without_options
from steelyard.server.settings import MOST_WAITING
from steelyard.server.storage.library import KeptTable
from steelyard.server.storage.uploads import new_id, now
from steelyard.server.worker import CRASHED, SPAWN, start_fit

JobState = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]


class Job(msgspec.Struct):
    """A fit as its job.json holds it. Every later release must read what 0.1.0 wrote."""

    id: str
    name: str
    target: str
    created: str
    state: JobState = "queued"
    message: tuple[str, str] | None = None  # the stage or the error, in English and Chinese
    done: int = 0
    total: int = 0
    score: dict[str, Any] | None = None
    dataset: str | None = None
    number: int | None = None  # among the data set's fits; it stays when another is deleted
    title: str | None = None  # that the user gave it
    options: dict[str, Any] | None = None  # None for a model that was loaded, or a fit of 0.1.0
    reviewed: int = 0  # the suspect labels that had been reviewed
    page_message: tuple[str, str] | None = None  # the error, as the page says it

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def shown_as(self) -> str:
        return self.title or f"{self.name} → {self.target}" + f" #{self.number}" * bool(self.number)

    def to_dict(self, lang: Lang) -> dict[str, Any]:
        form = msgspec.structs.asdict(self)
        is_page = interface() == "page"
        own = form.pop("page_message")
        message = self.message and Phrase(*(own if is_page and own else self.message)).say(lang)
        return form | {
            "message": without_options(message, lang) if message and is_page else message
        }


class FitQueue:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._lock = threading.RLock()
        self._jobs: dict[str, Job] = {}
        # The arguments of `start_fit`, by each job's id.
        self._waiting: dict[str, tuple[Path, dict[str, Any], Path]] = {}
        self._queue = SimpleQueue[Job]()
        self._fit = Future[dict[str, Any]]()
        self._exited = threading.Event()
        for path in folder.glob("*/job.json"):
            with suppress(msgspec.MsgspecError, OSError):
                job = msgspec.json.decode(path.read_bytes(), type=Job)
                job.id = path.parent.name
                self._jobs[job.id] = job
        self._exited.set()
        self.interrupt()
        threading.Thread(target=self._work, daemon=True).start()

    def all(self) -> list[Job]:
        with self._lock:
            return sorted(self._jobs.values(), key=lambda job: job.created, reverse=True)

    def get(self, id: str) -> Job:
        if (job := self._jobs.get(id)) is None:
            raise RefusalError(404, Phrase("There is no such fit.", "没有这次训练。"))
        return job

    def folder(self, id: str) -> Path:
        return self._folder / self.get(id).id

    def file(self, id: str, name: str) -> Path:
        path = self.folder(id) / name
        if self.get(id).state != "done" or not path.is_file():
            raise RefusalError(404, Phrase("This fit has no such file.", "这次训练没有这个文件。"))
        return path

    def create(
        self, table: Path, options: dict[str, Any], dataset: KeptTable | None, cache: Path | None
    ) -> Job:
        """Queue a fit of a data set, which has a `cache` for its embeddings, or of an upload."""
        job = Job(new_id(), table.name, ", ".join(names(options["target"])), now())
        job.options = {key: options[key] for key in options if key not in ("labels", "lang")}
        job.reviewed = len(options.get("labels", GivenLabels()).reviewed)
        with self._lock:
            if len(self._waiting) >= MOST_WAITING:
                raise queue_full()
            if dataset:
                earlier = (job.number or 0 for job in self.all() if job.dataset == dataset.id)
                job.number = max(earlier, default=0) + 1
                job.dataset, job.name = dataset.id, dataset.title
            self._store(job)
            self._jobs[job.id] = job
            if cache is None:  # the upload may be cleared away before the fit's turn
                try:
                    self._input(job).parent.mkdir()
                    table = Path(shutil.copyfile(table, self._input(job)))
                except OSError as error:
                    self._end(job, "failed", Phrase(f"{error.strerror}.", f"{error.strerror}。"))
                    return job
            # Embeddings would give the texts away, so they are deleted along with the table.
            cache = cache or table.parent / ".embeddings"
            self._waiting[job.id] = table, options | {"out": self._folder / job.id}, cache
            self._queue.put(job)
        return job

    def add_model(self, file: Path, target: str) -> Job:
        """Keep a model file as a finished fit that has no report."""
        job = Job(new_id(), file.name, target, now(), "done")
        write_files(self._folder / job.id, {"model.steelyard": file.read_bytes()}, force=True)
        with self._lock:
            self._store(job)
            self._jobs[job.id] = job
        return job

    def rename(self, id: str, title: str | None) -> Job:
        with self._lock:
            job = self.get(id)
            job.title = title
            self._store(job)
        return job

    def name_after(self, dataset: str, name: str) -> None:
        with self._lock:
            for job in self.all():
                if job.dataset == dataset and job.name != name:
                    job.name = name
                    self._store(job)

    def cancel(self, id: str, state: JobState = "cancelled") -> Job:
        with self._lock:
            job = self.get(id)
            if job.state == "running":
                self._fit.cancel()
                self._exited.wait()  # so that it writes nothing after its files are cleared
            self._waiting.pop(id, None)
            self._end(job, state)
        return job

    def delete(self, id: str) -> None:
        with self._lock:
            del self._jobs[self.cancel(id).id]
            shutil.rmtree(self._folder / id, ignore_errors=True)

    def interrupt(self) -> None:
        """End every active fit: when the server stops, or at its next start if it was killed."""
        with self._lock:
            for job in self.all():
                self.cancel(job.id, "interrupted")

    def _work(self) -> None:
        while True:
            job = self._queue.get()
            try:
                self._end(job, "done", score=self._run(job))
            except CancelledError:
                continue
            except SteelyardError as error:
                self._end(job, "failed", error.in_full)
            except BaseException:  # the fit's own, even a SystemExit: the queue must go on
                logging.getLogger(__name__).exception("The fit %s crashed.", job.id)
                self._end(job, "failed", CRASHED)

    def _run(self, job: Job) -> dict[str, Any]:
        """Start a fit, record its progress until its process has gone, and return its score."""
        progress, sender = SPAWN.Pipe(duplex=False)
        with self._lock, sender:
            if not job.is_active:
                raise CancelledError
            self._fit = start_fit(*self._waiting.pop(job.id), sender)
            self._exited.clear()
            job.state = "running"
        with progress, suppress(EOFError, OSError):
            # On Windows, the pipe stays open if the process dies before it has taken its end.
            while (is_ready := progress.poll(1)) or not self._fit.done():
                if is_ready:
                    stage, job.done, job.total = progress.recv()
                    job.message = (stage.en, stage.zh)
        self._exited.set()
        return self._fit.result()

    def _end(
        self, job: Job, state: JobState, error: Phrase | None = None, score: Any = None
    ) -> None:
        with self._lock:
            if not job.is_active:
                return
            # `en` and `zh` spell the options out, so that no marker is stored.
            job.message = (error.en, error.zh) if error else None
            with spelled_for("page"):
                job.page_message = (error.en, error.zh) if error else None
            job.score = score
            job.state = state
            for leftover in ("input", ".steelyard-unfinished"):
                shutil.rmtree(self._folder / job.id / leftover, ignore_errors=True)
            # If the disk is full or the file is open, it shows as interrupted after a restart.
            with suppress(SteelyardError):
                self._store(job)

    def _store(self, job: Job) -> None:
        write_files(self._folder / job.id, {"job.json": msgspec.json.encode(job)}, force=True)

    def _input(self, job: Job) -> Path:
        return self._folder / job.id / "input" / job.name
