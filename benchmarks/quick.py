"""`fit --effort quick` beside the expert's script, as whole processes.

python benchmarks/quick.py [NAME ...]

Both train on the same rows and are scored on rows 0, 5, 10 and so on. Ours also tests its model and
writes the report. Each time is the least of three runs.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from fitting import REAL
from public_data import EXPERT, halves, path_of

import steelyard


def timed(*command):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *command], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times), done.stdout


for name in sys.argv[1:] or ["zh_waimai_10k", "credit_status", "la_homes"]:
    data_set = REAL[name]
    training, test = halves(name, data_set)
    options = ["--text", data_set.text] if data_set.text else []
    options += ["--regression"] * data_set.regression
    their_time, printed = timed(EXPERT, path_of(name), data_set.target, *options)
    theirs = data_set.error(next(iter(json.loads(printed).values())))
    with TemporaryDirectory() as folder:
        training.to_csv(data := Path(folder, "training.csv"), index=False)
        fit = ["fit", data, "--target", data_set.target, "--effort", "quick", "--out", folder]
        our_time, _ = timed("-m", "steelyard", *fit, "--force")
        predicted = steelyard.load(Path(folder, "model.steelyard")).predict(test)["prediction"]
    ours = data_set.error(data_set.score(test[data_set.target], predicted))
    print(
        f"{name:16} {our_time:5.1f} s, {our_time / their_time:.2f} of the expert's time, "
        f"with {ours / theirs:.3f} of its error",
        flush=True,
    )
