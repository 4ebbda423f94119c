import io
import subprocess
import sys

import polars as pl
import psutil
import pytest

import steelyard
from steelyard.io.frames import of_records

ROWS = [{"y": n % 2, "a": n % 2 + n % 5 / 3, "b": n % 7 / 7, "c": n % 3 // 2} for n in range(60)]


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("inspect", {"target": "y", "kind": {"c": "category"}}),
        ("score", {"truth": "y", "score": ["a"]}),
        ("compare", {"truth": "y", "score": ["a", "b"]}),
        ("agree", {"column": ["y", "c"]}),
    ],
)
def test_answers_are_the_commands_own(server, csv_file, command, options):
    path = csv_file(pl.DataFrame(ROWS).write_csv())
    expected = getattr(steelyard, command)(path, **options, lang="zh").to_dict()
    body = {"upload": server.upload(path.read_bytes()), **options}
    assert server.post(f"/v1/{command}?lang=zh", json=body).json() == expected
    inline = server.post(f"/v1/{command}", json={"rows": ROWS, **options}).json()
    assert inline["rows"] == 60
    assert inline.get("comparisons", [{}])[0].get("p") == expected.get("comparisons", [{}])[0].get(
        "p"
    )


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
        "labels": ["上海", "北京", "成都"],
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
        server.wait(cut, running)
        orphans = processes_under(server)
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
        assert server.post(
            f"/v1/models/{done['id']}/predict", json={"rows": [{"amount": 1}]}
        ).is_success
        assert server.delete(path).status_code == 204
        assert server.get(f"{path}/files/model.steelyard").status_code == 404
        assert not list(server.folder.rglob("table.csv")) + list(server.folder.rglob("*.steelyard"))


def test_table_work_outlives_a_crash(server):
    body = {"rows": ROWS, "column": ["y", "c"]}
    assert server.post("/v1/agree", json=body).is_success
    for each in processes_under(server):
        each.kill()
        psutil.wait_procs([each], timeout=1)  # it stays a zombie until the server looks
    assert server.post("/v1/agree", json=body).is_success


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
