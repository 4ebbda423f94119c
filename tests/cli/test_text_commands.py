import io
import json
import sys
from pathlib import Path

import pytest

import steelyard

COMMANDS = [
    "cut",
    "stem",
    "lemma",
    "tag",
    "parse",
    "phrases",
    "entities",
    "sentiment",
    "keywords",
    "define",
]


@pytest.mark.slow
@pytest.mark.usefixtures("nlp_models")
@pytest.mark.parametrize("command", COMMANDS)
def test_empty_text_emoji_and_control_codes(cli, command):
    for written in ("", "😀", "red \x1b[31m apples"):
        done, as_json = cli("text", command, written), cli("text", command, written, "--json")
        assert done.returncode == as_json.returncode == 0
        assert "\x1b" not in done.stdout
        assert json.loads(as_json.stdout) == getattr(steelyard.text, command)(written).to_dict()


def test_an_argument_standard_input_and_a_file_agree(cli, csv_file, monkeypatch):
    written = "这家店很好吃，不贵。\n送餐太慢了，等了一个小时"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(written.encode("gbk"))))
    path = csv_file(written, "a.txt", "utf-16")
    printed = {
        cli("text", "cut", *given, "--lines").stdout for given in ([written], [], ["--file", path])
    }
    assert printed == {"这家 店 很 好吃 ， 不 贵 。\n送餐 太慢 了 ， 等 了 一个 小时\n"}


def test_a_table_comes_back_with_new_columns(cli, csv_file):
    rows = [f"{n:04},这是第{n}条评论的内容,x" for n in range(4500)]
    path = csv_file(
        "\n".join(["code,评论,words", *rows, "9999,,x", "9998,=1+1 是一个很好的例子,x"]),
        encoding="gbk",
    )
    printed = cli("text", "cut", "--file", path)
    assert cli("text", "cut", "--file", path, "--column", "评论", "--out", "o.csv").returncode == 0
    assert Path("o.csv").read_text("utf-8-sig") == printed.stdout
    lines = printed.stdout.splitlines()
    assert lines[0] == "code,评论,words,words_2"
    assert lines[4500] == "4499,这是第4499条评论的内容,x,这 是 第 4499 条 评论 的 内容"
    assert lines[-2] == '9999,,x,""'
    assert lines[-1].count("'=") == 2
    assert "already exists" in cli("text", "cut", "--file", path, "--out", "o.csv").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cut", "a", "--file", "table.csv"], "Give one text, or --file"),
        (["cut", "--file", "table.csv"], "Give --column, one of 'a', 'b'"),
        (["cut", "--file", "table.csv", "--column", "c"], "No column 'c'"),
        (["cut", "a", "--language", "fr"], "Choose from: en, zh"),
        (["similar", "a"], "Give two texts"),
        (["similar", "--file", "table.csv", "--column", "a", "--groups", "2"], "cosine above 0"),
        (["cut", "a", "--dictionary", "none.txt", "--lang", "zh"], "找不到文件"),
    ],
)
def test_mistakes_are_named(cli, csv_file, arguments, cause):
    csv_file("a,b\nx,y\n")
    done = cli("text", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
