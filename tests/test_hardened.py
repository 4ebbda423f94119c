"""Whole commands on machines that forbid things: writing, a home folder, or reserving memory."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import steelyard
from steelyard.report.page import charts_in

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"
MAIN = "from steelyard.cli import main; main()"
# As for a container's user, who is not in the system's list.
NAMELESS = "import pwd; pwd.getpwuid = lambda uid: {}[uid]; "
HOMES = ("HOME", "USERPROFILE", "LOGNAME", "USER", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")


def run(prelude, arguments, folder, env=None):
    done = subprocess.run(
        [sys.executable, "-c", prelude + MAIN, *map(str, arguments)],
        cwd=folder,
        env=env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(params=["missing", "unknown"])
def locked_down(request, tmp_path):
    """Runs a copy of the package beside which nothing can be cached, and with no home folder."""
    package = tmp_path / "site" / "steelyard"
    source = Path(steelyard.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in a folder's place does.
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    env = {key: value for key, value in os.environ.items() if key not in HOMES}
    env |= {"PYTHONPATH": str(package.parent), "TMPDIR": str(tmp_path / "temporary")}
    if request.param == "missing":
        env["HOME"] = os.path.join(os.devnull, "home")  # noqa: PTH118
    prelude = NAMELESS if request.param == "unknown" else ""
    yield lambda *arguments: run(prelude, arguments, tmp_path / "work", env)
    assert {path.name for path in (tmp_path / "work").iterdir()} <= {"run"}
    assert not list(tmp_path.rglob("*.nb[ic]"))


def test_a_read_only_install_with_no_home_predicts_and_stems(locked_down):
    predicted = locked_down("predict", FIXTURES / "forest.steelyard", FIXTURES / "rows.csv")
    assert "prediction" in predicted
    assert locked_down("text", "stem", "correr", "--language", "spanish").strip() == "corr"


def limit(kind, size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{kind}, ({size}, {size})); "


@pytest.fixture
def labels(csv_file):
    rows = [f"{n % 2},{n % 3 % 2},{n % 5 % 2}" for n in range(60)]
    return csv_file("\n".join(["truth,a,b", *rows]))


def test_a_fit_under_a_limit_on_addresses_loses_only_its_charts(tmp_path, quick_recipe):
    arguments = ["sample:iris", "--target", "target", "--recipe", quick_recipe(), "--out", "run"]
    run(limit("AS", 16 << 30), ["fit", *arguments, "--jobs", 2], tmp_path)
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "This report has no charts" in page
    assert "ulimit" in page
    assert 'id="metric-table"' in page
    assert not charts_in(page)
    assert json.loads((tmp_path / "run" / "report.json").read_bytes())["metrics"]
    assert len(steelyard.load(tmp_path / "run" / "model.steelyard").classes) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    "command",
    [
        "score --truth truth --pred a",
        "compare --truth truth --pred a --pred b",
        "agree --column truth --column a --column b",
    ],
)
def test_every_other_report_survives_the_limit(command, labels, tmp_path):
    name, *options = command.split()
    run(limit("AS", 16 << 30), [name, labels, *options, "--out", "run", "--lang", "zh"], tmp_path)
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "本报告没有图表" in page
    assert "未绘制" in page


def test_a_limit_that_leaves_room_gives_the_same_charts(labels, tmp_path):
    arguments = ["score", labels, "--truth", "truth", "--pred", "a", "--lang", "zh", "--out"]
    run(limit("AS", 1 << 40), [*arguments, "limited"], tmp_path)
    run("", [*arguments, "free"], tmp_path)
    pages = [(tmp_path / name / "report.html").read_text("utf-8") for name in ("limited", "free")]
    assert charts_in(pages[0])
    assert pages[0] == pages[1]
