"""Every learner, under the name that recipes use, with the settings that it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from steelyard.learners import boosting, guessing, linear
from steelyard.learners.predictors import Single
from steelyard.learners.training import TrainingSet
from steelyard.phrase import Phrase
from steelyard.results.commands import Settings
from steelyard.results.values import Task

_Strength = Annotated[float, Meta(gt=0, le=1e9)]
_CLASSES: tuple[Task, ...] = ("binary", "multiclass")


@dataclass(frozen=True)
class Setting:
    type: Any
    default: int | float | str


@dataclass(frozen=True)
class Learner:
    name: str
    title: Phrase
    tasks: tuple[Task, ...]
    function: Callable[..., Any]
    settings: Mapping[str, Setting]
    # The setting whose values one run of `function` covers together.
    path: str | None = None

    def fit(self, rows: TrainingSet, variants: Sequence[Settings]) -> list[Single]:
        """A predictor for each of the variants, which differ only along the path."""
        if not rows.width:  # as when no label of the only column occurs twice
            return [guessing.fit_guess(rows, answer="mean")] * len(variants)
        if self.path is None:
            return [self.function(rows, **settings) for settings in variants]
        along = [settings[self.path] for settings in variants]
        return self.function(rows, **{**variants[0], self.path: along})


GUESS = Learner(
    "guess",
    Phrase("Guessing", "盲猜基线"),
    (*_CLASSES, "regression"),
    guessing.fit_guess,
    {"answer": Setting(Literal["shares", "mean", "median"], "shares")},
)

_CATALOG = (
    GUESS,
    Learner(
        "logistic",
        Phrase("Logistic regression", "逻辑回归"),
        _CLASSES,
        linear.fit_logistic,
        {"C": Setting(_Strength, 1.0)},
    ),
    Learner(
        "ridge",
        Phrase("Ridge regression", "岭回归"),
        ("regression",),
        linear.fit_ridge,
        {"alpha": Setting(_Strength, 1.0)},
    ),
    Learner(
        "linear_svm",
        Phrase("Linear SVM", "线性支持向量机"),
        _CLASSES,
        linear.fit_linear_svm,
        {"C": Setting(_Strength, 1.0)},
    ),
    Learner(
        "nb_svm",
        Phrase("NB-weighted SVM", "朴素贝叶斯加权支持向量机"),
        ("binary",),
        linear.fit_nb_svm,
        {"C": Setting(_Strength, 1.0)},
    ),
    Learner(
        "lightgbm",
        Phrase("LightGBM", "LightGBM"),
        (*_CLASSES, "regression"),
        boosting.fit_lightgbm,
        {
            "leaves": Setting(Annotated[int, Meta(ge=2, le=4096)], 31),
            "learning_rate": Setting(Annotated[float, Meta(gt=0, le=1)], 0.1),
            "rounds": Setting(Annotated[int, Meta(ge=1, le=20_000)], 100),
        },
        path="rounds",
    ),
)

LEARNERS = {learner.name: learner for learner in _CATALOG}
