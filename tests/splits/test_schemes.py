import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard import InputError
from steelyard.core.recipe import Split
from steelyard.core.tasks import Regression
from steelyard.schema.target import Target
from steelyard.splits.schemes import held_out, validation_folds


def table_of(rng, rows, task):
    x = rng.normal(size=rows)
    y = x + rng.normal(size=rows)
    shop = [f"s{n}" for n in rng.integers(150, size=rows)]
    return pl.DataFrame({"x": x, "shop": shop, "y": y if task == "regression" else y > 0})


def held(table, **options):
    return set(steelyard.split(table, "y", **options).table.filter(split="test")["x"])


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("group", [None, "shop"])
def test_a_few_more_rows_leave_nearly_the_same_test(task, group):
    rng = np.random.default_rng(0)
    table = table_of(rng, 1000, task)
    more = pl.concat([table_of(rng, 5, task), table[:400], table_of(rng, 5, task), table[400:]])
    before, after = (held(t.with_row_index("no", 1), group=group) for t in (table, more))
    assert len(before & after) > (0.8 if group else 0.95) * len(before)


def test_the_test_rows_do_not_depend_on_the_columns_names_order_or_use():
    table = table_of(np.random.default_rng(0), 300, "binary")
    renamed = table.select("y", other="shop", x="x")
    assert held(table) == held(renamed) == held(table, drop="shop") != held(table, seed=1)


def test_equal_rows_that_are_no_copies_are_dealt_like_any():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"x": rng.integers(3, size=900), "y": rng.random(900) < 0.5})
    tested = steelyard.split(table, "y").table.filter(split="test")["x"].unique_counts()
    assert tested.to_list() == pytest.approx([60] * 3, abs=25)


@given(seed=st.integers(0, 1000), lifetime=st.sampled_from([1, 10, 1000]))
def test_with_groups_and_time_a_fold_predicts_later_rows_of_other_groups(seed, lifetime):
    rng = np.random.default_rng(seed)
    groups = rng.integers(40, size=400)
    times = rng.uniform(0, 100, 40)[groups] + rng.uniform(0, lifetime, 400)
    target = Target("y", Regression(), np.arange(400), rng.normal(size=400), groups, times)
    [test] = held_out(target, Split(), seed)
    assert len(test.validation) >= 40
    for fold in (test, *validation_folds(target, Split(), seed)):
        assert times[fold.training].max() < times[fold.validation].min()
        assert not set(groups[fold.training]) & set(groups[fold.validation])


@pytest.mark.parametrize("sites", [2, 6])
def test_each_of_a_few_large_groups_is_tested(quick_recipe, sites):
    table = table_of(np.random.default_rng(0), 240, "binary").with_columns(
        shop=np.arange(240) % sites
    )
    result = steelyard.fit(table, recipe=quick_recipe(), group="shop")
    assert (result.split.outer_folds, result.scored_rows) == (min(sites, 5), 240)


def test_a_random_split_cannot_be_by_group():
    with pytest.raises(InputError, match="split='random' and `group` cannot be used together"):
        steelyard.split("sample:iris", "target", split="random", group="target")
