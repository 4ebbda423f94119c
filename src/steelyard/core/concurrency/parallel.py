"""Running tasks on this machine's threads, behind the interface that a cluster also has."""

import atexit
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from steelyard.core.concurrency.threads import DaemonPool

# Called with a function and its further arguments; the first is the value that the workers hold.
Submit: TypeAlias = Callable[..., "Future[Any]"]


class Workers(Protocol):
    """This machine's threads, or a cluster."""

    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def holding(self, value: Any) -> AbstractContextManager[Submit]:
        """Give each worker the value once, for all the tasks that are submitted inside."""


@dataclass(frozen=True)
class Threads(Executor):
    pool: Executor
    width: int

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        return self.pool.submit(function, *args, **kwargs)

    @contextmanager
    def holding(self, value: Any) -> Iterator[Submit]:
        yield lambda function, *args: self.submit(function, value, *args)


class _Inline(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        future = Future[Any]()
        future.set_result(function(*args, **kwargs))
        return future


# For work that takes less time than starting a thread.
THIS_THREAD = Threads(_Inline(), 1)

T = TypeVar("T")


def in_order(
    workers: Workers, held: Any, function: Callable[..., Any], work: Iterable[tuple[T, Any]]
) -> Iterator[tuple[T, Any]]:
    """Yield (label, function(held, argument)) in order, with few under way to bound the memory."""
    started: deque[tuple[T, Future[Any]]] = deque()
    with workers.holding(held) as submit:
        for label, argument in work:
            started.append((label, submit(function, argument)))
            if len(started) > 2 * workers.width:
                yield started[0][0], started.popleft()[1].result()
        yield from ((label, future.result()) for label, future in started)


def thread_count(jobs: int | None) -> int:
    import polars as pl

    # It heeds a container's quota and the affinity mask, which os.cpu_count does not.
    return int(jobs or pl.thread_pool_size())


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep each task's arithmetic on one thread, so that the number of cores changes no result."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


@contextmanager
def single_threaded_arithmetic() -> Iterator[None]:
    from sklearn.exceptions import ConvergenceWarning  # which `predict` must not wait for

    with one_blas_thread(), warnings.catch_warnings():
        # A fit that stopped short is judged by its folds like any other.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # the task is settled
        yield


@contextmanager
def local_threads(jobs: int | None) -> Iterator[Threads]:
    """Yield threads whose running tasks are abandoned at Ctrl-C."""
    pool = DaemonPool(thread_count(jobs))
    try:
        yield Threads(pool, thread_count(jobs))
    except Exception:
        # The error is raised at once. But native code can crash if Python ends under it.
        atexit.register(pool.shutdown)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    pool.shutdown()


@contextmanager
def training_threads(jobs: int | None) -> Iterator[Threads]:
    with local_threads(jobs) as threads, single_threaded_arithmetic():
        yield threads
