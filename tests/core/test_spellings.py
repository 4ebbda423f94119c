"""One rule for labels, whether they come in a file or in arrays."""

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import metrics
from steelyard.core.spellings import as_label
from steelyard.schema.labels import as_labels


def test_a_label_is_tidied_as_a_column_of_them_is():
    parts = [*'aA01.,-=" \t\n\u200b\ufeff\u3000\xa0Ａ１。好', '="', ".0", ",00", "#N/A"]
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(parts, random.integers(5))) for _ in range(5000)]
    assert as_labels(pl.Series(texts)).to_list() == [as_label(text) for text in texts]


@pytest.mark.parametrize(
    ("truth", "prediction", "right"),
    [
        (["spam", "ham", "ham", "spam"], ["Spam", "HAM", "ham.", "Ham"], 0.75),
        (["spam", "Spam", "ham", "ham "], ["spam", "spam", "spam", "ｈａｍ"], 0.75),
        (["好评", "差评", "差评", "好评"], ["好评。", "差评 ", "好评", "差评"], 0.5),
        (["AA", "Aa", "aa", "Aa"], ["AA", "aa", "aa", "AA"], 0.5),
        (["A", "B", "C", "A"], ["a", "b", "c", "b"], 0.75),
        ([True, False, True, False], ["TRUE", "false", "False", "false"], 0.75),
        ([1, 0, 1, 0], ["true", "false", "1.0", "true"], 0.75),
    ],
)
def test_arrays_and_tables_join_the_same_spellings(truth, prediction, right):
    table = pl.DataFrame({"truth": truth, "answer": prediction})
    assert steelyard.score(table, "truth", pred="answer").metrics["accuracy"].value == right
    assert metrics.accuracy(truth, prediction) == right
    assert np.trace(metrics.confusion_matrix(truth, prediction)) == right * len(truth)


def test_every_argument_that_names_a_label_follows_the_rule():
    truth, prediction = ["spam", "ham", "ham"], ["Spam", "Spam", "Ham"]
    assert metrics.precision(truth, prediction, positive="SPAM") == 0.5
    counts = metrics.confusion_matrix(truth, prediction, labels=["SPAM", "HAM"])
    assert counts.tolist() == [[1, 0], [1, 1]]
    assert metrics.percent_agreement([["spam", "Spam"], ["HAM", "ham"]]) == 1
    assert metrics.accuracy(["ab", "AB"], ["AB", "AB"], labels=["ab", "AB"]) == 0.5


def test_groups_that_differ_in_case_stay_apart():
    truth, prediction = [0, 1] * 8, [0, 1, 1, 1, 0, 0, 0, 1] * 2
    named, numbered = (
        metrics.estimate("accuracy", truth, prediction, groups=np.repeat(groups, 4))
        for groups in (["AB", "CD", "ab", "cd"], [0, 1, 2, 3])
    )
    assert named == numbered
