"""Every learner, under the name that recipes use, with the settings that it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import TaskName
from steelyard.learners import baseline, boosting, forests, kernels, linear, networks, ratings
from steelyard.learners.predictors import Predictor
from steelyard.learners.training_set import TrainingSet

_Strength = Annotated[float, Meta(gt=0, le=1e9)]
_Share = Annotated[float, Meta(gt=0, le=1)]
_Layers = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(min_length=1)]
_CLASSES: tuple[TaskName, ...] = ("binary", "multiclass")
_ALL: tuple[TaskName, ...] = (*_CLASSES, "regression")


@dataclass(frozen=True)
class Setting:
    type: Any
    default: Any


def _count(least: int, most: int, default: int) -> Setting:
    return Setting(Annotated[int, Meta(ge=least, le=most)], default)


@dataclass(frozen=True, eq=False)
class Learner:
    name: str
    title: Phrase
    tasks: tuple[TaskName, ...]
    function: Callable[..., Any]
    settings: Mapping[str, Setting]
    # The setting whose values one run of `function` covers together, in rising order.
    path: str | None = None

    def fit(self, rows: TrainingSet, variants: Sequence[Settings]) -> list[Predictor]:
        """A predictor for each of the variants, which differ only along the path."""
        # As when no label of the only column occurs twice, or a fold has one class.
        if not rows.width or (rows.classes and len(rows.present) < 2):
            return [baseline.fit_guess(rows, answer="mean")] * len(variants)
        if self.path is None:
            return [self.function(rows, **settings) for settings in variants]
        along = [settings[self.path] for settings in variants]
        return self.function(rows, **{**variants[0], self.path: along})


_C = {"C": Setting(_Strength, 1.0)}

GUESS = Learner(
    "guess",
    Phrase("Guessing", "盲猜基线"),
    _ALL,
    baseline.fit_guess,
    {"answer": Setting(Literal["shares", "mean", "median"], "shares")},
)

_CATALOG = (
    GUESS,
    Learner(
        "logistic",
        Phrase("Logistic regression", "逻辑回归"),
        _CLASSES,
        linear.fit_logistic,
        _C,
        "C",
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
        _C | {"solver": Setting(Literal["path", "liblinear", "libsvm"], "path")},
        "C",
    ),
    Learner(
        "nb_svm",
        Phrase("NB-weighted SVM", "朴素贝叶斯加权支持向量机"),
        _CLASSES,
        linear.fit_nb_svm,
        _C,
        "C",
    ),
    Learner(
        "naive_bayes",
        Phrase("Naive Bayes", "朴素贝叶斯"),
        _CLASSES,
        linear.fit_naive_bayes,
        {
            "alpha": Setting(_Strength, 1.0),
            "form": Setting(Literal["multinomial", "complement"], "multinomial"),
        },
        "alpha",
    ),
    Learner(
        "rbf_svm",
        Phrase("RBF SVM", "径向基核支持向量机"),
        _ALL,
        kernels.fit_rbf_svm,
        _C | {"gamma": Setting(_Strength, 1.0)},
        "C",
    ),
    Learner(
        "lightgbm",
        Phrase("LightGBM", "LightGBM"),
        _ALL,
        boosting.fit_lightgbm,
        {
            "leaves": _count(2, 4096, 31),
            "learning_rate": Setting(_Share, 0.1),
            "feature_share": Setting(_Share, 0.6),
            "rounds": _count(1, 20_000, 100),
        },
        "rounds",
    ),
    Learner(
        "forest",
        Phrase("Randomized forest", "随机化森林"),
        _ALL,
        forests.fit_forest,
        {
            "form": Setting(Literal["extra", "random"], "extra"),
            "trees": _count(1, 5000, 150),
            "feature_share": Setting(_Share, 0.4),
            "leaf_rows": _count(1, 10**6, 1),
        },
    ),
    Learner(
        "network",
        Phrase("Neural network", "神经网络"),
        _ALL,
        networks.fit_network,
        {
            "layers": Setting(_Layers, (64, 32)),
            "learning_rate": Setting(_Share, 0.001),
            "alpha": Setting(_Strength, 0.0001),
            "epochs": _count(1, 10_000, 200),
        },
    ),
    Learner(
        "factors",
        Phrase("User and item factors", "用户与物品因子"),
        ("regression",),
        ratings.fit_factors,
        {
            "user": Setting(str, "user"),
            "item": Setting(str, "item"),
            "factors": _count(0, 50, 4),
            "sweeps": _count(1, 1000, 80),
            "habits": _count(0, 200, 48),
            "alpha": Setting(_Strength, 10.0),
        },
    ),
)

LEARNERS = {learner.name: learner for learner in _CATALOG}
