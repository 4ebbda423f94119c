"""Labels that were given one at a time."""

import polars as pl
import pytest

from steelyard.io.reader import read_table
from steelyard.labelling.corrections import merge_labels
from steelyard.labelling.given import GivenLabel, GivenLabels


@pytest.mark.parametrize("why", ["random", "suspect"])
@pytest.mark.parametrize("blank", [None, "", "\u200b", '=""'])
def test_a_blank_label_erases_nothing(why, blank):
    table = read_table(pl.DataFrame({"x": [1, 2, 3], "y": ["a", "b", None]}), {})
    first, _, last = table.row_numbers.tolist()
    given = GivenLabels([GivenLabel(first, blank, why), GivenLabel(last, "b", "uncertain")])
    merged = merge_labels(table, "y", [given])
    assert merged.labels("y").to_list() == ["a", "b", "b"]
    assert merged.chosen.tolist() == [False, False, True]
