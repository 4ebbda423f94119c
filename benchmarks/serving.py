"""The server under 32 clients while a fit runs, and one-row predictions beside a pickled pipeline.

Needs the extra serve, jieba and psutil. Both models are behind the same application.
"""

import http.client
import json
import logging
import pickle
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import jieba
import numpy as np
import polars as pl
import psutil
from public_data import path_of

WAIMAI = path_of("zh_waimai_10k")
CLIENTS, SECONDS = 32, 30
OURS, THEIRS = "/v1/models/run/predict", "/v1/peer"

jieba.setLogLevel(logging.ERROR)


def jieba_words(text):
    return jieba.lcut(text)


def train_both(folder):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    import steelyard

    steelyard.fit(WAIMAI, "label", encoder="none", out=folder / "run")
    table = pl.read_csv(WAIMAI)
    words = TfidfVectorizer(tokenizer=jieba_words, token_pattern=None, ngram_range=(1, 2))
    peer = make_pipeline(words, LogisticRegression()).fit(table["review"].to_list(), table["label"])
    (folder / "peer.pickle").write_bytes(pickle.dumps(peer))


def serve(folder):
    from fastapi.responses import JSONResponse

    from steelyard.server import app, bodies
    from steelyard.server.settings import ServerSettings

    application = app.create_app(
        ServerSettings(folder / "data", (folder / "run" / "model.steelyard",))
    )
    peer = pickle.loads((folder / "peer.pickle").read_bytes())

    @application.post(THEIRS)
    def predict(body: bodies.PredictRows):
        shares = peer.predict_proba([row["review"] for row in body.rows])
        return JSONResponse({"proba": shares.tolist()})

    listener = app.listening("127.0.0.1", 0)
    print(listener.getsockname()[1], flush=True)
    app.run(application, listener)


class Client(http.client.HTTPConnection):
    def ask(self, path, body=None):
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        self.request(
            "GET" if body is None else "POST", path, content, {"Content-Type": "application/json"}
        )
        reply = self.getresponse()
        found = json.loads(reply.read())
        assert reply.status < 300, found
        return found

    def seconds(self, path, body):
        start = time.perf_counter()
        self.ask(path, body)
        return time.perf_counter() - start


def one_row(port, reviews):
    client = Client("127.0.0.1", port)
    times = [
        [client.seconds(path, {"rows": [{"review": r}]}) for path in (OURS, THEIRS)]
        for r in reviews[:2000]
    ]
    ours, theirs = 1000 * np.median(times, axis=0)
    print(f"One row: {ours:.2f} ms; the pickled pipeline {theirs:.2f} ms; {theirs / ours:.2f}x")


def under_load(port, reviews, server):
    def work(first, until):
        client, times = Client("127.0.0.1", port), []
        for review in cycle(reviews[first::CLIENTS]):
            times.append(client.seconds(OURS, {"rows": [{"review": review}]}))
            times.append(client.seconds("/v1/text/cut", {"texts": [review]}))
            if time.monotonic() > until:
                return times

    def load(seconds):
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = [
                pool.submit(work, first, time.monotonic() + seconds) for first in range(CLIENTS)
            ]
            memory = [time.sleep(1) or server.memory_info().rss / 2**20 for _ in range(seconds)]
            return np.concatenate([each.result() for each in runs]), memory

    load(3)
    client = Client("127.0.0.1", port)
    upload = client.ask("/v1/uploads", path_of("adult").read_bytes())["upload"]
    # Several, so that one is running throughout.
    *_, job = (client.ask("/v1/fits", {"upload": upload, "target": "income"}) for _ in range(4))
    times, memory = load(SECONDS)
    state = Client("127.0.0.1", port).ask(f"/v1/fits/{job['id']}")["state"]
    middle, slow = 1000 * np.quantile(times, [0.5, 0.99])
    print(f"{len(times):,} requests, no error; median {middle:.0f} ms, 99% within {slow:.0f} ms")
    print(f"MiB at first, at last and at most: {memory[0]:.0f} {memory[-1]:.0f} {max(memory):.0f}")
    print(f"The last fit is then {state}")


def main():
    reviews = pl.read_csv(WAIMAI)["review"].sample(fraction=1, shuffle=True, seed=0).to_list()
    with tempfile.TemporaryDirectory() as folder:
        train_both(Path(folder))
        with subprocess.Popen(
            [sys.executable, __file__, folder], stdout=subprocess.PIPE
        ) as process:
            try:
                port = int(process.stdout.readline())
                one_row(port, reviews)
                under_load(port, reviews, psutil.Process(process.pid))
            finally:
                process.terminate()


if __name__ == "__main__":
    serve(Path(sys.argv[1])) if sys.argv[1:] else main()
