import numpy as np
import polars as pl
import pytest

import steelyard

WORDS = {
    "delivery": "courier parcel late driver slow route van doorstep",
    "price": "price expensive discount money cost bargain coupon bill",
    "staff": "waiter rude cashier manager polite smile greeting uniform",
    "taste": "salty noodles soup flavour spicy sauce rice bland",
}


@pytest.fixture(scope="session")
def planted():
    """Texts on four subjects of different sizes, of which the last is common only in week 3."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(list(WORDS), [70, 55, 45, 30])
    texts = [" ".join(rng.choice(WORDS[s].split(), rng.integers(3, 7), False)) for s in subjects]
    weeks = np.where(subjects == "taste", 3, rng.integers(1, 4, len(subjects)))
    return pl.DataFrame({"text": texts, "subject": subjects, "week": [f"W{n}" for n in weeks]})


@pytest.fixture(scope="session")
def found(planted):
    return steelyard.themes(planted, column="text", by="week")
