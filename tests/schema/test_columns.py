from datetime import datetime

import polars as pl
import pytest

import steelyard
from steelyard import InputError
from steelyard.schema.kinds import infer_kind


def read(cells, **options):
    return steelyard.read(pl.DataFrame({"x": cells}), **options)["x"].to_list()


def target(cells, **options):
    return steelyard.inspect(pl.DataFrame({"y": cells, "x": range(len(cells))}), "y", **options)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["¥8,110", "￥12", "-$3.50", "(40)"], [8110, 12, -3.5, -40]),
        (["12%", "7.3%"], [0.12, 0.073]),
        (["1,200", "35"], [1200, 35]),
        (["1.234,5", "2.000", "0,5"], [1234.5, 2000, 0.5]),
        (["1\u00a0234,5", "7"], [1234.5, 7]),
        (["35岁", "4 岁", "61"], [35, 4, 61]),
        (["89.5平米", "１２０平米"], [89.5, 120]),
        (["1e3", " 2 ", "−4", "NA", "None", "#DIV/0!", ""], [1000, 2, -4, None, None, None, None]),
    ],
)
def test_numbers(cells, numbers):
    assert read(cells) == numbers


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-25", "2024/1/25", "2024年1月25日", "25/01/2024", "1/25/24", "25.1.2024"),
        *("25 Jan 2024", "January 25, 2024", "25-Jan-24", "2024-01-25T00:00:00+08:00"),
        "1/25/2024 12:00 AM",
    ],
)
def test_dates(cell):
    assert read([cell]) == [datetime(2024, 1, 25)]


def test_ambiguous_dates_need_the_option():
    with pytest.raises(InputError, match=r"'01/02/2024'.*dates='day-first'"):
        read(["01/02/2024", "03/04/2024"])
    assert read(["01/02/2024"], dates="day-first") == [datetime(2024, 2, 1)]
    assert read(["01/02/2024", "01/13/2024"])[0] == datetime(2024, 1, 2)


def test_an_ambiguous_decimal_mark_follows_the_file(csv_file):
    assert steelyard.read(csv_file("a;b\n1.200;0,5\n3.400;1,25\n"))["a"].to_list() == [1200, 3400]
    with pytest.raises(InputError, match="decimal='comma'"):
        steelyard.read(csv_file("a;b\n1.200;x\n3.400;y\n"))


def test_stray_cells_are_located():
    found = steelyard.inspect(pl.DataFrame({"x": ["1.5"] * 30 + ["about 2", "7"]}))
    assert (found.columns[0].kind, found.columns[0].missing) == ("number", 1)
    assert "'about 2' (row 31)" in found.findings[0].message.en


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", [None, " "], "empty"),
        ("x", ["010020", "200030"] * 10, "category"),
        ("x", ["None", "NA", "Mild"] * 5, "category"),
        ("x", ["1.2.10", "1.3.11"] * 5, "category"),
        ("x", [True, False], "category"),
        ("x", ["这家店很好吃，不贵", "送得太慢了，差评"] * 10, "text"),
        ("x", ["the food was very good", "it came far too late"] * 10, "text"),
        ("x", list(range(1, 51)), "id"),
        ("x", [f"{110101199001010000 + n}" for n in range(50)], "id"),
        ("x", [f"A-{n:05}" for n in range(50)], "id"),
        ("OrderID", [7 * n + 1000 for n in range(50)], "id"),
        ("user_id", [n % 7 for n in range(50)], "category"),
        ("paid", [7 * n + 1000 for n in range(50)], "number"),
        ("year", list(range(1950, 2000)), "number"),
    ],
)
def test_kinds(name, cells, kind):
    assert infer_kind(name, pl.Series(cells)) == kind


@pytest.mark.parametrize(
    ("cells", "task", "classes"),
    [
        (["1", "1.0", "0", " 1"], "binary", ["0", "1"]),
        (["None", "NA", "Mild"], "multiclass", ["Mild", "NA", "None"]),
        (["AA"] * 500 + ["Aa"] * 40 + ["aa"], "multiclass", ["AA", "Aa", "aa"]),
        (["spam"] * 250 + ["ham"] * 250 + ["Spam "] * 2, "binary", ["ham", "spam"]),
        ([10, 9, 2], "multiclass", ["2", "9", "10"]),
        (["01", "02", "10"], "multiclass", ["01", "02", "10"]),
        (["1"] * 90 + ["2"] * 90 + ["3+"] * 4, "multiclass", ["1", "2", "3+"]),
        (["5星", "1星", "3星"], "multiclass", ["1星", "3星", "5星"]),
        (list(range(20)) * 2, "multiclass", [str(n) for n in range(20)]),
        (list(range(21)) * 2, "regression", None),
        ([0.5, 1.5, 0.5], "regression", None),
    ],
)
def test_task_and_classes(cells, task, classes):
    found = target(cells)
    assert (found.task, found.classes) == (task, classes)


def test_merged_spellings_and_missing_targets_are_reported():
    found = target(["spam"] * 5 + ["ham"] * 5 + ["Spam ", None, " "])
    assert [each.code for each in found.findings][-2:] == ["labels-merged", "missing-target"]
    assert (found.target.missing, found.target.class_rows) == (2, {"ham": 5, "spam": 6})


@pytest.mark.parametrize(
    ("cells", "asked", "positive"),
    [
        ([1, 1, 1, 0], None, "1"),
        ([True, True, False], None, "true"),
        (["Yes", "Yes", "No"], None, "Yes"),
        (["是", "是", "否"], None, "是"),
        (["好评", "好评", "差评"], None, "差评"),
        (["好评", "好评", "差评"], "好评", "好评"),
        ([1, 1, 0], "0.0", "0"),
        ([1, 1, 0], 0, "0"),
    ],
)
def test_positive_class(cells, asked, positive):
    assert target(cells, positive=asked).positive == positive


def test_names_match_exactly_first_and_then_loosely():
    frame = pl.DataFrame({"MEASURE": [1, 2], "Measure": ["a", "b"], " Ｌabel ": ["x", "y"]})
    assert steelyard.inspect(frame, "Measure").classes == ["a", "b"]
    assert steelyard.inspect(frame, "label").classes == ["x", "y"]
    with pytest.raises(InputError, match="'MEASURE', 'Measure'"):
        steelyard.inspect(frame, "measure")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.2万", "35万", "2亿", "9800"], [12_000, 350_000, 2e8, 9800]),
        (["1.2万元", "800元"], [12_000, 800]),
        (["1.2K", "35K", "980"], [1200, 35_000, 980]),
        (["300K", "77K"], [300, 77]),
        (["4:48", "1:30"], [288, 90]),
        (["1:00:30", "2:00:00"], [60.5, 120]),
        (["59:59", "1:00:00", "4:48"], [3599, 3600, 288]),
        (["59:59:00", "1:00:07", "4:48"], [3599, 3607, 288]),  # after Excel has saved it
        (["59:59:00", "12:30"], [3599, 750]),
        (["9:30", "10:15:30", "17:45", "8:00:15", "18:20:00"], [570, 615.5, 1065, 480.25, 1100]),
    ],
)
def test_multipliers_and_clock_times(cells, numbers):
    assert read(cells) == numbers


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        (["Ⅰ期", "其他（待查）", "其他（待查）", "其他(待查)"], {}, ["Ⅰ期", "其他（待查）"]),
        (["1", "1,000", "more", "less"], {}, ["1", "1,000", "less", "more"]),
        (["无", "1级", "2级"], {}, ["1级", "2级", "无"]),
        (["1.1", "1.10", "2.1"], {"task": "multiclass"}, ["1.1", "1.10", "2.1"]),
        (["yes", "no", "#N/A"], {}, ["no", "yes"]),
    ],
)
def test_classes_keep_their_spelling_and_stay_apart(cells, options, classes):
    assert sorted(target(cells, **options).classes) == sorted(classes)


@pytest.mark.parametrize("name", ["Air Quality Index", "Visitors No."])
def test_measurements_are_not_ids(name):
    assert infer_kind(name, pl.Series([7 * n + 100 for n in range(50)])) == "number"


def test_another_column_does_not_turn_thousands_into_decimals(csv_file):
    path = csv_file('amount,tags\n"1,200","1,2"\n"3,500","2,3"\n')
    assert steelyard.read(path)["amount"].to_list() == [1200, 3500]
