"""Fit jobs, and predictions by the models that the server has."""

from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

import steelyard
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, interface
from steelyard.io.table import free_names
from steelyard.labelling.given import GivenLabels
from steelyard.model.extractor import Extractor
from steelyard.model.file import as_model, load
from steelyard.prediction.predict import describe_model, predict_rows
from steelyard.server import bodies, operations
from steelyard.server.errors import RefusalError
from steelyard.server.responses import A_FILE, file_response, report_response
from steelyard.server.run_comparison import OWN_COLUMNS, compare_runs
from steelyard.server.run_files import findings_for_the_page, report_for_the_page
from steelyard.server.state import ServerState, SharedState
from steelyard.training.result import RunFile

fits, models = APIRouter(tags=["fits"]), APIRouter(tags=["models"])


@fits.post("/fits", status_code=202)
def create_fit(body: bodies.Fit, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """Queue a fit, whose report will be in `lang`."""
    if body.mirror and not state.is_private:  # or they could make it call any address
        problem = Phrase(
            "On a server that others use, only HF_ENDPOINT chooses a mirror.",
            "多人共用的服务只能通过 HF_ENDPOINT 指定镜像站。",
        )
        raise RefusalError(403, problem)
    path, options, cache = state.table(body.upload, body.dataset, body.options() | {"lang": lang})
    kept = state.library.get(body.dataset) if body.dataset else None
    return state.jobs.create(path, options, kept, cache).to_dict(lang)


@fits.post("/fits/compare")
def compare_fits(body: bodies.CompareFits, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """Say of each pair of a data set's fits whether one is really `better`.

    `flattered` names those whose score is likely too good. Such a fit is never the better one.
    """
    jobs = [state.jobs.get(fit) for fit in dict.fromkeys(body.fits)]
    if len(jobs) < 2 or not all(job.dataset and job.dataset == jobs[0].dataset for job in jobs):
        raise InputError(Phrase("Choose runs of one data set.", "请选择同一个数据集的训练。"))
    titles = free_names([job.title or f"#{job.number}" for job in jobs], OWN_COLUMNS)
    named = dict(zip(titles, jobs, strict=True))
    folders = {title: state.jobs.file(job.id, "report.json").parent for title, job in named.items()}
    flattered = [title for title, job in named.items() if (job.score or {}).get("flattered")]
    return state.worker.run(compare_runs, folders, flattered, lang)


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


@fits.patch("/fits/{id}")
def rename_fit(
    id: str, body: bodies.FitChange, state: SharedState, lang: Lang = "en"
) -> dict[str, Any]:
    """Give a fit a title."""
    return state.jobs.rename(id, body.title.strip() or None).to_dict(lang)


@fits.get("/fits/{id}/report", response_class=HTMLResponse)
def fit_report(id: str, state: SharedState, lang: Lang = "en") -> Response:
    """The report as the page shows it: in either language, and naming no option."""
    return report_response(report_for_the_page(state.jobs.file(id, "report.html").parent, lang))


@fits.get("/fits/{id}/findings")
def fit_findings(id: str, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """A fit's warnings and notes. Each has the `advice` of options to fit again with."""
    return {"findings": findings_for_the_page(state.jobs.folder(id), lang)}


@fits.get("/fits/{id}/suspects")
def fit_suspects(id: str, state: SharedState) -> dict[str, Any]:
    """The first 500 suspect labels, less those that have been reviewed, as rows to label."""
    job, path = state.jobs.get(id), state.jobs.file(id, "suspect-labels.csv")
    given = GivenLabels()
    if job.dataset:
        given = state.table(None, job.dataset, {"target": job.target})[1]["labels"]
    labels = {entry.row: entry.label for entry in given.entries if entry.label}
    reviewed, versions = given.reviewed, given.versions
    model = state.model(id)
    if isinstance(model, Extractor):  # whose suspects are corrected in their file
        return {"suspects": []}
    multiple = None if model.classes else model.multiple or ""
    return {
        "suspects": [
            suspect | {"version": versions.get(row, 0), "label": labels.get(row, suspect["label"])}
            for suspect in state.worker.run(operations.suspects, path, job.target, multiple)
            if (row := suspect["row"]) not in reviewed
        ]
    }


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


@models.post("/models", status_code=201)
def add_model(body: bodies.ModelFile, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """Keep an uploaded model file. It is listed among the fits, and named by its `id`."""
    path = state.uploads.path(body.upload)
    return state.jobs.add_model(path, load(path).target).to_dict(lang)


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
        return JSONResponse(state.run("predict", [model, body.rows], options))
    return JSONResponse(predict_rows(model, body.rows, **body.options(), lang=lang))


@models.post("/models/{name}/explain")
def explain(name: str, body: bodies.ExplainRows, state: SharedState, lang: Lang = "en") -> Response:
    """`predictions` also has each row's baseline and effects. Of one row, see `explanation`."""
    model = as_model(state.model(name))
    options = body.options()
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
    model = state.model(name)
    data, options, _ = state.table(body.upload, body.dataset, body.options("format"))
    with state.outputs.new(f"{PurePath(data).stem[:30]}-{ending}") as path:
        result = state.run(command, [model, data], options | {"out": path, "lang": lang})
        if command == "predict" and interface() == "page":
            result["preview"] = state.worker.run(
                operations.first_rows, path, result["added_columns"]
            )
    return JSONResponse(result | {"out": state.address_of(path)})
