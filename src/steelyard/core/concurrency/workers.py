"""Choosing between this machine's threads and a cluster."""

from contextlib import AbstractContextManager
from typing import Any

from steelyard.core.concurrency.parallel import Workers, local_threads
from steelyard.core.errors import require_extra


def workers_for(cluster: Any, jobs: int | None) -> AbstractContextManager[Workers]:
    """Connect to a Dask client, a scheduler's address or `local`; for None, start threads."""
    if cluster is None:
        return local_threads(jobs)
    require_extra("cluster", "distributed")
    from steelyard.core.concurrency.cluster import connected

    return connected(cluster, jobs)
