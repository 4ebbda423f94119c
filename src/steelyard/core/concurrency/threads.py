"""Threads that Ctrl-C does not wait for.

ThreadPoolExecutor joins its threads when Python exits. And a wait with no timeout does not notice
Ctrl-C: not on Windows, and not elsewhere once Polars has installed its own signal handler.
"""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

_SECONDS_AT_A_TIME = 0.1  # of waiting, and so the longest that Ctrl-C goes unnoticed

T = TypeVar("T")


def first_finished(futures: Collection[Future[T]]) -> set[Future[T]]:
    """Wait for one of the futures, and return all that are done."""
    while True:
        done = wait(futures, _SECONDS_AT_A_TIME, FIRST_COMPLETED).done
        if done or not futures:
            return done


class InterruptibleFuture(Future[T]):
    def result(self, timeout: float | None = None) -> T:
        while timeout is None and not self.done():
            wait([self], _SECONDS_AT_A_TIME)
        return super().result(timeout)


class DaemonPool(Executor):
    """Runs tasks in order on up to `width` threads, which do not keep the process alive."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._is_cancelled = False
        self._tasks = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]()
        self._threads: list[threading.Thread] = []
        self._idle, self._lock = threading.Semaphore(0), threading.Lock()
        self._is_shut = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = InterruptibleFuture[Any]()
        with self._lock:
            if self._is_shut:
                raise RuntimeError("cannot schedule new futures after shutdown")
            self._tasks.put((future, partial(function, *args, **kwargs)))
            if not self._idle.acquire(blocking=False) and len(self._threads) < self._width:
                thread = threading.Thread(target=self._work, daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._is_shut = True
            self._is_cancelled |= cancel_futures
            self._tasks.put(None)
        for thread in self._threads if wait else ():
            while thread.is_alive():
                thread.join(_SECONDS_AT_A_TIME)

    def _work(self) -> None:
        while task := self._tasks.get():
            self._run(*task)
            del task  # an idle thread must not keep a large result alive
            self._idle.release()
        self._tasks.put(None)  # for the next thread

    def _run(self, future: Future[Any], work: Callable[[], Any]) -> None:
        if self._is_cancelled:
            future.cancel()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
