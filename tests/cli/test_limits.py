"""Past a limit the refusal is clear, and below it nothing is made dense: both in little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

pytestmark = pytest.mark.slow

pytest.importorskip("resource")

RUN_FILES = ("model.steelyard", "report.html", "report.json", "recipe.toml")
RUN_FILES += ("test-predictions.csv", "suspect-labels.csv")
# One process runs all of a test's commands, since starting it takes longer than they do.
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from steelyard.cli import main
for command in sys.argv[1:]:
    sys.argv = ["steelyard", *command.split()]
    try:
        main()
    except SystemExit as stop:
        print("exit", stop.code or 0, file=sys.stderr)
        print("end of output", flush=True)
"""


@pytest.fixture
def capped(tmp_path, monkeypatch):
    for threads in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(threads, "2")

    def run(*commands):
        done = subprocess.run(
            [sys.executable, "-c", CAPPED, *commands], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split("end of output\n")[:-1], done.stderr

    return run


def files_under(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*")}


def zip_that_claims_to_be_huge(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in (member, "other"):
            archive.writestr(name, b"x")
            archive.getinfo(name).file_size = 2**31 + 9
    return buffer.getvalue()


def test_refusals(tmp_path, capped):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(5 * 2**30)
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1])
        sheet.write(1_000_000, 16_000, "x")
    files = {
        "bomb.gz": gzip.compress(b"1,2\n" * 2**24, 9) * 65,
        "bomb.xlsx": zip_that_claims_to_be_huge("xl/worksheets/sheet1.xml"),
        "bomb.steelyard": zip_that_claims_to_be_huge("manifest.json"),
        "wide.csv": (b"a," * 60_000 + b"z\n") * 3,
        "cell.csv": b"a,b\n1,2\n3," + b"x" * 17 * 2**20 + b"\n4,5\n",
        "line.gz": gzip.compress(b"x" * 2**26) * 40,
        "ragged.csv": b"a,b\n" + b"1,2\n" * 19_000 + b"3," * 40_000 + b"\n",
        "keys.jsonl": b"".join(b'{"k%d": 1}\n' % n for n in range(20_000)),
        "classes.csv": b"x,y,z\n" + b"".join(b"1,c%d,2\n" % (n % 20_000) for n in range(60_000)),
        "grid.toml": b'format = 1\ntarget = "target"\n[[candidates]]\nlearner = "rbf_svm"\n'
        b"grid = {C = {from = 1, to = 9, steps = 1000}, gamma = {from = 1, to = 9, steps = 1000}}",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    expected = {
        "inspect huge.csv": "is more than 4 GiB",
        "inspect bomb.gz": "unpacks to more than 4 GiB",
        "inspect bomb.xlsx": "unpacks to more than 4 GiB",
        "predict bomb.steelyard wide.csv": "unpacks to more than 4 GiB",
        "inspect stray.xlsx": "1,000,001 rows by 16,001 columns",
        "inspect wide.csv": "60,001 columns; the limit is 50,000",
        "inspect cell.csv": "Row 3 of cell.csv has a cell of more than 16 MiB",
        "inspect line.gz": "more than 16 MiB",
        "inspect ragged.csv": "Row 19002 of ragged.csv has 40001 cells",
        "inspect keys.jsonl": "20,000 rows by 20,000 columns",
        "fit classes.csv --target y": "1,000 at most",
        "score classes.csv --truth y --pred x": "the limit is 1,000",
        "compare classes.csv --truth y --pred z --pred x --allow-unknown": "the limit is 1,000",
        "agree classes.csv --column x --column y": "the limit is 1,000",
        "fit sample:iris --recipe grid.toml": "more than 10,000 combinations",
    }
    before = files_under(tmp_path)
    printed, told = capped(*expected)
    for (command, cause), message in zip(
        expected.items(), told.split("exit 2\n")[:-1], strict=True
    ):
        assert cause in message, command
    assert printed == [""] * len(expected)
    assert files_under(tmp_path) == before


def test_within_the_limits_nothing_is_dense(tmp_path, capped):
    rng, rows = np.random.default_rng(0), 60_000
    shops = rng.integers(25_000, size=rows)
    table = {"shop": [f"0{n}" for n in shops], "x": rng.random(rows), "y": shops % 2}
    table |= {"truth": rng.integers(1000, size=rows), "guess": rng.integers(1000, size=rows)}
    pl.DataFrame(table).write_csv(tmp_path / "t.csv")
    (tmp_path / "r.toml").write_text(
        'format = 1\ntarget = "y"\n[[candidates]]\nlearner = "logistic"'
    )
    with xlsxwriter.Workbook(tmp_path / "painted.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1])
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))
    commands = [
        "inspect painted.xlsx",
        "fit t.csv --recipe r.toml --drop truth --drop guess",
        "predict steelyard-run/model.steelyard t.csv --out p.parquet",
        "score t.csv --truth truth --pred guess --task multiclass",
        "agree t.csv --item truth --rater shop --label y",
    ]
    inputs = files_under(tmp_path)
    printed, told = capped(*(f"{command} --json" for command in commands))
    assert told.count("exit 0") == len(commands), told
    painted, fit, predicted, scored, agreed = map(json.loads, printed)
    assert (painted["rows"], [each["name"] for each in painted["columns"]]) == (1, ["a"])
    assert fit["rows"] == predicted["rows"] == scored["rows"] == agreed["rows"] == rows
    # Only the shop tells y, and many shops are too rare to learn. Guessing gets half.
    assert fit["metrics"]["accuracy"]["value"] > 0.7
    written = pl.read_parquet(tmp_path / "p.parquet")
    assert written["shop"].to_list() == table["shop"]
    assert (written["prediction"].cast(int).to_numpy() == table["y"]).mean() > 0.9
    assert len(scored["classes"]) == 1000
    hits = np.mean(table["truth"] == table["guess"])
    assert scored["metrics"]["accuracy"]["value"] == pytest.approx(hits)
    assert (agreed["items"], len(agreed["raters"])) == (1000, len(set(shops)))
    after = files_under(tmp_path)
    assert inputs.items() <= after.items()
    new = {path.name for path in after.keys() - inputs.keys()}
    assert new == {"p.parquet", "steelyard-run", *RUN_FILES}
