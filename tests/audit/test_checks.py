"""Only a check that ran can pass."""

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.audit.checks import CHECKS


def separable(rows, noise=0):
    """Neither column gives the class away alone, and together they leave a wide margin."""
    rng = np.random.default_rng(0)
    a, side = rng.normal(0, 10, rows), rng.choice([-1, 1], rows)
    return pl.DataFrame({"a": a, "b": 2 * a + 3 * side + rng.normal(0, noise, rows), "y": side > 0})


def statuses(result):
    return {each.code: each.status for each in result.audit}


@pytest.mark.parametrize(
    ("rows", "noise", "status"), [(1000, 0, "failed"), (1000, 3, "passed"), (300, 0, "skipped")]
)
def test_near_perfect(quick_recipe, rows, noise, status):
    result = steelyard.fit(separable(rows, noise), recipe=quick_recipe(), test_share=0.2)
    assert (result.metrics["accuracy"].value == 1) == (not noise)
    assert statuses(result)["near-perfect"] == status
    assert ("near-perfect" in [each.code for each in result.findings]) == (status == "failed")
    assert ("not too good to be true" in result.to_html()) == (status == "passed")


def test_every_check_reports_once_and_agrees_with_the_findings(fitted, task):
    result = fitted(task)
    assert sorted(each.code for each in result.audit) == sorted(CHECKS)
    raised = {each.code for each in result.findings}
    for check in result.audit:
        assert (check.status == "failed") == (check.code in raised)
        assert (check.status == "skipped") == (check.rows == 0)
    listed = {each["code"]: each["passed"] for each in result.to_dict()["checks"]}
    assert listed == {c: s == "passed" for c, s in statuses(result).items() if s != "skipped"}
    everyone = result.to_dict()["checks"] + result.to_dict()["skipped_checks"]
    assert {each["code"]: each["status"] for each in everyone} == statuses(result)


def test_text_alone_has_no_slices_and_no_suspect_columns_to_check(quick_recipe, table_for):
    result = steelyard.fit(table_for("binary").select("note", "y"), recipe=quick_recipe())
    found = statuses(result)
    assert [found[code] for code in ("weak-slice", "possible-leak", "drift")] == ["skipped"] * 3
    assert found["leak"] == "passed"


@pytest.mark.parametrize(("rows", "status"), [(29, "skipped"), (200, "failed")])
def test_drift_needs_rows_to_compare(quick_recipe, rows, status):
    moved = separable(rows, 3).with_columns(pl.col("a", "b") + 100)
    result = steelyard.fit(separable(300, 3), recipe=quick_recipe(), test=moved)
    assert statuses(result)["drift"] == status


def test_a_test_of_one_class_cannot_beat_guessing(quick_recipe):
    alike = separable(700, 2).tail(100).filter("y")
    result = steelyard.fit(separable(300, 3), recipe=quick_recipe(), test=alike)
    assert statuses(result)["no-better-than-guessing"] == "skipped"


def test_advice_can_be_followed_as_it_is(quick_recipe):
    table = separable(300, 3).with_columns(outcome=pl.col("y").cast(pl.String) + "!")
    first = steelyard.fit(table, recipe=quick_recipe())
    [advice] = next(each for each in first.findings if each.code == "leak").advice
    assert "put it back (`keep`)" in repr(first)
    assert "put it back (--keep)" in first.to_text()
    again = steelyard.fit(table, recipe=quick_recipe(), **{advice.option: advice.value})
    assert set(again.model.inputs) - set(first.model.inputs) == {"outcome"}
