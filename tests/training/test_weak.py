from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.core.tasks import YES_OR_NO
from steelyard.schema.target import Target
from steelyard.search.weak import apart, trust_in


def rows(count=900, checked=60, right=0.9, seed=0):
    """Sixty labels are too few for twenty columns."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(count, 20))
    amount = numbers.sum(axis=1)
    is_right = rng.random(count) < right
    table = pl.DataFrame(numbers).with_columns(
        true=np.where(amount > 0, "up", "down"),
        guess=np.where((amount > 0) == is_right, "up", "down"),
        amount=amount,
    )
    return table.with_columns(y=pl.when(pl.int_range(pl.len()) < checked).then("true"))


def fit(table, **options):
    return steelyard.fit(table.drop("true", "amount"), "y", effort="quick", **options)


def accuracy(model):
    fresh = rows(1000, seed=1)
    return (model.predict(fresh)["prediction"] == fresh["true"]).mean()


def test_weak_labels_are_learned_from_but_never_tested_on_or_read(tmp_path):
    table = rows(checked=100)
    found = fit(table, weak="guess", out=tmp_path)
    assert accuracy(found.model) > accuracy(fit(table, drop="guess").model) + 0.02
    assert "guess" not in found.model.inputs
    tested = found.test_predictions
    assert tested["row"].max() <= 100
    assert found.weak.rows == 800
    assert found.weak.metrics["accuracy"].value == (tested["guess"] == tested["y"]).mean()
    assert "'guess' itself" in found.to_text()
    again = steelyard.fit(table.drop("true", "amount"), recipe=tmp_path / "recipe.toml")
    assert again.test_predictions.equals(tested)


@pytest.mark.parametrize("option", ["copies", "group", "time"])
def test_no_weak_row_gives_a_test_file_away(option):
    table = rows(400, checked=100).with_columns(at=pl.int_range(400) // 4)
    test = table[300:].with_columns(y="true").drop("true", "amount", "guess")
    if option != "copies":
        test = test.with_columns(pl.selectors.float().reverse())
    options = {} if option == "copies" else {option: "at"}
    assert fit(table, weak="guess", test=test, **options).weak.rows == 200


def test_a_model_knows_its_weak_rows_again():
    with pytest.raises(steelyard.InputError, match="trained on most of these rows"):
        steelyard.shares(rows(), model=fit(rows(), weak="guess").model)


def test_weak_labels_that_cannot_be_measured_are_refused():
    table = rows().with_columns(pl.when(pl.col("y").is_null()).then("guess"))
    with pytest.raises(steelyard.InputError, match="cannot be measured"):
        fit(table, weak="guess")


def test_useless_weak_labels_get_no_trust():
    assert fit(rows(checked=200, right=0.5), weak="guess").weak.trust < 0.05


def test_a_machines_amounts_are_put_on_peoples_scale():
    table = rows().with_columns(
        y=pl.when(pl.col("y").is_not_null()).then("amount"), guess=pl.col("amount") / 2 + 7
    )
    fresh = rows(200, seed=1)
    predicted = fit(table, weak="guess").model.predict(fresh)["prediction"]
    assert (predicted - fresh["amount"]).abs().mean() < 0.5
    sheet = steelyard.suggest(table.drop("true", "amount"), "y", weak="guess").table
    assert abs(sheet["suggested"].cast(float).mean()) < 3


@pytest.mark.parametrize("no_tag", ["(none)", ""])
def test_weak_tags_are_learned_from(no_tag):
    tags = pl.concat_str(
        *(pl.when(pl.col(f"column_{n}") > 0).then(pl.lit(f"t{n}")) for n in range(3)),
        separator=",",
        ignore_nulls=True,
    )
    table = rows().with_columns(guess=tags.replace("", "(none)"))
    table = table.with_columns(y=pl.when(pl.col("y").is_not_null()).then("guess"))
    found = fit(table.with_columns(pl.col("guess").replace("(none)", no_tag)), weak="guess")
    assert (found.task, found.weak.rows, found.weak.trust) == ("multilabel", 840, 1)


def target_of(count, **marks):
    values = np.arange(count) % 2
    known = {
        "weak_answers": values,
        "has_weak": np.ones(count, bool),
        "is_weak": np.arange(count) >= 40,
    }
    return Target("y", YES_OR_NO, np.arange(count), values, **known, **marks)


@pytest.mark.parametrize("mark", ["groups", "copies", "times"])
def test_no_weak_row_gives_a_held_out_row_away(mark):
    people, weak = apart(target_of(120, **{mark: np.arange(120) % 40}))
    learned = weak.beside(people.take(np.arange(30)))
    assert learned.rows.tolist() == [row for row in range(120) if row % 40 < 30]
    assert len(weak.beside(people).rows) == 120


def test_labels_flipped_at_random_count_by_the_square_of_their_skill():
    target = target_of(4000)
    flipped = replace(target, weak_answers=target.values ^ (np.arange(4000) % 20 < 2))
    assert trust_in(flipped, target) == pytest.approx(0.8**2, abs=0.002)


def test_a_label_that_people_never_gave_is_not_learned():
    table = rows().with_columns(
        pl.when(pl.int_range(pl.len()) % 9 > 0)
        .then("guess")
        .otherwise(pl.lit("unsure"))
        .alias("guess")
    )
    found = fit(table, weak="guess")
    assert found.classes == ["down", "up"]
    assert "weak-labels-unknown" in [finding.code for finding in found.findings]


def test_labelling_starts_from_weak_labels_alone():
    table = rows(300).drop("true", "amount", "y")
    with pytest.raises(steelyard.InputError, match="cannot test a model"):
        steelyard.fit(table, "y", weak="guess")
    found = steelyard.suggest(table, "y", weak="guess", count=80)
    assert (found.classes, found.labelled) == (["down", "up"], 0)
    sheet = found.table.with_columns(y=pl.col("suggested"))
    assert steelyard.fit(table, "y", weak="guess", labels=sheet, effort="quick").weak.rows == 220


@pytest.mark.parametrize(
    ("weak", "message"), [("y", "is the target"), ("column_0", "no label that")]
)
def test_a_wrong_column_is_refused(weak, message):
    with pytest.raises(steelyard.InputError, match=message):
        fit(rows(), weak=weak)
