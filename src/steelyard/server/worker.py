"""Work on tables runs in other processes, where a crash or a large file cannot harm the server."""

import errno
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
from typing import Any, TypeVar

import psutil
from pebble import concurrent

import steelyard
from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.messages import Phrase, interface, spelled_for
from steelyard.server.errors import RefusalError, no_room, queue_full
from steelyard.server.run_files import write_for_the_page
from steelyard.server.settings import MOST_WAITING

# Windows has no other way to start a process, and forking one that has threads is unsafe.
SPAWN = multiprocessing.get_context("spawn")
CRASHED = Phrase(
    "The work stopped unexpectedly, perhaps for lack of memory. Try fewer rows or columns.",
    "处理意外中止，可能是内存不足。请试试减少行或列。",
)
T = TypeVar("T")

_NICENESS = 10  # the default of `nice`: requests come first, yet the work is not starved


def _prepare_process() -> None:
    """Lower this process's priority, and make it end with the server, however that ends."""

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # pebble's handler would wait for native code
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    else:
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


# pebble's annotations call `context` mp_context, a keyword that it silently ignores.
@concurrent.process(daemon=False, context=SPAWN)  # type: ignore[call-overload, untyped-decorator]
def start_fit(
    data: Path, options: dict[str, Any], cache: Path, progress: Connection
) -> dict[str, Any]:
    """Fit in a new process, and return the future of its score. Cancelling that kills it."""
    _prepare_process()
    os.environ["STEELYARD_CACHE"] = str(cache)
    if mirror := options.pop("mirror", None):
        os.environ["HF_ENDPOINT"] = mirror
    result = steelyard.fit(data, **options, progress=lambda *step: progress.send(step))
    return write_for_the_page(result, options["out"])


def _serve_operations(connection: Connection) -> None:
    _prepare_process()
    with suppress(EOFError):
        while True:
            operation, arguments, spelling, cache = connection.recv()
            if cache:  # which only the operations that encode texts have
                os.environ["STEELYARD_CACHE"] = str(cache)
            try:
                with spelled_for(spelling):
                    connection.send(operation(*arguments))
            except SteelyardError as error:
                connection.send(error)
            except OSError as error:
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
                connection.send(no_room(error) if is_full else RuntimeError(traceback.format_exc()))
            except MemoryError:
                connection.send(InputError(CRASHED))
            except Exception:  # a fault of ours, which must not pass for the request's
                connection.send(RuntimeError(traceback.format_exc()))


class WorkerProcess:
    """A process that stays warm, and runs one operation at a time from a bounded queue.

    It is no pebble.ProcessPool, which breaks for good if its worker is killed while idle, hangs
    after one is killed in mid-answer, and takes three times as long to pass a call on.
    """

    def __init__(self) -> None:
        self._places, self._turn = threading.Semaphore(MOST_WAITING + 1), threading.Lock()
        self._process: BaseProcess | None = None
        self._is_closed = False

    def run(self, operation: Callable[..., T], *arguments: Any, cache: Path | None = None) -> T:
        """Return what a function returns. Any embeddings that it makes are kept in `cache`."""
        if not self._places.acquire(blocking=False):
            raise queue_full()
        try:
            with self._turn:
                answer = self._exchange((operation, arguments, interface(), cache))
        finally:
            self._places.release()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _exchange(self, request: tuple[Any, ...]) -> Any:
        """Return the process's answer, or the error that explains why there is none."""
        if not self._is_closed:
            if not (self._process and self._process.is_alive()):
                self._connection, theirs = SPAWN.Pipe()
                self._process = SPAWN.Process(target=_serve_operations, args=(theirs,), daemon=True)
                with theirs:
                    self._process.start()
            with suppress(EOFError, OSError):
                self._connection.send(request)
                return self._connection.recv()
            self._process.kill()
            self._process.join()
        stopping = RefusalError(503, Phrase("The server is stopping.", "服务正在停止。"))
        return stopping if self._is_closed else InputError(CRASHED)

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            self._process.kill()
