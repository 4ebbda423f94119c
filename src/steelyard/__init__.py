"""Steelyard: from a labelled spreadsheet to a model and a number you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from steelyard.core.errors import InputError, ModelFileError, SteelyardError

if TYPE_CHECKING:
    from steelyard.api.agreement import agree
    from steelyard.api.comparison import compare
    from steelyard.api.estimators import SteelyardClassifier, SteelyardRegressor
    from steelyard.api.export import charts
    from steelyard.api.features import feature_matrix
    from steelyard.api.inspection import inspect, read
    from steelyard.api.prediction import predict
    from steelyard.api.scoring import score
    from steelyard.api.splits import split
    from steelyard.api.training import fit
    from steelyard.api.vectorizer import TextVectorizer
    from steelyard.model.file import load_model as load

__all__ = [
    "InputError",
    "ModelFileError",
    "SteelyardClassifier",
    "SteelyardError",
    "SteelyardRegressor",
    "TextVectorizer",
    "agree",
    "charts",
    "compare",
    "feature_matrix",
    "fit",
    "inspect",
    "load",
    "predict",
    "read",
    "score",
    "split",
]

# Imported on first use, so that `--help` is instant and `predict` never loads scikit-learn.
_HOMES = {
    "SteelyardClassifier": "api.estimators:SteelyardClassifier",
    "SteelyardRegressor": "api.estimators:SteelyardRegressor",
    "TextVectorizer": "api.vectorizer:TextVectorizer",
    "split": "api.splits:split",
    "feature_matrix": "api.features:feature_matrix",
    "agree": "api.agreement:agree",
    "compare": "api.comparison:compare",
    "score": "api.scoring:score",
    "charts": "api.export:charts",
    "fit": "api.training:fit",
    "inspect": "api.inspection:inspect",
    "load": "model.file:load_model",
    "predict": "api.prediction:predict",
    "read": "api.inspection:read",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("steelyard")
    if name in ("metrics", "text"):
        return import_module(f"steelyard.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'steelyard' has no attribute {name!r}")
    module, _, function = _HOMES[name].partition(":")
    return getattr(import_module(f"steelyard.{module}"), function)


def __dir__() -> list[str]:
    return __all__
