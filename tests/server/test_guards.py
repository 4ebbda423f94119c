import re
import socket
import threading
from pathlib import Path

import pytest

from steelyard.server.errors import RefusalError
from steelyard.server.settings import MOST_WAITING
from steelyard.server.worker import WorkerProcess

pytestmark = pytest.mark.slow

TEXT = {"text": "processing"}


def test_it_listens_on_the_loopback_only(server):
    import psutil

    listening = [
        c.laddr.ip
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize("option", ["--host=0.0.0.0", "--host=::", "--allow-host=steelyard.test"])
def test_any_other_address_needs_a_token(cli, option, monkeypatch):
    monkeypatch.delenv("STEELYARD_TOKEN", raising=False)
    done = cli("serve", option)
    assert (done.returncode, "needs a token" in done.stderr) == (2, True)
    assert not Path("steelyard-data").exists()


def test_a_port_or_folder_in_use(server, cli):
    assert "Choose another --port" in cli("serve", "--port", server.base_url.port).stderr
    assert (
        "Another server"
        in cli("serve", "--port", 0, "--data", server.folder / "steelyard-data").stderr
    )


def test_a_token_a_name_and_cors_on_request(start):
    site = "https://site.test"
    with start(
        "--token", "秘密 word", "--allow-host", "steelyard.test", "--cors", site, "--cors", "*"
    ) as server:
        for headers in ({}, {"Authorization": "Bearer word"}, {"Authorization": "Basic !"}):
            assert {
                server.get(path, headers=headers).status_code for path in ("/", "/v1/fits")
            } == {401}
        assert (
            "access-control-allow-origin"
            in server.get("/v1/fits", headers={"Origin": site}).headers
        )
        assert server.get("/v1/health").json() == {"status": "ok"}
        asking = {"Origin": site, "Access-Control-Request-Method": "POST"}
        assert server.options("/v1/fits", headers=asking).is_success
        assert server.get(
            "/v1/fits", headers={"Authorization": "Bearer 秘密 word".encode()}
        ).is_success
        server.auth = ("anyone", "秘密 word")
        reply = server.get("/v1/fits", headers={"Host": "steelyard.test:80", "Origin": site})
        assert reply.is_success
        assert "access-control-allow-origin" in reply.headers
        other = {"Origin": "https://other.test"}
        assert server.get("/v1/fits", headers=other).status_code == 403
        assert server.post("/api/stem/", data=TEXT, headers=other).json() == {"text": "process"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Host": "other.test@127.0.0.1"},
        {"Origin": "https://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_sites_page_cannot_drive_it(server, headers):
    for reply in (
        server.post("/api/stem/", data=TEXT, headers=headers),
        server.get("/v1/fits", headers=headers),
    ):
        assert reply.status_code == 403
        remedy = "--allow-host" if "Host" in headers else "--cors"
        assert reply.json()["error"].endswith(f"Start it with {remedy}.")
        assert "access-control-allow-origin" not in reply.headers
    assert server.post("/api/stem/", data=TEXT, headers={"Origin": server.url}).is_success


def test_no_request_names_a_path_an_encoder_or_a_cluster(server):
    upload, own = server.upload(b"a,y\n1,2\n"), str(server.folder / "orders.steelyard")
    for field in ("recipe", "test", "out", "encoder", "cluster", "data"):
        reply = server.post("/v1/fits", json={"upload": upload, "target": "y", field: own})
        assert (reply.status_code, field in reply.text) == (400, True)
    for field in ("file", "dictionary", "stop_words", "corpus", "out", "encoder"):
        for command in ("keywords", "similar"):
            reply = server.post(f"/v1/text/{command}", json={"texts": ["a"], field: own})
            assert reply.status_code == 400
            assert re.match(rf".{field}\b.* is not valid", reply.json()["error"])
    for name in (own, "sample:iris", "../.lock"):
        reply = server.post("/v1/inspect", json={"upload": name})
        assert (reply.status_code, "'upload' is not valid" in reply.text) == (400, True)
    assert server.post("/v1/text/sentiment", json={"texts": ["a"], "model": own}).status_code == 404
    for path in (
        "/v1/outputs/..",
        f"/v1/outputs/{upload}",
        "/page/%2e%2e/app.py",
        "/v1/fits/%2e%2e",
    ):
        assert server.get(path).status_code == 404


@pytest.mark.parametrize("path", ["/v1/uploads", "/v1/text/cut", "/api/tag/"])
def test_a_large_body_is_refused_before_it_is_sent(server, path):
    with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=60) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**28}\r\n\r\n".encode()
        )
        assert re.match(rb"HTTP/1.1 413 .*application/json", connection.recv(1000), re.S)


def test_other_limits(server):
    endless = (b"text=" + b"a" * 2**16 for _ in range(25))
    assert server.post("/api/stem/", content=endless).status_code == 413
    assert server.post("/v1/score", content=iter([b" " * 9 * 2**20])).status_code == 413
    assert server.post("/v1/uploads", content=b" " * 9 * 2**20).status_code == 201
    for texts, status, cause in (
        (["a" * 60_000] * 2, 413, "may hold 100,000 characters"),
        (["a"] * 1001, 400, "at most 1000 items"),
    ):
        reply = server.post("/v1/text/cut", json={"texts": texts})
        assert (reply.status_code, cause in reply.text) == (status, True)


def test_a_full_queue_is_busy(monkeypatch):
    worker, release, answers, refused = WorkerProcess(), threading.Event(), [], []
    monkeypatch.setattr(worker, "_exchange", lambda request: release.wait(60))

    def ask():
        try:
            answers.append(worker.run("inspect", [], {}))
        except RefusalError as error:
            refused.append(error.status)
            release.set()

    threads = [threading.Thread(target=ask) for _ in range(MOST_WAITING + 2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert (answers, refused) == ([True] * (MOST_WAITING + 1), [503])


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ('../../a\r\nSet-Cookie: x=1".csv', "a__Set-Cookie_ x=1_.csv"),
        ("..", "table"),
        ("评" * 300 + ".csv", "评" * 46 + ".csv"),
        ("C:\\a\\report.html", "report.html"),
    ],
)
def test_a_files_name_stays_text(server, table_for, name, stored):
    upload = server.upload(table_for("binary").head(3).write_csv().encode(), name)
    assert [path.name for path in server.folder.glob(f"*/.uploads/{upload}/*")] == [stored]
    reply = server.get(
        server.post("/v1/models/orders/predict-file", json={"upload": upload}).json()["out"]
    )
    assert "set-cookie" not in reply.headers
    assert reply.headers["content-disposition"].startswith("attachment; filename")
    assert reply.headers["content-type"] == "application/octet-stream"
