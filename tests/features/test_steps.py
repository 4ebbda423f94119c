from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import decomposition, feature_selection, metrics, preprocessing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer

from steelyard.core.arrays import as_sparse
from steelyard.core.recipe import Column, Steps
from steelyard.core.tasks import task_of
from steelyard.features.categories import unseen_labels
from steelyard.features.ngrams import count_ngrams
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import prepare
from steelyard.features.selection import mutual_information
from steelyard.features.text import inverse_frequency
from steelyard.io.samples import load_sample
from steelyard.language.tokens import normalize, words
from steelyard.schema.target import Target


class Learned:
    """Steps learned on the first `training` rows, with every row's features."""

    def __init__(self, kind, *cells, training=None, y=None, **steps):
        columns = [Column(f"x{at:02}", kind) for at in range(len(cells))]
        values = {column.name: pl.Series(each) for column, each in zip(columns, cells, strict=True)}
        self.prepared, rows = prepare(columns, values), np.arange(len(cells[0]))
        y = np.zeros(len(rows)) if y is None else y
        classes = tuple(map(str, np.unique(y))) if y.dtype.kind == "i" else ()
        target = Target("y", task_of(classes, 1 if len(classes) == 2 else None), rows, y).take(
            rows[:training]
        )
        layout = FeatureSpec.of(columns, Steps(**steps), {})
        self.features, self.training = Features.learn(layout, self.prepared, target, seed=0)
        self.rows = self.features.apply(self.prepared, rows).toarray()
        self.names = [name.removeprefix("x00: ") for name in self.features.names(self.prepared)]


def of_words(texts, **steps):
    return Learned("text", texts, **{"words": (1, 1), "characters": "none"} | steps)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        ({"words": (1, 3)}, {"ngram_range": (1, 3), "sublinear_tf": True}),
        (
            {"words": "none", "characters": (2, 3), "min_texts": 2, "sublinear": False},
            {"analyzer": "char", "ngram_range": (2, 3), "min_df": 2},
        ),
        (
            {"idf": "plain", "sublinear": False, "text_norm": "l1"},
            {"smooth_idf": False, "norm": "l1"},
        ),
        ({"weighting": "counts", "text_norm": "none"}, {"use_idf": False, "norm": None}),
        ({"weighting": "binary"}, {"use_idf": False, "binary": True}),
    ],
)
def test_counting_once_equals_a_vectorizer_fitted_on_the_training_rows(steps, settings):
    texts = [*load_sample("reviews")["review"][:200], "", "Not good, not GOOD"]
    ours = of_words(texts, training=150, **steps)
    settings = (
        settings
        if "analyzer" in settings
        else settings | {"tokenizer": words, "token_pattern": None}
    )
    oracle = TfidfVectorizer(preprocessor=lambda text: normalize([text])[0], **settings).fit(
        texts[:150]
    )
    order = [
        oracle.vocabulary_[term] for term in ours.features.steps[0].terms(ours.prepared["x00"])
    ]
    assert sorted(order) == list(range(len(oracle.vocabulary_)))
    np.testing.assert_allclose(ours.rows, oracle.transform(texts).toarray()[:, order], atol=1e-12)


def as_matrix(counts):
    rows = np.arange(len(counts.texts))
    return counts.weighted(rows, counts.keys, np.ones(len(counts.keys)), 1, 0).toarray().astype(int)


def test_published_ngram_counts():
    text = ["and i also like to eat apple"]
    assert [count_ngrams(text, (n, n), by_words=True).counts.sum() for n in (1, 2, 3)] == [7, 6, 5]


@pytest.mark.parametrize(
    ("form", "expected"),
    [("smooth", [1.405465, 1]), ("textbook", [1, 0.594535]), ("plain", [1.693147, 1])],
)
def test_published_idf(form, expected):
    assert inverse_frequency(form, 2, np.array([1, 2])) == pytest.approx(expected, abs=1e-6)


def test_published_similarities():
    texts = ["Jobs was the chairman of Apple Inc.", "I like to use apple computer"]
    counts = of_words(texts, weighting="counts", text_norm="none", stop_words=(".",)).rows
    assert metrics.pairwise.cosine_similarity(counts)[0, 1] == pytest.approx(0.154303, abs=1e-6)
    assert np.linalg.norm(counts[0] - counts[1]) == pytest.approx(3.316625, abs=1e-6)
    assert np.dot(*of_words(texts, stop_words=(".",)).rows) == pytest.approx(0.084580, abs=1e-6)


@given(st.lists(st.text("ab好😀", max_size=9), min_size=1, max_size=9))
def test_counts_equal_those_of_plain_python(texts):
    counts = count_ngrams(texts, (2, 3), by_words=False)
    grams = ["".join(units) for units in counts.units(counts.keys)]
    for text, row in zip(texts, as_matrix(counts), strict=True):
        found = sorted(np.repeat(grams, row))
        assert found == sorted(text[i : i + n] for n in (2, 3) for i in range(len(text) - n + 1))


@pytest.mark.parametrize("stop_words", ["none", "built-in"])
def test_negation_and_width(stop_words):
    texts = ["不好吃", "好吃", "not good", "good", "ＡＢＣ１２３", "abc123", "这家店很好吃，不贵"]
    rows = of_words(texts, stop_words=stop_words).rows
    assert (rows[0] != rows[1]).any()
    assert (rows[2] != rows[3]).any()
    assert (rows[4] == rows[5]).all()
    assert rows[6] @ rows[1] > 0


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        ("the 菜 is 我的 favourite", {"stop_words": "built-in"}, "菜 favourite"),
        ("She drove, processing", {"stem": "lemma"}, "she drive , process"),
        ("generously processing", {"stem": "porter"}, "gener process"),
        ("generously processing", {"stem": "snowball"}, "generous process"),
        (
            "杆秤模型在New York唱卡拉OK",
            {"dictionary": ("杆秤模型", "new york", "卡拉OK")},
            "杆秤模型 在 new_york 唱 卡拉ok",
        ),
    ],
)
def test_tokenizer_settings(text, steps, expected):
    assert sorted(of_words([text], **steps).names) == sorted(expected.split())


@pytest.mark.parametrize(
    ("steps", "oracle"),
    [
        ({}, preprocessing.StandardScaler()),
        ({"scale": "min-max", "range": (-1, 3)}, preprocessing.MinMaxScaler((-1, 3))),
        ({"scale": "binarize", "above": 5}, preprocessing.Binarizer(threshold=5)),
        ({"scale": "none"}, preprocessing.FunctionTransformer()),
    ],
)
@pytest.mark.parametrize("values", [[0, 5, np.nan, 9, 14, 100, np.nan], [3, 3, np.nan, 3, 3, 4, 2]])
def test_numbers_match_scikit_learn(steps, oracle, values):
    values = np.array(values)[:, None]
    ours = Learned("number", values[:, 0], training=5, **steps).rows
    filled = SimpleImputer(strategy="median").fit(values[:5]).transform(values)
    np.testing.assert_allclose(ours[:, :1], oracle.fit(filled[:5]).transform(filled), atol=1e-12)
    assert ours[:, 1].tolist() == np.isnan(values[:, 0]).tolist()


def test_published_deviations():
    steps = Learned("number", [0.0, 5, 9, 14], [5.0, 6, 8, 9]).features.steps
    found = [value for step in steps for value in (step.origin, step.unit)]
    assert found == pytest.approx([7, 5.147815, 7, 1.581139], abs=1e-6)


def test_ranks_become_normal():
    rows = Learned("number", np.exp(np.random.default_rng(0).normal(0, 3, 2000)), scale="rank").rows
    assert np.quantile(rows, [0.025, 0.5, 0.841]) == pytest.approx([-1.96, 0, 1], abs=0.05)


@pytest.mark.parametrize(("norm", "expected"), [("l2", [0.6, 0.8]), ("l1", [3 / 7, 4 / 7])])
def test_normalization(norm, expected):
    rows = Learned("number", [3.0, 0], [4.0, 0], scale="none", normalize=norm).rows
    assert rows.tolist() == [pytest.approx(expected), [0, 0]]


def test_categories():
    cells = ["male", "male", "Male", "female", "female", "once", "FEMALE", "new", None]
    ours = Learned("category", cells, training=6)
    assert ours.names == ["x00=female", "x00=male"]
    assert ours.rows.tolist() == [[0, 1]] * 3 + [[1, 0]] * 2 + [[0, 0], [1, 0], [0, 0], [0, 0]]
    assert unseen_labels(ours.prepared["x00"], ours.features.steps[0].known) == {"new": 1}


def test_target_encoding_matches_scikit_learn_and_is_cross_fitted():
    rng = np.random.default_rng(0)
    cells, y = (
        np.char.add("c", rng.integers(600, size=2000).astype(str)),
        rng.integers(2, size=2000),
    )
    ours = Learned("category", cells, y=y, encode="target", smoothing=3)
    expected = (
        preprocessing.TargetEncoder(smooth=3).fit(cells[:, None], y).transform(cells[:, None])
    )
    np.testing.assert_allclose(ours.rows * y.std() + y.mean(), expected)
    assert metrics.roc_auc_score(y, ours.rows) > 0.75
    assert metrics.roc_auc_score(y, ours.training.toarray()) == pytest.approx(0.5, abs=0.05)


def test_date_parts():
    ours = Learned("date", [datetime(2024, 3, 5, 18), None])
    assert ours.prepared["x00"][0].tolist() == [19787.75, 3, 5, 2, 18]
    assert np.isfinite(ours.rows).all()
    assert len(ours.names) == ours.rows.shape[1]


RNG = np.random.default_rng(0)
CLASSES = np.arange(300) % 3
# The first three tell the classes apart and vary most; the last is constant.
COLUMNS = np.c_[RNG.random((300, 3)) + 2 * np.eye(3)[CLASSES], RNG.random((300, 9)), np.ones(300)]


@pytest.mark.parametrize(
    "method", ["variance", "chi2", "f-test", "mutual-information", "l1", "model", "rfe"]
)
@pytest.mark.parametrize("regression", [False, True])
def test_selection_finds_the_telling_columns(method, regression):
    y = COLUMNS[:, :3] @ [5.0, -5, 14] if regression and method != "chi2" else CLASSES
    ours = Learned("number", *COLUMNS.T, y=y, scale="none", select=method, keep=3)
    assert {"x01", "x02"} <= set(ours.names)
    assert regression or ours.names == ["x00", "x01", "x02"]
    assert "x12" not in Learned("number", *COLUMNS.T, y=y, scale="none", select=method).names


def test_selection_scores_match_scikit_learn():
    ours = Learned("number", *COLUMNS.T, y=CLASSES, scale="none", select="f-test", keep=6)
    expected = feature_selection.SelectKBest(k=6).fit_transform(COLUMNS[:, :-1], CLASSES)
    np.testing.assert_allclose(ours.rows, expected)
    flags = Learned("number", *COLUMNS.T[:-1], scale="binarize", above=0.7)
    expected = [metrics.mutual_info_score(each, CLASSES) for each in flags.rows.T]
    assert mutual_information(as_sparse(flags.training), CLASSES) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "oracle"),
    [
        ("pca", decomposition.PCA(2)),
        ("svd", decomposition.TruncatedSVD(2, random_state=0)),
        ("lda", LinearDiscriminantAnalysis(n_components=2)),
    ],
)
def test_reduction_matches_scikit_learn(method, oracle):
    options = {"training": 200, "y": CLASSES, "scale": "none", "reduce": method, "components": 2}
    ours = Learned("number", *COLUMNS.T, **options)
    expected = oracle.fit(COLUMNS[:200], CLASSES[:200]).transform(COLUMNS)
    np.testing.assert_allclose(ours.rows, expected, atol=1e-8)
    assert ours.names == ["component 1", "component 2"]


def test_a_count_past_one_byte_is_kept():
    counts = count_ngrams(["a " * 255, "a " * 70_000], (1, 1), by_words=True)
    assert as_matrix(counts).tolist() == [[255], [70_000]]


@pytest.mark.parametrize("by_words", [True, False])
def test_counts_do_not_depend_on_how_many_texts_are_taken_at_once(by_words, monkeypatch):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ab 好"), size)) for size in rng.integers(30, size=60)]

    def everything():
        counts, rows = count_ngrams(texts, (1, 3), by_words=by_words), np.arange(60)[::-2]
        keys = counts.keys[counts.texts_with(rows) > 1]
        matrix = counts.weighted(rows, keys, np.arange(len(keys)) + 0.1, 2, 2)
        return counts.keys.tolist(), counts.first_seen.tolist(), matrix.toarray().tolist()

    whole = everything()
    monkeypatch.setattr("steelyard.features.ngrams._AT_ONCE", 20)
    assert everything() == whole
