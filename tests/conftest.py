import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

import steelyard
from steelyard.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent

# Few tests are about encoders, which are slow. Those ask for `pretrained` or `tiny_bert`.
os.environ["STEELYARD_ENCODER"] = "none"


def pytest_collection_modifyitems(items):
    """Whichever test is first to use one of these waits several seconds for it."""
    for item in items:
        if {"fitted", "nlp_models", "browser", "pretrained"} & set(item.fixturenames):
            item.add_marker("slow")


def unavailable(reason):
    if os.environ.get("STEELYARD_FORBID_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real public data, which is not part of the repository."""
    folder = Path(os.environ.get("STEELYARD_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        unavailable(f"no real data at {folder}; set STEELYARD_DATA")
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        unavailable("no chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def nlp_models():
    from steelyard.text.annotators.downloads import PIPELINE, nltk_folder

    if not find_spec(PIPELINE) or not nltk_folder("wordnet"):
        unavailable("no spaCy pipeline or WordNet; run: steelyard text install")


@pytest.fixture(scope="session", autouse=True)
def cache_of_embeddings(tmp_path_factory):
    """One for all the processes of a run, and not the user's own."""
    own = tmp_path_factory.getbasetemp()
    os.environ["STEELYARD_CACHE"] = str(own.parent if "PYTEST_XDIST_WORKER" in os.environ else own)


@pytest.fixture
def pretrained(monkeypatch):
    """The default encoders, as a user has them."""
    from steelyard.language.encoders import catalog, loading

    monkeypatch.delenv("STEELYARD_ENCODER")
    try:
        loading.load_encoder(catalog.CHINESE.name)
    except steelyard.InputError as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a small untrained BERT, whose window holds 32 tokens."""
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    folder, rng, width = tmp_path_factory.mktemp("tiny"), np.random.default_rng(0), 16
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *"好不吃慢快很差米饭面条饺子豆腐:",
        "good",
        "not",
        "query",
    ]
    tokenizer = Tokenizer(
        models.WordPiece({w: at for at, w in enumerate(words)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))

    shapes = {"embeddings.LayerNorm": (width,)}
    for name, count in (("word", len(words)), ("position", 32), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings"] = (count, width)
    for layer in (f"encoder.layer.{at}." for at in range(4)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}attention.{name}"] = (width, width)
        shapes |= {f"{layer}intermediate.dense": (32, width), f"{layer}output.dense": (width, 32)}
        shapes |= {f"{layer}{name}output.LayerNorm": (width,) for name in ("attention.", "")}
    tensors = {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        if not name.endswith("_embeddings"):
            tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0]).astype(np.float32)
    save_file(tensors, folder / "model.safetensors")
    sizes = {"hidden_size": width, "intermediate_size": 32, "max_position_embeddings": 32}
    sizes |= {"num_hidden_layers": 4, "num_attention_heads": 2, "vocab_size": len(words)}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", **sizes}))
    return folder


class StandInHub(ThreadingHTTPServer):
    """A mirror on the loopback. It offers one folder under any name, with Xet's headers.

    `faults` lists, for a method and a file, what goes wrong with each of the next requests.
    """

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), StandInHandler)
        self.folder, self.faults, self.requests = folder, {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stalled, self.closing = threading.Event(), threading.Event()

    def environment(self, home):
        """That of a user who has saved a token."""
        home.mkdir(exist_ok=True)
        (home / "token").write_text("hf_secret")
        own = {k: v for k, v in os.environ.items() if not re.search("(?i)^hf_|_proxy$|ENCODER", k)}
        return own | {"HF_HOME": str(home), "HF_ENDPOINT": self.url, "STEELYARD_CACHE": str(home)}

    def handle_error(self, *_):
        """A client may hang up."""


class StandInHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, re.sub(r".*/resolve/\w+/", "", self.path)
        hub.requests.append((self.command, name, self.headers))
        fault = next(hub.faults.get((self.command, name), iter(())), None)
        if isinstance(fault, int) or name == self.path or not (hub.folder / name).is_file():
            return self.send_error(fault or 404)
        content = (hub.folder / name).read_bytes()
        start, half = int(re.sub(r"\D", "", self.headers.get("Range", "0"))), len(content) // 2
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(content) - start)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("X-Xet-Hash", "e" * 64)
        self.send_header("X-Xet-Refresh-Route", f"{hub.url}/xet")
        self.end_headers()
        if self.command == "GET":
            content = content[:half].ljust(len(content), b"\0") if fault == "zeros" else content
            self.wfile.write(content[start : half if fault in ("cut", "stall") else None])
        if fault == "stall":
            hub.stalled.set()
            hub.closing.wait()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in_hub(tiny_bert, tmp_path):
    with StandInHub(shutil.copytree(tiny_bert, tmp_path / "offered")) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.closing.set()
        hub.shutdown()


@pytest.fixture(scope="session")
def english_encoder():
    """The folder of the default English encoder's own files, for a stand-in to offer."""
    from steelyard.language.encoders import catalog, download, loading

    try:
        download.fetch(files := loading.files_of(catalog.ENGLISH))
    except steelyard.InputError as error:
        unavailable(str(error))
    return files[0].path.parent


@pytest.fixture(scope="session")
def parcels():
    """English texts, few enough to encode in a moment."""
    rng, said = np.random.default_rng(0), {"good": ["early", "intact"], "bad": ["late", "broken"]}
    labels = rng.choice([*said], 60)
    texts = [f"My parcel number {n} came {rng.choice(said[y])} today" for n, y in enumerate(labels)]
    return pl.DataFrame({"text": texts, "y": labels})


@pytest.fixture
def chinese_font():
    from steelyard.report.charts.export import can_draw_chinese

    if not can_draw_chinese():
        unavailable("no Chinese font")


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, inside an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["steelyard", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def csv_file(tmp_path):
    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def orders():
    """A table with every kind of column, and a target for every task."""
    rng = np.random.default_rng(0)
    rows = 240
    amount, city = rng.normal(100, 30, rows).round(1), rng.choice(["北京", "上海", "成都"], rows)
    pleased = rng.random(rows) < 0.5
    dishes = rng.choice(["米饭", "面条", "饺子", "pizza", "豆腐", "烤鸭", "沙拉"], (rows, 2))
    value = (amount - 100) / 30 + (city == "上海") + 2 * pleased + rng.normal(0, 0.5, rows)
    return pl.DataFrame(
        {
            "序号": np.arange(1, rows + 1),
            "amount": pl.Series(
                np.where(rng.random(rows) < 0.05, np.nan, amount), nan_to_null=True
            ),
            "city": city,
            "day": np.datetime64("2024-01-01") + rng.integers(0, 365, rows),
            "note": [
                f"这家的{a}和{b}{'很好吃 very good' if good else '不好吃 not good'}"
                for (a, b), good in zip(dishes, pleased, strict=True)
            ],
            "binary": np.where(value > 1.6, "好评", "差评"),
            "multiclass": np.array(["丙级", "乙级", "甲级"])[np.digitize(value, [0.6, 2])],
            "regression": value.round(3),
        }
    )


@pytest.fixture(scope="session")
def table_for(orders):
    def table(task):
        return orders.select("序号", "amount", "city", "day", "note", y=task)

    return table


@pytest.fixture(scope="session")
def fitted(table_for):
    """One default fit for each task, shared by the tests that only read it."""
    results = {}

    def fit(task):
        if task not in results:
            results[task] = steelyard.fit(table_for(task), "y")
        return results[task]

    return fit


@pytest.fixture(params=["binary", "multiclass", "regression"])
def task(request):
    return request.param


@pytest.fixture(scope="session")
def quick_recipe(tmp_path_factory):
    """One small linear candidate, for tests that are not about the search."""

    def write(learner="logistic"):
        path = tmp_path_factory.mktemp("recipe") / "recipe.toml"
        path.write_text(f'format = 1\ntarget = "y"\n[[candidates]]\nlearner = "{learner}"\n')
        return path

    return write


@pytest.fixture(autouse=True)
def same_draws_in_any_order(request, monkeypatch):
    """A module's RNG starts afresh for each test, whichever tests ran before in this process."""
    monkeypatch.setattr(request.module, "RNG", np.random.default_rng(1), raising=False)


@pytest.fixture(scope="session")
def made_up_names():
    """Draws so many names of three made-up words."""
    syllables = [consonant + vowel for consonant in "bdfgklmprstz" for vowel in "aeiou"]

    def draw(rng, count):
        return [" ".join(map("".join, words)) for words in rng.choice(syllables, (count, 3, 3))]

    return draw


@pytest.fixture(scope="session")
def records(made_up_names):
    """Two records a row. If they are `same`, most fields agree but for a slip."""
    rng, rows = np.random.default_rng(0), 300
    is_same = rng.random(rows) < 0.4
    columns = {}
    for field in ("name", "street", "zip"):
        own, other = (
            rng.integers(10_000, 99_999, rows).astype(str).tolist()
            if field == "zip"
            else made_up_names(rng, rows)
            for _ in range(2)
        )
        slipped = own if field == "zip" else [text[:3] + text[4:] for text in own]
        agrees = rng.random(rows) < np.where(is_same, 0.9, 0.05)
        columns |= {f"{field}_a": own, f"{field}_b": np.where(agrees, slipped, other)}
    return pl.DataFrame(columns | {"y": np.where(is_same, "same", "other")})


@pytest.fixture(scope="session")
def fitted_on_names(records):
    return steelyard.fit(records["name_a", "name_b", "y"], "y", effort="quick", positive="other")


@pytest.fixture(scope="session")
def fitted_on_records(records):
    return steelyard.fit(records, "y", effort="quick")
