"""With a real scheduler and two worker processes, on the loopback."""

import _thread
import logging
import os
import signal
import socket
import threading
import time

import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster

import steelyard
from steelyard import InputError, SteelyardError
from steelyard.core.concurrency import cluster as on_dask
from steelyard.model.file import model_bytes

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings(
        "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
    ),
]

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": logging.CRITICAL,
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_same_result_also_when_a_worker_is_killed(client, fitted, table_for):
    pids, steps = list(client.run(os.getpid).values()), []

    def kill_one(stage, done, total):
        steps.append(done)
        if done == 8 and steps.count(8) == 1:
            os.kill(pids[0], signal.SIGKILL)

    found = steelyard.fit(table_for("binary"), "y", cluster=client, progress=kill_one)
    assert max(steps) > 16
    assert found.to_dict() == fitted("binary").to_dict()
    assert model_bytes(found.model) == model_bytes(fitted("binary").model)
    client.wait_for_workers(2)
    assert pids[0] not in client.run(os.getpid).values()
    assert not any(
        client.run(
            lambda dask_worker: [n for n in dask_worker.plugins if "steelyard" in n]
        ).values()
    )


def test_data_goes_to_each_worker_once(client):
    with on_dask.connected(client, None) as workers, workers.holding(list(range(9))) as submit:
        seen = [submit(lambda held: (os.getpid(), id(held), sum(held))) for _ in range(20)]
        seen = {each.result() for each in seen}
    assert len(seen) == len({pid for pid, _, _ in seen})
    assert {(pid != os.getpid(), total) for pid, _, total in seen} == {(True, 36)}


def test_a_folder_of_parts_from_the_command_line(client, fitted, table_for, cli, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "m").write_bytes(model_bytes(fitted("binary").model))
    for at, part in enumerate(table_for("binary").iter_slices(50)):
        part.write_parquet(tmp_path / "parts" / f"{at}.parquet")
    for command in (["predict", "m", "parts"], ["text", "cut", "--file", "parts"]):
        spread = cli(*command, "--cluster", client.scheduler.address)
        assert spread.stdout == cli(*command).stdout
        assert pl.read_csv(spread.stdout.encode())["序号"].to_list() == list(range(1, 241))


def test_a_local_cluster_is_started_on_request():
    assert str(steelyard.text.cut("很好吃", cluster="local", jobs=1)) == "很 好吃"


def test_a_worker_of_another_version(client, tmp_path):
    (tmp_path / "steelyard-9.9.dist-info").mkdir()
    (tmp_path / "steelyard-9.9.dist-info" / "METADATA").write_text(
        "Name: steelyard\nVersion: 9.9\n"
    )
    one, folder = list(client.nthreads())[:1], str(tmp_path)
    client.run(lambda: __import__("sys").path.insert(0, folder), workers=one)
    try:
        with pytest.raises(InputError, match=rf"{one[0]} has Steelyard 9\.9"):
            steelyard.fit("sample:iris", "target", cluster=client)
    finally:
        client.run(lambda: __import__("sys").path.remove(folder), workers=one)


def test_no_scheduler_and_no_workers(monkeypatch):
    for name in ("_SECONDS_TO_CONNECT", "_SECONDS_FOR_A_WORKER", "_SECONDS_WITH_NO_WORKER"):
        monkeypatch.setattr(on_dask, name, 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"No Dask scheduler answers.* cluster='local'"):
            steelyard.fit("sample:iris", "target", cluster=f"127.0.0.1:{deaf.getsockname()[1]}")
    with LocalCluster(n_workers=0, threads_per_worker=1, **LOOPBACK) as cluster:
        with pytest.raises(InputError, match="has no workers"):
            steelyard.fit("sample:iris", "target", cluster=cluster.scheduler_address)
        cluster.scale(1)
        cluster.wait_for_workers(1)
        with (
            on_dask.connected(cluster.scheduler_address, None) as workers,
            workers.holding([]) as submit,
        ):
            cluster.scale(0)
            with pytest.raises(SteelyardError, match="no worker is left"):
                submit(lambda _: __import__("time").sleep(5)).result()


def test_ctrl_c_ends_local_workers_in_mid_task(tmp_path):
    def task(folder):
        time.sleep(60)
        (folder / "finished").touch()

    def interrupted():
        with on_dask.connected("local", 1) as workers, workers.holding(tmp_path) as submit:
            seen.extend(submit(lambda _: (os.getpid(), signal.getsignal(signal.SIGINT))).result())
            threading.Timer(1, _thread.interrupt_main).start()  # which wakes no wait, as on Windows
            submit(task).result()

    seen, earlier = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    signal.signal(signal.SIGINT, earlier)
    assert seen[1] == signal.SIG_IGN
    assert not psutil.pid_exists(seen[0])
    assert not (tmp_path / "finished").exists()
