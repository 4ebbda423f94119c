"""With no hub. HF_ENDPOINT is a port of the test's own: closed, silent, or a stand-in mirror."""

import os
import select
import shutil
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.filterwarnings("default")

NAME, COMMIT = "someone/tiny", "c" * 40
SIMILAR = ["text", "similar", "好吃", "很好吃", "--encoder"]


@pytest.fixture
def port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def requests_for_the_model(port):
    """The hub's client makes one brief request of its own, whatever it is asked."""
    count = 0
    while select.select([port], [], [], 0)[0]:
        with port.accept()[0] as connection:
            count += NAME.encode() in connection.recv(4096)
    return count


@pytest.fixture
def offline(port, tmp_path):
    def run(*arguments, prelude="", without=()):
        env = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith("HF_") and not key.lower().endswith("_proxy")
        }
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{port.getsockname()[1]}"
        env["HF_HOME"] = str(tmp_path / "home")
        (tmp_path / "work").mkdir(exist_ok=True)
        return subprocess.run(
            [sys.executable, "-c", prelude + "from steelyard.cli import main; main()", *arguments],
            env={key: value for key, value in env.items() if key not in without},
            cwd=tmp_path / "work",
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture
def snapshot(tiny, tmp_path):
    stored = tmp_path / "home" / "hub" / "models--someone--tiny"
    (stored / "refs").mkdir(parents=True)
    (stored / "refs" / "main").write_text(COMMIT)
    return shutil.copytree(tiny, stored / "snapshots" / COMMIT)


@pytest.mark.parametrize("plain", [False, True])
def test_a_cached_encoder_asks_the_hub_for_nothing(offline, port, snapshot, plain):
    if plain:
        (snapshot / "modules.json").unlink()
        config = snapshot / "config.json"
        config.write_text(config.read_text().replace("BertModel", "BertForMaskedLM"))
    port.listen()
    done = offline(*SIMILAR, NAME)
    assert done.returncode == 0, done.stderr
    assert requests_for_the_model(port) == 0


def test_a_real_download_then_works_offline(offline, tmp_path):
    command = [*SIMILAR, "sentence-transformers/all-MiniLM-L6-v2"]
    online = subprocess.run(
        [sys.executable, "-m", "steelyard", *command],
        env=os.environ | {"HF_HOME": str(tmp_path / "home")},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "all-MiniLM-L6-v2', 91 MB" in online.stderr
    shutil.rmtree(tmp_path / "cache")  # of the embeddings
    done = offline(*command)
    assert done.stdout == online.stdout, done.stderr


def test_the_demo_works_with_no_hub(offline, port):
    port.listen()
    done = offline("fit", "sample:reviews", "--target", "label", "--encoder", "auto")
    assert done.returncode == 0, done.stderr
    assert "HF_ENDPOINT" in done.stderr


def test_a_closed_port_gives_advice(offline):
    done = offline(*SIMILAR, NAME, "--lang", "zh")
    assert done.returncode == 2
    assert "HF_ENDPOINT 设为另一个镜像站" in done.stderr
    assert "Retrying" not in done.stderr


def test_a_silent_port_is_tried_once(offline, port):
    port.listen()
    done = offline(*SIMILAR, NAME)
    assert "does not answer. Check the connection" in done.stderr
    assert requests_for_the_model(port) == 1


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json", "modules.json"])
def test_a_part_of_a_download_is_not_taken_for_the_encoder(offline, snapshot, lost):
    (snapshot / lost).unlink()
    done = offline(*SIMILAR, NAME)
    assert done.returncode == 2
    assert "HF_ENDPOINT" in done.stderr
    assert "Retrying" not in done.stderr


def test_with_no_home_a_folder_works_and_a_download_says_where_to_go(offline, tiny, tmp_path):
    homeless = {
        "prelude": "import pwd; pwd.getpwuid = lambda uid: {}[uid]; ",
        "without": (
            "HOME",
            "USER",
            "LOGNAME",
            "HF_HOME",
            "XDG_CACHE_HOME",
            "STEELYARD_CACHE",
            "TORCHINDUCTOR_CACHE_DIR",
        ),
    }
    done = offline(*SIMILAR, str(tiny), **homeless)
    assert done.returncode == 0, done.stderr
    assert "HF_HOME" in offline(*SIMILAR, NAME, **homeless).stderr
    assert not list((tmp_path / "work").iterdir())


def test_the_librarys_own_downloads_keep_to_a_mirror_and_take_it_no_token(
    tiny, stand_in_hub, tmp_path
):
    stand_in_hub.folder = tiny
    command = [sys.executable, "-m", "steelyard", *SIMILAR, NAME]
    env = stand_in_hub.environment(tmp_path / "home")
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert not any("Authorization" in headers for *_, headers in stand_in_hub.requests)
    assert not any("xet" in name for _, name, _ in stand_in_hub.requests)
