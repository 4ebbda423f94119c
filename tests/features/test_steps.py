from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from steelyard.features.ngrams import count_ngrams
from steelyard.features.pipeline import Features
from steelyard.features.prepared import prepare
from steelyard.language.tokens import normalize, words
from steelyard.recipe import Column
from steelyard.tables.samples import load_sample


def learn(column, cells, training=None):
    """The steps learned on the training rows, the prepared column, and every row's features."""
    prepared = prepare([column], {column.name: pl.Series(cells)})
    everything = np.arange(len(cells))
    features, _ = Features.learn([column], prepared, everything[:training])
    return features, prepared[column.name], features.apply(prepared, everything).toarray()


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_counting_once_equals_a_vectorizer_fitted_on_the_training_rows(unit):
    texts = [*load_sample("reviews")["review"][:200], "", "Not good, not GOOD"]
    features, prepared, ours = learn(Column("x", "text", **{unit: (1, 3)}), texts, training=150)
    settings = (
        {"tokenizer": words, "token_pattern": None}
        if unit == "words"
        else {"analyzer": "char", "min_df": 2}
    )
    oracle = TfidfVectorizer(
        preprocessor=normalize, ngram_range=(1, 3), sublinear_tf=True, **settings
    )
    expected = oracle.fit(texts[:150]).transform(texts).toarray()
    counts, joint = getattr(prepared, unit), " " if unit == "words" else ""
    order = [oracle.vocabulary_[joint.join(counts.units(key))] for key in features.steps[0].keys]
    assert sorted(order) == list(range(expected.shape[1]))
    np.testing.assert_allclose(ours, expected[:, order], atol=1e-12)


def test_published_ngram_counts():
    text = ["and i also like to eat apple"]
    found = [count_ngrams(text, (n, n), by_words=True).matrix.sum() for n in (1, 2, 3)]
    assert found == [7, 6, 5]


@given(st.lists(st.text("ab好😀", max_size=9), min_size=1, max_size=9))
def test_counts_equal_those_of_plain_python(texts):
    counts = count_ngrams(texts, (2, 3), by_words=False)
    grams = ["".join(counts.units(key)) for key in counts.keys]
    for text, row in zip(texts, counts.matrix.toarray(), strict=True):
        found = sorted(np.repeat(grams, row))
        assert found == sorted(text[i : i + n] for n in (2, 3) for i in range(len(text) - n + 1))


def test_negation_and_width():
    texts = ["不好吃", "好吃", "not good", "good", "ＡＢＣ１２３", "abc123", "这家店很好吃，不贵"]
    _, _, rows = learn(Column("x", "text", words=(1, 2)), texts)
    assert (rows[0] != rows[1]).any()
    assert (rows[2] != rows[3]).any()
    assert (rows[4] == rows[5]).all()
    assert rows[6] @ rows[1] > 0


def test_numbers_match_scikit_learn():
    values = np.array([0, 5, np.nan, 9, 14, 100, np.nan])
    _, _, ours = learn(Column("x", "number"), values, training=5)
    imputer = SimpleImputer(strategy="median").fit(values[:5, None])
    filled = imputer.transform(values[:, None])
    np.testing.assert_allclose(ours[:, :1], StandardScaler().fit(filled[:5]).transform(filled))
    assert ours[:, 1].tolist() == np.isnan(values).tolist()


def test_a_constant_number_divides_by_nothing():
    _, _, ours = learn(Column("x", "number"), [0.1, 0.1, 0.1, 1.1], training=3)
    assert ours[:, 0] == pytest.approx([0, 0, 0, 1])


def test_categories():
    cells = ["male", "male", "Male", "female", "female", "once", "FEMALE", "new", None]
    features, prepared, rows = learn(Column("x", "category"), cells, training=6)
    assert features.steps[0].labels == ("female", "male")
    assert rows.tolist() == [[0, 1]] * 3 + [[1, 0]] * 2 + [[0, 0], [1, 0], [0, 0], [0, 0]]
    assert features.steps[0].unseen(prepared) == {"new": 1}


def test_date_parts():
    _, parts, rows = learn(Column("x", "date"), [datetime(2024, 3, 5, 18), None])
    assert parts[0].tolist() == [19787.75, 3, 5, 2, 18]
    assert np.isfinite(rows).all()
