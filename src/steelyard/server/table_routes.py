"""Uploads, and the commands that read one table."""

from typing import Annotated, Any

from anyio import open_file
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase
from steelyard.io.frames import of_records
from steelyard.server import bodies
from steelyard.server.responses import A_FILE, BINARY_BODY, file_response
from steelyard.server.settings import MOST_UPLOAD_BYTES
from steelyard.server.state import ServerState, SharedState

router = APIRouter(tags=["tables"])


@router.post(
    "/uploads", status_code=201, max_body_size=MOST_UPLOAD_BYTES, openapi_extra=BINARY_BODY
)
async def upload(
    request: Request, state: SharedState, name: Annotated[str, Query(max_length=1000)] = "table"
) -> dict[str, str]:
    """The body is the file itself. It is kept for a day, or until the room is needed."""
    with state.uploads.new(name) as path:
        async with await open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
    return {"upload": path.parent.name, "name": path.name}


@router.get("/outputs/{id}", response_class=FileResponse, responses=A_FILE)
def output(id: str, state: SharedState) -> FileResponse:
    """A report or a table of predictions that another call has made."""
    return file_response(state.outputs.path(id))


def _add_route(command: str, kind: Any, about: str) -> None:
    description = f"{about}: the JSON of `steelyard {command}`."

    @router.post(f"/{command}", name=command, description=description)
    def run(body: kind, state: SharedState, lang: Lang = "en") -> Response:
        return JSONResponse(_run(command, body, state, lang))


def _run(command: str, body: bodies.OnTable, state: ServerState, lang: Lang) -> dict[str, Any]:
    if [body.upload, body.dataset, body.rows].count(None) != 2:
        raise InputError(
            Phrase(
                "Give either upload or rows, or a dataset.", "请给出 upload、rows 或 dataset 之一。"
            )
        )
    data: Any = None if body.rows is None else of_records(body.rows, "rows")
    options = body.options() | {"lang": lang}
    if data is None:
        data, options, _ = state.table(body.upload, body.dataset, options)
    if "model" in options:
        options["model"] = {name: state.model(name) for name in options["model"]}
    report = isinstance(body, bodies.WithReport) and body.report
    return state.run(command, [data], options, report=report)


_add_route("inspect", bodies.Inspect, "How a table is read")
_add_route("score", bodies.Score, "Any model's predictions against the truth")
_add_route("compare", bodies.Compare, "Whether one model is really better")
_add_route("agree", bodies.Agree, "How far raters agree")
