"""Finding the themes of a table's texts, and applying a codebook to them."""

import shutil
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

import steelyard
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import TimeUnit
from steelyard.io.frames import of_records
from steelyard.server.bodies import Body, OnTable, RandomSeed, ShortString, UploadId
from steelyard.server.state import ServerState, SharedState

router = APIRouter(tags=["text"])

_KEYS = {
    "report.html": "report",
    "rows.csv": "rows",
    "themes.csv": "codebook",
    "model.steelyard": "model",
}


class CodebookEntry(Body):
    id: ShortString
    name: ShortString | None = Field(description="Themes of one name merge; null drops this one.")


_Entries = Annotated[list[CodebookEntry], Field(min_length=1, max_length=1000)]


class FindThemes(OnTable):
    column: ShortString | None = None
    count: int | None = None
    by: ShortString | None = None
    period: TimeUnit | None = None
    seed: RandomSeed | None = None
    codebook: UploadId | _Entries | None = None
    model: ShortString | None = Field(
        None, description="An earlier answer's files.model, or a model's name."
    )


@router.post("/themes")
def themes(body: FindThemes, state: SharedState, lang: Lang = "en") -> dict[str, Any]:
    """The JSON of `steelyard themes`. `files` has the address of each file that it writes."""
    body.require_one_table()
    options = body.options("codebook", "model") | _earlier_run(body, state) | {"lang": lang}
    data: Any
    if body.rows is None:
        data, options, cache = state.table(body.upload, body.dataset, options)
        form, files = state.worker.run(
            _find, data, options, cache=cache or data.parent / ".embeddings"
        )
    else:
        data = of_records(body.rows, "rows")
        # Rows that are sent leave no embeddings behind.
        with state.uploads.new("rows") as path:
            try:
                form, files = state.worker.run(_find, data, options, cache=path.parent)
            finally:
                shutil.rmtree(path.parent, ignore_errors=True)
    stem = PurePath(form["source"]["name"]).stem[:20]
    addresses = {}
    for name, key in _KEYS.items():
        with state.outputs.new(f"{stem}-{name}") as path:
            path.write_bytes(files[name])
        addresses[key] = state.address_of(path)
    return form | {"files": addresses}


def _earlier_run(body: FindThemes, state: ServerState) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if body.model is not None:
        output = body.model.removeprefix("/v1/outputs/")
        options["model"] = (
            state.model(output) if output == body.model else state.outputs.path(output)
        )
    if isinstance(body.codebook, str):
        options["codebook"] = state.uploads.path(body.codebook)
    elif body.codebook:
        options["codebook"] = of_records([row.model_dump() for row in body.codebook], "codebook")
    if body.codebook and body.model is None:
        raise InputError(
            Phrase(
                "A codebook needs the model of its run: give that answer's files.model as model.",
                "编码表需要同一次运行的模型：请把那次返回的 files.model 作为 model 给出。",
            )
        )
    return options


def _find(data: Any, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Runs in the worker's process."""
    result = steelyard.themes(data, **options)
    return result.to_dict(), result.files()
