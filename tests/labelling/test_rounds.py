import numpy as np
import openpyxl
import polars as pl
import pytest

import steelyard
from steelyard.audit.label_forecast import forecast_labels
from steelyard.core.values import Estimate
from steelyard.labelling.choice import covering
from steelyard.metrics.table import METRICS
from steelyard.search.results import CurvePoint


@pytest.fixture(scope="module")
def whole():
    a, b = np.random.default_rng(0).normal(size=(2, 1500)).round(3)
    return pl.DataFrame({"y": np.where(a + b > 0, "up", "down"), "a": a, "b": b})


def begun(table, labels=60):
    return table.with_columns(y=pl.when(pl.int_range(pl.len()) < labels).then("y"))


def filled(sheet, table, first=1):
    return sheet.with_columns(y=table["y"].gather(sheet["row"] - first))


def of_kind(sheet, word):
    return sheet.filter(pl.col("why").str.contains(word))


def test_the_sheet_has_uncertain_uncovered_and_random_rows(whole):
    far = pl.DataFrame({"y": "up", "a": np.linspace(8, 9, 60), "b": np.linspace(8, 9, 60)})
    sheet = steelyard.suggest(begun(pl.concat([whole, far])), "y", count=50).table
    assert sheet.columns == ["row", "a", "b", "y", "suggested", "why"]
    assert (sheet["row"].n_unique(), sheet["y"].null_count()) == (50, 50)
    assert sheet["row"].min() > 60
    unsure, random = of_kind(sheet, "unsure"), of_kind(sheet, "random")
    assert (len(unsure), len(random)) == (32, 10)
    assert (unsure["a"] + unsure["b"]).abs().mean() < (whole["a"] + whole["b"]).abs().mean() / 2
    assert (of_kind(sheet, "unlike")["a"] >= 8).any()
    assert (
        random["suggested"] == pl.Series(np.where(random["a"] + random["b"] > 0, "up", "down"))
    ).mean() >= 0.8


def test_covering_takes_one_point_of_each_cluster_that_has_none():
    points = np.repeat(np.eye(5) * 10, 20, axis=0) + np.random.default_rng(0).normal(size=(100, 5))
    assert sorted(covering(points, points[[0, 20]], 3) // 20) == [2, 3, 4]


@pytest.mark.parametrize(
    ("y", "labels", "task"),
    [
        (pl.col("a") * 2 + pl.col("b"), 60, "regression"),
        (
            pl.format(
                "{};{}", pl.when(pl.col("a") > 0).then(pl.lit("p")).otherwise(pl.lit("")), "y"
            ),
            60,
            "multilabel",
        ),
        (pl.col("a").round().cast(pl.String) + "级别", 8, "multiclass"),
        (pl.col("y"), 1, "multiclass"),
        (pl.col("y"), 0, None),
    ],
)
def test_every_task_and_no_labels_at_all(whole, y, labels, task):
    table = whole.with_columns(y=y)
    options = {"separator": ";"} if task == "multilabel" else {}
    result = steelyard.suggest(begun(table, labels), "y", count=40, **options)
    assert (result.task, result.table.height) == (task, 40)
    assert result.table["suggested"].null_count() == (0 if labels > 10 else 40)
    again = steelyard.suggest(
        begun(table, labels), "y", labels=filled(result.table, table), **options
    )
    assert again.labelled == labels + 40
    assert not {*again.table["row"]} & {*result.table["row"]}


def test_texts_with_no_label_column_and_the_last_rows():
    texts = steelyard.read("sample:reviews").select("review")
    assert steelyard.suggest(texts, "情感", count=30).table.columns == [
        "row",
        "review",
        "情感",
        "suggested",
        "why",
    ]
    assert steelyard.suggest(texts[:12], "情感", count=30).suggested["random"] == 12
    with pytest.raises(steelyard.InputError, match="Did you mean"):
        steelyard.suggest(texts, "reveiw")


def test_only_original_and_random_rows_are_tested(whole, quick_recipe):
    sheets = []
    for _ in range(3):
        sheets.append(
            filled(steelyard.suggest(begun(whole), "y", labels=sheets, lang="zh").table, whole)
        )
    every, fit = (
        steelyard.fit(begun(whole), recipe=quick_recipe(), labels=sheets, test_share=each)
        for each in (None, 0.2)
    )
    fair = {*range(1, 61), *of_kind(pl.concat(sheets), "随机")["row"]}
    assert {*every.test_predictions["row"]} == fair
    # The good end is that of the rows that no round has seen.
    unseen = every.test_predictions.filter(pl.col("row").is_in([*fit.test_predictions["row"]]))
    assert every.metrics["accuracy"].high >= steelyard.score(unseen, "y").metrics["accuracy"].high
    assert {*fit.test_predictions["row"]} <= fair
    assert (fit.split.chosen_rows, fit.summary.model.rows) == (240, 360)
    assert 35 < fit.scored_rows < 60
    # No round has seen the tested rows' labels.
    is_tested = pl.int_range(1, 1501).is_in(fit.test_predictions["row"].to_list())
    flipped = whole.with_columns(
        y=pl.when(is_tested).then(pl.col("y").replace({"up": "down", "down": "up"})).otherwise("y")
    )
    earlier = [filled(each, flipped) for each in sheets[:2]]
    assert (
        steelyard.suggest(begun(flipped), "y", labels=earlier).table["row"].equals(sheets[2]["row"])
    )
    assert "none of the 240 rows" in fit.to_text()
    with pytest.raises(steelyard.InputError, match="fair test"):
        steelyard.fit(begun(whole, 0), "y", labels=of_kind(pl.concat(sheets), "拿不准"))


def test_a_workbook_goes_out_and_comes_back_sorted(whole, cli, tmp_path):
    begun(whole).write_csv(data := tmp_path / "data.csv")
    before = data.read_bytes()
    assert (
        cli("suggest", data, "--target", "y", "--count", 30, "--out", "next.xlsx").returncode == 0
    )
    book = openpyxl.load_workbook("next.xlsx")
    sheet, choices = book.worksheets
    [rule] = sheet.data_validations.dataValidation
    assert (str(rule.sqref), [*choices.values]) == ("D2:D31", [("down",), ("up",)])
    for at, row in enumerate(sorted([*sheet.values][1:], key=lambda row: row[1]), start=2):
        for place, cell in enumerate(
            (*row[:3], whole["y"][row[0] - 2] if at > 6 else None, *row[4:]), 1
        ):
            sheet.cell(at, place).value = cell
    book.save("next.xlsx")
    fit = steelyard.fit(data, "y", labels="next.xlsx", effort="quick")
    assert fit.summary.model.rows == 85
    assert "added 25 labels" in next(
        f.message.en for f in fit.findings if f.code == "labels-applied"
    )
    assert data.read_bytes() == before
    assert cli("suggest", data, "--target", "y", "--out", data, "--force").returncode == 2
    assert (
        cli(
            "suggest",
            data,
            "--target",
            "y",
            "--out",
            "next.xlsx",
            "--labels",
            "next.xlsx",
            "--force",
        ).returncode
        == 2
    )


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda data, sheet: (data[1:], sheet), "no longer matches"),
        (lambda data, sheet: (data[:100], sheet), "no longer matches"),
        (lambda data, sheet: (data, sheet.with_columns(pl.col("row").sort())), "no longer matches"),
        (lambda data, sheet: (data, sheet.drop("a", "b")), "needs the column"),
        (lambda data, sheet: (data, sheet.with_columns(y=None)), "has no label"),
        (
            lambda data, sheet: (data, pl.concat([sheet, sheet.with_columns(y=pl.lit("z"))])),
            "another label",
        ),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(whole, spoil, problem):
    data, sheet = spoil(begun(whole), filled(steelyard.suggest(begun(whole), "y").table, whole))
    with pytest.raises(steelyard.InputError, match=problem):
        steelyard.fit(data, "y", labels=sheet)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        ("1.50", "1.5", True),
        ("007", "7", True),
        ("0.123456789012345", "0.123456789", True),
        ("110101199003074518", "1.10101E+17", True),
        ("2024-01-05 09:30:15", "2024/1/5 9:30", True),
        ("2024-01-05", "1/5/24", True),
        ("true", "TRUE", True),
        ("12%", "0.12", True),
        ("好吃😀", "好吃??", True),
        ("=1+1", "'=1+1", True),
        *(
            (ours, theirs, True)
            for ours, theirs in [
                ("3-5", "5-Mar"),
                ("2024-03", "Mar-24"),
                ("1999-03-05", "3/5/99"),
                ("12.345%", "12.35%"),
                ("2024-03-05 14:30:00", "3/5/2024 2:30:00 PM"),
                ("-good stuff", "#NAME?"),
            ]
        ),
        ("1.5", "1.6", False),
        ("1234567", "1234568", False),
        ("2024-01-05", "2024/1/6", False),
        ("好吃", "难吃", False),
        ("好吃", "", False),
    ],
)
def test_cells_match_whatever_a_spreadsheet_does_to_them(whole, ours, theirs, is_same):
    data = begun(whole).with_columns(c=pl.lit(ours))
    sheet = pl.DataFrame({"row": [100], "c": [theirs], "y": ["up"]})
    if is_same:
        assert steelyard.suggest(data, "y", labels=sheet, count=1).labelled == 61
    else:
        with pytest.raises(steelyard.InputError, match="no longer matches"):
            steelyard.suggest(data, "y", labels=sheet)


def test_corrected_suspects_go_back_in_and_flatter_no_test(whole, quick_recipe, tmp_path):
    wrong = whole.with_columns(
        y=pl.when(pl.int_range(1500) % 25 == 0).then(pl.lit("up")).otherwise("y")
    )
    steelyard.fit(wrong, recipe=quick_recipe(), out=tmp_path)
    sheet = pl.read_csv(tmp_path / "suspect-labels.csv")
    changed = sheet.filter(pl.col("y") != filled(sheet, whole)["y"])["row"]
    filled(sheet, whole).reverse().write_csv(tmp_path / "mended.csv")
    fit = steelyard.fit(wrong, recipe=quick_recipe(), labels=tmp_path / "mended.csv")
    assert fit.target.class_rows["up"] == (wrong["y"] == "up").sum() - len(changed)
    assert len(changed) > 10
    assert fit.test_predictions["row"].equals(pl.read_csv(tmp_path / "test-predictions.csv")["row"])
    # Under another seed some corrected rows are tested, and their old labels count.
    tested = steelyard.fit(
        wrong, recipe=quick_recipe(), labels=tmp_path / "mended.csv", seed=1
    ).test_predictions
    assert {*changed} & {*tested["row"]}
    assert tested["y"].equals(filled(tested, wrong)["y"])


def test_a_skipped_row_is_not_suggested_again(whole):
    sheet = steelyard.suggest(begun(whole), "y").table
    again = steelyard.suggest(
        begun(whole), "y", labels=pl.concat([filled(sheet, whole)[:5], sheet[5:]])
    )
    assert not {*again.table["row"]} & {*sheet["row"]}


def test_the_forecast_rises_with_the_labels_and_is_silent_on_a_flat_curve():
    metric, scores = METRICS["accuracy"], {"accuracy": Estimate(0.8, 0.7, 0.9, "wilson")}
    curve = [CurvePoint(rows, 1 - 0.2 * (rows / 400) ** -0.4) for rows in (50, 100, 200, 400)]
    forecast = forecast_labels(curve, metric, scores, 400, 400)
    assert [each.more_labels for each in forecast] == pytest.approx([400, 1200, 2800], rel=0.3)
    for each in forecast:  # short of the curve itself, which has no floor
        assert 0.8 < each.score < 1 - 0.2 * (1 + each.more_labels / 400) ** -0.4
    assert not forecast_labels(
        [CurvePoint(n, 0.8) for n in (50, 100, 200)], metric, scores, 200, 200
    )
