import json
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from steelyard.model.file import model_bytes


class Client(httpx.Client):
    def upload(self, content, name="table.csv"):
        return self.post("/v1/uploads", content=content, params={"name": name}).json()["upload"]

    def wait(self, job, until=lambda job: job["state"] not in ("queued", "running")):
        for _ in range(3000):
            if until(job := self.get(f"/v1/fits/{job['id']}").json()):
                return job
            time.sleep(0.05)
        pytest.fail(f"still {job}")


@contextmanager
def serving(folder, *options):
    """A real server on the loopback, as the command line starts it."""
    command = [sys.executable, "-m", "steelyard", "serve", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"].rstrip("/")
            with Client(base_url=url, timeout=120, trust_env=False) as client:
                client.process, client.folder, client.url = process, folder, url
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def start_in():
    return serving


@pytest.fixture
def start(tmp_path):
    return lambda *options: serving(tmp_path, *options)


@pytest.fixture(scope="session")
def server(tmp_path_factory, fitted):
    folder = tmp_path_factory.mktemp("server")
    (folder / "orders.steelyard").write_bytes(model_bytes(fitted("binary").model))
    with serving(folder, "--model", "orders.steelyard") as client:
        yield client
