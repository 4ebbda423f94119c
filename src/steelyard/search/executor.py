"""Where the search's tasks run."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits


def thread_count(jobs: int | None) -> int:
    return int(jobs or cpu_count())


@contextmanager
def local_executor(jobs: int | None) -> Iterator[Executor]:
    """Threads, each doing its arithmetic alone, so that their number changes no result."""
    pool = ThreadPoolExecutor(thread_count(jobs))
    try:
        with threadpool_limits(1), warnings.catch_warnings():
            # A fit that stopped short is judged by its folds like any other.
            warnings.simplefilter("ignore", ConvergenceWarning)
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
