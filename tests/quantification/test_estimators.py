import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from steelyard.quantification.checked import rows_to_check, with_checked
from steelyard.quantification.label_shift import Reference


def marks(is_yes):
    return np.column_stack([~is_yes, is_yes]) * 1.0


def counted(*cells):
    """Rows of (is predicted yes, is yes), in the counts of no-no, no-yes, yes-no and yes-yes."""
    kinds = np.arange(4).repeat(cells)
    return kinds >= 2, kinds % 2 == 1


def test_labels_are_adjusted_as_rogan_and_gladen_do():
    predicted, truth = counted(90, 20, 10, 80)  # sensitivity 0.8 and specificity 0.9
    new = marks(np.arange(1000) < 240)
    found = Reference(marks(predicted), marks(truth), is_calibrated=False).shares_of(new)
    assert found.values == pytest.approx([0.8, 0.2])
    variance = (0.24 * 0.76 / 1000 + 0.2**2 * 0.16 / 100 + 0.8**2 * 0.09 / 100) / 0.7**2
    assert (found.high[1] - found.low[1]) / 2 == pytest.approx(1.96 * variance**0.5, rel=0.06)


@pytest.mark.parametrize("slope", [1, 0.4])
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_intervals_hold_under_label_shift_even_if_the_probabilities_are_off(share, slope):
    rng = np.random.default_rng(0)

    def drawn(rows, share):
        truth = rng.random(rows) < share
        proba = expit(slope * (2 * rng.normal(2 * truth - 1) + np.log(2)))
        return np.column_stack([1 - proba, proba]), marks(truth)

    found = [
        Reference(*drawn(600, 2 / 3), True).shares_of(drawn(600, share)[0]) for _ in range(150)
    ]
    assert np.mean([own.low[1] <= share <= own.high[1] for own in found]) > 0.92
    assert np.mean([own.values[1] for own in found]) == pytest.approx(share, abs=0.012)


def test_a_useless_model_knows_nothing():
    reference = Reference(np.full((100, 2), 0.5), marks(np.arange(100) < 50), is_calibrated=True)
    found = reference.shares_of(np.full((500, 2), 0.5))
    assert (found.low.tolist(), found.high.tolist()) == ([0, 0], [1, 1])


def test_the_doubt_of_the_mistakes_cancels_between_like_slices():
    reference = Reference(*map(marks, counted(18, 4, 2, 16)), is_calibrated=False)
    first, second = (reference.shares_of(marks(np.arange(5000) < n)) for n in (1500, 1750))
    change, error = second.less(first)
    assert change[1] == pytest.approx(0.05 / 0.7)
    assert error[1] < (first.high[1] - first.low[1]) / 10


def test_checked_rows_give_the_estimate_of_ppi_plus_plus():
    predicted, truth = counted(52, 3, 15, 30)
    every = np.r_[predicted, np.arange(900) < 350]
    found = with_checked(marks(every), np.arange(1000) < 100, marks(truth), is_random=True)
    weight = np.polyfit(predicted * 1.0, truth * 1.0, 1)[0]
    assert found.values[1] == pytest.approx(
        truth.mean() + weight * (every.mean() - predicted.mean())
    )


@given(st.tuples(*[st.integers(0, 30)] * 4).filter(any), st.integers(0, 200), st.integers(0, 200))
def test_checked_rows_are_never_made_less_sure_by_predictions(cells, yes, no):
    predicted, truth = counted(*cells)
    every = np.r_[predicted, np.arange(yes + no) < yes]
    found = with_checked(
        marks(every), np.arange(len(every)) < len(truth), marks(truth), is_random=True
    )
    low, high = proportion_confint(truth.sum(), len(truth), method="wilson")
    assert found.high[1] - found.low[1] <= high - low + 1e-9
    assert (found.low <= found.values).all()
    assert (found.values <= found.high).all()


def test_useless_predictions_need_the_textbook_number_of_checks():
    predicted, truth = counted(2500, 2500, 2500, 2500)
    assert rows_to_check(marks(predicted), np.ones(10_000, bool), marks(truth), 0.05) == 385
    assert rows_to_check(marks(predicted), np.ones(10_000, bool), marks(truth), 0.001) is None
