"""Values published with the public data, each to its printed digits (twelve at most)."""

import polars as pl
import pytest

import steelyard


def assert_printed(found, printed):
    digits = min(len(printed.partition(".")[2]), 12)
    assert found == pytest.approx(float(printed), abs=0.51 * 10**-digits)


def assert_metrics(result, **printed):
    for name, value in printed.items():
        assert_printed(result.metrics[name].value, value)


@pytest.mark.parametrize(
    ("column", "area"),
    [("s100b", "0.731368563685637"), ("ndka", "0.611957994579946"), ("wfns", "0.823678861788618")],
)
def test_asah_areas(data, column, area):
    result = steelyard.score(data / "scores_asah.csv", "outcome", score=column)
    assert result.positive == "Poor"
    assert_metrics(result, roc_auc=area, **({"ks": "0.439702"} if column == "s100b" else {}))


def test_asah_plain_delong_interval(data):
    result = steelyard.score(
        data / "scores_asah.csv", "outcome", score="ndka", auc_interval="plain"
    )
    assert_printed(result.metrics["roc_auc"].low, "0.501244999271703")
    assert_printed(result.metrics["roc_auc"].high, "0.722670989888189")


@pytest.mark.parametrize(
    ("a", "b", "z", "p"),
    [
        ("wfns", "s100b", "2.20898359144091", "0.0271757822291882"),
        ("wfns", "ndka", "2.79777591868904", "0.00514557970691098"),
        ("ndka", "s100b", "-1.39077002573558", "0.164295175223054"),
    ],
)
def test_asah_paired_delong(data, a, b, z, p):
    [found] = steelyard.compare(data / "scores_asah.csv", "outcome", score=[a, b]).comparisons
    assert_printed(found.p, p)
    assert_printed(found.difference / (found.high - found.difference) * 1.959963984540054, z)


def test_two_class(data):
    columns = {"pred": "predicted", "proba": ["Class1", "Class2"], "positive": "Class1"}
    assert_metrics(
        steelyard.score(data / "scores_two_class.csv", "truth", **columns),
        roc_auc="0.9393138573899673",
        average_precision="0.9465570239988341",
        log_loss="0.3283096498853139",
        precision="0.8194945848375451",
        recall="0.8798449612403101",
        f1="0.8485981308411216",
        mcc="0.6768475603492129",
        cohen_kappa="0.674876372744204",
        accuracy="0.838",
    )


def test_multiclass(data):
    columns = {"pred": "pred", "proba": ["L", "VF", "F", "M"], "order": "VF,F,M,L"}
    assert_metrics(
        steelyard.score(data / "scores_multiclass_hpc.csv", "obs", **columns),
        log_loss="0.8021367509155384",
        macro_precision="0.6314220024637845",
        macro_recall="0.5603396425279665",
        macro_f1="0.5704512090730992",
        weighted_f1="0.6857986836396771",
        micro_f1="0.7086818575137006",
        mcc="0.5153081350747803",
        roc_auc="0.8692636277122696",
        hand_till_auc="0.8288674724037483",
        cohen_kappa="0.5082484284444567",
        linear_kappa="0.5933028718427962",
        quadratic_kappa="0.6918924408873233",
    )


def test_solubility(data):
    result = steelyard.score(
        data / "scores_regression_solubility.csv", "solubility", pred="prediction"
    )
    assert_metrics(result, rmse="0.722", mae="0.545")
    assert_printed(result.metrics["pearson"].value ** 2, "0.879")


def test_fleiss(data):
    result = steelyard.agree(data / "agree_fleiss1971.csv")
    assert_metrics(result, fleiss_kappa="0.4302445")
    assert_printed(result.fleiss_z, "17.65183")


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
