"""Fit jobs, and predictions by the models that the server has."""

from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, JSONResponse

from steelyard.core.messages import Lang
from steelyard.prediction.predict import describe_model, predict_rows
from steelyard.server import bodies
from steelyard.server.responses import A_FILE, file_response
from steelyard.server.state import SharedState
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
    return JSONResponse(predict_rows(state.model(name), body.rows, **body.options(), lang=lang))


@models.post("/models/{name}/predict-file")
def predict_file(
    name: str, body: bodies.PredictFile, state: SharedState, lang: Lang = "en"
) -> Response:
    """`out` is the address of the upload's rows with their predictions."""
    model, data = state.model(name), state.uploads.path(body.upload)
    with state.outputs.new(f"{PurePath(data).stem[:30]}-predictions.{body.format}") as path:
        options = body.options("format") | {"out": path, "lang": lang}
        result = state.worker.run("predict", [model, data], options)
    return JSONResponse(result | {"out": f"/v1/outputs/{path.parent.name}"})
