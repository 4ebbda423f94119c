"""A fit that is killed, or meets another, harms nothing and can be taken up again."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import steelyard
from steelyard import InputError

pytestmark = pytest.mark.slow

RECIPE = """format = 1
target = "y"
blend = true
[[candidates]]
learner = "logistic"
grid = {C = [0.1, 1.0]}
[[candidates]]
learner = "lightgbm"
grid = {rounds = [10, 20]}
"""
# The command line, sent a signal when it touches such a file for the nth time.
KILLED = """
import os, signal, sys
name, event, part, nth, *sys.argv[1:] = sys.argv[1:]
left = [int(nth)]
def watch(seen, arguments):
    if seen == event and part in str(arguments[0]) and "r" != arguments[1]:
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), getattr(signal, name))
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(watch)
from steelyard.cli import main
main()
"""
FIT = ["fit", "table.csv", "--recipe", "recipe.toml", "--out", "run"]


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, table_for):
    folder = tmp_path_factory.mktemp("uninterrupted")
    table_for("binary").drop("note", "day").write_csv(folder / "table.csv")
    (folder / "recipe.toml").write_text(RECIPE)
    for out, seed in (("whole", 0), ("earlier", 1)):
        steelyard.fit(
            folder / "table.csv", recipe=folder / "recipe.toml", out=folder / out, seed=seed
        )
    return folder


@pytest.fixture
def folder(prepared, tmp_path, cli):
    return shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)


def kill(moment, *options):
    done = subprocess.run(
        [sys.executable, "-c", KILLED, *moment.split(), *FIT, *options], capture_output=True
    )
    assert done.returncode == (130 if "SIGINT" in moment else -9), done.stderr


@pytest.mark.parametrize(
    ("moment", "reused"),
    [("SIGKILL open .npz 4", "3 finished"), ("SIGKILL os.rename ready 3", "30 finished")],
)
def test_the_same_command_resumes_with_no_force(folder, cli, moment, reused):
    kill(moment)
    assert files_in("run").items() < files_in("whole").items()
    again = cli(*FIT)
    assert again.returncode == 0
    assert reused in again.stderr
    assert files_in("run") == files_in("whole")
    assert len(list(Path("run").iterdir())) == len(files_in("whole"))
    refused = cli(*FIT)
    assert refused.returncode == 2
    assert "already exists. Choose another --out, or add --force" in refused.stderr
    assert files_in("run") == files_in("whole")


@pytest.mark.parametrize(
    "moment", ["SIGINT open .npz 7", "SIGKILL open writing/ 4", "SIGKILL os.rename writing 1"]
)
def test_an_earlier_run_stays_whole_until_the_new_one_is(folder, cli, moment):
    shutil.copytree("earlier", "run")
    kill(moment, "--force")
    assert files_in("run") == files_in("earlier") != files_in("whole")
    assert "Resumed" in cli(*FIT, "--force").stderr
    assert files_in("run") == files_in("whole")


def interrupt(stage, done, total):
    if done == 6:
        raise KeyboardInterrupt


def test_nothing_is_reused_for_other_data_or_from_a_cut_file(folder):
    def fit(**options):
        return steelyard.fit("table.csv", recipe="recipe.toml", out="run", force=True, **options)

    with pytest.raises(KeyboardInterrupt):
        fit(progress=interrupt)
    cut = next(Path("run").rglob("*.npz"))
    cut.write_bytes(cut.read_bytes()[:-30])
    assert fit().resumed == 5
    with pytest.raises(KeyboardInterrupt):
        fit(progress=interrupt)
    Path("table.csv").write_text(Path("table.csv").read_text().replace("北京", "上海", 1))
    assert fit().resumed == 0


def test_two_runs_into_one_folder_do_not_mix(folder):
    refusals = []

    def intrude(stage, done, total):
        if done == 3:
            with pytest.raises(InputError, match="Another run is writing") as refusal:
                steelyard.fit("table.csv", "y", out="run", force=True)
            with pytest.raises(InputError, match="Another run is writing"):
                steelyard.score(
                    pl.DataFrame({"y": [0, 1], "p": [0, 1]}), "y", pred="p", out="run", force=True
                )
            refusals.append(refusal)

    steelyard.fit("table.csv", recipe="recipe.toml", out="run", progress=intrude)
    assert refusals
    assert files_in("run") == files_in("whole")


@pytest.mark.parametrize("out", ["p.csv", "p.parquet", "p.xlsx", "p.jsonl.gz"])
def test_a_disk_that_fills_leaves_the_earlier_predictions(folder, out):
    Path(out).write_text("earlier")
    before = sorted(Path().iterdir())
    full = (
        "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000)); import steelyard.__main__"
    )
    command = ["predict", "whole/model.steelyard", "table.csv", "--out", out, "--force"]
    done = subprocess.run([sys.executable, "-Bc", full, *command], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        f"steelyard: Cannot write {out}: File too large.\n",
    )
    assert Path(out).read_text() == "earlier"
    assert sorted(Path().iterdir()) == before
