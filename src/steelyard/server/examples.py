"""Examples for the description of the API, which work as they stand."""

from typing import Any

from steelyard.model.file import AnyModel
from steelyard.prediction.predict import describe_model

_ID = "0" * 24  # well formed, so that the answer says what is missing
_ROWS = [
    {"truth": truth, "old": old, "new": new}
    for truth, old, new in [("cat", "cat", "cat"), ("dog", "cat", "dog"), ("dog", "dog", "dog")]
]
_TEXTS = {"texts": ["很好吃，送得也快", "The soup was cold."]}
_BY_BODY: dict[str, dict[str, Any]] = {
    "Inspect": {"rows": _ROWS, "target": "truth"},
    "Score": {"rows": _ROWS, "truth": "truth", "pred": "new"},
    "Compare": {"rows": _ROWS, "truth": "truth", "pred": ["old", "new"]},
    "Agree": {"rows": _ROWS, "column": ["old", "new"]},
    "TrueShares": {"rows": _ROWS, "pred": "old", "truth": "truth"},
    "FindThemes": {"upload": _ID, "column": "review"},
    "Analyse": _TEXTS,
    "Similar": _TEXTS,
    "Fit": {"upload": _ID, "target": "label"},
    "KeptUpload": {"upload": _ID},
    "ModelFile": {"upload": _ID},
    "PredictFile": {"upload": _ID},
    "ExplainFile": {"upload": _ID},
    "AnalyseFile": {"upload": _ID, "column": "review"},
    "DatasetChange": {"name": "Reviews of May"},
    "SheetChoice": {"sheet": "May"},
    "FitChange": {"title": "Without the dates"},
    "CompareFits": {"fits": [_ID, "1" * 24]},
    "Suggest": {"target": "label", "count": 20},
    "Label": {"target": "label", "row": 2, "label": "good", "why": "random", "version": 0},
    "Export": {"target": "label"},
}
_CELLS = {"text": "很好吃", "date": "2026-01-31"}


def with_examples(described: dict[str, Any], models: dict[str, AnyModel]) -> dict[str, Any]:
    """Add them to an OpenAPI description. Rows to predict suit the first of the server's models."""
    name = next(iter(models), "run")
    row = dict[str, Any](review=_CELLS["text"])
    if models:
        columns = describe_model(models[name])["columns"]
        row = {c["name"]: _CELLS.get(c["kind"], [*c["labels"], c["low"]][0]) for c in columns}
    examples = _BY_BODY | {"PredictRows": {"rows": [row]}, "ExplainRows": {"rows": [row]}}
    for body, example in examples.items():
        described["components"]["schemas"][body]["examples"] = [example]
    for path, calls in described["paths"].items():
        for parameter in (
            parameter for call in calls.values() for parameter in call.get("parameters", ())
        ):
            if path.startswith("/v1/models/") and parameter["name"] == "name":
                parameter["example"] = name
    return described


def form_of(text: str, **others: list[str]) -> dict[str, Any]:
    """Describe the form that one of text-processing.com's endpoints takes."""
    fields: dict[str, Any] = {"text": {"type": "string", "example": text}}
    fields |= {
        name: {"type": "string", "enum": other, "default": other[0]}
        for name, other in others.items()
    }
    schema = {"type": "object", "required": ["text"], "properties": fields}
    return {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": schema}}}}
