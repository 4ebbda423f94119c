import numpy as np
import pytest

import steelyard
from steelyard import InputError

RNG = np.random.default_rng(0)
STARS = RNG.integers(1, 6, 40)
SAID = np.where(STARS > 2, "good", "bad").tolist()
MESSAGES = ["good", *(f"Order {at} came on time, thanks" for at in range(39))]


@pytest.mark.parametrize(
    ("table", "stranger"),
    [
        ({"label": SAID, "message": ["ok", *MESSAGES[1:]]}, "message"),
        ({"label": SAID, "message": MESSAGES}, "message"),
        ({"stars": STARS, "message": MESSAGES}, "message"),
        ({"ticket": RNG.permutation(40) + 500, "stars": STARS}, "ticket"),
        ({"Ann": SAID, "Bo": (STARS > 2) * 1}, "Ann"),
    ],
)
@pytest.mark.parametrize("is_named", [False, True])
def test_a_column_of_something_else_is_no_rater(table, stranger, is_named):
    with pytest.raises(
        InputError, match=f"'{stranger}' does not give|two raters" if not is_named else stranger
    ):
        steelyard.agree(table, column=[*table] if is_named else None)


def test_an_items_text_is_no_rating():
    table = {"item": [*range(40)] * 2, "rater": ["Ann"] * 40 + ["Bo"] * 40, "text": MESSAGES * 2}
    with pytest.raises(InputError, match="the item's name or text"):
        steelyard.agree(table, item="item", rater="rater", label="text")


def test_poor_raters_and_finer_scales_are_still_measured():
    for other in (RNG.permutation(STARS), 20 * STARS + RNG.random(40)):
        assert steelyard.agree({"Ann": STARS, "Bo": other}).items == 40
    assert steelyard.agree({"Ann": RNG.permutation(40), "Bo": RNG.permutation(40)}).items == 40


def test_steps_on_an_interval_scale_get_their_means(tmp_path):
    other = (STARS + RNG.integers(0, 2, 40)).clip(1, 5)
    steelyard.agree({"Ann": STARS, "Bo": other}, level="interval", out=tmp_path)
    means = steelyard.read(tmp_path / "consensus-mean.csv")["label"].cast(float)
    assert means.to_list() == pytest.approx((STARS + other) / 2)
    assert (tmp_path / "consensus-majority.csv").exists()
