import io
import json
import os
import subprocess
import sys
from contextlib import closing

import polars as pl
import psutil
import pytest

import steelyard
from steelyard.io.frames import of_records
from steelyard.server.errors import RefusalError
from steelyard.server.worker import WorkerProcess

pytestmark = pytest.mark.slow

ROWS = [{"y": n % 2, "a": n % 2 + n % 5 / 3, "b": n % 7 / 7, "c": n % 3 // 2} for n in range(60)]


def answer(server, command, body):
    """Without the addresses of files, which are new each time."""
    found = server.post(f"/v1/{command}?lang=zh", json=body).json()
    found.pop("consensus", None)
    return found


@pytest.mark.parametrize(
    ("command", "options", "figures"),
    [
        ("inspect", {"target": "y", "kind": {"c": "category"}}, "columns"),
        ("score", {"truth": "y", "score": ["a"]}, "metrics"),
        ("compare", {"truth": "y", "score": ["a", "b"]}, "comparisons"),
        ("agree", {"column": ["y", "c"]}, "metrics"),
    ],
)
def test_answers_are_the_commands_own(server, csv_file, command, options, figures):
    path = csv_file(pl.DataFrame(ROWS).write_csv())
    expected = getattr(steelyard, command)(path, **options, lang="zh").to_dict()
    body = {"upload": server.upload(path.read_bytes()), **options}
    assert answer(server, command, body) == expected
    inline = answer(server, command, {"rows": ROWS, **options})
    assert (inline["rows"], inline.pop("source")["name"]) == (60, "data")
    assert inline[figures]
    for each in inline.get("disputed", []):
        each["item"] = str(int(each["item"]) + 1)  # in a file, the header is row 1
        each["context"] = str(float(each["context"]))  # and 0 is written 0.0
    assert inline == {name: value for name, value in expected.items() if name != "source"}


def test_reading_options_mean_the_same_everywhere(server, cli, csv_file):
    path = csv_file("價格;day\n1,234;01/02/2024\n2,500;03/02/2024\n", encoding="big5")
    options = {"encoding": "big5", "decimal": "comma", "dates": "day-first"}
    expected = steelyard.inspect(path, **options).to_dict()
    price, day = expected["columns"]
    assert (price["name"], "2.5" in price["summary"]) == ("價格", True)
    assert "2024-02-03" in day["summary"]
    typed = cli("inspect", path, "--json", *(f"--{name}={to}" for name, to in options.items()))
    assert json.loads(typed.stdout) == expected
    body = {"upload": server.upload(path.read_bytes()), **options}
    assert server.post("/v1/inspect", json=body).json() == expected


def test_predictions_are_the_models_own(server, fitted, table_for):
    table = table_for("binary").head(40).with_columns(pl.col("day").cast(pl.String))
    expected = fitted("binary").model.predict(table)
    reply = server.post("/v1/models/orders/predict", json={"rows": table.to_dicts()}).json()
    assert reply["predictions"] == expected[:, table.width :].to_dicts()
    body = {"upload": server.upload(table.write_csv().encode("gbk")), "format": "parquet"}
    out = server.post("/v1/models/orders/predict-file", json=body).json()["out"]
    assert pl.read_parquet(io.BytesIO(server.get(out).content))["prediction"].equals(
        expected["prediction"]
    )
    missing = server.post("/v1/models/orders/predict", json={"rows": [{"city": "北京"}]})
    assert (missing.status_code, "No column 'amount'" in missing.text) == (400, True)
    [model] = server.get("/v1/models").json()["models"]
    assert model["columns"][1] == {
        "name": "city",
        "kind": "category",
        "optional": False,
        "labels": ["上海", "北京", "成都"],
        "scale": 1,
        **dict.fromkeys(["unit", "clock", "low", "high"]),
    }


def test_text_in_batches(server):
    body = {"texts": ["云计算平台很好", "not good"], "dictionary": ["云计算平台"]}
    assert (
        server.post("/v1/text/cut", json=body).json()
        == steelyard.text.cut(body["texts"], dictionary=["云计算平台"]).to_dict()
    )
    nearest = server.post("/v1/text/similar", json=body | {"query": "good"}).json()["matches"]
    assert [each["row"] for each in nearest] == [2]
    assert "lemma takes no dictionary" in server.post("/v1/text/lemma", json=body).text


def processes_under(server):
    return [
        each
        for each in psutil.Process(server.process.pid).children()
        if "spawn_main" in " ".join(each.cmdline())
    ]


def test_the_life_of_fits(start, table_for):
    def running(job):
        return job["message"] is not None

    with start() as server:
        upload = server.upload(
            table_for("binary").select("amount", "y").head(80).write_csv().encode()
        )

        def create(**options):
            return server.post(
                "/v1/fits", json={"upload": upload, "target": "y", "folds": 2, **options}
            )

        done, wrong, crashed, cancelled, cut = (create(target=name).json() for name in "yzyyy")
        waiting = [create() for _ in range(6)]
        assert (waiting[-1].status_code, waiting[-1].headers["retry-after"]) == (503, "30")
        assert server.post(f"/v1/fits/{cancelled['id']}/cancel").json()["state"] == "cancelled"
        assert 0 < server.wait(done)["score"]["value"] <= 1
        assert "No column 'z'" in server.wait(wrong)["message"]
        server.wait(crashed, running)
        processes_under(server)[0].kill()
        assert "stopped unexpectedly" in server.wait(crashed)["message"]
        assert server.post("/v1/inspect", json={"upload": upload}).is_success
        server.wait(cut, running)
        orphans = processes_under(server)
        assert len(orphans) == 2
        assert all(each.nice() > psutil.Process(server.process.pid).nice() for each in orphans)
        server.process.kill()
        psutil.wait_procs(orphans, timeout=5)
        assert all(not each.is_running() or each.status() == "zombie" for each in orphans)

    with start() as server:
        states = {job["id"]: job["state"] for job in server.get("/v1/fits").json()["fits"]}
        jobs = (done, wrong, cancelled, cut, waiting[0].json())
        assert [states[job["id"]] for job in jobs] == [
            "done",
            "failed",
            "cancelled",
            "interrupted",
            "interrupted",
        ]
        path = f"/v1/fits/{done['id']}"
        assert (
            "sandbox" in server.get(f"{path}/files/report.html").headers["content-security-policy"]
        )
        rows = [{"amount": 1}, {"amount": 300}]
        reply = server.post(f"/v1/models/{done['id']}/predict", json={"rows": rows}).json()
        assert [each["prediction"] for each in reply["predictions"]] == ["差评", "好评"]
        assert server.delete(path).status_code == 204
        assert server.get(f"{path}/files/model.steelyard").status_code == 404
        assert not list(server.folder.rglob("table.csv")) + list(server.folder.rglob("*.steelyard"))


def test_a_fit_uses_the_default_encoder_and_leaves_no_embeddings(
    start, table_for, tiny_bert, tmp_path, monkeypatch
):
    monkeypatch.setenv("STEELYARD_ENCODER", str(tiny_bert))
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path / "cache"))
    with start() as server:
        upload = server.upload(table_for("binary").select("note", "y").write_csv().encode())
        job = server.post("/v1/fits", json={"upload": upload, "target": "y", "folds": 2}).json()
        assert server.wait(job)["score"]["value"] > 0.5
    assert "cosine_kernel" in next(tmp_path.rglob("report.json")).read_text("utf-8")
    assert [each.name for each in tmp_path.rglob("*.sqlite")] == ["library.sqlite"]


def test_cancelling_a_running_fit_kills_it(start, table_for):
    with start() as server:
        body = {"upload": server.upload(table_for("binary").write_csv().encode()), "target": "y"}
        first, second = (server.post("/v1/fits", json=body).json() for _ in range(2))
        server.wait(first, lambda job: 0 < job["done"] < job["total"])
        [process] = processes_under(server)
        assert server.post(f"/v1/fits/{first['id']}/cancel").json()["state"] == "cancelled"
        assert not psutil.wait_procs([process], timeout=30)[1]
        kept = server.folder / "steelyard-data" / "runs" / first["id"]
        assert [path.name for path in kept.iterdir()] == ["job.json"]
        assert server.wait(second, lambda job: job["message"])["state"] == "running"
        [process] = processes_under(server)
        server.process.terminate()
        server.process.wait(60)
        assert not process.is_running() or process.status() == "zombie"


def test_table_work_outlives_a_crash(server):
    body = {"rows": ROWS, "column": ["y", "c"]}
    expected = answer(server, "agree", body)
    assert expected["items"] == 60
    idle = processes_under(server)
    assert idle
    for each in idle:
        each.kill()
        psutil.wait_procs([each], timeout=1)  # it stays a zombie until the server looks
    assert answer(server, "agree", body) == expected


def test_a_crash_in_mid_work_is_explained():
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    with closing(WorkerProcess()) as worker:
        with pytest.raises(steelyard.InputError, match="stopped unexpectedly"):
            worker.run(len, Fatal())
        assert worker.run(len, ROWS) == 60
    with pytest.raises(RefusalError, match="is stopping"):
        worker.run(len, ROWS)


@pytest.mark.usefixtures("nlp_models")
def test_schemathesis_finds_no_server_error(server, tmp_path):
    options = "--checks not_a_server_error --max-examples 12 --seed 0 --phases fuzzing"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/v1/openapi.json",
        *options.split(),
    ]
    done = subprocess.run(
        [*command, "--request-timeout", "120"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_a_number_in_json_is_that_number_beside_any_text():
    rows = [{"x": 1.234}, {"x": "2,5"}, {"x": "3,5"}, {"x": ""}]
    assert steelyard.read(of_records(rows, "rows"))["x"].to_list() == [1.234, 2.5, 3.5, None]


def test_weights_that_would_overflow_are_refused(server):
    rows = [{"y": n * 1.5, "z": n * 1.4, "w": 1e308} for n in range(30)]
    body = {"rows": rows, "truth": "y", "pred": "z", "weight": "w", "report": True}
    assert "above 1e50" in server.post("/v1/score", json=body).json()["error"]


def test_a_model_explains_and_ranks_over_http(server, fitted, table_for):
    model, table = fitted("binary").model, table_for("binary")[:6].cast({"day": str})
    options = {"coverage": 0.9, "reasons": 2, "top": 3, "threshold": 0.7}
    for command in ("predict", "explain"):
        for rows in (table.to_dicts(), table.to_dicts()[:1]):
            expected = getattr(steelyard, command)(model, rows, **options, lang="zh").to_dict()
            found = server.post(
                f"/v1/models/orders/{command}?lang=zh", json={"rows": rows, **options}
            )
            assert found.json()["predictions"] == expected["predictions"]
    body = {"upload": server.upload(table.write_csv().encode())}
    found = server.post("/v1/models/orders/explain-file", json=body).json()
    assert "effect_city" in server.get(found["out"]).text
    found = server.post("/v1/models/orders/explain-file", json=body | {"row": 3}).json()
    assert 'data-chart="waterfall"' in server.get(found["out"]).text
    body = {"rows": table.to_dicts(), "coverage": 9}
    assert server.post("/v1/models/orders/predict", json=body).status_code == 400


def test_fits_take_costs_and_are_compared_over_http(server):
    rows = pl.DataFrame(ROWS).with_columns(b=pl.int_range(60).sin())
    upload, options = (
        server.upload(rows[:30].write_csv().encode()),
        {"target": "y", "effort": "quick"},
    )
    fits = [
        server.wait(server.post("/v1/fits", json={"upload": upload, **options, **more}).json())[
            "id"
        ]
        for more in ({"cost": {"fp": 1, "fn": 9}}, {"drop": ["a"]})
    ]
    assert server.get(f"/v1/models/{fits[0]}").json()["threshold"] < 0.3
    found = server.post("/v1/compare", json={"rows": rows.to_dicts(), "model": fits}).json()
    assert (found["trained_on"], found["scored_rows"]) == (30, 30)
