"""Dependent rows choose the split, by their values alone, and independent ones never do."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.audit.dependence.near_rows import near_rows
from steelyard.core.messages import Advice
from steelyard.schema.measured import Measured


def plain(rng, rows, cut=0.0):
    x = rng.normal(size=(rows, 4))
    y = x[:, 0] + 1.5 * rng.normal(size=rows) > cut
    return pl.DataFrame(x.round(4), schema=["a", "b", "c", "d"]).with_columns(y=y)


def pupils(rng, count=150, tests=4):
    """Their height and their way to school give them away."""
    who = np.repeat(np.arange(count), tests)
    return pl.DataFrame(
        {
            "k": rng.choice(10**6, count, replace=False)[who],
            "cm": rng.normal(150, 10, count).round(1)[who],
            "km": rng.integers(1, 60, count)[who],
            "sleep": rng.normal(8, 1, len(who)).round(2),
            "y": rng.normal(70, 10, count)[who] + rng.normal(0, 3, len(who)),
        }
    )


def river(rng, days=500):
    rain = rng.normal(size=days)
    return pl.DataFrame({"rain": rain.round(3), "y": rng.normal(size=days).cumsum() + rain})


DAYS = pl.Series(np.datetime64("2021-03-01") + np.arange(500))


def codes(result):
    return {each.code: each for each in result.findings}


def audit(table, **options):
    """The split's table, and what the audit said."""
    result = steelyard.split(table, "y", **options)
    return result.table, codes(result)


def is_apart(table, groups):
    sides = (
        table.with_columns(group=groups).group_by("group").agg(pl.col("split", "fold").n_unique())
    )
    return sides["split"].max() == sides["fold"].max() == 1


@pytest.mark.parametrize("way", ["named", "dropped", "unnamed", "text"])
def test_a_subjects_rows_stay_together(way):
    table = pupils(np.random.default_rng(0)).sample(fraction=1, shuffle=True, seed=0)
    given = {"unnamed": table.drop("k"), "text": table.with_columns(k=pl.format("P-{}", "k"))}
    split, found = audit(given.get(way, table), drop="k" if way == "dropped" else None)
    assert set(found["repeated-subject"].columns) == ({"cm", "km"} if way == "unnamed" else {"k"})
    assert is_apart(split, table["k"])


@pytest.mark.parametrize("noise", [0.003, 0.05])
def test_rows_copied_with_noise_stay_together(noise):
    rng = np.random.default_rng(0)
    table = pl.concat([plain(rng, 200)] * 3)
    table = table.with_columns(pl.col(name) + rng.normal(0, noise, 600) for name in "abcd")
    split, found = audit(table)
    assert found["repeated-subject"].columns == ()
    sides = (
        split.with_columns(of=np.arange(600) % 200).group_by("of").agg(pl.col("split").n_unique())
    )
    assert (sides["split"] == 1).mean() > 0.95


@pytest.mark.parametrize("dimensions", [2, 5, 30])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_independent_rows_are_not_near_whatever_their_density(dimensions, draw):
    values = getattr(np.random.default_rng(0), draw)(size=(dimensions, 1500))
    columns = [Measured("x", "number", x.argsort().argsort(), x, x.view(np.uint64)) for x in values]
    assert near_rows(columns) is None


CLOCKS = {
    "dates": {"t": DAYS},
    "seconds": {"t": DAYS.dt.epoch("s")},
    "digits": {"t": DAYS.dt.strftime("%Y%m%d").cast(int)},
    "serial": {"t": DAYS.dt.epoch("d") + 25_569.25},
    "parts": {"p": DAYS.dt.day(), "q": DAYS.dt.month(), "r": DAYS.dt.year()},
    "months": {
        "t": pl.date_range(date(1975, 1, 1), date(2016, 8, 1), "1mo", eager=True).dt.strftime(
            "%b %Y"
        )
    },
    "weeks": {"t": DAYS.dt.strftime("%G-W%V")},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_latest_rows_are_the_test_however_time_is_written(clock):
    table = river(np.random.default_rng(1)).with_columns(**CLOCKS[clock])
    order = np.random.default_rng(0).permutation(500)
    split, found = audit(table[order])
    assert set(found["timeline"].columns) == set(CLOCKS[clock])
    tested = (split["split"] == "test").to_numpy()
    assert order[tested].min() > order[~tested].max()


def test_the_order_of_the_file_may_be_time():
    split, found = audit(river(np.random.default_rng(1)))
    assert found["timeline"].columns == ()
    assert split["split"].to_list() == ["train"] * 400 + ["test"] * 100


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("by", ["y", "area", "place"])
def test_a_sorted_file_is_no_timeline_and_a_place_is_no_subject(by, numbered):
    rng = np.random.default_rng(0)
    place, area = rng.integers(25, size=600), rng.lognormal(4, 0.4, 600).round(1)
    price = area**1.5 / 100 + rng.normal(0, 3, 25)[place] + rng.normal(size=600)
    table = pl.DataFrame({"place": [f"区{n}" for n in place], "area": area, "y": price}).sort(by)
    found = audit(table.with_row_index("no", 1) if numbered else table)[1]
    assert list(found) == ["ids-left-out"] * numbered


@pytest.mark.parametrize("drifts", [False, True])
def test_blocks_of_classes_are_time_only_if_the_readings_drift_within_them(drifts):
    rng = np.random.default_rng(0)
    state, noise = np.arange(1200) // 40 % 2, rng.normal(size=1200)
    table = pl.DataFrame({"x": state + (noise.cumsum() / 5 if drifts else noise), "y": state})
    assert ("timeline" in audit(table)[1]) == drifts


def test_a_name_that_is_drawn_again_and_again_stays_a_category():
    rng = np.random.default_rng(0)
    shop = rng.integers(400, size=1000)
    table = pl.DataFrame({"shop": [f"s{n}" for n in shop], "x": rng.random(1000), "y": shop % 2})
    assert list(audit(table)[1]) == ["recurring-category"]


def test_users_and_items_recur():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(120), 8)
    item = np.concatenate([rng.choice(60, 8, replace=False) for _ in range(120)])
    rating = rng.normal(size=120)[user] + rng.normal(size=60)[item] + rng.normal(0, 0.3, 960)
    table = pl.DataFrame(
        {"u": user, "i": item, "age": rng.integers(18, 70, 120)[user], "y": rating}
    )
    assert not audit(table.with_columns(u=pl.format("u{}", "u"), i=pl.format("i{}", "i")))[1]


@pytest.mark.parametrize("way", ["between", "repeated", "rounded and appended"])
def test_oversampled_rows_are_neither_trained_nor_tested_on(way):
    rng = np.random.default_rng(0)
    real = plain(rng, 600, cut=2.2)
    rare = real.filter("y").drop("y").to_numpy()
    nearest = np.linalg.norm(rare[:, None] - rare, axis=2).argsort(axis=1)[:, 1:4]
    a = rng.integers(len(rare), size=300)
    step = rng.random((300, 1)) * (way != "repeated")
    made = rare[a] + step * (rare[nearest[a, rng.integers(3, size=300)]] - rare[a])
    made = pl.DataFrame(made.round(1 if "rounded" in way else 4), schema=list("abcd"))
    table = pl.concat([real, made.with_columns(y=True)])
    order = np.arange(900) if "appended" in way else rng.permutation(900)
    split, found = audit(table[order])
    left_out = split["split"].is_null().to_numpy()
    assert "oversampled" in found
    assert 290 <= left_out.sum() <= 300
    assert split.filter(~left_out).join(real, on=list("abcd"), how="anti").height <= 10
    assert audit(table[order], split="random")[0]["split"].null_count() == 0


@pytest.mark.parametrize("seed", range(12))
def test_independent_rows_keep_the_random_split(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(100, 900))
    table = plain(rng, rows, cut=seed % 3).with_columns(
        pl.col("a").round(seed % 4),
        kind=rng.choice(list("pqrstuvw"), rows),
        count=rng.poisson(20, rows),
        day=np.datetime64("2020-01-01") + np.sort(rng.integers(400, size=rows)),
    )
    assert audit(table)[0].equals(audit(table, split="random")[0])


@pytest.mark.slow
def test_the_headline_holds_on_new_subjects_and_the_flattered_one_stands_beside_it(csv_file):
    rng = np.random.default_rng(0)
    recipe = csv_file('format = 1\n[[candidates]]\nlearner = "forest"\ngrid.trees = 30', "r.toml")
    table, fresh = pupils(rng), pupils(rng, 1000, 1)
    result = steelyard.fit(table, "y", recipe=recipe)
    truth = float(np.sqrt(((result.model.predict(fresh)["prediction"] - fresh["y"]) ** 2).mean()))
    assert result.metrics["rmse"].low < truth < result.metrics["rmse"].high
    assert result.random_split.metrics["rmse"].value < 0.6 * truth
    assert (result.split.group, result.split.audited) == ("k", True)
    assert "k" not in result.model.inputs
    assert codes(result)["repeated-subject"].advice == (Advice("split", "random"),)
    tested = steelyard.split(table, "y").table.with_row_index(offset=1).filter(split="test")
    assert tested["index"].to_list() == result.test_predictions["row"].to_list()

    overruled = steelyard.fit(table, "y", recipe=recipe, split="random")
    assert (overruled.split.group, overruled.random_split) == (None, None)
    assert overruled.metrics["rmse"].high < truth
    assert codes(overruled)["repeated-subject"].severity == "warning"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "code", "place"),
    [
        ("parkinsons_updrs", "total_UPDRS", "repeated-subject", 1),
        ("bike_hours", "cnt", "timeline", 1),
    ],
)
def test_real_tables_with_their_names_taken_away(data, name, target, code, place):
    table = steelyard.read(data / f"{name}.csv.gz")
    names = {old: "y" if old == target else f"c{at}" for at, old in enumerate(table.columns, 1)}
    assert audit(table.rename(names))[1][code].columns == (f"c{place}",)


def test_time_goes_on_within_the_versions_of_a_log():
    table = river(np.random.default_rng(1)).with_columns(version=np.repeat(["v1", "v2"], 250))
    assert audit(table)[0]["split"].to_list() == ["train"] * 400 + ["test"] * 100


def test_a_quarter_can_be_named_as_the_time():
    table = river(np.random.default_rng(1), 40).with_columns(
        t=pl.Series([f"Q{n % 4 + 1} {2000 + n // 4}" for n in range(40)])
    )
    assert audit(table, time="t")[0]["split"].to_list() == ["train"] * 32 + ["test"] * 8


@pytest.mark.parametrize("rare", ["obeys a formula", "has few possible rows"])
def test_a_class_that_is_regular_by_nature_is_not_taken_for_made(rare):
    rng = np.random.default_rng(0)
    is_rare, (before, paid) = rng.random(1200) < 0.15, rng.lognormal(6, 1, (2, 1200)).round(2)
    if rare == "obeys a formula":  # fraud empties the account
        paid = np.where(is_rare, before, paid)
    else:
        before, paid = np.where(is_rare, rng.integers(1, 6, (2, 1200)), [before, paid])
    table = pl.DataFrame({"before": before, "paid": paid, "after": before - paid, "y": is_rare})
    assert audit(table.drop("after") if "few" in rare else table)[0]["split"].null_count() == 0


def test_a_few_blanks_do_not_hide_oversampling():
    rng = np.random.default_rng(0)
    real = plain(rng, 600, cut=2.2)
    rare = real.filter("y").drop("y").to_numpy()
    a = rng.integers(len(rare), size=300)
    b = np.linalg.norm(rare[:, None] - rare, axis=2).argsort(axis=1)[a, 1]
    made = pl.DataFrame(rare[a] + rng.random((300, 1)) * (rare[b] - rare[a]), schema=list("abcd"))
    real = real.with_columns(real["a"].scatter(3, None), real["b"].scatter(9, None))
    table = pl.concat([real, made.with_columns(y=True)])[rng.permutation(900)]
    assert audit(table)[0]["split"].null_count() >= 290


def warned(table, **options):
    found = audit(table, **options)[1].values()
    return {each.code: each.advice for each in found if each.severity == "warning"}


def test_a_split_of_the_users_own_is_doubted_only_where_it_flatters():
    rng = np.random.default_rng(0)
    table = pupils(rng).with_columns(school=pl.col("k") % 40, turn=rng.permutation(600))
    assert warned(table, group="k") == warned(table, group="school") == {}
    doubt = {"repeated-subject": (Advice("group", "k"),)}
    assert warned(table, group="turn") == warned(table, time="turn") == doubt

    days = river(rng).with_columns(day=DAYS, gauge=rng.integers(40, size=500))
    assert warned(days, time="day") == warned(days, time="day", group="gauge") == {}
    assert warned(days, group="gauge") == {"timeline": (Advice("time", "day"),)}
