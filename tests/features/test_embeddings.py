import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import StandardScaler, normalize

from steelyard.core.recipe import Steps
from steelyard.core.tasks import Regression
from steelyard.features import embeddings
from steelyard.features.embeddings import Encoded, Tokenized
from steelyard.features.pipeline import hstack
from steelyard.features.prepared import Texts
from steelyard.language.encoders.loading import load_encoder
from steelyard.learners.kernel.cosine import fit_cosine_kernel
from steelyard.learners.predictors import tokens_in
from steelyard.learners.training_set import TrainingSet
from steelyard.schema.target import Target

RNG = np.random.default_rng(0)
TEXTS = ["".join(RNG.choice([*"好不吃慢快很差"], RNG.integers(1, 9))) for _ in range(80)]
Y = np.array([text.count("好") for text in TEXTS], dtype=float)
SEEN, UNSEEN = np.arange(60), np.arange(60, 80)


@pytest.fixture(scope="module")
def bert(tiny_bert):
    return load_encoder(str(tiny_bert))


def column(bert, texts=TEXTS):
    (prepared := Texts(texts)).add_encoder("key", bert)
    return prepared


def learned(bert, form, texts=TEXTS):
    prepared, target = column(bert, texts), Target("y", Regression(), SEEN, Y[SEEN])
    step, block = Encoded.learn("t", prepared, target, Steps(encoder="key", embedding=form))
    return step.apply(prepared, UNSEEN), block


def standard(vectors):
    return normalize(StandardScaler().fit(vectors[SEEN]).transform(vectors))


def test_each_form_is_learned_from_the_training_rows_alone(bert):
    vectors = bert.encode(TEXTS).astype(np.float64)
    for form, expected in {
        "plain": normalize(vectors[:, -1]),
        "standard": standard(vectors[:, -1]),
        "layers": standard(vectors.reshape(80, -1)),
    }.items():
        np.testing.assert_allclose(learned(bert, form)[0], expected[UNSEEN], atol=1e-4)


def test_no_training_row_has_a_part_in_its_own_score(bert, monkeypatch):
    monkeypatch.setattr(embeddings, "_PENALTIES", [0.5])
    x, ridge = standard(bert.encode(TEXTS)[:, -1].astype(float)), Ridge(0.5, fit_intercept=False)
    y = StandardScaler().fit_transform(Y[SEEN, None])[:, 0]
    unseen, block = learned(bert, "scores")
    expected = cross_val_predict(ridge, x[SEEN], y, cv=LeaveOneOut())
    np.testing.assert_allclose(block[:, 0], expected, atol=1e-3)
    np.testing.assert_allclose(unseen[:, 0], ridge.fit(x[SEEN], y).predict(x[UNSEEN]), atol=1e-3)


@pytest.mark.parametrize("form", ["standard", "layers", "scores"])
def test_training_texts_that_are_all_the_same(bert, form):
    assert np.isfinite(learned(bert, form, [""] * 60 + TEXTS[60:])[0]).all()


@pytest.mark.parametrize(("centres", "tolerance"), [(500, 0.02), (150, 0.15)])
def test_the_cosine_kernel_is_kernel_ridge_regression(centres, tolerance):
    x = RNG.normal(size=(400, 6)).astype(np.float32) * RNG.uniform(1, 9, (400, 1))
    y = normalize(x)[:, 0] ** 2 * 3 + 10
    rows = TrainingSet(x[:300].astype(np.float32), y[:300], Regression(), np.zeros(6, bool), 0)
    for alpha, ours in zip(
        [0.1, 2], fit_cosine_kernel(rows, alpha=[0.1, 2], gamma=2, centres=centres), strict=True
    ):
        peer = KernelRidge(alpha, kernel="rbf", gamma=1)  # a squared distance is 2 - 2 cosine
        expected = peer.fit(normalize(x[:300]), y[:300] - y[:300].mean()).predict(
            normalize(x[300:])
        )
        np.testing.assert_allclose(
            ours.apply(x[300:])[:, 0], expected + y[:300].mean(), atol=tolerance
        )


def test_several_columns_tokens_are_read_as_one_text(bert):
    columns = [column(bert, texts) for texts in (["很好", "", "差"], ["不", "吃", ""])]
    step = Tokenized.learn("t", columns[0], Steps(encoder="key"))
    matrix = hstack([step.apply(each, np.arange(3)) for each in columns])
    assert tokens_in(matrix, bert.vocabulary) == [[9, 4, 3, 5], [3, 6], [10, 3]]
