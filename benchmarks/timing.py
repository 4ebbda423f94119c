"""Side-by-side timing."""

import os
import subprocess
import sys
import time

import numpy as np

STEELYARD = (sys.executable, "-m", "steelyard")


def fastest(work, repeats=3):
    """Seconds for the quickest of a few warm runs."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:] or times)


def spent(work):
    """Seconds on the clock, and of processor time, which counts any processes that it starts."""
    start = np.array([time.perf_counter(), sum(os.times()[:4])])
    work()
    return np.array([time.perf_counter(), sum(os.times()[:4])]) - start


def process(*command, **variables):
    """Work that runs a command, with these added to its environment."""
    command, environment = [*map(str, command)], os.environ | variables
    return lambda: subprocess.run(command, env=environment, check=True, capture_output=True)


def in_turns(title, ours, theirs, target, repeats=5):
    """Print the medians of two jobs that take turns, so that both meet the same machine."""
    times = [[spent(ours), spent(theirs)] for _ in range(repeats)]
    (wall, cpu), (peer_wall, peer_cpu) = np.median(times, axis=0)
    print(
        f"{title:42} {wall:5.2f} s / {peer_wall:5.2f} s = {wall / peer_wall:4.2f}x;  processor "
        f"{cpu:5.2f} s / {peer_cpu:5.2f} s = {cpu / peer_cpu:4.2f}x"
        + (f"  (at most {target}x)" if target else ""),
        flush=True,
    )


def report(title, ours, theirs, target):
    print(
        f"{title:46} ours {ours:7.3f} s  peer {theirs:7.3f} s  {theirs / ours:6.1f}x"
        f"  (target {target}x)",
        flush=True,
    )
