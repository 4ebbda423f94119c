import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sk

import steelyard
from steelyard import InputError
from steelyard.features import ngrams
from steelyard.learners.trees import boosting
from steelyard.model.file import model_bytes
from steelyard.splits.stratified import Fold
from steelyard.training import holdout


def by_scikit_learn(saved, report):
    truth, predicted = saved["y"].to_numpy(), saved["prediction"].to_numpy()
    if report["task"] == "regression":
        return {
            "mae": sk.mean_absolute_error(truth, predicted),
            "mse": sk.mean_squared_error(truth, predicted),
            "rmse": sk.root_mean_squared_error(truth, predicted),
            "r2": sk.r2_score(truth, predicted),
            **(
                {"mape": sk.mean_absolute_percentage_error(truth, predicted)} if truth.all() else {}
            ),
            "pearson": stats.pearsonr(truth, predicted)[0],
            "spearman": stats.spearmanr(truth, predicted)[0],
        }
    proba = saved[[f"proba_{label}" for label in report["classes"]]].to_numpy()
    own = truth[:, None] == np.array(report["classes"])
    found = {
        "accuracy": sk.accuracy_score(truth, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted),
        "macro_f1": sk.f1_score(truth, predicted, average="macro"),
        "weighted_f1": sk.f1_score(truth, predicted, average="weighted"),
        "mcc": sk.matthews_corrcoef(truth, predicted),
        "cohen_kappa": sk.cohen_kappa_score(truth, predicted),
        "log_loss": sk.log_loss(truth, proba),
        "brier": sk.brier_score_loss(truth, proba),
    }
    average = {"average": "macro"}
    if positive := report["positive"]:
        own, proba = truth == positive, saved[f"proba_{positive}"].to_numpy()
        average = {"pos_label": positive}
        found["ks"] = stats.ks_2samp(proba[own], proba[~own]).statistic
    else:
        found["hand_till_auc"] = sk.roc_auc_score(truth, proba, multi_class="ovo")
    return found | {
        "precision": sk.precision_score(truth, predicted, **average),
        "recall": sk.recall_score(truth, predicted, **average),
        "f1": sk.f1_score(truth, predicted, **average),
        "roc_auc": sk.roc_auc_score(own, proba),
        "average_precision": sk.average_precision_score(own, proba),
    }


def test_metrics_equal_scikit_learns_on_the_saved_predictions(fitted, task, tmp_path):
    fitted(task).save(tmp_path)
    report = json.loads((tmp_path / "report.json").read_bytes())
    expected = by_scikit_learn(pl.read_csv(tmp_path / "test-predictions.csv"), report)
    defined = {name: each for name, each in report["metrics"].items() if each["value"] is not None}
    assert {name: each["value"] for name, each in defined.items()} == pytest.approx(expected, 1e-9)
    assert all(each["low"] < each["high"] for each in defined.values())
    assert all(each["low"] <= each["value"] <= each["high"] for each in defined.values())


def test_it_learns_and_knows_what_matters(fitted, task):
    result = fitted(task)
    assert result.task == task
    assert result.guessing.beaten
    assert {each.name for each in result.importance[:2]} == {"note", "amount"}
    assert [each.name for each in result.columns if not each.used] == ["序号"]


def test_words_point_the_right_way(fitted):
    words = {group.towards: [word.text for word in group.words] for group in fitted("binary").words}
    assert {"very", "很", "很好吃", "very good"} & set(words["好评"][:4])
    assert not {"not", "不好吃"} & set(words["好评"])


@pytest.mark.slow
def test_test_rows_change_no_choice(table_for, task, monkeypatch):
    table = table_for(task)
    rows = np.arange(len(table))
    tested = rows % 5 == 0
    monkeypatch.setattr(holdout, "held_out", lambda *_: [Fold(rows[~tested], rows[tested])])
    other = table.with_columns(
        amount=pl.col("amount") * 1000 + 7,
        city=pl.lit("拉萨"),
        day=pl.col("day").dt.offset_by("9y"),
        note=pl.format("全新的句子 {} 号 brand new words", "序号"),
        y=pl.col("y").reverse(),
    )
    changed = pl.DataFrame(
        new.zip_with(pl.Series(tested), old) for new, old in zip(other, table, strict=True)
    )
    before, after = (steelyard.fit(each, "y", refit=False) for each in (table, changed))
    assert before.metrics != after.metrics
    for choice in ("candidates", "threshold", "importance", "words"):
        assert getattr(before, choice) == getattr(after, choice)
    assert model_bytes(before.model) == model_bytes(after.model)


def test_jobs_change_nothing(fitted, table_for, task):
    for jobs in (1, 5):
        again = steelyard.fit(table_for(task), "y", jobs=jobs)
        assert again.to_json() == fitted(task).to_json()
        assert model_bytes(again.model) == model_bytes(fitted(task).model)


def test_the_seed_changes_the_split(fitted, table_for, quick_recipe):
    other = steelyard.fit(table_for("binary"), recipe=quick_recipe(), seed=1)
    assert not other.test_predictions["row"].equals(fitted("binary").test_predictions["row"])


def test_no_refit_saves_the_tested_model(table_for):
    table = table_for("regression")
    kept = steelyard.fit(table, "y", refit=False)
    rows, tested = table[kept.test_predictions["row"] - 1], kept.test_predictions["prediction"]
    assert kept.model.predict(rows)["prediction"].equals(tested)
    assert "is the tested one" in kept.to_html()
    refitted = steelyard.fit(table, "y", test_share=0.2)
    assert refitted.metrics == kept.metrics
    assert not refitted.model.predict(rows)["prediction"].equals(tested)
    assert "refitted on all 240" in refitted.to_html()


def test_the_written_recipe_reproduces_the_run(fitted, table_for, task, tmp_path):
    fitted(task).save(tmp_path)
    again = steelyard.fit(table_for(task), recipe=tmp_path / "recipe.toml")
    assert model_bytes(again.model) == model_bytes(fitted(task).model)
    assert again.metrics == fitted(task).metrics


@pytest.mark.slow
def test_text_is_counted_once(table_for, monkeypatch):
    calls, count = [], ngrams.count_ngrams
    monkeypatch.setattr(ngrams, "count_ngrams", lambda *a, **k: calls.append(k) or count(*a, **k))
    steelyard.fit(table_for("binary"), "y")
    assert calls == [{"by_words": True}, {"by_words": False}]


def codes(result):
    return {each.code for each in result.findings}


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.5, 0.05])
def test_noise_is_no_better_than_guessing(share):
    rng = np.random.default_rng(2)  # noise passes for skill on one seed in forty
    table = pl.DataFrame(rng.normal(size=(600, 5))).with_columns(y=rng.random(600) < share)
    result = steelyard.fit(table, "y")
    assert "no-better-than-guessing" in codes(result)
    assert result.guessing.value == pytest.approx(0.5, abs=0.01)
    assert "<h1>No better than guessing</h1>" in result.to_html()


@pytest.mark.slow
def test_rare_classes_pool_the_folds():
    labels = ["a"] * 18 + ["b"] * 3 + ["c"]
    result = steelyard.fit(pl.DataFrame({"x": np.linspace(0, 1, 22), "y": labels}), "y")
    assert {"rare-class", "small-test"} <= codes(result)
    assert result.split.pooled
    assert all(0 < each.score <= 1 for each in result.candidates)
    assert result.model.classes == ("a", "b", "c")


def test_rows_without_a_target_are_counted_and_left_out(table_for, quick_recipe):
    table = table_for("binary").with_columns(y=pl.when(pl.col("序号") > 40).then("y"))
    result = steelyard.fit(table, recipe=quick_recipe())
    assert (result.rows, result.target.missing, result.summary.model.rows) == (240, 40, 200)
    assert result.test_predictions["row"].min() > 40


@pytest.mark.slow
def test_whole_numbers_are_ordered_classes(table_for, quick_recipe):
    table = table_for("regression").with_columns(pl.col("y").round().clip(0, 3))
    result = steelyard.fit(table, recipe=quick_recipe())
    truth, predicted = result.test_predictions["y"], result.test_predictions["prediction"]
    kappa = sk.cohen_kappa_score(truth, predicted, weights="quadratic")
    assert result.metrics["quadratic_kappa"].value == pytest.approx(kappa)
    assert result.metrics["mae"].value == pytest.approx((truth - predicted).abs().mean())
    assert "ordered-classes" in codes(result)


def test_drop_and_keep(table_for, quick_recipe):
    result = steelyard.fit(table_for("binary"), recipe=quick_recipe(), drop="note", keep=["序号"])
    assert [column.name for column in result.model.columns] == ["序号", "amount", "city", "day"]


@pytest.mark.slow
def test_a_failing_candidate_does_not_end_the_run(table_for, monkeypatch):
    def fail(*_, **__):
        raise OSError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr(boosting, "train_booster", fail)
    result = steelyard.fit(table_for("binary"), "y")
    assert "libgomp" in next(f for f in result.findings if f.code == "candidate-failed").message.en
    assert result.guessing.beaten


def test_errors_speak_the_chosen_language(table_for):
    with pytest.raises(InputError, match="没有 'lable' 这一列"):
        steelyard.fit(table_for("binary"), "lable", lang="zh")


def test_recall_is_set_against_a_guess_that_flags_as_many(table_for, quick_recipe):
    result = steelyard.fit(table_for("binary"), recipe=quick_recipe(), metric="recall")
    flagged = (result.test_predictions["prediction"] == "好评").mean()
    assert result.guessing.value == pytest.approx(flagged)
    assert result.guessing.beaten
