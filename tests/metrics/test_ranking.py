import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard.metrics import predictions, ranking, searching, weighting

SCORES = st.lists(st.integers(-6, 6).map(lambda n: n / 4), max_size=30)


@given(SCORES, SCORES.filter(len))
def test_searches_agree_with_numpys(values, edges):
    values, edges = np.array(values), np.sort(edges)
    with pytest.MonkeyPatch.context() as small:
        small.setattr(searching, "_AT_ONCE", 3)
        small.setattr(searching, "_CELLS", 7)
        among = searching.places_among(edges, values)
        below, through = searching.below_and_through(ordered := np.sort(values), edges)
    assert np.array_equal(among, edges.searchsorted(values, "right"))
    assert np.array_equal(below, ordered.searchsorted(edges))
    assert np.array_equal(through, ordered.searchsorted(edges, "right"))


@given(SCORES, SCORES)
def test_the_thresholds_are_the_positives_and_the_lowest_of_each_run(positives, negatives):
    scores = np.array(positives + negatives)
    with pytest.MonkeyPatch.context() as small:
        small.setattr(ranking, "_STRETCH", 4)
        ranked = ranking.Ranking(np.arange(len(scores)) < len(positives), scores)
        thresholds = ranked.thresholds.tolist()
    lowest = (min((n for n in negatives if n > p), default=None) for p in [-np.inf, *positives])
    assert thresholds == sorted({*positives, *lowest} - {None}, reverse=True)
    assert ranked.counts.hits.tolist() == [sum(p >= t for p in positives) for t in thresholds]
    alarms = [sum(n >= t for n in negatives) for t in thresholds]
    assert ranked.counts.false_alarms.tolist() == alarms


def figures_in(value):
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [leaf for each in inner for leaf in figures_in(each)]
    return [value] * isinstance(value, float)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_score_does_not_depend_on_how_much_is_worked_on_at_once(weight, monkeypatch):
    rng = np.random.default_rng(0)
    proba = rng.random(3000).round(3)
    table = pl.DataFrame({"y": rng.random(3000) < proba, "p": proba, "w": rng.random(3000)})

    def scored():
        return figures_in(steelyard.score(table, "y", proba="p", weight=weight).to_dict())

    whole = scored()
    monkeypatch.setattr(ranking, "_STRETCH", 50)
    monkeypatch.setattr(searching, "_CELLS", 900)
    for module in (predictions, weighting):
        monkeypatch.setattr(module, "_ROWS_AT_ONCE", 70)
    assert scored() == pytest.approx(whole, rel=1e-12)
