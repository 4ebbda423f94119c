"""The docs' examples print what the docs show, and nothing that a user can meet is left out.

A page's fenced blocks are run in order, in an empty folder:

- `sh` holds steelyard and curl commands, and `python` holds code.
- A block with `title="NAME"` is saved as that file.
- `output` is what the block before it printed, apart from spacing. `...` stands for anything.
- `output fitted` comes from a fitted model, whose last digits differ between machines.
- `text` is only shown.
"""

import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from math import isclose
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
import typer.main

from steelyard.audit.checks import CHECKS
from steelyard.cli import main
from steelyard.cli.app import program
from steelyard.core.recipe import Column, Split, Steps
from steelyard.learners.catalog import LEARNERS
from steelyard.metrics.table import MEASURES
from steelyard.training.result import FitSummary

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path.read_text("utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}
BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?s:.*?))^```$", re.M)
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
EXACT = {"rel_tol": 1e-9, "abs_tol": 1e-12}
# Room for one test row in a hundred to fall on the other side of the threshold.
FITTED = {"rel_tol": 0.02, "abs_tol": 0.015}


def tokens(text):
    found = re.findall(rf"({NUMBER})|([^\W\d]+|\S)", text)
    return [float(number) if number else word for number, word in found]


def shows(shown, printed, tolerance):
    """Tell whether the shown text is the printed one, with `...` for whatever is left out."""
    actual, parts = tokens(printed), [tokens(part) for part in shown.split("...")]

    def same(a, b):
        return isclose(a, b, **tolerance) if type(a) is type(b) is float else a == b

    at = 0
    for place, part in enumerate(parts):
        last = len(actual) - len(part)
        starts = range(at, last + 1)
        if place == 0:
            starts = starts[:1]
        if place == len(parts) - 1:
            starts = [start for start in starts if start == last]
        start = next((s for s in starts if all(map(same, part, actual[s:]))), None)
        if start is None:
            return False
        at = start + len(part)
    return True


class Reader(ExitStack):
    """Follows one page as its reader would."""

    def __init__(self):
        super().__init__()
        self.names, self.server, self.upload = {}, None, ""

    def follow(self, language, about, code):
        """Run a block, and return both streams as a terminal would show them."""
        screen = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(screen), redirect_stderr(screen):
            if title := re.fullmatch('title="(.+)"', about):
                Path(title[1]).write_text(code, "utf-8")
            elif language == "python":
                exec(code, self.names)
            elif language == "sh":
                for line in code.replace("\\\n", "").splitlines():
                    program, *words = shlex.split(line, comments=True)
                    failed = {"steelyard": self.steelyard, "curl": self.curl}[program](words)
                    assert not failed, screen.buffer.getvalue().decode()
        return screen.buffer.getvalue().decode()

    def steelyard(self, words):
        if words[0] == "serve":
            return self.serve(words)
        with patch.object(sys, "argv", ["steelyard", *words]), pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    def serve(self, words):
        command = [sys.executable, "-m", "steelyard", *words, "--port", "0", "--json"]
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.callback(process.terminate)
        url = json.loads(process.stdout.readline())["url"]
        self.server = self.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False))

    def curl(self, words):
        """Send the request to this page's own server, whichever port it took."""
        address, options = words[0], dict(zip(words[1::2], words[2::2], strict=True))
        body = options.get("-d", "").replace("THE-ID-FROM-ABOVE", self.upload).encode()
        if "--data-binary" in options:
            body = Path(options["--data-binary"].removeprefix("@")).read_bytes()
        answer = self.server.request(
            "POST" if body else "GET",
            "/" + address.partition("localhost:8000/")[2],
            content=body,
            headers=[options["-H"].split(": ")] if "-H" in options else None,
        )
        self.upload = answer.json().get("upload", self.upload)
        print(answer.text)
        return answer.is_error


@pytest.mark.slow
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```output" in text])
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.getfixturevalue("pretrained")
    printed = ""
    with Reader() as reader:
        for language, about, code in BLOCK.findall(PAGES[page]):
            if re.search(r"^steelyard text (parse|phrases|entities|define)", code, re.M):
                request.getfixturevalue("nlp_models")
            if language == "output":
                assert shows(code, printed, FITTED if about == "fitted" else EXACT), printed
            else:
                printed = reader.follow(language, about, code)


def test_every_page_with_examples_shows_output():
    """Or else the test above would not run it. The architecture page shows parts of the source."""
    pages = [name for name, text in PAGES.items() if re.search("```(sh|python)", text)]
    assert {name for name in pages if "```output" not in PAGES[name]} <= {"architecture"}


@pytest.mark.parametrize(
    ("shown", "tolerance", "expected"),
    [
        ("F1  0.816\nAUC 0.880\nDone.", EXACT, True),
        ("F1 0.816 ... Done.", EXACT, True),
        ("... AUC 0.880 ...", EXACT, True),
        ("F1 0.817 ...", EXACT, False),
        ("F1 0.817 ...", FITTED, True),
        ("F1 0.850 ...", FITTED, False),
        ("F2 0.816 ...", FITTED, False),
        ("F1 0.816 AUC 0.880", EXACT, False),
        ("AUC 0.880 Done.", EXACT, False),
        ("... AUC ... F1 ...", EXACT, False),
    ],
)
def test_wrong_output_is_noticed(shown, tolerance, expected):
    assert shows(shown, "F1 0.816\nAUC 0.880\nDone.\n", tolerance) is expected


def test_every_command_and_option_is_documented():
    shared, *sections = PAGES["commands"].split("\n## ")
    sections = dict(section.split("\n", 1) for section in sections)
    for name, command in typer.main.get_command(program()).commands.items():
        for own, each in getattr(command, "commands", {name: command}).items():
            documented = set(re.findall(r"--[a-z-]+", shared + sections[name]))
            options = {flag for p in each.params for flag in p.opts if flag.startswith("--")}
            assert options <= documented, own
            assert own == name or f"`{own}`" in sections[name]


def test_commands_that_are_only_shown_are_valid():
    """Those that need the reader's own files, a server or a cluster."""
    pages = [*PAGES.values(), *(path.read_text("utf-8") for path in ROOT.glob("README*.md"))]
    shown = [line for page in pages for line in re.findall(r"^steelyard (.+)", page, re.M)]
    assert len(shown) > 20
    for line in shown:
        command, words = typer.main.get_command(program()), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("steelyard", words)


def test_every_route_is_documented(tmp_path):
    from steelyard.server.app import create_app
    from steelyard.server.settings import ServerSettings

    server = create_app(ServerSettings(tmp_path))
    server.state.shared.close()
    for path in server.openapi()["paths"]:
        assert path.split("/")[-1].strip("{}") in PAGES["server"].lower(), path
        assert "/".join(path.split("/")[:3]) in PAGES["server"], path


def test_every_metric_learner_and_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = [*CHECKS, *re.findall(r'Finding\(\s*"([a-z-]+)"', source)]
    for page, names in (("metrics", MEASURES), ("recipes", LEARNERS), ("findings", codes)):
        assert [name for name in names if f"`{name}`" not in PAGES[page]] == []


@pytest.mark.parametrize(
    ("page", "struct"),
    [("recipes", Split), ("recipes", Column), ("recipes", Steps), ("commands", FitSummary)],
)
def test_every_key_and_field_is_documented(page, struct):
    assert [name for name in struct.__struct_fields__ if f"`{name}`" not in PAGES[page]] == []


def test_links_lead_somewhere():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", path.read_text("utf-8")):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text("utf-8").lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{path.name}: {file}#{anchor}"


@pytest.mark.slow
def test_the_noisy_iris_example(tmp_path):
    command = [sys.executable, ROOT / "examples" / "noisy_iris.py", tmp_path]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    published = "0.7983 0.8779 0.4043 0.3967 0.6147 0.7672 0.5880 0.6577"
    assert re.findall(r"0\.\d+", printed) == published.split()
    assert "micro-average: 0.588" in (tmp_path / "noisy-iris.svg").read_text("utf-8")
