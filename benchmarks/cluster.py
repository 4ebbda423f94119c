"""A search on two one-thread workers beside --jobs 2, and what more workers might gain."""

import heapq
import pickle
import tempfile
import time
from pathlib import Path

from public_data import SETS, whole

import steelyard
from steelyard.search.running import scheduler

NAME = "adult"
RECIPE = """format = 1
target = "income"
[[candidates]]
learner = "lightgbm"
[candidates.grid]
leaves = [7, 15, 31, 63]
learning_rate = [0.02, 0.05]
feature_share = [0.3, 0.6, 1.0]
rounds = 400
"""


def timed(recipe, **where):
    """The seconds of the whole fit, those of each of the search's tasks, and the data's bytes."""
    tasks, record = {}, scheduler.Scheduler._record

    def noting(runner, run, place, result):
        tasks.setdefault(runner, []).append(result.seconds)
        record(runner, run, place, result)

    scheduler.Scheduler._record, start = noting, time.perf_counter()
    result = steelyard.fit(whole(NAME, SETS[NAME]), recipe=recipe, jobs=2, **where)
    seconds, scheduler.Scheduler._record = time.perf_counter() - start, record
    main = max(tasks, key=lambda runner: len(tasks[runner]))
    return result.to_dict(), seconds, tasks[main], len(pickle.dumps(main._fold_runner))


def span(tasks, workers):
    """If each task goes to the first worker that is free."""
    ends = [0.0] * workers
    for seconds in tasks:
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)


def main():
    with tempfile.TemporaryDirectory() as folder:
        (recipe := Path(folder) / "recipe.toml").write_text(RECIPE)
        steelyard.fit("sample:iris", "target")
        alone, threads, _, _ = timed(recipe)
        spread, cluster, tasks, size = timed(recipe, cluster="local")
    assert alone == spread
    print(f"--jobs 2: {threads:.0f} s; two workers, with their start: {cluster:.0f} s")
    print(f"{cluster / threads:.2f}x the time (at most 1.25x); {size / 1e6:.0f} MB to each worker")
    serial = cluster - span(tasks, 2)
    print(f"{len(tasks)} tasks, {sum(tasks):.0f} s in all and {max(tasks):.1f} s at most")
    print(f"Not spread: {serial:.0f} s")
    for workers in (10, 100):
        print(f"Estimate for {workers} workers: {serial + span(tasks, workers):.0f} s")


if __name__ == "__main__":
    main()
