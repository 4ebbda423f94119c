"""A sheet of labels that 0.2.0 wrote opens, whole, in every later release.

fixtures/sheets-2 has a made-up table, two rounds of that release's `suggest` (in English and in
Chinese) and a fit's suspect labels. The sheets were filled in from the table's true labels, but for
three rows. answers.json is what that release's `fit` made of them. Never edit them.
"""

import json
from pathlib import Path

import polars as pl
import pytest

import steelyard

SAVED = Path(__file__).parent.parent / "fixtures" / "sheets-2"
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())
ORDERS, ROUNDS = SAVED / "orders.csv", [SAVED / "round-1.csv", SAVED / "round-2.xlsx"]
SUSPECTS = SAVED / "suspect-labels.csv"


@pytest.fixture(scope="module")
def suggested():
    first, second = pl.read_csv(ROUNDS[0]), pl.read_excel(ROUNDS[1])
    return pl.concat([sheet.select("row", "y", "why") for sheet in (first, second)])


@pytest.mark.parametrize("expected", ANSWERS, ids=lambda answer: answer["sheets"][-1])
def test_its_labels_are_applied_as_they_were(expected, quick_recipe):
    sheets = [SAVED / name for name in expected["sheets"]]
    fit = steelyard.fit(ORDERS, recipe=quick_recipe(), labels=sheets)
    assert fit.summary.model.rows == expected["rows"]
    assert fit.target.class_rows == expected["class_rows"]
    assert fit.split.chosen_rows == expected["chosen_rows"]


def test_the_command_takes_them_all_and_tests_on_no_hard_row(cli, suggested, quick_recipe):
    labels = [word for sheet in (*ROUNDS, SUSPECTS) for word in ("--labels", sheet)]
    result = cli("fit", ORDERS, "--recipe", quick_recipe(), *labels, "--out", "run")
    assert result.returncode == 0, result.stderr
    findings = json.loads(Path("run/report.json").read_bytes())["findings"]
    applied = [finding["message"] for finding in findings if finding["code"] == "labels-applied"]
    assert applied[:3] == ANSWERS[-1]["applied"][:3]
    hard = suggested.filter(~pl.col("why").str.contains("random|随机"))
    assert not {*hard["row"]} & {*pl.read_csv("run/test-predictions.csv")["row"]}


def test_the_next_round_repeats_no_row_even_one_left_empty(suggested):
    again = steelyard.suggest(ORDERS, "y", labels=ROUNDS, count=200)
    assert suggested["y"].null_count() == 3
    assert {*again.table["row"]} == {*range(82, 202)} - {*suggested["row"]}
