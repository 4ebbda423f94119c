"""Data sets, and labelling their rows."""

from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Query
from msgspec import structs

from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, interface
from steelyard.labelling.given import GivenLabel
from steelyard.server import bodies, operations
from steelyard.server.state import ServerState, SharedState
from steelyard.server.storage.library import KeptTable, bytes_in

router = APIRouter(tags=["data sets"], prefix="/datasets")


def _described(kept: KeptTable, state: ServerState) -> dict[str, Any]:
    runs = [job for job in state.jobs.all() if job.dataset == kept.id]
    folders = [state.library.path(kept).parent, *(state.jobs.folder(run.id) for run in runs)]
    about: dict[str, Any] = {"labels": state.library.counts(kept.id), "runs": len(runs)}
    about |= {"title": kept.title, "tasks": state.library.tasks(kept.id)}
    return structs.asdict(kept) | about | {"bytes": sum(map(bytes_in, folders))}


@router.post("", status_code=201)
def keep_upload(body: bodies.KeptUpload, state: SharedState) -> dict[str, Any]:
    """Keep an upload until it is deleted. Other calls then take its id as `dataset`."""
    path = state.uploads.path(body.upload)
    return _described(state.library.add(path, state.sheets_in(path)), state)


@router.get("")
def list_datasets(state: SharedState) -> dict[str, Any]:
    """List the data sets, newest first. `bytes` is the space that the whole data folder takes."""
    described = [_described(dataset, state) for dataset in state.library.all()]
    return {"datasets": described, "bytes": bytes_in(state.folder), "folder": str(state.folder)}


@router.get("/{id}")
def dataset(id: str, state: SharedState) -> dict[str, Any]:
    return _described(state.library.get(id), state)


@router.patch("/{id}")
def change_dataset(id: str, body: bodies.DatasetChange, state: SharedState) -> dict[str, Any]:
    """Rename it, or say how every later call is to read it."""
    reading = body.reading and body.reading.options()
    if reading is not None:
        kept = state.library.get(id)
        state.require_same_rows(kept, kept.on_its_sheet(reading), state.library.targets(id))
    kept = state.library.change(id, body.name, reading)
    state.jobs.name_after(id, kept.title)
    return _described(kept, state)


@router.post("/{id}/sheet")
def choose_sheet(id: str, body: bodies.SheetChoice, state: SharedState) -> dict[str, Any]:
    """Give the data set of another sheet. This one is deleted, unless it has been used."""
    has_runs = any(job.dataset == id for job in state.jobs.all())
    return _described(state.library.for_sheet(id, body.sheet, has_runs=has_runs), state)


@router.delete("/{id}", status_code=204)
def delete_dataset(id: str, state: SharedState) -> None:
    """Delete a data set, with its labels and its fits."""
    for job in state.jobs.all():
        if job.dataset == id:
            state.jobs.delete(job.id)
    state.library.delete(id)


@router.post("/{id}/suggest")
def suggest(id: str, body: bodies.Suggest, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """The JSON of `steelyard suggest`. Each row has its `cells`, and the `version` of its label."""
    path, options, cache = state.table(None, id, body.options() | {"lang": lang})
    versions = options["labels"].versions if "labels" in options else {}
    with state.library.in_use(id):
        found = state.worker.run(operations.suggest, path, options, cache=cache)
    if found["task"] == "extraction" and interface() == "page":
        raise InputError(
            Phrase(
                "This column holds values from the texts, and the page cannot mark those.",
                "这一列是从文本中摘出的值，页面还不能标注这类内容。",
            ),
            Phrase(
                "To label it as classes, choose that task.", "如果要按类别标注，请选择分类任务。"
            ),
        )
    rows = [row | {"version": versions.get(row["row"], 0)} for row in found["suggestions"]]
    return found | {"suggestions": rows}


@router.get("/{id}/labels")
def labels(
    id: str, target: Annotated[str, Query(max_length=1000)], state: SharedState
) -> dict[str, Any]:
    """List the labels given to a column, in order. A review follows the label that it is of."""
    given = state.library.labels(id, state.join_spellings(state.library.get(id), target))
    return {"labels": [entry._asdict() for entry in given]}


@router.get("/{id}/labelled")
def labelled_rows(
    id: str, target: Annotated[str, Query(max_length=1000)], state: SharedState
) -> dict[str, Any]:
    """The last 500 rows to be labelled, the latest first, each with its `cells`."""
    path, options, _ = state.table(None, id, {"target": target})
    with state.library.in_use(id):
        return {"rows": state.reader.run(operations.labelled_rows, path, options)}


@router.put("/{id}/labels")
def set_label(id: str, body: bodies.Label, state: SharedState) -> dict[str, Any]:
    """Label a row. It is on the disk before this answers.

    If the row has a label of another `version`, nothing is changed and the status is 409.
    """
    given = GivenLabel(body.row, body.label and body.label.strip(), body.why, body.version)
    with state.library.in_use(id) as kept:
        if body.row not in state.outline(kept, body.target).rows:
            raise InputError(
                Phrase(f"The table has no row {body.row}.", f"表格中没有第 {body.row} 行。")
            )
        target = state.join_spellings(kept, body.target, to_store=True)
        return state.library.label(id, target, given, body.task)._asdict()


@router.post("/{id}/export")
def export(id: str, body: bodies.Export, state: SharedState) -> dict[str, Any]:
    """`out` is the address of the table with its new labels."""
    path, options, _ = state.table(None, id, {"target": body.target})
    name = f"{PurePath(path).stem[:30]}-labelled.{body.format}"
    with state.library.in_use(id), state.outputs.new(name) as out:
        state.worker.run(operations.export, path, options, out)
    return {"out": state.address_of(out)}
