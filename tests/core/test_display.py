import pytest

from steelyard.core.display import figure


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.88912, "0.889"), (26363.4, "26,363"), (0.000123, "0.00012"), (-0.0, "0.000"), (None, "–")],
)
def test_figures(value, text):
    assert figure(value) == text
