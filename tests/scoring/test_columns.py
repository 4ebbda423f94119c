"""Which columns are scored: their names, their order, and whether they are one model's."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import steelyard
from steelyard import InputError, metrics
from steelyard.scoring import long_file


def two_models(classes=2, weights=None):
    """Return a table of two models' labels, and each one's probabilities."""
    x, y = make_classification(
        1200, 8, n_informative=5, n_classes=classes, weights=weights, random_state=0
    )
    a, b = (
        model.fit(x[:600], y[:600]).predict_proba(x[600:])
        for model in (LogisticRegression(), KNeighborsClassifier(7))
    )
    columns = {
        f"{name}_{at}": p[:, at] for name, p in (("a", a), ("b", b)) for at in range(classes)
    }
    return pl.DataFrame({"y": y[600:], "a": a.argmax(axis=1), "b": b.argmax(axis=1), **columns})


@pytest.mark.parametrize("weights", [None, [0.9]])
@pytest.mark.parametrize(
    "options",
    [
        {"score": "a_1", "proba": "b_1"},
        {"score": "b_1", "proba": "a_1"},
        {"score": "a_1", "pred": "b"},
        {"proba": ["a_0", "a_1"], "pred": "b"},
        {"score": "b_1", "proba": "a_1", "pred": "a"},
    ],
)
def test_two_models_are_sent_to_compare(options, weights):
    with pytest.raises(InputError, match=r"contradict each other.* steelyard compare\.$"):
        steelyard.score(two_models(weights=weights), "y", **options)


def test_two_models_of_several_classes_are_sent_to_compare():
    table, a, b = two_models(3), ["a_0", "a_1", "a_2"], ["b_0", "b_1", "b_2"]
    for options in ({"pred": "b", "proba": a}, {"score": a, "proba": b}):
        with pytest.raises(InputError, match="compare"):
            steelyard.score(table, "y", **options)
    weighted = (table[a].to_numpy() * [1, 4, 0.5]).argmax(axis=1)
    steelyard.score(table.with_columns(w=weighted), "y", pred="w", proba=a, score=a)


def test_scores_of_the_other_class_ask_for_it():
    with pytest.raises(InputError, match="`positive`"):
        steelyard.score(two_models(), "y", pred="a", proba="a_0")
    assert steelyard.score(two_models(), "y", pred="a", proba="a_0", positive="0").guessing.beaten


@pytest.mark.parametrize("threshold", [0, 0.03, 0.5, 0.87, 2])
def test_any_threshold_and_any_rounding_are_one_model(threshold):
    p = pl.col("a_1")
    table = two_models().select(
        "y", said=(p >= threshold).cast(int), raw=(p / (1 - p)).log().round(), p=p.round(1)
    )
    table = table.with_columns(table["said"].scatter(range(0, 600, 5), None))
    result = steelyard.score(table, "y", pred="said", score="raw", proba="p", allow_unknown=True)
    assert result.metrics["roc_auc"].value > 0.7


def test_a_long_file_is_judged_as_a_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(long_file, "MOST_ROWS_HELD", 100)
    monkeypatch.setattr(long_file, "_BATCH_ROWS", 50)
    two_models().sort("b").write_csv(path := tmp_path / "long.csv")
    assert steelyard.score(path, "y", pred="a", proba="a_1").scored_rows == 600
    with pytest.raises(InputError, match="compare"):
        steelyard.score(path, "y", pred="b", proba="a_1")


def test_steelyards_own_columns_may_have_a_threshold_for_each_fold():
    table = two_models().select("y", proba_0="a_0", proba_1="a_1")
    said = (table["proba_1"] > pl.Series(np.resize([0.2, 0.8], 600))).cast(int)
    table.insert_column(1, said.alias("prediction"))
    assert (
        steelyard.score(table, "y").metrics
        == steelyard.score(table, "y", pred="prediction", proba=["proba_0", "proba_1"]).metrics
    )


def test_predictions_that_were_added_last_are_scored(fitted, table_for, task):
    table, model = table_for(task), fitted(task).model
    once = model.predict(table)
    for earlier in (once, table.with_columns(prediction=table["y"].reverse())):
        result = steelyard.score(model.predict(earlier), "y")
        assert result.scored_columns.pred == ["prediction_2"]
        assert result.metrics == steelyard.score(once, "y").metrics


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_report_names_its_columns(lang):
    table = two_models().rename({"y": "gold", "a": "said", "a_1": "first", "b_1": "second"})
    one = steelyard.score(table, "gold", pred="said", proba="first", lang=lang)
    both = steelyard.compare(table, "gold", score=["first", "second"], lang=lang)
    expected = {"truth": "gold", "pred": ["said"], "score": [], "proba": ["first"]}
    assert one.to_dict()["scored_columns"] == expected
    assert both.to_dict()["scored_columns"]["score"] == ["first", "second"]
    for result, names in ((one, "gold said first"), (both, "gold first second")):
        line = result.to_html().partition('id="scored"')[2].partition("</p>")[0]
        assert all(name in line and name in result.to_text() for name in names.split())


@pytest.mark.parametrize("options", [{"pred": "y"}, {"pred": " Y"}, {"score": "y"}, {"proba": "y"}])
def test_the_truth_is_not_its_own_prediction(options, tmp_path):
    table = two_models().with_row_index("id")
    table.write_csv(path := tmp_path / "t.csv")
    [(kind, name)] = options.items()
    for call in (
        lambda: steelyard.score(table, "y", **options),
        lambda: steelyard.score(path, "y", pred_file=path, id="id", **options),
        lambda: steelyard.compare(table, "y", **{kind: ["a", name]}),
    ):
        with pytest.raises(InputError, match="'y' is both the truth and the prediction"):
            call()
    steelyard.score(path, "y", pred_file=table.select("id", y="a"), id="id", **options)


@pytest.mark.parametrize("classes", ["A B C", "cat cow calf", "好评 中评 差评", "1 11 -1"])
@pytest.mark.parametrize("form", ["prob_{}", "p_{}", "{}_score", "P({})", "{}的概率", "bert.{}.v2"])
def test_columns_of_classes_may_share_any_prefix_and_suffix(form, classes):
    table, classes = two_models(3), np.array(classes.split())
    truth, proba = classes[table["y"]], table["a_0", "a_1", "a_2"].to_numpy()
    columns = {form.format(classes[at]): proba[:, at] for at in (2, 0, 1)}
    expected = pytest.approx(sk.log_loss(table["y"], proba))
    result = steelyard.score(pl.DataFrame({"y": truth, **columns}), "y", proba=list(columns))
    assert result.metrics["log_loss"].value == expected
    assert metrics.log_loss(truth, pd.DataFrame(columns)) == expected
    if not form.startswith("bert"):
        unnamed = steelyard.score(pl.DataFrame({"y": truth, **columns}), "y")
        assert unnamed.metrics == result.metrics


def test_a_class_that_the_truth_lacks_keeps_its_column():
    table = pl.DataFrame({"y": ["A", "B"], "p_A": [0.8, 0.1], "p_B": [0.1, 0.6], "p_C": [0.1, 0.3]})
    assert steelyard.score(table, "y", proba=table.columns[1:]).classes == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("name", "positive"),
    [
        *[(name, "a") for name in ("prob_a", "p_A", "a_score", "P(a)", "a概率")],
        *[(name, "b") for name in ("proba", "model_a", "not_a_prob", "score")],
    ],
)
def test_a_lone_column_is_a_classs_only_beside_words_for_a_score(name, positive):
    table = pl.DataFrame({"y": list("aab"), name: [0.9, 0.8, 0.1]})
    assert steelyard.score(table, "y", proba=name).positive == positive


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        *[("低 中 高", each) for each in ("低、中、高", "低，中，高", "低；中;高", "低、中,高")],
        ("low mid high", "low < mid < high"),
        ("<10 10-20 >20", "<10,10-20,>20"),
        ("<10 10-20 >20", "<10、10-20、>20"),
        ("no,never maybe yes,often", "no,never;maybe;yes,often"),
    ],
)
def test_an_order_has_any_usual_separator(labels, order):
    places, labels = two_models(3)["y", "a", "b"], np.array(labels.split())
    table = pl.DataFrame({each.name: labels[each] for each in places})
    expected = pytest.approx(sk.cohen_kappa_score(places["y"], places["a"], weights="quadratic"))
    name = "quadratic_kappa"
    assert steelyard.score(table, "y", pred="a", order=order).metrics[name].value == expected
    assert steelyard.agree(table["y", "a"], order=order).metrics[name].value == expected
    compared = steelyard.compare(table, "y", pred=["a", "b"], order=order, metric=name)
    assert compared.models[0].metrics[name].value == expected
