import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import steelyard
from steelyard.audit import near_copies
from steelyard.audit.near_copies import joined_by, text_families

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1000, 4)).round(2)
TABLE = pl.DataFrame(X).with_columns(y=(X[:, 0] + 2 * RNG.normal(size=1000) > 0).astype(int))
LONG = "送餐速度很快，包装也很用心，红烧肉分量很足而且很好吃，下次还会再点这一家"


def codes(result):
    return {each.code for each in result.findings}


def copies_in(table):
    return "duplicate-rows" in codes(steelyard.inspect(table))


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Great  Food!", "great food", True),
        ("好吃，不贵！", "好吃 不贵", True),
        (LONG, LONG.replace("红烧", "回锅"), True),
        (LONG, f"嗯{LONG}呀", True),
        ("好吃", "不好吃", False),
        ("good", "food", False),
        (LONG, LONG.replace("很好吃", "不好吃"), False),
        (LONG, LONG[:15] + LONG[:-16:-1], False),
        ("👍", "👎", False),
    ],
)
def test_near_copies(a, b, same):
    first, second = text_families(pl.Series([a, b]))[0]
    assert (first == second) == same


def distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        before, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(before[j] + 1, row[-1] + 1, before[j - 1] + (x != y)))
    return row[-1]


@given(
    st.text("ab", min_size=20, max_size=45),
    st.lists(st.tuples(st.integers(0, 45), st.text("ab", max_size=2)), max_size=5),
)
def test_near_copies_go_by_levenshteins_distance(a, edits):
    b = a
    for at, new in edits:
        b = b[:at] + new + b[at + 1 :]
    texts, lengths = np.array([a, b], dtype=object), np.array([len(a), len(b)])
    reach = 1 + lengths.min(keepdims=True) // 20
    [near] = near_copies._within_reach(texts, lengths, np.array([0]), np.array([1]), reach)
    assert near == (distance(a, b) <= reach[0])


@pytest.mark.slow
@pytest.mark.parametrize("fresh_ids", [False, True])
def test_a_table_pasted_twice_scores_as_it_does_once(fresh_ids, quick_recipe):
    twice = pl.concat([TABLE, TABLE])
    twice = twice.with_row_index("序号") if fresh_ids else twice
    once, again = (
        steelyard.fit(each, recipe=quick_recipe("forest"), folds=2) for each in (TABLE, twice)
    )
    clean, pasted = once.metrics["roc_auc"], again.metrics["roc_auc"]
    assert pasted.value == pytest.approx(clean.value, abs=0.03)
    assert pasted.high - pasted.low == pytest.approx(clean.high - clean.low, rel=0.15)
    assert "duplicate-rows" in codes(again) - codes(once)


def test_rows_that_repeat_by_chance_are_not_copies():
    small = pl.DataFrame({name: RNG.choice(list("abcd"), 50_000) for name in "xyz"})
    assert not copies_in(small)
    assert not copies_in(pl.DataFrame(RNG.integers(6, size=(3000, 6))))
    trait = RNG.normal(size=(3000, 1))
    assert not copies_in(
        pl.DataFrame((trait + 0.5 * RNG.normal(size=(3000, 8))).round().clip(-2, 2))
    )
    assert not copies_in(pl.DataFrame(np.r_[X, np.zeros((700, 4))]))
    assert not copies_in(pl.DataFrame({"age": RNG.integers(18, 90, 250)}))


def test_a_pasted_table_of_common_rows_is_paired_off():
    small = pl.DataFrame({name: RNG.choice(list("abc"), 500) for name in "xyz"})
    parts = steelyard.split(pl.concat([small, small])).table["split", "fold"]
    assert parts[:500].equals(parts[500:])
    assert parts["split"].value_counts(sort=True)["count"].to_list() == [800, 200]


def test_time_takes_precedence_and_groups_are_joined():
    twice = pl.concat([TABLE, TABLE]).with_columns(
        t=pl.int_range(2000) // 10, who=pl.int_range(2000) // 5
    )
    by_time = steelyard.split(twice, "y", time="t", drop=["t", "who"]).table
    assert by_time["split"][1600:].unique().to_list() == ["test"]
    by_group = steelyard.split(twice, "y", group="who", drop="t").table["split"]
    assert by_group[:1000].equals(by_group[1000:])


def test_conflicting_labels(quick_recipe):
    table = pl.concat([TABLE, TABLE[:20].with_columns(y=1 - pl.col("y"))])
    assert "conflicting-labels" in codes(steelyard.fit(table, recipe=quick_recipe()))


@pytest.mark.slow
def test_a_test_files_seen_rows_are_scored_apart(quick_recipe):
    options = {"recipe": quick_recipe("forest"), "folds": 2}
    clean, mixed = (
        steelyard.fit(TABLE[:700], test=each, **options) for each in (TABLE[700:], TABLE[600:])
    )
    assert mixed.metrics == clean.metrics
    assert (mixed.seen_in_training.rows, mixed.seen_in_training.metrics["accuracy"].value) == (
        100,
        1,
    )
    assert {"seen-in-training", "drift"} & codes(mixed) == {"seen-in-training"}
    moved = steelyard.fit(
        TABLE[:700], test=TABLE[700:].with_columns(pl.col("column_2") + 1), **options
    )
    assert [each.columns for each in moved.findings if each.code == "drift"] == [("column_2",)]


def test_a_table_of_common_rows_pasted_in_part():
    answers = pl.DataFrame(np.random.default_rng(1).integers(5, size=(700, 5)))
    parts = steelyard.split(pl.concat([answers, answers[:650]])).table["split"]
    assert (parts[:650] == parts[700:]).mean() > 0.98


@pytest.mark.parametrize("mark", [np.repeat(["jan", "feb"], 1000), np.arange(2000) % 701 * 1.5])
def test_copies_that_differ_in_one_column_stay_together(mark):
    parts = steelyard.split(pl.concat([TABLE, TABLE]).with_columns(mark=mark), "y").table["split"]
    assert parts[:1000].equals(parts[1000:])


def test_a_subjects_visits_and_a_designed_experiment_are_not_copies():
    assert not copies_in(pl.DataFrame(X[np.arange(1000) % 100]).with_columns(dose=X[:, 0]))
    assert not copies_in(pl.DataFrame(np.indices((2, 3, 4, 5)).reshape(4, -1).T * 1.5))


def test_a_template_does_not_chain_into_one_family():
    texts = [
        f"{a}先生觉得这家店的{b}饭真的很{c}吃" for a in "张王李赵" for b in "米炒盖" for c in "好难"
    ]
    assert len(set(text_families(pl.Series(texts))[0])) == len(texts)


@pytest.mark.parametrize("edges", [0, 50, 300, 2000])
def test_components_are_scipys(edges):
    a, b = np.random.default_rng(edges).integers(500, size=(2, edges))
    links = sparse.coo_array((np.ones(edges), (a, b)), shape=(500, 500))
    assert np.array_equal(joined_by(500, a, b), connected_components(links, directed=False)[1])
