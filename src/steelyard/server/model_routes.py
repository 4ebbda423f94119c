"""Fit jobs, and predictions by the models that the server has."""

from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, JSONResponse

import steelyard
from steelyard.core.messages import Lang
from steelyard.prediction.predict import describe_model, predict_rows
from steelyard.server import bodies
from steelyard.server.responses import A_FILE, file_response
from steelyard.server.state import ServerState, SharedState
from steelyard.training.result import RunFile

fits, models = APIRouter(tags=["fits"]), APIRouter(tags=["models"])


@fits.post("/fits", status_code=202)
def create_fit(body: bodies.Fit, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """Queue a fit, whose report will be in `lang`."""
    options = body.options() | {"lang": lang}
    return state.jobs.create(state.uploads.path(body.upload), options).to_dict(lang)


@fits.get("/fits")
def list_fits(state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """List the fits, newest first."""
    return {"fits": [job.to_dict(lang) for job in state.jobs.all()]}


@fits.get("/fits/{id}")
def fit_progress(id: str, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """`state` is queued, running, done, failed, cancelled or interrupted."""
    return state.jobs.get(id).to_dict(lang)


@fits.post("/fits/{id}/cancel")
def cancel_fit(id: str, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """Cancel a fit. One that has ended stays as it is."""
    return state.jobs.cancel(id).to_dict(lang)


@fits.delete("/fits/{id}", status_code=204)
def delete_fit(id: str, state: SharedState) -> None:
    """Delete a fit and its files, cancelling it if need be."""
    state.jobs.delete(id)


@fits.get("/fits/{id}/files/{name}", response_class=FileResponse, responses=A_FILE)
def fit_file(id: str, name: RunFile, state: SharedState) -> FileResponse:
    return file_response(state.jobs.file(id, name))


@models.get("/models")
def list_models(state: SharedState) -> dict[str, Any]:
    """List the models that the server started with. A finished fit's id names its model too."""
    return {"models": [{"name": name, **describe_model(state.model(name))} for name in state.given]}


@models.get("/models/{name}")
def model(name: str, state: SharedState) -> dict[str, Any]:
    """Describe a model's task, classes and input columns."""
    return {"name": name, **describe_model(state.model(name))}


@models.post("/models/{name}/predict")
def predict(name: str, body: bodies.PredictRows, state: SharedState, lang: Lang = "en") -> Response:
    """`predictions` has the added columns of each row, in order."""
    model = state.model(name)
    if body.reasons and len(body.rows) > 1:  # which may take minutes, so it waits its turn
        options = body.options() | {"lang": lang}
        return JSONResponse(state.worker.run("predict", [model, body.rows], options))
    return JSONResponse(predict_rows(model, body.rows, **body.options(), lang=lang))


@models.post("/models/{name}/explain")
def explain(name: str, body: bodies.ExplainRows, state: SharedState, lang: Lang = "en") -> Response:
    """`predictions` also has each row's baseline and effects. Of one row, see `explanation`."""
    model, options = state.model(name), body.options()
    options["lang"] = lang
    if len(body.rows) == 1 and not body.report:
        return JSONResponse(steelyard.explain(model, body.rows, **options, jobs=1).to_dict())
    return JSONResponse(state.run("explain", [model, body.rows], options, report=body.report))


@models.post("/models/{name}/predict-file")
def predict_file(
    name: str, body: bodies.PredictFile, state: SharedState, lang: Lang = "en"
) -> Response:
    """`out` is the address of the upload's rows with their predictions."""
    return _on_a_file("predict", f"predictions.{body.format}", name, body, state, lang)


@models.post("/models/{name}/explain-file")
def explain_file(
    name: str, body: bodies.ExplainFile, state: SharedState, lang: Lang = "en"
) -> Response:
    """`out` is the address of the upload's rows with their effects, or of one row's page."""
    ending = f"effects.{body.format}" if body.row is None else "row.html"
    return _on_a_file("explain", ending, name, body, state, lang)


def _on_a_file(
    command: str, ending: str, name: str, body: bodies.PredictFile, state: ServerState, lang: Lang
) -> Response:
    model, data = state.model(name), state.uploads.path(body.upload)
    with state.outputs.new(f"{PurePath(data).stem[:30]}-{ending}") as path:
        options = body.options("format") | {"out": path, "lang": lang}
        result = state.worker.run(command, [model, data], options)
    return JSONResponse(result | {"out": f"/v1/outputs/{path.parent.name}"})
