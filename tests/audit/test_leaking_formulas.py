import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.audit.leaks.formulas import computing_sets

ROWS = 600


def to_go(y, **columns):
    numbers = {name: np.asarray(each, dtype=float) for name, each in columns.items()}
    return sorted(name for _, names in computing_sets(numbers, y * 1.0) for name in names)


def flats(seed=0):
    rng = np.random.default_rng(seed)
    area = rng.uniform(35, 220, ROWS).round(1)
    return area, (area * rng.lognormal(1, 0.3, ROWS)).round(), rng.integers(1, 30, ROWS)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "derive",
    [
        lambda price, area: (1e4 * price / area).round(),
        lambda price, area: (price / area).round(2),
        lambda price, area: price / area,
        lambda price, area: (area / price).round(4),
        lambda price, area: price + area,
    ],
)
def test_only_the_derived_column_goes_whatever_its_name(derive, seed):
    area, price, floor = flats(seed)
    assert to_go(price, a=area, b=derive(price, area), c=floor) == ["b"]
    assert to_go(price, b=area, a=derive(price, area), c=floor) == ["a"]


def test_a_few_mistyped_rows_hide_nothing():
    area, price, floor = flats()
    rate = (1e4 * price / area).round()
    rate[::150] += 9000
    assert to_go(price, area=area, rate=rate, floor=floor) == ["rate"]


def test_the_numerator_of_a_rate_goes():
    rng = np.random.default_rng(0)
    views = rng.integers(200, 5000, ROWS)
    clicks = rng.binomial(views, rng.uniform(0.05, 0.4, ROWS))
    assert to_go((clicks / views).round(4), clicks=clicks, views=views) == ["clicks"]


def test_one_of_unrelated_parts_goes_and_all_of_related_ones():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(1, 99, (3, ROWS))
    assert to_go(a + 2 * b, a=a, b=b, c=c) == ["b"]
    assert to_go(a * b, a=a, b=b, c=c) in (["a"], ["b"])
    assert to_go(a + 2 * b + rng.normal(size=ROWS).round(2), a=a, b=b, c=c) == []
    total = rng.lognormal(7, 1, ROWS).round()
    paid = (total * rng.uniform(0.2, 0.8, ROWS)).round()
    assert to_go(total, paid=paid, owed=total - paid, c=c) == ["owed", "paid"]


@pytest.mark.parametrize("with_total", [False, True])
def test_the_votes_behind_a_mean_are_found_without_their_names(with_total):
    rng = np.random.default_rng(0)
    votes = rng.multinomial(
        rng.lognormal(7, 1, ROWS).astype(int), rng.dirichlet([3, 5, 8, 6], ROWS)
    )
    mean = (votes @ [1, 2, 3, 4] / votes.sum(axis=1)).round(2)
    columns = dict(zip(["poor", "fair", "good", "best"], votes.T, strict=True))
    others = {"pages": rng.integers(50, 900, ROWS)} | ({"all": votes.sum(1)} if with_total else {})
    assert to_go(mean, **columns, **others) == sorted(columns)


def test_the_finding_names_the_column_that_stays():
    area, price, floor = flats()
    table = pl.DataFrame(
        {"area": area, "floor": floor, "rate": (price / area).round(3), "y": price}
    )
    [finding] = [each for each in steelyard.inspect(table, "y").findings if each.code == "leak"]
    assert finding.columns == ("rate",)
    assert "together with 'area'" in finding.message.say("en")
