import numpy as np
import pytest

from steelyard.core.arrays import product


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_rows_product_is_the_same_wherever_it_stands(kind):
    rng = np.random.default_rng(0)
    for width, outputs in rng.integers(1, 500, (20, 2)):
        row, weights = rng.normal(size=width), rng.normal(size=(width, outputs)).astype(kind)
        found = product(np.tile(row, (37, 1)), weights)
        assert (found == found[0]).all()
        np.testing.assert_allclose(found[0], row @ weights, atol=1e-3)
