"""Uploads, and the commands that read one table."""

from typing import Annotated, Any

from anyio import open_file
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, interface, quoted
from steelyard.io.frames import of_records
from steelyard.io.table import free_names
from steelyard.model.file import AnyModel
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
    body.require_one_table()
    data: Any = None if body.rows is None else of_records(body.rows, "rows")
    options: dict[str, Any] = body.options() | {"lang": lang}
    if data is None:
        data, options, _ = state.table(body.upload, body.dataset, options)
    if (named := options.get("model")) is not None:
        options["model"] = state.model(named) if isinstance(named, str) else _rivals(named, state)
    report = isinstance(body, bodies.WithReport | bodies.TrueShares) and body.report
    return state.run(command, [data], options, report=report)


def _rivals(names: list[str], state: ServerState) -> dict[str, AnyModel]:
    """Return the models by their names or, for the page, by the titles of their runs."""
    jobs = {job.id: job for job in state.jobs.all()}
    names = [*dict.fromkeys(names)]
    for job in filter(None, map(jobs.get, names)):
        if (job.score or {}).get("leaky"):
            title = quoted(job.shown_as)
            raise InputError(
                Phrase(
                    f"{title} uses a column that may give the answer away, so it would win "
                    "unfairly on these rows too.",
                    f"{title} 用到了可能泄露答案的列，在这些行上它同样会不公平地胜出。",
                ),
                Phrase(
                    "Train it again without that column, or vouch that it is known in advance.",
                    "请不使用该列重新训练，或确认该列是事先已知的。",
                ),
            )
    is_page = interface() == "page"
    titles = [jobs[name].shown_as if is_page and name in jobs else name for name in names]
    return dict(zip(free_names(titles, []), map(state.model, names), strict=True))


_add_route("inspect", bodies.Inspect, "How a table is read")
_add_route("score", bodies.Score, "Any model's predictions against the truth")
_add_route("compare", bodies.Compare, "Whether one model is really better")
_add_route("shares", bodies.TrueShares, "Each class's true share")
_add_route("agree", bodies.Agree, "How far raters agree")
