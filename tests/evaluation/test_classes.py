import numpy as np
from pytest import approx  # noqa: PT013
from scipy.stats import binomtest

from steelyard.core.tasks import Multiclass
from steelyard.evaluation.classes import describe_classes
from steelyard.metrics.predictions import Predictions
from steelyard.scoring.accumulator import Accumulator, scratch_file


def test_a_long_files_precision_of_0_or_1_is_as_sure_as_its_calls_allow():
    truth = np.arange(3000) % 3
    answers = np.zeros(3000, np.int64)
    answers[truth == 1] = np.arange(1000) < 6  # six calls, all right
    answers[[0, 3, 6, 9]] = 2  # four calls, all wrong
    with scratch_file() as scratch:
        gathered = Accumulator(scratch)
        gathered.add(Predictions(Multiclass(tuple("abc")), truth, answers))
        _, right, wrong = describe_classes(gathered.sample(), "abc").per_class
    for found, hits, calls in ((right.precision, 6, 6), (wrong.precision, 0, 4)):
        assert (found.low, found.high) == approx(
            binomtest(hits, calls).proportion_ci(method="wilson")
        )
