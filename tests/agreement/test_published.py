"""Values published with the public data, each to its printed digits (twelve at most)."""

import polars as pl
import pytest

import steelyard


def assert_metrics(result, **printed):
    for name, value in printed.items():
        digits = min(len(value.partition(".")[2]), 12)
        assert result.metrics[name].value == pytest.approx(float(value), abs=0.51 * 10**-digits)


def test_fleiss(data):
    result = steelyard.agree(data / "agree_fleiss1971.csv")
    assert_metrics(result, fleiss_kappa="0.4302445")
    assert result.fleiss_z == pytest.approx(17.65183, abs=0.51e-5)


def test_krippendorff(data):
    path = data / "agree_krippendorff.csv"
    assert_metrics(
        steelyard.agree(path),
        krippendorff_alpha="0.74342",
        gwet_ac1="0.77544",
        fleiss_kappa="0.76117",
        percent_agreement="0.8181818",
    )
    assert_metrics(steelyard.agree(path, level="ordinal"), krippendorff_alpha="0.8154")
    assert_metrics(steelyard.agree(path, level="interval"), krippendorff_alpha="0.8491")


def test_shrout_and_fleiss(data):
    result = steelyard.agree(data / "agree_shrout_fleiss1979.csv")
    for name, published in {
        "icc1": "0.17 -0.13 0.72",
        "icc2": "0.29 0.02 0.76",
        "icc3": "0.71 0.34 0.95",
        "icc1k": "0.44 -0.88 0.91",
        "icc2k": "0.62 0.07 0.93",
        "icc3k": "0.91 0.68 0.99",
    }.items():
        score = result.metrics[name]
        assert f"{score.value:.2f} {score.low:.2f} {score.high:.2f}" == published


@pytest.mark.parametrize(
    ("group", "kappa"),
    [(1, "0.19762597248876537"), (2, "0.7780866026522338"), (3, "0.1476217606352577")],
)
def test_rottger(data, group, kappa):
    path = data / f"agree_rottger_g{group}_long.csv"
    assert_metrics(
        steelyard.agree(path, item="item", rater="rater", label="label"), fleiss_kappa=kappa
    )


def test_repeated_ratings(data):
    result = steelyard.agree(data / "agree_anesthesia_long.csv")
    assert (result.items, result.ratings, len(result.raters)) == (45, 315, 5)
    assert "repeated-ratings" in {each.code for each in result.findings}
    firsts = pl.read_csv(data / "agree_anesthesia_long.csv").pivot(
        "rater", index="item", aggregate_function="first"
    )
    assert steelyard.agree(firsts).metrics == result.metrics
