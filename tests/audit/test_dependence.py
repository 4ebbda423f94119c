"""Dependent rows choose the split, and independent ones never do."""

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


@pytest.mark.parametrize("versions", [1, 2])
def test_mere_order_is_tested_in_blocks_and_never_called_time(versions):
    table = river(np.random.default_rng(1)).with_columns(
        version=pl.format("v{}", pl.int_range(500) * versions // 500)
    )
    split, found = audit(table)
    assert list(found) == ["row-order"]
    assert is_apart(split.with_columns(fold=0), np.arange(500) // 10)
    assert split.equals(audit(table, split="blocks")[0])
    # Blocks are only tested on: the folds, which choose the model, are dealt at random.
    assert not is_apart(split, np.arange(500) // 10)


def test_order_that_the_coordinates_explain_is_only_sorted():
    rng = np.random.default_rng(0)
    north, east = np.sort(rng.uniform(0, 9, 600)), rng.uniform(0, 9, 600)
    price = 3 * np.sin(north) + east / 3 + rng.normal(0, 0.5, 600)
    table = pl.DataFrame({"north": north.round(3), "east": east.round(3), "y": price})
    assert audit(table)[0].equals(audit(table, split="random")[0])


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("by", ["y", "area", "place"])
def test_a_sorted_file_is_no_timeline_and_a_place_is_no_subject(by, numbered):
    rng = np.random.default_rng(0)
    place, area = rng.integers(25, size=600), rng.lognormal(4, 0.4, 600).round(1)
    price = area**1.5 / 100 + rng.normal(0, 3, 25)[place] + rng.normal(size=600)
    table = pl.DataFrame({"place": [f"区{n}" for n in place], "area": area, "y": price}).sort(by)
    found = audit(table.with_row_index("no", 1) if numbered else table)[1]
    assert list(found) == ["recurring-category"] + ["ids-left-out"] * numbered


def test_readings_that_drift_through_runs_of_classes_are_tested_in_blocks():
    state, noise = np.arange(1200) // 40 % 2, np.random.default_rng(0).normal(size=1200)
    table = pl.DataFrame({"x": state + noise.cumsum() / 5, "y": state})
    assert list(audit(table)[1]) == ["row-order"]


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
    table = table.with_columns(u=pl.format("u{}", "u"), i=pl.format("i{}", "i"))
    assert list(audit(table)[1]) == ["recurring-category"]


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
    result = steelyard.fit(table, "y", recipe=recipe, test_share=0.2)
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


def purchases(rng, name, label):
    """Forty buyers with tastes of their own, in no order."""
    who = rng.permutation(np.repeat(np.arange(40), 25))
    price = rng.normal(size=1000).round(2)
    y = rng.normal(0, 2, 40)[who] - price + rng.normal(size=1000)
    return pl.DataFrame({name: [label(each) for each in who], "price": price, "y": y})


@pytest.mark.parametrize(
    ("name", "label", "is_subject"),
    [
        ("household", int, True),
        ("id", int, True),
        ("客户编号", "K{:03}".format, True),
        ("respondent", lambda n: "abcdefg"[n % 7] + "hijklm"[n // 7], True),
        ("city", "C{:03}".format, False),
        ("门店", lambda n: "东南西北中前后"[n % 7] + "街路巷桥门口"[n // 7], False),
        ("v1", lambda n: "abcdefg"[n % 7] + "hijklm"[n // 7], False),
    ],
)
def test_codes_are_subjects_and_words_recur_unless_the_name_says_otherwise(name, label, is_subject):
    found = audit(purchases(np.random.default_rng(0), name, label))[1]
    code = "repeated-subject" if is_subject else "recurring-category"
    assert {each: found[each].columns for each in found} == {code: (name,)}


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_the_subject_is_its_code_and_not_a_trait_that_groups_alike(order):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(90), 6)
    columns = {"reached": rng.choice(np.arange(6000, 8800), 90, replace=False)[who], "c1": who + 11}
    table = pl.DataFrame(dict([*columns.items()][order])).with_columns(
        age=rng.integers(20, 60, 540), y=rng.normal(size=90)[who] + rng.normal(0, 0.5, 540)
    )
    assert audit(table)[1]["repeated-subject"].columns == ("c1",)


def test_codes_with_a_counter_of_visits_are_subjects_in_any_order():
    rng, (cow, week) = np.random.default_rng(0), np.indices((60, 19)).reshape(2, -1)
    y = rng.normal(size=60)[cow] + rng.normal(size=len(cow)) + np.log(week + 1)
    table = pl.DataFrame({"c1": [f"B{n:02}" for n in cow], "c2": week, "y": y})
    assert audit(table[rng.permutation(len(y))])[1]["repeated-subject"].columns == ("c1",)


def test_a_short_table_is_split_by_a_column_that_is_named_for_people():
    table = pupils(np.random.default_rng(0), 20).rename({"k": "pupil"})
    assert is_apart(audit(table)[0].with_columns(fold=0), table["pupil"])


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("clock", ["year and month", "quarter", "year"])
def test_many_series_are_tested_on_their_latest_periods(clock, shuffled):
    rng = np.random.default_rng(0)
    city, period = np.repeat(np.arange(12), 40), np.tile(np.arange(40), 12)
    columns = {
        "year and month": {"year": 2015 + period // 12, "month": period % 12 + 1},
        "quarter": {"when": [f"{2010 + n // 4} Q{n % 4 + 1}" for n in period]},
        "year": {"年份": 1980 + period},
    }[clock]
    level = 50 * rng.random((12, 1)) + rng.normal(size=(12, 40)).cumsum(axis=1)
    table = pl.DataFrame({"c": np.array(list("abcdefghijkl"))[city], **columns, "y": level.ravel()})
    order = rng.permutation(480) if shuffled else np.arange(480)
    split, found = audit(table[order])
    assert found["timeline"].columns == tuple(columns)
    assert "repeated-subject" not in found
    assert ((split["split"] == "test").to_numpy() == (period[order] >= 32)).all()


def test_a_majority_that_lies_along_a_curve_is_not_taken_for_made():
    rng = np.random.default_rng(0)
    is_rare, wage = rng.random(1500) < 0.2, rng.lognormal(6, 0.4, 1500).round(1)
    weight = np.where(is_rare, rng.uniform(1, 9e4, 1500), rng.integers(1, 120, 1500) * 731.7)
    table = pl.DataFrame({"wage": wage, "log": np.log(wage), "weight": weight, "y": is_rare})
    assert audit(table)[0]["split"].null_count() == 0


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


def test_a_series_with_a_season_and_no_trend_is_split_by_time():
    sales = np.tile([5, 9, 9, 5], 15) + np.random.default_rng(0).normal(size=60)
    quarters = [f"{2005 + n // 4}Q{n % 4 + 1}" for n in range(60)]
    assert "timeline" in audit(pl.DataFrame({"quarter": quarters, "y": sales}))[1]


def test_the_date_of_something_that_seldom_happens_is_no_time():
    rng = np.random.default_rng(0)
    has_claim = rng.random(500) < 0.4
    table = plain(rng, 500).with_columns(
        claimed=pl.when(pl.Series(has_claim)).then(DAYS),
        y=pl.col("a") + has_claim * np.linspace(2, 9, 500) + rng.normal(size=500),
    )
    assert "timeline" not in audit(table)[1]


YEAR_AND_DAY = {"year": DAYS.dt.year(), "day_of_year": DAYS.dt.ordinal_day()}


@pytest.mark.parametrize("time", [None, "year + day_of_year", "year+day_of_year"])
def test_a_year_and_its_day_are_one_time(time):
    table = river(np.random.default_rng(1)).with_columns(**YEAR_AND_DAY)
    assert audit(table, time=time)[0]["split"].to_list() == ["train"] * 400 + ["test"] * 100


@pytest.mark.parametrize("time", ["month + year", "date + month"])
def test_columns_that_are_no_year_with_its_parts_are_refused_as_time(time):
    table = river(np.random.default_rng(1)).with_columns(
        year=DAYS.dt.year(), month=DAYS.dt.month(), date=DAYS
    )
    with pytest.raises(steelyard.InputError, match="is no year with its parts"):
        audit(table, time=time)


@pytest.mark.parametrize("rows_a_day", [1.2, 2, 5])
def test_a_leak_is_not_taken_for_a_series(rows_a_day, quick_recipe):
    table = plain(np.random.default_rng(0), 600).with_columns(
        day=DAYS.gather((np.arange(600) // rows_a_day).astype(int)),
        status=pl.when("y").then(pl.lit("back")).otherwise(pl.lit("kept")),
    )
    result = steelyard.fit(table, "y", time="day", recipe=quick_recipe())
    assert codes(result)["leak"].columns == ("status",)
    assert result.guessing.value < 0.7
