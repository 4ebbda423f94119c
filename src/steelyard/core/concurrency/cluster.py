"""A Dask cluster as the workers. Dask does all the scheduling."""

import asyncio
import logging
import pickle
import signal
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from itertools import count
from time import monotonic
from typing import Any

from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin, get_worker

from steelyard.core.concurrency.parallel import Submit, single_threaded_arithmetic, thread_count
from steelyard.core.concurrency.threads import InterruptibleFuture
from steelyard.core.errors import ClusterError, InputError
from steelyard.core.messages import Phrase, quoted, remedy

_SECONDS_TO_CONNECT = 5  # a running scheduler answers at once, and a wrong address should fail soon
_SECONDS_FOR_A_WORKER = 10  # time for workers that were started along with the command to join
_SECONDS_WITH_NO_WORKER = 60  # longer, since giving up on a restarting worker loses work
_SECONDS_TO_STOP = 0.3  # for a local worker whose task nobody waits for; then it is killed
_UNPACKING = threading.Lock()


class _SharedValue(WorkerPlugin):
    """A value as a plugin, which Dask sends to each worker once, also to one that joins late."""

    def __init__(self, value: Any) -> None:
        # Packed, so that a worker of another version can say so before it trips on the content.
        self.version = version("steelyard")
        self.packed = pickle.dumps(value, protocol=5)

    @cached_property
    def value(self) -> Any:
        if version("steelyard") != self.version:
            raise _other_version(get_worker().address, version("steelyard"), self.version)
        value = pickle.loads(self.packed)
        self.packed = b""
        self._quiet = ExitStack()
        self._quiet.enter_context(single_threaded_arithmetic())
        return value

    def teardown(self, worker: Any) -> None:
        if "value" in self.__dict__:
            self._quiet.close()


def _call(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with _UNPACKING:
        value = get_worker().plugins[name].value  # type: ignore[attr-defined]
    return function(value, *arguments)


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._order = count()
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            problem = Phrase("The cluster has no workers.", "集群中没有工作进程。")
            hint = Phrase("Start one with: dask worker ADDRESS", "请启动一个：dask worker ADDRESS")
            raise InputError(problem, hint) from error
        self._require_our_version()
        self.width = sum(self._client.nthreads().values())

    def _require_our_version(self) -> None:
        # A function of the standard library runs even where Steelyard is not installed.
        found = self._client.run(version, "steelyard", on_error="return")
        found["scheduler"] = None
        with suppress(ImportError):
            found["scheduler"] = self._client.run_on_scheduler(version, "steelyard")
        for place, theirs in found.items():
            if theirs != version("steelyard"):
                raise _other_version(place, theirs, version("steelyard"))

    @contextmanager
    def holding(self, value: Any) -> Iterator[Submit]:
        name = f"steelyard-{uuid.uuid4().hex}"
        finished = threading.Event()
        pending: dict[Any, Future[Any]] = {}

        def settle(task: Any) -> None:
            if (future := pending.pop(task, None)) is None:
                return
            try:
                future.set_result(task.result())
            except BaseException as error:
                is_lost = task.cancelled() or isinstance(error, KilledWorker | OSError)
                future.set_exception(_lost(error) if is_lost else error)

        def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
            at = next(self._order)
            future = InterruptibleFuture[Any]()
            with _cluster_errors():
                task = self._client.submit(
                    _call, name, function, *arguments, key=(name, at), priority=-at
                )
            pending[task] = future
            task.add_done_callback(settle)
            return future

        with _cluster_errors():
            self._client.register_plugin(_SharedValue(value), name=name)
        threading.Thread(target=self._watch, args=(pending, finished), daemon=True).start()
        try:
            yield submit
        finally:
            finished.set()
            with suppress(Exception):  # the scheduler may be gone
                self._client.cancel(list(pending))
                self._client.unregister_worker_plugin(name)

    def _watch(self, pending: dict[Any, Future[Any]], finished: threading.Event) -> None:
        """Fail the pending tasks once no worker is left. Dask would wait for ever."""
        last_seen = monotonic()
        while not finished.wait(1):
            with suppress(Exception):
                last_seen = monotonic() if self._client.nthreads() else last_seen
            if monotonic() - last_seen > _SECONDS_WITH_NO_WORKER:
                for future in filter(None, (pending.pop(task, None) for task in list(pending))):
                    future.set_exception(_lost(TimeoutError("no worker is left")))


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large task
            yield
    except Exception as error:
        raise _lost(error) from error


def _lost(error: BaseException) -> ClusterError:
    cause = getattr(error, "reason", None) or str(error).partition("\n")[0]
    cause = quoted(cause or type(error).__name__, 200)
    return ClusterError(
        Phrase(f"The cluster could not finish the work: {cause}.", f"集群未能完成任务：{cause}。"),
        hint=Phrase(
            "See to the scheduler and the workers' memory, and run the same command again.",
            "请检查调度器和工作进程的内存，然后重新运行同一命令。",
        ),
    )


def _other_version(place: str, theirs: object, ours: str) -> InputError:
    has = Phrase(f"Steelyard {theirs}", f"的 Steelyard 版本是 {theirs}")
    has = has if isinstance(theirs, str) else Phrase("no Steelyard", "没有安装 Steelyard")
    return InputError(
        Phrase(
            f"The cluster's {place} has {has.en}, and this is {ours}.",
            f"集群中的 {place} {has.zh}，而本机是 {ours}。",
        ),
        hint=Phrase("Install the same version on every machine.", "请在每台机器上安装同一版本。"),
    )


@contextmanager
def connected(cluster: Any, jobs: int | None) -> Iterator[DaskWorkers]:
    """Yield the workers of a Dask client (left open), a scheduler's address, or `local`."""
    if isinstance(cluster, Client):
        yield DaskWorkers(cluster)
        return
    with ExitStack() as stack:
        if cluster == "local":
            cluster = stack.enter_context(_local_cluster(thread_count(jobs)))
        try:
            client = Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            at = quoted(str(cluster))
            local = remedy("cluster", "local")
            problem = Phrase(
                f"No Dask scheduler answers at {at}.", f"{at} 处没有 Dask 调度器应答。"
            )
            hint = Phrase(
                f"Give the address that `dask scheduler` printed, or {local}.",
                f"请给出 `dask scheduler` 显示的地址，或使用 {local}。",
            )
            raise InputError(problem, hint) from error
        yield DaskWorkers(stack.enter_context(client))


def dask_setup(worker: Any) -> None:
    """Run by Dask in each local worker. Ctrl-C reaches them too, and each would print a trace."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _local_cluster(workers: int) -> Iterator[Any]:
    async def stop_workers() -> None:
        closing = [worker.close(timeout=_SECONDS_TO_STOP) for worker in cluster.workers.values()]
        await asyncio.gather(*closing, return_exceptions=True)

    with _started_cluster(workers) as cluster:
        try:
            yield cluster
        except KeyboardInterrupt:
            cluster.sync(stop_workers)
            raise


def _started_cluster(workers: int) -> Any:
    try:
        # With every address given, Dask looks for none and nothing listens beyond the loopback.
        return LocalCluster(  # type: ignore[no-untyped-call]
            host="127.0.0.1",
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,
            preload=[__name__],
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    except RuntimeError as error:
        problem = Phrase("The local workers did not start.", "本地工作进程未能启动。")
        line = 'if __name__ == "__main__":'
        hint = Phrase(
            f"In a script, put the call under: {line}", f"在脚本中，请把调用放在 {line} 之下。"
        )
        raise ClusterError(problem, hint) from error
