"""What a model knows of its own mistakes: its out-of-fold probabilities, beside the truth."""

import numpy as np
import scipy

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Part
from steelyard.metrics.predictions import Predictions

_MOST_CELLS = 400_000
_FEWEST_ROWS = 2000  # that are kept, however many classes there are
_FEWEST_NEW_ROWS = 30
_MOVED = 0.05  # of the rows; a smaller move biases a count by a point or so
_FALSE_ALARMS = 0.001


class OutOfFold(Part, frozen=True, eq=False):
    """Training rows, each as (rows, classes). They hold nothing of the inputs."""

    proba: Floats
    truth: Floats  # 1 for the row's class, or for each of its tags
    answered: Floats  # the share of the rows that were given each class

    def __post_init__(self) -> None:
        fits = self.proba.ndim == 2 and self.proba.size and self.truth.shape == self.proba.shape
        if not fits or self.answered.shape != self.proba.shape[1:]:
            raise ValueError("the out-of-fold rows do not fit together")
        if any(((values < 0) | (values > 1)).any() for values in (self.proba, self.truth)):
            raise ValueError("an out-of-fold probability is not from 0 to 1")

    @classmethod
    def of(cls, rows: Predictions) -> "OutOfFold":
        task = rows.task
        most = max(_MOST_CELLS // len(task.classes), _FEWEST_ROWS)
        some = rows.take(np.random.default_rng(0).permutation(len(rows))[:most])
        answered = task.encode(some.answers).mean(axis=0)
        return cls(some.probabilities.astype(np.float64), task.encode(some.truth), answered)

    def has_moved(self, counts: Ints, rows: int) -> bool:
        """Return whether some class is answered clearly more or less often than it was."""
        if rows < _FEWEST_NEW_ROWS:
            return False
        known = len(self.proba)
        gaps = np.abs(counts / rows - self.answered)
        pooled = (counts + known * self.answered) / (rows + known)
        errors = np.sqrt(pooled * (1 - pooled) * (1 / rows + 1 / known))
        sure = -scipy.special.ndtri(_FALSE_ALARMS / 2 / len(counts))
        return bool(((gaps > _MOVED) & (gaps > sure * errors)).any())
