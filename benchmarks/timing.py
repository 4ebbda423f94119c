"""Side-by-side timing."""

import time


def fastest(work, repeats=3):
    """Seconds for the quickest of a few warm runs."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:] or times)


def report(title, ours, theirs, target):
    print(
        f"{title:46} ours {ours:7.3f} s  peer {theirs:7.3f} s  {theirs / ours:6.1f}x"
        f"  (target {target}x)",
        flush=True,
    )
