import json
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import numpy as np
import polars as pl
import pytest

from steelyard.model.file import model_bytes


class Client(httpx.Client):
    def upload(self, content, name="table.csv"):
        return self.post("/v1/uploads", content=content, params={"name": name}).json()["upload"]

    def keep(self, content, name="table.csv"):
        """Add a data set, and return its id."""
        content = content if isinstance(content, bytes) else content.write_csv().encode()
        return self.post("/v1/datasets", json={"upload": self.upload(content, name)}).json()["id"]

    def fit(self, dataset, target, **options):
        body = {"dataset": dataset, "target": target, "effort": "quick", **options}
        job = self.wait(self.post("/v1/fits", json=body).json())
        assert job["state"] == "done", job
        return job

    def wait(self, job, until=lambda job: job["state"] not in ("queued", "running")):
        for _ in range(3000):
            if until(job := self.get(f"/v1/fits/{job['id']}").json()):
                return job
            time.sleep(0.05)
        pytest.fail(f"still {job}")


@contextmanager
def serving(folder, *options, env=None):
    """A real server on the loopback, as the command line starts it."""
    command = [sys.executable, "-m", "steelyard", "serve", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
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
    return lambda *options, env=None: serving(tmp_path, *options, env=env)


@pytest.fixture(scope="session")
def server(tmp_path_factory, fitted):
    folder = tmp_path_factory.mktemp("server")
    (folder / "orders.steelyard").write_bytes(model_bytes(fitted("binary").model))
    with serving(folder, "--model", "orders.steelyard") as client:
        yield client


@pytest.fixture(scope="session")
def loans():
    """`chased` is known only afterwards, and nearly gives `late` away."""
    random, rows = np.random.default_rng(0), 400
    income, debt = random.normal(50, 10, rows).round(1), random.normal(20, 5, rows).round(1)
    late = debt / 5 - income / 10 + random.normal(1, 1, rows) > 0
    chased = np.where(late ^ (random.random(rows) < 0.04), "letter", "quiet")
    columns = {"income": income, "debt": debt, "chased": chased}
    return pl.DataFrame(columns | {"late": np.where(late, "late", "paid")})


@pytest.fixture(scope="session")
def few_labels(loans):
    """Only the first 60 rows are labelled, and the third of them wrongly."""
    place = pl.int_range(pl.len())
    return loans.select(
        income=pl.when(place == 2).then(85.0).otherwise("income"),
        debt=pl.when(place == 2).then(5.0).otherwise("debt"),
        late=pl.when(place == 2).then(pl.lit("late")).when(place < 60).then("late"),
    )
