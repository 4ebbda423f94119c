"""Outputs on a simulated Windows, where a file that is open can be neither moved nor deleted."""

import errno
import io
import os
import shutil
from itertools import count
from pathlib import Path

import polars as pl
import pytest

import steelyard
from steelyard import InputError, SteelyardError
from steelyard.core.files import windows
from steelyard.core.files.atomic import claimed, require_closed, write_files

PAGE = b'<div class="chart" data-chart="roc"><svg></svg>'
OLD = {"model": b"old", "report.html": PAGE, "table.csv": b"old"}
CHARTS = {"charts/roc.svg": b"old", "charts/roc.png": b"old"}
NEW = dict.fromkeys(OLD, b"new")


class Excel:
    """Holds files as Excel does: others may read them, and do nothing else."""

    def __init__(self, monkeypatch):
        self.held, self.shares_writing = set(), False
        self.before_a_move = lambda source, destination: None
        real_open, real_unlink, real_replace = io.open, os.unlink, os.replace

        def move(source, destination):
            if source != destination:
                self.before_a_move(Path(source), Path(destination))
            for path, code in ((source, 32), (destination, 5)):
                self.refuse(path, os.fspath(source), code, os.fspath(destination))
            real_replace(source, destination)

        def open_file(path, mode="r", *rest, **options):
            if not isinstance(path, int) and set(mode) & set("wa+") and not self.shares_writing:
                self.refuse(path, path)
            return real_open(path, mode, *rest, **options)

        def unlink(path, **options):
            self.refuse(path, path)
            real_unlink(path, **options)

        monkeypatch.setattr(os, "replace", move)
        monkeypatch.setattr(os, "rename", move)
        monkeypatch.setattr(os, "unlink", unlink)
        monkeypatch.setattr(io, "open", open_file)
        monkeypatch.setattr(windows, "_PAUSES", (0, 0))

    def open(self, path):
        self.held.add(Path(path).absolute())

    def refuse(self, path, *details):
        if Path(path).absolute() in self.held:
            raise PermissionError(errno.EACCES, "The process cannot access the file", *details)


@pytest.fixture
def excel(monkeypatch):
    return Excel(monkeypatch)


@pytest.fixture
def run(tmp_path):
    (tmp_path / "run" / "charts").mkdir(parents=True)
    for name, content in (OLD | CHARTS).items():
        (tmp_path / "run" / name).write_bytes(content)
    return tmp_path / "run"


def visible(folder):
    files = {p.relative_to(folder).as_posix(): p for p in Path(folder).rglob("*") if p.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".")}


@pytest.mark.parametrize("shares_writing", [False, True])
@pytest.mark.parametrize("name", OLD | CHARTS)
def test_an_open_file_is_named_before_any_work(run, excel, name, shares_writing):
    excel.open(run / name)
    excel.shares_writing = shares_writing
    with pytest.raises(InputError, match="Close it") as refusal, claimed(run, [*NEW], force=True):
        pytest.fail("the work was started")
    assert all(str(run / name) in refusal.value.message.say(lang) for lang in ("en", "zh"))
    assert visible(run) == OLD | CHARTS
    assert not list(run.glob(".*"))
    with pytest.raises(InputError, match="Close it"):
        require_closed(run, *NEW)


def test_every_open_file_is_named_at_once(run, excel):
    excel.open(run / "model")
    excel.open(run / "table.csv")
    with pytest.raises(InputError, match=r"model, .*table\.csv: .* Close them"):
        write_files(run, NEW, force=True)


@pytest.mark.parametrize("files", [NEW, {"table.csv": b"new"}])
def test_work_is_kept_if_a_file_is_opened_meanwhile_and_later_edits_are_safe(run, excel, files):
    def work(force):
        with claimed(run, [*files], force=force, command="fit") as outputs:
            outputs.write(files)
            excel.open(run / "table.csv")

    with pytest.raises(InputError, match=r"table\.csv: another program") as refusal:
        work(force=True)
    [kept] = run.glob(".*/ready")
    assert f"kept in {kept}" in str(refusal.value)
    assert (visible(run), visible(kept)) == (OLD | CHARTS, files)

    excel.held.clear()
    (run / "table.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match="already exists"):
        work(force=False)
    assert visible(run) == OLD | CHARTS | {"table.csv": b"edited"}
    write_files(run, files, force=True)
    assert files.items() <= visible(run).items()
    assert not list(run.glob(".*"))


@pytest.mark.parametrize("failure", ["opened", "disk", "interrupt"])
@pytest.mark.parametrize("nth", range(8))
def test_whichever_move_fails_all_are_undone(run, excel, nth, failure):
    moves, named = count(-1), []  # the first is within the hidden folder

    def fail(source, destination):
        if next(moves) != nth:
            return
        named.append(source if ".steelyard" in str(destination) else destination)
        if failure != "opened":
            raise OSError(errno.EIO, "I/O error") if failure == "disk" else KeyboardInterrupt
        excel.open(source)

    excel.before_a_move = fail
    with pytest.raises(KeyboardInterrupt if failure == "interrupt" else SteelyardError) as stop:
        write_files(run, NEW, force=True)
    assert visible(run) == OLD | CHARTS
    assert visible(run / ".steelyard-unfinished" / "ready") == NEW
    assert failure != "opened" or f"Cannot replace {named[0]}:" in str(stop.value)


def test_a_file_that_a_scanner_holds_for_a_moment_is_waited_for(run, excel, monkeypatch):
    monkeypatch.setattr(windows.time, "sleep", lambda _: excel.held.clear())
    excel.open(run / "table.csv")
    seen = set()

    def scan(source, destination):
        if source not in seen:
            seen.add(source)
            excel.open(source)

    excel.before_a_move = scan
    write_files(run, NEW, force=True)
    assert visible(run) == NEW


def killed_at(nth, run, excel):
    """Return a copy of the folder as a kill just before the nth move would leave it."""
    moves, copy = count(-1), run.with_name("killed")
    excel.before_a_move = lambda *_: next(moves) == nth and shutil.copytree(run, copy)
    with claimed(run, [*NEW], force=True, command="fit") as outputs:
        outputs.write(NEW)
    return copy


@pytest.mark.parametrize("nth", range(8))
def test_a_kill_mixes_no_runs_and_the_next_command_leaves_one_whole(run, excel, nth):
    run = killed_at(nth, run, excel)
    whole = OLD | CHARTS if nth < 5 else NEW
    assert visible(run).items() <= whole.items()
    with pytest.raises(InputError, match="already exists"):
        write_files(run, NEW, force=False)
    assert visible(run) == whole


@pytest.mark.parametrize("name", OLD)
@pytest.mark.parametrize("nth", range(8))
def test_what_is_saved_after_a_kill_is_never_overwritten(run, excel, nth, name):
    run = killed_at(nth, run, excel)
    (run / name).write_bytes(b"NEW")
    with (
        pytest.raises(InputError, match="already exists"),
        claimed(run, [*NEW], force=False, command="fit"),
    ):
        pass
    assert visible(run)[name] == b"NEW"


def test_a_move_that_the_first_release_left_unfinished_is_not_finished(run):
    (run / ".steelyard-unfinished" / "ready").mkdir(parents=True)
    (run / ".steelyard-unfinished" / "ready" / "table.csv").write_bytes(b"new")
    (run / ".steelyard-unfinished" / "publisher").write_text("fit")
    with (
        pytest.raises(InputError, match="already exists"),
        claimed(run, [*NEW], force=False, command="fit"),
    ):
        pass
    assert visible(run) == OLD | CHARTS
    write_files(run, NEW, force=True)
    assert sorted(path.name for path in run.iterdir()) == sorted(NEW)


def test_a_lock_that_cannot_be_deleted_while_held_leaves_nothing_behind(run, monkeypatch):
    real, attempts = Path.unlink, count()

    def unlink(path, **options):
        if path.name == "lock" and next(attempts) == 0:
            raise PermissionError(errno.EACCES, "in use")
        real(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink)
    write_files(run, NEW, force=True)
    assert not list(run.glob(".*"))


def test_a_read_only_file_is_replaced_and_not_left_hidden(run, monkeypatch):
    real = os.unlink

    def unlink(path, **options):
        if not os.stat(path, **options).st_mode & 0o200:  # noqa: PTH116
            raise PermissionError(errno.EACCES, "Access is denied")
        real(path, **options)

    monkeypatch.setattr(os, "unlink", unlink)
    (run / "table.csv").chmod(0o444)
    write_files(run, NEW, force=True)
    assert visible(run) == NEW
    assert not list(run.glob(".*"))


@pytest.mark.parametrize("name", ["at 12:30.csv", "aux.csv", "NUL", "why?.csv", "com1/a.csv"])
def test_a_name_that_windows_reserves_is_refused_there(tmp_path, monkeypatch, name):
    path = tmp_path / name
    monkeypatch.setattr(windows, "IS_WINDOWS", True)
    with pytest.raises(InputError, match="Windows does not allow"):
        write_files(path.parent, {path.name: b""}, force=False)
    write_files(tmp_path / "console", {"auxiliary.csv": b""}, force=False)
    assert list(visible(tmp_path)) == ["console/auxiliary.csv"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("fit t.csv --recipe r.toml --out run", "run/suspect-labels.csv"),
        ("predict m/model.steelyard t.csv --out p.xlsx", "p.xlsx"),
        ("score t.csv --truth y --pred a --out run", "run/report.json"),
        ("compare t.csv --truth y --pred a --pred b --out run", "run/report.html"),
        ("agree t.csv --column a --column b --out run", "run/consensus-majority.csv"),
        ("split t.csv --target y --out s.csv", "s.csv"),
        ("features t.csv --target y --out f.csv", "f.csv"),
        ("charts m", "m/charts/confusion.svg"),
        ("text cut 很好吃 --out c.txt", "c.txt"),
        ("text cut 很好吃 --out c.csv", "c.csv"),
    ],
)
def test_every_command_names_the_file_to_close(cli, excel, quick_recipe, command, output):
    shutil.copy(quick_recipe(), "r.toml")
    columns = {"y": "pq" * 30, "a": "pqppq" * 12, "b": "pqq" * 20}
    pl.DataFrame({name: list(cells) for name, cells in columns.items()}).write_csv("t.csv")
    if command.startswith(("predict", "charts")):
        steelyard.fit("t.csv", recipe="r.toml", out="m")
    assert cli(*command.split()).returncode == 0
    Path(output).write_text("edited")
    before = visible(".")
    excel.open(output)
    refused = cli(*command.split(), "--force")
    assert refused.returncode == 2
    assert f"Cannot replace {Path(output)}: another program" in refused.stderr
    assert visible(".") == before


@pytest.mark.slow
def test_the_pictures_of_a_replaced_report_go_and_other_files_stay(tmp_path):
    table = pl.DataFrame({"y": [0, 1] * 10, "p": [0.2, 0.7, 0.6, 0.4] * 5, "q": [0, 1, 1, 1] * 5})
    steelyard.score(table, "y", proba="p", out=tmp_path)
    assert steelyard.charts(tmp_path).files
    (tmp_path / "charts" / "mine.svg").write_text("mine")
    steelyard.score(table, "y", pred="q", out=tmp_path, force=True)
    assert sorted(visible(tmp_path)) == ["charts/mine.svg", "report.html", "report.json"]
    assert steelyard.charts(tmp_path).files


@pytest.mark.slow
def test_the_consensus_of_another_level_goes_with_its_report(tmp_path):
    table = pl.DataFrame({"a": [1, 2, 3] * 5, "b": [1, 3, 3] * 5})
    steelyard.agree(table, level="nominal", out=tmp_path)
    amounts = pl.DataFrame({"a": [n**1.5 for n in range(40)], "b": [n**1.4 for n in range(40)]})
    steelyard.agree(amounts, level="interval", out=tmp_path, force=True)
    assert sorted(visible(tmp_path)) == ["consensus-mean.csv", "report.html", "report.json"]


def test_an_input_is_never_removed_as_stale(tmp_path):
    source = tmp_path / "consensus-mean.csv"
    source.write_text("mine")
    files = {"report.html": b"", "consensus-majority.csv": b""}
    write_files(tmp_path, files, force=True, inputs=[source])
    assert source.read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("score absent.csv --truth y --out run", "run/report.json"),
        ("compare absent.csv --truth y --out run", "run/charts/roc.png"),
        ("agree absent.csv --out run", "run/consensus-mean.csv"),
        ("split absent.csv --out run/table.csv", "run/table.csv"),
    ],
)
def test_an_open_file_is_named_before_the_data_is_read(cli, run, excel, command, output):
    Path(output).touch()
    excel.open(output)
    assert f"Cannot replace {Path(output)}" in cli(*command.split(), "--force").stderr
