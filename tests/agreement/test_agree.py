import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import InputError


def agree(*raters, **options):
    return steelyard.agree(pl.DataFrame(dict(zip("ABC", raters, strict=False))), **options)


def value(result, name):
    return result.metrics[name].value


def test_one_category():
    result = agree([1] * 5, [1] * 5)
    assert value(result, "percent_agreement") == 1
    assert result.metrics["cohen_kappa"].reason.en == "only one category was used"
    assert "only one category was used" in result.to_html()


def test_distances_are_the_scales():
    assert value(agree([1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]), "quadratic_kappa") == pytest.approx(
        0.4231, abs=1e-4
    )


def test_words_need_an_order():
    raters = list("低低中中高高"), list("低中中高高中")
    assert value(agree(*raters, order="低,中,高"), "quadratic_kappa") == pytest.approx(
        0.5714, abs=1e-4
    )
    assert value(agree(*raters), "quadratic_kappa") is None
    with pytest.raises(InputError, match="`order`"):
        agree(*raters, level="ordinal")
    with pytest.raises(InputError, match=r"Row 5 .* unknown label '高'"):
        agree(*raters, order="低,中")


def test_a_blank_is_not_a_category_and_perfection_keeps_an_interval():
    full = [1, 1, 2, 2, 1, 2]
    kappa = agree(full, [1, 1, 2, 2, None, None], full).metrics["fleiss_kappa"]
    assert kappa.low < kappa.value == kappa.high == 1


def test_the_kappa_paradox_is_explained():
    result = agree(["yes"] * 19 + ["no"], ["yes"] * 18 + ["no", "yes"])
    found = [value(result, name) for name in ("percent_agreement", "cohen_kappa", "gwet_ac1")]
    assert found == pytest.approx([0.9, -0.0526, 0.8895], abs=1e-4)
    assert "because 'yes' has 95% of the ratings" in result.to_text()


def test_correlated_raters_who_never_agree():
    result = agree([0.5, 1.6, 2.5, 2.5, 2.4], [1.5, 2.6, 3.5, 3.5, 3.4])
    assert (value(result, "pearson"), value(result, "concordance")) == pytest.approx(
        (1, 0.5471), abs=1e-4
    )
    assert result.offset.value == pytest.approx(1)
    assert "'B' rates 1 higher than 'A'" in result.to_text()
    assert result.consensus["mean"]["label"].to_list() == pytest.approx([1, 2.1, 3, 3, 2.9])


@pytest.fixture(scope="module")
def crowd(orders):
    """Two careful raters, two careless ones, and one who answers at random."""
    rng, truth = np.random.default_rng(0), orders["multiclass"].to_numpy()
    raters = {
        name: np.where(
            rng.random(len(truth)) < care, truth, rng.choice(np.unique(truth), len(truth))
        )
        for name, care in {"甲": 0.95, "乙": 0.95, "丙": 0.5, "丁": 0.5, "戊": 0}.items()
    }
    return orders.select("序号", "note").with_columns(**raters)


def test_wide_and_long_tables_agree(crowd):
    long = (
        crowd.unpivot(index=["序号", "note"], variable_name="who")
        .with_row_index()
        .filter(pl.col("index") % 7 > 0)
    )
    wide = long.pivot("who", index=["序号", "note"], values="value").sort("序号")
    ours = steelyard.agree(long.sort("序号"), item="序号", rater="who", label="value")
    theirs = steelyard.agree(wide)
    assert [value(ours, name) for name in ours.metrics] == pytest.approx(
        [value(theirs, name) for name in ours.metrics]
    )
    assert ours.consensus["majority"].equals(theirs.consensus["majority"])


def test_the_random_rater_stands_apart(crowd):
    result = steelyard.agree(crowd)
    assert [each.name for each in result.raters if each.stands_apart] == ["戊"]
    assert max(result.pairs, key=lambda pair: pair.value).b == "乙"
    assert len(result.disputed[0].votes) == 3
    assert result.disputed[0].context.startswith("这家的")


@pytest.mark.slow
def test_fit_trains_on_the_consensus(crowd, orders, tmp_path, quick_recipe):
    result = steelyard.agree(crowd, out=tmp_path)
    right = {how: (t["label"] == orders["multiclass"]).sum() for how, t in result.consensus.items()}
    assert right["dawid-skene"] > max(right["majority"], 0.94 * 240)
    for method in result.consensus:
        fit = steelyard.fit(tmp_path / f"consensus-{method}.csv", "label", recipe=quick_recipe())
        assert fit.model.inputs == ["note"]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"A": [1, 2]}, {}, "two raters"),
        ({"A": [1, None], "B": [None, 2]}, {}, "No item has ratings from two"),
        ({"A": [1, 2], "B": [1, 2]}, {"rater": "A"}, "`item`, `rater` and `label` together"),
        ({"item": [1, None], "rater": ["a", "b"], "label": [1, 2]}, {}, "Row 2 .* names no item"),
    ],
)
def test_bad_tables(columns, options, message):
    with pytest.raises(InputError, match=message):
        steelyard.agree(pl.DataFrame(columns), **options)


MARKS = {"a": [1, 2, 3, 4, 5, 3, 2, 4], "b": [1, 2, 3, 5, 5, 3, 1, 4]}


@pytest.mark.parametrize(
    "more",
    [
        {"patient": [1041, 1377, 1502, 1688, 2010, 2204, 2391, 2750]},
        {"Units": [1, 2, None, 4, 5, 6, 7, 8]},
        {"平均分": [1.0, 2, 3, 4.5, 5, 3, 1.5, 4]},
    ],
)
def test_ids_and_totals_are_not_raters(more):
    assert [each.name for each in steelyard.agree(pl.DataFrame(more | MARKS)).raters] == ["a", "b"]


@pytest.mark.parametrize(
    "columns",
    [
        MARKS | {"age": [30, 41, 30, 52, 28, 41, 66, 35]},
        MARKS | {"c": list("xyxyxyxy"), "d": list("xyxyxyxx")},
        {"item": [1, 1, 2, 2], "annotator": [1, 2, 1, 2], "label": [1, 1, 2, 2]},
    ],
)
def test_unclear_raters_are_asked_for(columns):
    with pytest.raises(InputError, match="`column`"):
        steelyard.agree(pl.DataFrame(columns))


def test_a_judge_who_ranks_in_order_is_a_rater():
    assert len(agree(range(1, 9), [2, 1, 3, 4, 6, 5, 7, 8], [1, 3, 2, 4, 5, 6, 8, 7]).raters) == 3


def test_na_from_r_and_booleans():
    assert (
        value(agree(["yes", "no", "NA"], ["yes", "NA", "no"], ["NA", "no", "no"]), "gwet_ac1") == 1
    )
    assert value(agree([True, False, True], [1, 0, 1]), "cohen_kappa") == 1


def test_marks_that_never_repeat_are_amounts():
    result = agree([70, 85, 90, 60, 75, 88, 92, 66], [72, 83, 91, 62, 74, 86, 95, 65])
    assert (result.level, value(result, "krippendorff_alpha") > 0.98) == ("interval", True)


def test_a_negative_icc_stays_finite():
    result = agree([1, 2, 3, 1, 3, 2], [2, 1, 3, 3, 1, 3], level="ordinal")
    assert result.metrics["icc2k"].low >= min(-1, value(result, "icc2k"))
