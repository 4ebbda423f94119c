"""Ctrl-C as Windows delivers it: `interrupt_main` sets Python's flag, and wakes no wait."""

import _thread
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from itertools import count

import pytest

import steelyard
from steelyard.core.concurrency.parallel import in_order, local_threads
from steelyard.core.concurrency.threads import first_finished
from steelyard.search.running.folds import FoldRunner

PATIENCE = 60


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


WAITS = {
    "result": lambda threads, task: threads.submit(task).result(),
    "map": lambda threads, task: list(threads.map(task, range(3))),
    "in_order": lambda threads, task: list(in_order(threads, None, task, enumerate("abc"))),
    "first_finished": lambda threads, task: first_finished([threads.submit(task)]),
}


@pytest.mark.parametrize("wait", WAITS)
def test_no_wait_outlasts_ctrl_c_and_no_further_task_starts(wait):
    released, started, finished = threading.Event(), [], []

    def task(*_):
        started.append(threading.current_thread())
        threading.Timer(0.3, _thread.interrupt_main).start()
        finished.append(released.wait(PATIENCE))

    with pytest.raises(KeyboardInterrupt), local_threads(1) as threads:
        WAITS[wait](threads, task)
    assert not finished
    released.set()
    started[0].join(PATIENCE)
    assert (len(started), finished) == (1, [True])


def test_tasks_run_side_by_side_and_their_threads_end():
    meeting = threading.Barrier(3, timeout=PATIENCE)

    def meet(_):
        meeting.wait()
        return threading.current_thread()

    with local_threads(3) as threads:
        used = set(threads.map(meet, range(12)))
        with pytest.raises(ZeroDivisionError):
            threads.submit(divmod, 1, 0).result()
    assert [thread.is_alive() for thread in used] == [False] * 3
    with pytest.raises(RuntimeError):
        threads.submit(print)


def test_a_finished_future_is_told_from_a_pending_one():
    done, pending = Future(), Future()
    done.set_result(1)
    assert first_finished([done, pending]) == {done}


SCRIPT = """
import threading, time
import steelyard
from steelyard.core.concurrency.parallel import local_threads
started = threading.Event()
def task():
    started.set()
    time.sleep({seconds})
    print("finished")
with local_threads(1) as threads:
    threads.submit(task)
    started.wait()
    raise {error}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("error", "seconds", "printed"),
    [("KeyboardInterrupt", PATIENCE, ""), ("ValueError", 1, "finished\n")],
)
def test_a_script_ends_under_a_running_task_only_at_ctrl_c(error, seconds, printed):
    script = SCRIPT.format(error=error, seconds=seconds)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr.splitlines()[-1]) == (printed, error)


@pytest.mark.slow
def test_a_fit_is_interrupted_in_mid_task_and_resumes(
    monkeypatch, table_for, quick_recipe, tmp_path
):
    released, calls, finished, real = threading.Event(), count(1), [], FoldRunner.fit

    def fit(*arguments):
        if searching and next(calls) == 3:
            threading.Timer(0.5, _thread.interrupt_main).start()
            finished.append(released.wait(PATIENCE))
            return None
        return real(*arguments)

    def progress(stage, done, total):
        searching.extend([stage] * (stage.en == "Comparing candidates"))

    searching, table = [], table_for("binary").drop("note")
    options = {"recipe": quick_recipe(), "out": tmp_path, "jobs": 1}
    monkeypatch.setattr(FoldRunner, "fit", fit)
    with pytest.raises(KeyboardInterrupt):
        steelyard.fit(table, progress=progress, **options)
    assert not finished
    released.set()
    assert steelyard.fit(table, **options).resumed == 2
