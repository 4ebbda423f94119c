"""Long tables and wide ones are told apart by their rows: the right figure, or a question."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import steelyard
from steelyard import InputError
from steelyard.agreement.layout import find_layout
from steelyard.schema.columns import ColumnReader

WORDS = np.array(["差评", "中评", "好评", "不相关", "广告", "重复", "其他"])


def layout_of(table):
    try:
        found = find_layout(ColumnReader.open(table, {}), None, None, None, [])
    except InputError:
        return None
    return found.column or ([found.item, found.rater, found.label] if found.label else None)


def random_ratings(rng, items, raters):
    """Return a row an item: words, points on a scale, marks or readings."""
    values = rng.normal(size=(items, 1)) + rng.choice([0.3, 0.6, 1]) * rng.normal(
        size=(items, raters)
    )
    points = rng.choice([2, 3, 5, 7])
    steps = np.digitize(values, np.linspace(-1.5, 1.5, points + 1)[1:-1])
    forms = WORDS[steps], steps + 1, (75 + 8 * values).round().astype(int), (5 + values).round(2)
    return forms[rng.choice(4, p=[0.3, 0.4, 0.15, 0.15])]


def random_wide(rng, items):
    ratings = random_ratings(rng, items, rng.choice([2, 3, 4, 6]))
    table = pl.DataFrame(ratings, orient="row")
    raters, others = (
        table.columns,
        {
            "id": np.arange(items) + 1,
            "about": [f"what item {n} says about the food" for n in range(items)],
            "remark": rng.choice(["", "", "hard to say", "see above"], items),
        },
    )
    table = table.with_columns(**{k: pl.Series(v) for k, v in others.items() if rng.random() < 0.4})
    return table.sort(raters[0]) if rng.random() < 0.2 else table, raters


def random_long(rng, items):
    raters = rng.choice([2, 3, 5, 8])
    item, rater = np.indices((items, raters)).reshape(2, -1)
    rows = len(item)
    others = {
        "d": rng.permutation(rows) + 500,
        "e": np.datetime64("2025-03-01T08:00:00", "ms") + rng.integers(10**8, size=rows),
        "f": rng.lognormal(1.5, 0.5, rows).round(3),
        "g": [f"what item {n} says about the food" for n in item],
        "h": WORDS[item % 2],
    }
    table = pl.DataFrame(
        {
            "a": [item + 1, item + 100, [f"s{n}" for n in item]][rng.integers(3)],
            "b": [rater + 1, [f"name {n}" for n in rater]][rng.integers(2)],
            "c": random_ratings(rng, items, raters).ravel(),
            **{name: values for name, values in others.items() if rng.random() < 0.3},
        }
    )
    table = table.filter(rng.random(rows) >= rng.choice([0, 0, 0.15]))
    table = [table, table.sort("b"), table[rng.permutation(len(table))]][rng.integers(3)]
    return table.select(rng.permutation(table.columns).tolist()), ["a", "b", "c"]


def outcomes(make, sizes, count):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(count):
        table, right = make(rng, rng.choice(sizes))
        layout = layout_of(table)
        found["asked" if layout is None else "right" if layout == right else "wrong"] += 1
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "sizes", "answered"),
    [
        (random_wide, [4, 5, 6, 8, 10], 0.95),
        (random_wide, [15, 30, 100], 0.95),
        (random_long, [4, 6, 10], 0.05),
        (random_long, [30, 100], 0.7),
    ],
)
def test_neither_layout_is_taken_for_the_other(make, sizes, answered):
    found = outcomes(make, sizes, 60)
    assert not found["wrong"]
    assert found["right"] >= answered * 60


def export(names):
    """Two raters' labels of 40 texts, with a labelling tool's bookkeeping."""
    rng, item = np.random.default_rng(0), np.arange(80) // 2
    labels = WORDS[np.where(rng.random(80) < 0.15, 1 - item % 2, item % 2)]
    columns = [
        np.arange(80) + 1,
        np.arange(80) % 2 + 1,
        [f"2025-03-01T08:{n // 2:02}:{n % 2:02}.123456Z" for n in range(80)],
        item + 100,
        rng.uniform(1, 9, 80).round(3),
        labels,
        [f"汤很鲜，分量足，下次还来 {n}" for n in item],
    ]
    return pl.DataFrame(dict(zip(names.split(), columns, strict=True))), labels


@pytest.mark.parametrize(
    "names",
    [
        "annotation_id annotator created_at id lead_time sentiment text",
        "序号 标注员 提交时间 数据编号 耗时 情感 评论",
        "c1 c2 c3 c4 c5 c6 c7",
    ],
)
def test_a_labelling_tools_export(names):
    table, labels = export(names)
    result, (_, rater, _, item, _, label, _) = steelyard.agree(table), names.split()
    expected = cohen_kappa_score(labels[::2], labels[1::2])
    assert result.metrics["cohen_kappa"].value == pytest.approx(expected)
    columns = {"item": item, "rater": rater, "label": label, "column": []}
    assert result.to_dict()["scored_columns"] == columns
    line = result.to_html().partition('id="scored"')[2].partition("</p>")[0]
    assert all(name in line and name in result.to_text() for name in (item, rater, label))


def essays(names):
    marks = np.array(
        [list(map(int, each)) for each in ["12111", "32223", "44233", "45444", "55555", "43323"]]
    )
    columns = [*(np.indices(marks.shape).reshape(2, -1) + 1), marks.ravel()]
    return pl.DataFrame(dict(zip(names.split(), columns, strict=True))), pl.DataFrame(marks)


@pytest.mark.parametrize("names", ["essay judge score", "作文 评委 分数", "x y z"])
def test_three_columns_of_small_numbers(names):
    long, wide = essays(names)
    alpha = steelyard.agree(wide).metrics["krippendorff_alpha"].value
    for table in (long, long[np.random.default_rng(0).permutation(30), ::-1]):
        assert steelyard.agree(table).metrics["krippendorff_alpha"].value == pytest.approx(alpha)


def test_two_criteria_are_asked_about_and_one_option_answers():
    table = essays("essay judge content")[0].with_columns(
        style=pl.col("content").shift(1, fill_value=1)
    )
    with pytest.raises(InputError, match=r"'content', 'style'.* item='essay' rater='judge' label="):
        steelyard.agree(table)
    assert steelyard.agree(table, label="style").scored_columns.item == "essay"


def test_more_raters_than_items_need_a_name():
    table = essays("wine who mark")[0].filter(pl.col("wine").is_in([1, 3, 5]))
    assert layout_of(table) is None
    assert steelyard.agree(table, rater="who").items == 3
    assert steelyard.agree(table.rename({"who": "judge"})).items == 3


def test_a_few_repeated_ratings_leave_it_long():
    table = export("c1 c2 c3 c4 c5 c6 c7")[0]
    assert layout_of(pl.concat([table, table[:2]]).drop("c1")) == ["c4", "c2", "c6"]


def test_an_item_of_two_columns_beside_named_raters():
    table = essays("essay criterion rater_1")[0].with_columns(rater_2=pl.col("rater_1").clip(2))
    assert layout_of(table) == ["rater_1", "rater_2"]


@pytest.mark.parametrize(
    "options",
    [
        {"item": "x", "rater": "z", "label": "z"},
        {"item": "z", "rater": "y", "label": "Z"},
        {"item": "z", "column": ["y", "z"]},
        {"column": ["z", "z"]},
    ],
)
def test_a_column_has_one_role(options):
    with pytest.raises(InputError, match=r"two roles|two raters"):
        steelyard.agree(essays("x y z")[0], **options)


def test_a_group_number_beside_named_raters_is_not_taken_for_one():
    rng = np.random.default_rng(0)
    marks = rng.integers(1, 5, 60)
    raters = {f"评委{n}": np.where(rng.random(60) < 0.9, marks, 2) for n in (1, 2, 3)}
    with pytest.raises(InputError, match="Cannot tell which columns are raters: '组别'"):
        steelyard.agree(pl.DataFrame({"组别": np.arange(60) % 4 + 1, **raters}))
    assert layout_of(pl.DataFrame({"gold": marks, **raters})) == ["gold", *raters]
