"""On a small file, importing a large library would take longer than all the work."""

import subprocess
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent.parent / "fixtures" / "format-1"
LISTING = """
import atexit, sys
atexit.register(lambda: print("\\n", *sys.modules))
from steelyard.cli import main
main()
"""
HEAVY = {"numba", "sklearn", "lightgbm", "pandas", "jinja2", "vl_convert", "scipy.linalg"}


def imported_by(*arguments):
    command = [sys.executable, "-c", LISTING, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True)
    modules = set(done.stdout.decode().splitlines()[-1].split())
    assert "polars" in modules
    return modules


@pytest.fixture
def answers(csv_file):
    rows = (
        f"{n % 2},{(n % 7 + n % 2) / 8},the parcel came {n * n} days late again" for n in range(99)
    )
    return csv_file("\n".join(["y,p,note", *rows]))


def test_inspect(answers):
    assert not imported_by("inspect", answers) & {*HEAVY, "scipy.sparse", "rjieba"}


def test_score(answers):
    assert not imported_by("score", answers, "--truth", "y", "--proba", "p") & {*HEAVY, "rjieba"}


@pytest.mark.parametrize("learner", ["logistic", "lightgbm", "forest", "rbf_svm", "network"])
def test_predict(learner):
    model = FIXTURES / f"{learner}.steelyard"
    assert not imported_by("predict", model, FIXTURES / "rows.csv") & HEAVY


def test_features(answers, tmp_path):
    assert not imported_by("features", answers, "--out", tmp_path / "f.npz") & HEAVY
