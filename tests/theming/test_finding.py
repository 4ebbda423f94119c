"""Finding themes, against planted subjects and scikit-learn's and SciPy's own arithmetic."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize

import steelyard
from steelyard.core.concurrency.parallel import one_blas_thread
from steelyard.language.encoders import loading
from steelyard.language.encoders.catalog import MULTILINGUAL
from steelyard.model.file import model_bytes
from steelyard.splits.slices import Slices
from steelyard.text.annotators.sentiment import Sentiments
from steelyard.text.keyword_summary import log_likelihood_ratios
from steelyard.theming.breakdown import break_down
from steelyard.theming.clusters import NeighbourGraph, silhouette
from steelyard.theming.naming import telling_phrases


def codes(result):
    return [finding.code for finding in result.findings]


def test_planted_subjects_are_found_and_counted(planted, found):
    assert adjusted_rand_score(planted["subject"], found.table["theme"]) == 1
    assert [theme.rows for theme in found.themes] == [70, 55, 45, 30]
    assert [theme.share for theme in found.themes] == [0.35, 0.275, 0.225, 0.15]
    for theme in found.themes:
        own = found.table.filter(theme=theme.name)["text"]
        assert set(theme.quotes) <= set(own)
        assert own.str.contains(theme.phrases[0]).any()
        assert theme.stability > 0.9
    assert codes(found) == ["themes-by-wording"]


def test_neither_the_order_of_the_rows_nor_the_cores_change_anything(planted, found):
    again = steelyard.themes(planted.reverse(), column="text", by="week", jobs=1)
    assert again.to_dict() == found.to_dict()
    assert again.table.reverse().equals(found.table)


def test_blanks_count_in_no_share_and_texts_without_words_are_left_over(planted):
    texts = [*planted["text"], None, "  ", "???", "12345"]
    result = steelyard.themes(pl.DataFrame({"text": texts, "n": range(len(texts))}), column="text")
    assert (result.blank, result.left_over.rows) == (2, 2)
    assert sum(theme.share for theme in result.themes) + result.left_over.share == pytest.approx(1)
    assert result.table["theme"][-4:].sort().to_list() == [None, None, "(no theme)", "(no theme)"]
    filed = result.table["theme"].fill_null("(no theme)")
    assert result.model.predict(result.table)["prediction"].equals(filed)


def test_no_comment_is_no_theme_and_nor_are_unknown_words(planted):
    texts = [*planted["text"], *["无", "N/A", "No comment", "没有。"] * 30]
    result = steelyard.themes({"text": texts}, column="text")
    assert (result.blank, len(result.themes)) == (120, 4)
    assert set(result.model.predict(["No comment", "zebra quiz"])["prediction"]) == {"(no theme)"}


def test_one_text_that_fills_much_of_the_table_is_a_theme_and_keeps_its_negation(planted):
    result = steelyard.themes(pl.DataFrame({"text": [*planted["text"], *["not happy"] * 150]}))
    assert (result.themes[0].name, result.themes[0].rows) == ("not happy", 150)
    assert result.themes[0].mood.negative == 1


def test_a_phrase_hides_its_other_forms_but_not_its_opposite():
    terms = [{"好吃", "很好吃", "不好吃", "box", "boxes"}] * 3 + [{"late"}] * 3
    [own, _] = telling_phrases(terms, np.repeat([0, 1], 3), 2, log_likelihood_ratios)
    assert [phrase.text for phrase in own] == ["box", "不好吃", "好吃"]


def test_texts_that_are_all_alike_make_fewer_themes_than_were_asked_for():
    result = steelyard.themes({"text": ["good food" + "!" * n for n in range(30)]}, count=5)
    assert (len(result.themes), "fewer-themes" in codes(result)) == (1, True)


def test_noise_holds_together_less_than_clusters_do():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(240, 30))
    for points, least, most in (
        (noise, 0, 0.6),
        (noise + 9 * np.eye(30)[:4].repeat(60, 0), 0.95, 1),
    ):
        graph = NeighbourGraph.of(normalize(points))
        with one_blas_thread():
            assert least <= graph.stability(graph.clusters(4, 0), 4, 0).mean() <= most


def test_the_silhouette_is_scikit_learns():
    rng = np.random.default_rng(0)
    points, clusters = normalize(rng.normal(size=(60, 5))), np.r_[rng.integers(0, 3, 59), 3]
    expected = silhouette_score(points, clusters, metric="cosine")
    assert silhouette(points, clusters) == pytest.approx(expected, abs=1e-6)


def test_the_breakdown_is_a_cross_table_and_names_the_rise(found):
    names = [theme.name for theme in found.themes]
    for part in found.breakdown.slices:
        own = found.table.filter(week=part.label)["theme"]
        assert part.counts == [*((own == name).sum() for name in names), 0]
    assert [(each.theme, each.label) for each in found.breakdown.standouts] == [(names[3], "W3")]


@pytest.mark.parametrize("here", range(24, 34))
def test_a_standout_is_what_fishers_test_finds(here):
    themes = np.repeat([0, 1, 0, 1], [here, 50 - here, 20, 30])
    slices = Slices("shop", ["a", "b"], np.repeat([0, 1], 50), is_ordered=False)
    standouts = break_down(slices, ["x", "y"], themes, np.ones(100, bool)).standouts
    test = stats.fisher_exact([[here, 50 - here], [20, 30]], alternative="greater")
    assert bool(standouts) == (test.pvalue < 0.05 / 4)


def test_a_tiny_table_has_themes(planted):
    assert len(steelyard.themes(planted[::20], column="text").themes) in (2, 3)


@pytest.mark.parametrize(
    ("rows", "options", "english", "chinese"),
    [
        (5, {}, "need at least 10", "至少需要 10 条"),
        (20, {"count": 15}, "too few for 15 themes", "不足以分成 15 个"),
        (20, {"count": 1}, "count cannot be 1", "不能是 1"),
        (20, {"period": "week"}, "needs", "需要"),
        (20, {"by": "wek"}, "Did you mean 'week'", "是不是 'week'"),
        (20, {"codebook": [{"id": "x", "name": "y"}]}, "needs the model", "需要与它一同生成"),
    ],
)
def test_bad_input_is_refused_in_both_languages(planted, rows, options, english, chinese):
    for lang, said in (("en", english), ("zh", chinese)):
        with pytest.raises(steelyard.InputError, match=said):
            steelyard.themes(planted[:rows], column="text", lang=lang, **options)


def test_texts_that_share_no_word_need_an_encoder():
    with pytest.raises(steelyard.InputError, match="share too few words"):
        steelyard.themes(pl.DataFrame({"text": [f"zq{letter}x" for letter in "abcdefghijkl"]}))


def test_an_encoder_that_cannot_be_had_leaves_the_wording(planted, found, monkeypatch):
    def refuse(name, progress):
        raise loading.hub.unavailable(name, OSError("offline"))

    monkeypatch.setattr("steelyard.theming.encoders.load_encoder", refuse)
    result = steelyard.themes(planted, column="text", encoder="auto")
    assert codes(result) == ["encoder-unavailable", "themes-by-wording"]
    assert result.table.equals(found.table)


def test_a_model_with_an_encoder_files_rows_as_they_were_filed(planted, tiny_bert, tmp_path):
    result = steelyard.themes(planted, column="text", encoder=str(tiny_bert), count=5, jobs=2)
    (tmp_path / "m").write_bytes(model_bytes(result.model))
    model = steelyard.load(tmp_path / "m")
    assert model.predict(planted)["prediction"].equals(result.table["theme"])
    assert model.predict([""])["prediction"][0] == "(no theme)"


@pytest.mark.slow
def test_chinese_and_english_on_one_subject_are_one_theme(pretrained, monkeypatch):
    monkeypatch.setattr("steelyard.api.themes.Sentiments", lambda *_, **__: Sentiments("en", 1))
    result = steelyard.themes("sample:comments", by="date")
    assert (len(result.themes), result.encoders) == (7, [MULTILINGUAL.name])
    assert result.left_over.share < 0.03
    table = result.table.with_columns(chinese=pl.col("comment").str.contains(r"\p{Han}"))
    own = table.filter(pl.col("theme") != "(no theme)").group_by("theme").agg(pl.mean("chinese"))
    assert own["chinese"].is_between(0.4, 0.6).all()
    assert result.breakdown.standouts[0].theme.startswith("app")
    strays = result.model.predict(["Who won the election?", "第三次全国人口普查"])
    assert set(strays["prediction"]) == {"(no theme)"}
