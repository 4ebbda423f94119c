"""The baseline, which ignores every input."""

from typing import Literal

from steelyard.core.messages import Phrase
from steelyard.learners.learner import Learner, Setting
from steelyard.learners.predictors import Linear
from steelyard.learners.training_set import TrainingSet


def fit_guess(rows: TrainingSet, *, answer: str) -> Linear:
    return rows.constant(median=answer == "median")


GUESS = Learner(
    name="guess",
    title=Phrase("Guessing", "盲猜基线"),
    function=fit_guess,
    settings={"answer": Setting(Literal["shares", "mean", "median"], "shares")},
    work=lambda size, settings: 0,
)
