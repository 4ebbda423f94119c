"""Values published with the public data, each to its printed digits (twelve at most)."""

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
