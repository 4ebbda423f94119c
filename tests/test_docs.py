"""The docs' examples run, and nothing that a user can meet is left out of them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import steelyard
from steelyard.cli.app import app
from steelyard.learners.catalog import LEARNERS
from steelyard.metrics.table import MEASURES

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path.read_text("utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}
EXAMPLE = re.compile(r"```(sh|python|toml)\n(.*?)```", re.S)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "sh":
            done = subprocess.run(["sh", "-ec", code], capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stderr
        elif language == "python":
            exec(code, names)
        else:
            Path("recipe.toml").write_text(code, "utf-8")
            assert steelyard.fit("sample:reviews", recipe="recipe.toml").guessing.beaten


def test_every_command_and_option_is_documented():
    shared, *sections = PAGES["commands"].split("\n## ")
    sections = dict(section.split("\n", 1) for section in sections)
    for name, command in typer.main.get_command(app).commands.items():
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
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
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
        assert f"/v1/{path.split('/')[2]}" in PAGES["server"], path


def test_every_metric_learner_and_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = re.findall(r'Finding\(\s*"([a-z-]+)"', source)
    for page, names in (("metrics", MEASURES), ("recipes", LEARNERS), ("findings", codes)):
        assert [name for name in names if f"`{name}`" not in PAGES[page]] == []


def test_links_lead_somewhere():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([^)#:]+)[)#]", path.read_text("utf-8")):
            assert (path.parent / link).exists(), f"{path.name}: {link}"


def test_the_noisy_iris_example(tmp_path):
    command = [sys.executable, ROOT / "examples" / "noisy_iris.py", tmp_path]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    published = "0.7983 0.8779 0.4043 0.3967 0.6147 0.7672 0.5880 0.6577"
    assert re.findall(r"0\.\d+", printed) == published.split()
    assert "micro-average: 0.588" in (tmp_path / "noisy-iris.svg").read_text("utf-8")
