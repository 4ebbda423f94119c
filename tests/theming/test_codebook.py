"""Applying an edited themes.csv, and the files of a run."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steelyard
from steelyard.learners.predictors import Network
from steelyard.theming.filing import _maxima

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture(scope="module")
def files(found):
    return found.files()


@pytest.fixture
def run(files, planted, tmp_path):
    (folder := tmp_path / "run").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    planted.write_csv(tmp_path / "data.csv")
    return folder


def edited(found, *names):
    return found.entries.with_columns(name=pl.Series(names, dtype=pl.String))


@settings(max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=2, max_size=12))
def test_the_later_layers_give_each_class_its_greatest_score(classes):
    distinct, class_of = np.unique(classes, return_inverse=True)
    scores = np.random.default_rng(0).random((5, len(classes)))
    expected = [scores[:, class_of == at].max(axis=1) for at in range(len(distinct))]
    network = Network(tuple(_maxima(class_of, len(distinct))))
    np.testing.assert_allclose(network.apply(scores).T, expected)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a", "b", "B ", None], ["a", "b", "b", "(no theme)"]),
        (["App 慢", "app慢", "why ?", "d"], ["App 慢", "App 慢", "why ?", "d"]),
        (["all", "all", "", "all"], ["all", "all", "(no theme)", "all"]),
        (["007", "1.0", "NA", "none"], ["007", "1.0", "NA", "none"]),
    ],
)
def test_a_codebook_moves_no_row_and_can_be_undone(planted, found, names, expected):
    applied = steelyard.themes(planted, codebook=edited(found, *names), model=found.model)
    wanted = found.table["theme"].replace(found.entries["name"], expected)
    assert applied.table["theme"].equals(wanted)
    assert applied.model.predict(planted)["prediction"].equals(wanted)
    assert steelyard.themes(planted[:3], model=applied.model).table["theme"].equals(wanted[:3])
    undone = steelyard.themes(planted, codebook=found.entries, model=applied.model)
    assert undone.table.equals(found.table)


@pytest.mark.parametrize(
    ("encoding", "separator"), [("gbk", ","), ("utf-16", "\t"), ("utf-8", ";")]
)
def test_a_codebook_as_excel_saves_it(planted, found, run, encoding, separator):
    book = edited(found, "配送", "售價", "店員", "x")[:3].reverse()
    (run / "themes.csv").write_bytes(book.write_csv(separator=separator).encode(encoding))
    applied = steelyard.themes(planted, codebook=run / "themes.csv")
    assert [theme.name for theme in applied.themes] == ["配送", "售價", "店員"]
    assert applied.left_over.dropped == 30


def test_edits_are_never_replaced(cli, found, run):
    again = ("themes", "data.csv", "--column", "text", "--out", "run", "--force")
    content = edited(found, "=1+1", "<b>x</b>", "<b>x</b>", "").write_csv().encode()
    (run / "themes.csv").write_bytes(content)
    assert "has been edited" in cli(*again).stderr
    done = cli(*again, "--codebook", "run/themes.csv", "--by", "week", "--lang", "zh")
    assert "2 个主题" in done.stdout
    assert "has been edited" in cli(*again).stderr
    with pytest.raises(steelyard.InputError, match="has been edited"):
        found.save(run, force=True)
    assert (run / "themes.csv").read_bytes() == content
    page = (run / "report.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert "'=1+1" in (run / "rows.csv").read_text("utf-8")
    assert cli("predict", "run/model.steelyard", "run/rows.csv", "--out", "p.csv").returncode == 0
    filed = pl.read_csv("p.csv")
    assert filed["prediction"].equals(filed["theme"])


def test_a_run_that_applied_a_codebook_gives_way_only_to_another(planted, found, run):
    options = {"model": found.model, "out": run, "force": True}
    for first in ("a", "z"):
        steelyard.themes(planted, codebook=edited(found, first, "b", "c", "d"), **options)
    with pytest.raises(steelyard.InputError, match="has been edited"):
        steelyard.themes(planted, column="text", out=run, force=True)
    assert steelyard.themes(planted, model=run / "model.steelyard").codebook is None


def test_names_that_a_code_page_would_merge_are_refused(planted, found, run):
    text = edited(found, "App慢", "App贵", "c", "d").write_csv()
    (run / "themes.csv").write_bytes(text.replace("c,", "café,").encode("cp1252", "replace"))
    with pytest.raises(steelyard.InputError, match=r"lost in saving|cannot be read"):
        steelyard.themes(planted, codebook=run / "themes.csv")


def test_an_unedited_run_is_replaced_only_by_force(cli, run):
    again = ("themes", "data.csv", "--column", "text", "--count", "3", "--out", "run", "--json")
    assert "--force" in cli(*again).stderr
    assert json.loads(cli(*again, "--force").stdout) == json.loads(
        (run / "report.json").read_bytes()
    )
    assert len(pl.read_csv(run / "themes.csv")) == 3


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda book: book.drop("id"), "is no codebook"),
        (lambda book: book.with_columns(id=pl.lit("t00000-01")), "none of this model's themes"),
        (lambda book: pl.concat([book, book[:1]]), "no id of its own"),
        (lambda book: book.with_columns(name=pl.lit("")), "drops every theme"),
        (lambda book: book.with_columns(name=pl.lit("??")), "lost in saving"),
    ],
)
def test_a_spoilt_codebook_is_refused(planted, found, edit, said):
    with pytest.raises(steelyard.InputError, match=said):
        steelyard.themes(planted, codebook=edit(found.entries), model=found.model)


def test_an_earlier_run_takes_no_count_and_no_other_model(planted, found):
    with pytest.raises(steelyard.InputError, match="cannot change"):
        steelyard.themes(planted, model=found.model, count=3)
    with pytest.raises(steelyard.InputError, match="not made by"):
        steelyard.themes(planted, model=steelyard.load(FIXTURES / "format-2" / "derived.steelyard"))


def test_a_column_named_theme_is_kept(found):
    again = steelyard.themes(found.table, model=found.model)
    assert again.table.columns[-2:] == ["theme", "theme_2"]
    assert again.theme_column == "theme_2"
