"""Work on tables, in processes of their own: a crash or a large file there harms nothing."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import steelyard
from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.messages import Phrase
from steelyard.server.errors import BusyError
from steelyard.server.settings import MOST_WAITING

SPAWNING = multiprocessing.get_context("spawn")
CRASHED = Phrase(
    "The work stopped unexpectedly, perhaps for lack of memory. Try fewer rows or columns.",
    "处理意外中止，可能是内存不足。请试试减少行或列。",
)
_NICENESS = 10


def _settle_in() -> None:
    """It yields the cores to the server, and ends with it however that ends."""

    def follow() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def run_fit(data: Path, options: dict[str, Any], news: Connection) -> None:
    """Sends its progress, and at last the verdict or the error."""
    _settle_in()
    try:
        result = steelyard.fit(data, **options, progress=lambda *step: news.send(("step", step)))
        news.send(("done", result.to_dict()))
    except SteelyardError as error:
        news.send(("failed", error.in_full))


def run_command(name: str, report: Path | None, *given: Any, **options: Any) -> dict[str, Any]:
    result = getattr(steelyard, name)(*given, **options)
    if report:
        report.write_text(result.to_html(), "utf-8")
    return result.to_dict()


def _attend(line: Connection) -> None:
    _settle_in()
    with suppress(EOFError):
        while True:
            function, given, options = line.recv()
            try:
                line.send(function(*given, **options))
            except SteelyardError as error:
                line.send(error)
            except MemoryError:
                line.send(InputError(CRASHED))
            except Exception:  # a fault of ours, which must not pass for the request's
                line.send(RuntimeError(traceback.format_exc()))


class WorkerProcess:
    """One process that stays warm, and takes its turns from a bounded queue."""

    def __init__(self) -> None:
        self._places, self._turn = threading.Semaphore(MOST_WAITING + 1), threading.Lock()
        self._process: BaseProcess | None = None
        self._is_closed = False

    def run(self, function: Callable[..., Any], *given: Any, **options: Any) -> Any:
        if not self._places.acquire(blocking=False):
            raise queue_full()
        try:
            with self._turn:
                return self._in_the_process(function, *given, **options)
        finally:
            self._places.release()

    def _in_the_process(self, function: Callable[..., Any], *given: Any, **options: Any) -> Any:
        if not self._is_closed and not (self._process and self._process.is_alive()):
            self._line, theirs = SPAWNING.Pipe()
            self._process = SPAWNING.Process(target=_attend, args=(theirs,), daemon=True)
            with theirs:
                self._process.start()
        try:
            if self._is_closed:
                raise EOFError
            self._line.send((function, given, options))
            answer = self._line.recv()
        except (EOFError, OSError) as error:
            if self._process:
                self._process.kill()
                self._process.join()
            stopping = BusyError(Phrase("The server is stopping.", "服务正在停止。"))
            raise stopping if self._is_closed else InputError(CRASHED) from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            self._process.kill()


def queue_full() -> BusyError:
    return BusyError(
        Phrase("The server has too much waiting.", "排队的任务太多。"),
        hint=Phrase("Try again in a minute.", "请稍后再试。"),
    )
