import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from steelyard import SteelyardClassifier, SteelyardRegressor, TextVectorizer
from steelyard.io.samples import load_sample
from steelyard.language.tokens import words

TEXTS, LABELS = (column.to_list() for column in load_sample("reviews"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    ("estimator", "learner"),
    [(SteelyardClassifier, "logistic"), (SteelyardRegressor, "ridge"), (TextVectorizer, None)],
)
def test_estimator_checks(estimator, learner, quick_recipe):
    options = {"recipe": str(quick_recipe(learner)), "folds": 2} if learner else {}
    results = check_estimator(estimator(**options), on_fail=None)
    assert results
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.slow
def test_texts_and_mixed_tables(table_for):
    classifier = SteelyardClassifier().fit(TEXTS[:500], LABELS[:500])
    assert classifier.score(TEXTS[500:], LABELS[500:]) > 0.75
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_array_equal(copy.predict_proba(TEXTS), classifier.predict_proba(TEXTS))
    table = table_for("regression").to_pandas()
    assert (
        cross_val_score(
            SteelyardRegressor(folds=2), table.drop(columns="y"), table["y"], cv=2
        ).min()
        > 0.6
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (1, 2), "sublinear_tf": True, "min_df": 2, "max_df": 0.2},
        {"binary": True, "use_idf": False, "norm": None, "stop_words": ["的", "了"]},
        {"smooth_idf": False, "norm": "l1", "min_df": 0.01},
    ],
)
def test_the_vectorizer_is_a_tfidf_vectorizer_with_our_tokenizer(options):
    ours = TextVectorizer(**options)
    oracle = TfidfVectorizer(tokenizer=words, token_pattern=None, **options)
    found, expected = ours.fit_transform(TEXTS[:400]), oracle.fit_transform(TEXTS[:400])
    copy = pickle.loads(pickle.dumps(ours))
    assert TEXTS[0].encode() not in pickle.dumps(ours)
    assert copy.vocabulary_.keys() == oracle.vocabulary_.keys()
    order = [oracle.vocabulary_[name] for name in copy.get_feature_names_out()]
    np.testing.assert_allclose(found.toarray(), expected.toarray()[:, order])
    np.testing.assert_allclose(
        copy.transform(TEXTS).toarray(), oracle.transform(TEXTS).toarray()[:, order]
    )


def test_the_vectorizer_in_a_grid_search():
    pipeline = clone(make_pipeline(TextVectorizer(), LinearSVC()))
    search = GridSearchCV(pipeline, {"textvectorizer__analyzer": ["word", "char"]}, cv=3)
    assert search.fit(TEXTS, LABELS).best_score_ > 0.75


def test_a_recipes_groups_are_honoured(csv_file):
    rng, group = np.random.default_rng(0), np.arange(200) // 5
    table = pl.DataFrame(rng.normal(size=(40, 3))[group] + rng.normal(0, 0.01, (200, 3)))
    recipe = csv_file(
        'format = 1\ntarget = "y"\nsplit.group = "g"\n[[candidates]]\nlearner = "forest"'
    )
    fitted = SteelyardClassifier(recipe=recipe).fit(
        table.with_columns(g=group), rng.integers(2, size=40)[group]
    )
    assert fitted.candidates_[0].score < 0.8
