"""Steelyard: from a labelled spreadsheet to a model and a number you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from steelyard.errors import InputError, ModelFileError, SteelyardError

if TYPE_CHECKING:
    from steelyard.estimators.searching import SteelyardClassifier, SteelyardRegressor
    from steelyard.estimators.vectorizer import TextVectorizer
    from steelyard.model.file import load_model as load
    from steelyard.workflows.agreeing import agree
    from steelyard.workflows.comparing import compare
    from steelyard.workflows.exporting import charts
    from steelyard.workflows.featurizing import feature_matrix
    from steelyard.workflows.fitting import fit
    from steelyard.workflows.inspecting import inspect, read
    from steelyard.workflows.predicting import predict
    from steelyard.workflows.scoring import score
    from steelyard.workflows.splitting import split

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
    "SteelyardClassifier": "estimators.searching:SteelyardClassifier",
    "SteelyardRegressor": "estimators.searching:SteelyardRegressor",
    "TextVectorizer": "estimators.vectorizer:TextVectorizer",
    "split": "workflows.splitting:split",
    "feature_matrix": "workflows.featurizing:feature_matrix",
    "agree": "workflows.agreeing:agree",
    "compare": "workflows.comparing:compare",
    "score": "workflows.scoring:score",
    "charts": "workflows.exporting:charts",
    "fit": "workflows.fitting:fit",
    "inspect": "workflows.inspecting:inspect",
    "load": "model.file:load_model",
    "predict": "workflows.predicting:predict",
    "read": "workflows.inspecting:read",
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
