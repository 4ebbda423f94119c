"""Work on tables, in processes of their own: a crash or a large file there harms nothing."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import steelyard
from steelyard.errors import InputError, SteelyardError
from steelyard.phrase import Phrase
from steelyard.server.refusals import BusyError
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


class Desk:
    """One process that stays warm, and takes its turns from a bounded queue."""

    def __init__(self) -> None:
        self._places, self._turn = threading.Semaphore(MOST_WAITING + 1), threading.Lock()
        self._pool = self._new_pool()

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, SPAWNING, _settle_in)

    def run(self, function: Callable[..., Any], *given: Any, **options: Any) -> Any:
        if not self._places.acquire(blocking=False):
            raise queue_full()
        try:
            with self._turn:
                return self._in_the_process(function, *given, **options)
        finally:
            self._places.release()

    def _in_the_process(self, function: Callable[..., Any], *given: Any, **options: Any) -> Any:
        try:
            future = self._pool.submit(function, *given, **options)
        except BrokenProcessPool:  # it died while idle, through no fault of this request
            self._pool = self._new_pool()
            future = self._pool.submit(function, *given, **options)
        try:
            return future.result()
        except (BrokenProcessPool, MemoryError) as error:
            raise InputError(CRASHED) from error

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def queue_full() -> BusyError:
    return BusyError(
        Phrase("The server has too much waiting.", "排队的任务太多。"),
        hint=Phrase("Try again in a minute.", "请稍后再试。"),
    )
