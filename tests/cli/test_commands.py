import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

RUN = {
    "model.steelyard",
    "report.html",
    "report.json",
    "test-predictions.csv",
    "recipe.toml",
    "suspect-labels.csv",
}


@pytest.fixture
def orders_csv(table_for, tmp_path):
    (tmp_path / "orders.csv").write_bytes(table_for("binary").write_csv().encode("gbk"))
    return "orders.csv"


@pytest.mark.slow
def test_fit_then_predict(cli, orders_csv):
    fit = cli("fit", orders_csv, "--target", "y")
    assert fit.returncode == 0
    for fact in ("binary classification", "positive class '好评'", "text: 'note'", "GB18030"):
        assert fact in fit.stdout
    assert {path.name for path in Path("steelyard-run").iterdir()} == RUN

    predict = cli("predict", "steelyard-run/model.steelyard", orders_csv)
    header, *rows = predict.stdout.splitlines()
    assert header == "序号,amount,city,day,note,y,prediction,proba_好评,proba_差评"
    assert len(rows) == 240
    assert "positive class is '好评'" in predict.stderr


def test_json_is_strict_and_equals_the_report(cli, orders_csv, quick_recipe):
    printed = cli("fit", orders_csv, "--recipe", quick_recipe(), "--json", "--out", "run").stdout
    assert printed == Path("run/report.json").read_text("utf-8")
    report = json.loads(printed, parse_constant=pytest.fail)
    assert (report["format"], report["rows"], report["classes"]) == (1, 240, ["好评", "差评"])
    assert report["metrics"]["roc_auc"].keys() == {"value", "low", "high", "method"}
    predicted = json.loads(cli("predict", "run/model.steelyard", orders_csv, "--json").stdout)
    assert len(predicted["predictions"]) == 240


@pytest.mark.slow
def test_an_earlier_run_is_replaced_only_by_force(cli, orders_csv, quick_recipe):
    command = ("fit", orders_csv, "--recipe", quick_recipe(), "--out", "run")
    cli(*command)
    Path("run/mine.txt").write_text("mine")
    earlier = Path("run/report.json").read_bytes()
    refused = cli(*command, "--seed", 1)
    assert (refused.returncode, "--force" in refused.stderr) == (2, True)
    assert Path("run/report.json").read_bytes() == earlier
    assert cli(*command, "--seed", 1, "--force").returncode == 0
    assert Path("run/report.json").read_bytes() != earlier
    assert {path.name for path in Path("run").iterdir()} == RUN | {"mine.txt"}


def test_inspect(cli, orders_csv):
    found = json.loads(cli("inspect", orders_csv, "--json").stdout)
    kinds = [column["kind"] for column in found["columns"]]
    assert kinds == ["id", "number", "category", "date", "text", "category"]
    assert (found["columns"][2]["distinct"], found["columns"][2]["missing"]) == (3, 0)
    assert "二分类" in cli("inspect", orders_csv, "--target", "y", "--lang", "zh").stdout


@pytest.mark.parametrize(
    ("name", "rows"), [("iris", 150), ("breast-cancer", 569), ("digits", 1797), ("diabetes", 442)]
)
def test_samples(cli, name, rows):
    found = json.loads(cli("inspect", f"sample:{name}", "--target", "target", "--json").stdout)
    assert found["rows"] == rows


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("label,x\n1,2\n", "--target lable", "No column 'lable' in t.csv. Did you mean 'label'?"),
        ("y,x\n" + "a,1\n" * 30, "--target y", "only one class, 'a'"),
        ("", "--target y", "t.csv is empty"),
        (None, "--target y", "No such file: t.csv"),
        ("y,x\na,1\nb,2\n", "--target y", "at least 10"),
        ("y,x\n" + "a,1\nb,1\n" * 9, "--target y", "no column to learn"),
        ("y,x\n" + "a,1\nb,2\n" * 9, "--target y --metric rmse", "Choose from: accuracy"),
        ("y,x\n" + "a,1\nb,2\n" * 9, "--target y --positive c", "No class 'c'"),
        ("y,x\n" + "a,1\nb,2\n" * 9, "--target y --task regression", "no number"),
        ("y,x\n" + "a,1\nb,2\n" * 9, "--target y --out t.csv", "Cannot write"),
        ("y,x\n", "--target y --folds 1", "folds cannot be 1"),
        ("y,x\n", "--target y --tusk", "No such option"),
        ("y,x\n", "", "--target"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(cli, content, arguments, message):
    if content is not None:
        Path("t.csv").write_text(content)
    done = cli("fit", "t.csv", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not Path("steelyard-run").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "steelyard", "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "sklearn"}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress(tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "steelyard", "fit", "sample:iris", "--target", "target"]
    environment = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment):
        while b"Wrote" not in shown and b"Traceback" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"Comparing candidates" in shown
