"""Downloads from a stand-in hub on the loopback, through the command line."""

import json
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
from itertools import repeat

import pytest

pytestmark = pytest.mark.slow

WEIGHTS, PROMPTS = "model.safetensors", "config_sentence_transformers.json"
SIMILAR = ["text", "similar", "好吃", "很慢 not good", "--json", "--encoder"]
IMPATIENT = "from steelyard.language.encoders import hub; hub.WAITS = (0, 0)\n"


class User:
    def __init__(self, hub, home):
        self.env, self.home = hub.environment(home), home

    def start(self, *arguments, prelude="", **env):
        script = f"{prelude}\n{IMPATIENT}from steelyard.cli import main; main()"
        command, pipe = [sys.executable, "-c", script, *map(str, arguments)], subprocess.PIPE
        return subprocess.Popen(command, env=self.env | env, stdout=pipe, stderr=pipe, text=True)

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, errors = process.communicate()
        assert "Traceback" not in errors
        return process.returncode, out, errors

    def similarity(self, encoder="someone/tiny", **options):
        (self.home / "embeddings.sqlite").unlink(missing_ok=True)
        status, out, errors = self.run(*SIMILAR, encoder, **options)
        assert status == 0, errors
        return json.loads(out)

    def refusal(self, **options):
        status, _, errors = self.run(*SIMILAR, "someone/tiny", **options)
        assert status == 2
        assert not [*self.home.rglob(WEIGHTS)]
        return " ".join(errors.split())


@pytest.fixture
def user(stand_in_hub, tmp_path):
    prompts = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    (stand_in_hub.folder / PROMPTS).write_text(json.dumps(prompts))
    return User(stand_in_hub, tmp_path / "home")


@pytest.fixture
def right(user, stand_in_hub):
    """The answer from the very files that the hub offers."""
    return user.similarity(stand_in_hub.folder)


def downloads(hub):
    return [headers.get("Range") for *asked, headers in hub.requests if asked == ["GET", WEIGHTS]]


def test_a_mirror_gives_the_files_and_gets_no_token(user, stand_in_hub, right):
    assert user.similarity(HF_TOKEN="hf_other") == right
    assert not any("Authorization" in headers for *_, headers in stand_in_hub.requests)
    assert not any("xet" in name for _, name, _ in stand_in_hub.requests)
    stand_in_hub.requests.clear()
    assert (user.similarity(), stand_in_hub.requests) == (right, [])


@pytest.mark.parametrize("fault", ["cut", "stall", "zeros", 502])
def test_a_download_that_goes_wrong_once_is_mended(user, stand_in_hub, right, fault):
    stand_in_hub.faults["GET", WEIGHTS] = iter([fault])
    assert user.similarity(HF_HUB_DOWNLOAD_TIMEOUT="1") == right
    assert bool(downloads(stand_in_hub)[1]) == (fault in ("cut", "stall"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "stopped"), ("stall", "ReadTimeout"), ("zeros", "damaged twice"), (403, "HTTP 403")],
)
def test_a_download_that_keeps_going_wrong_is_an_error(user, stand_in_hub, fault, cause):
    stand_in_hub.faults["GET", WEIGHTS] = repeat(fault)
    said = user.refusal(HF_HUB_DOWNLOAD_TIMEOUT="1")
    assert cause in said
    assert "the mirror '127.0.0.1:" in said


@pytest.mark.parametrize(("method", "status"), [("HEAD", 429), ("HEAD", 502), ("GET", 503)])
def test_a_busy_hub_costs_no_model_its_prompt(user, stand_in_hub, right, tiny_bert, method, status):
    stand_in_hub.faults[method, PROMPTS] = repeat(status)
    assert str(status) in user.refusal()
    stand_in_hub.faults[method, PROMPTS] = iter([status])
    assert user.similarity() == right != user.similarity(tiny_bert)


def test_a_mirror_that_cannot_go_on_starts_again(user, stand_in_hub, right):
    stand_in_hub.faults["GET", WEIGHTS] = iter(["cut", 416])
    assert user.similarity() == right


def test_a_killed_download_goes_on_and_leaves_nothing(user, stand_in_hub, right):
    stand_in_hub.faults["GET", WEIGHTS] = iter(["stall"])
    with user.start(*SIMILAR, "someone/tiny") as process:
        assert stand_in_hub.stalled.wait(60)
        while not any(part.stat().st_size for part in user.home.rglob("*.part")):
            time.sleep(0.01)
        process.kill()
    assert user.similarity() == right
    assert downloads(stand_in_hub)[1].startswith("bytes=")
    assert not [*user.home.rglob("*.part")]


def test_a_copy_that_is_damaged_later_is_fetched_again(user, right):
    user.similarity()
    zero_second_half(*user.home.glob(f"hub/*/snapshots/*/{WEIGHTS}"))
    assert user.similarity() == right


def test_a_folder_whose_weights_are_half_zeros_is_refused(user, stand_in_hub):
    zero_second_half(stand_in_hub.folder / WEIGHTS)
    status, _, errors = user.run(*SIMILAR, stand_in_hub.folder)
    assert (status, "zero" in errors) == (2, True)


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 3 // 5].ljust(len(content), b"\0"))


def test_a_default_encoder_is_held_to_its_pinned_digest(user, stand_in_hub, english_encoder):
    name = "intfloat/e5-small-v2"
    assert "damaged twice" in user.run(*SIMILAR, name)[2]  # the tiny one, under that name
    stand_in_hub.folder = english_encoder
    right = user.similarity(name)
    shutil.rmtree(*user.home.glob("hub/*/steelyard"))  # as if an earlier version had fetched it
    zero_second_half(*user.home.glob(f"hub/*/snapshots/*/{WEIGHTS}"))
    assert user.similarity(name) == right


class Socks(socketserver.StreamRequestHandler):
    """A SOCKS 5 proxy that passes every call to the stand-in hub."""

    rbufsize = 0

    def handle(self):
        self.request.recv(256)
        self.request.sendall(b"\x05\x00")
        self.request.recv(256)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        self.server.calls += 1
        with socket.create_connection(self.server.hub) as hub, hub.makefile("rb") as answer:
            hub.sendall(self.request.recv(65536))
            shutil.copyfileobj(answer, self.wfile)


def test_through_a_socks_proxy(user, stand_in_hub, right):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.hub, proxy.calls = stand_in_hub.server_address, 0
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        assert user.similarity(all_proxy=f"socks5://127.0.0.1:{proxy.server_address[1]}") == right
        proxy.shutdown()
    assert proxy.calls == len(stand_in_hub.requests)


@pytest.mark.parametrize(
    ("prelude", "advice"),
    [("", "HF_ENDPOINT"), ("import sys; sys.modules['onnxruntime'] = None", "Visual C++")],
)
def test_a_fit_goes_on_and_says_so_beside_the_score(
    user, stand_in_hub, parcels, csv_file, tmp_path, prelude, advice
):
    stand_in_hub.faults["HEAD", "config.json"] = repeat(403)
    fit = ["fit", csv_file(parcels.write_csv()), "--target", "y", "--out", tmp_path / "run"]
    status, out, errors = user.run(*fit, prelude=prelude)
    assert (status, advice in " ".join(errors.split())) == (0, True)
    assert out.index("without the text encoder") < out.index("Macro F1")
    verdict = (tmp_path / "run" / "report.html").read_text("utf-8").partition("</header>")[0]
    assert "without the text encoder" in verdict
    assert bool(stand_in_hub.requests) != bool(prelude)
