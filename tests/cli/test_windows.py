"""The command line in Windows' shells, code pages and pipes, all simulated."""

import errno
import io
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core

from steelyard.cli import console, main
from steelyard.core.errors import missing_extra

ROOT = Path(__file__).parent.parent.parent


def printed_in(code_page, monkeypatch, *arguments):
    stream = io.TextIOWrapper(io.BytesIO(), code_page)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "argv", ["steelyard", *arguments])
    with pytest.raises(SystemExit):
        main()
    return stream.buffer.getvalue().strip()


@pytest.mark.parametrize(("code_page", "written"), [("cp936", "cp936"), ("cp1252", "utf-8")])
def test_redirected_chinese_stays_readable(monkeypatch, code_page, written):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    assert printed_in(code_page, monkeypatch, "text", "cut", "很好吃") == "很 好吃".encode(written)


def test_an_encoding_that_the_user_chose_is_kept_and_nothing_is_unprintable(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert printed_in("cp1252", monkeypatch, "text", "cut", "好") == rb"\u597d"


@pytest.mark.parametrize("text", ["*", "?", "~", "$PATH"])
def test_an_argument_is_not_expanded(cli, monkeypatch, text):
    Path("a").touch()
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert cli("text", "cut", text).stdout.replace(" ", "") == f"{text}\n"


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EPIPE])
def test_a_reader_that_has_gone_is_no_crash(monkeypatch, code):
    def write(_):
        raise OSError(code, "closed")

    monkeypatch.setattr(sys, "stdout", SimpleNamespace(buffer=SimpleNamespace(write=write)))
    monkeypatch.setattr(sys, "argv", ["steelyard", "text", "cut", "a", "--json"])
    monkeypatch.setattr(console.os, "_exit", sys.exit)
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readme_sets_up_windows_with_the_makefiles_demo(name):
    page = (ROOT / name).read_text("utf-8")
    [demo] = re.findall(r"steelyard (fit .*)", (ROOT / "Makefile").read_text("utf-8"))
    assert rf".\.venv\Scripts\steelyard {demo}" in page
    # cmd.exe has no comments and no single quotes.
    assert re.findall(r"^(?:steelyard|py|pip|\.\\).*['#].*", page, re.M) == []


STUCK = """
import _thread, signal, sys, threading
import steelyard
from steelyard.cli import main
from steelyard.core.files import atomic
def stuck(self, files):
    threading.Timer(0.3, _thread.interrupt_main, [signal.{name}]).start()
    threading.Event().wait(60)  # like native code, this is not woken by the flag
signal.signal(signal.SIGINT, signal.default_int_handler)
atomic.Outputs.write = stuck
threading.Timer(50, lambda: print("waited", flush=True)).start()
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_ctrl_c_ends_a_command_that_is_in_native_code(cli, name):
    Path("words.txt").write_text("earlier")
    command = ["text", "cut", "later", "--out", "words.txt", "--force"]
    script = [sys.executable, "-c", STUCK.format(name=name), *command]
    done = subprocess.run(script, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "steelyard: interrupted.\n")
    assert Path("words.txt").read_text() == "earlier"
    assert cli(*command).returncode == 0
    assert [path.read_text().strip() for path in Path().iterdir()] == ["later"]


def test_no_hint_or_page_quotes_an_extra_in_a_way_that_cmd_keeps():
    assert str(missing_extra("serve")).endswith('pip install ".[serve]"')
    paths = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.py")]
    assert [path.name for path in paths if "pip install '" in path.read_text("utf-8")] == []
