"""Files and errors as HTTP responses. An error has one shape, in the language asked for."""

import errno
import json
from pathlib import Path
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from steelyard.core.errors import InputError, OutputError, SteelyardError
from steelyard.core.messages import Lang, Phrase, interface, quoted
from steelyard.server.errors import TOO_LARGE, RefusalError, no_room

# For the OpenAPI description.
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
A_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}, **_BINARY}}}
BINARY_BODY = {"requestBody": {"content": _BINARY}}

# A handler for Exception alone would answer these too, but log each as a fault of the server.
EXPECTED_ERRORS = (SteelyardError, RequestValidationError, HTTPException, ClientDisconnect)
_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="Steelyard", charset="UTF-8"'},
    503: {"Retry-After": "30"},
}
# A report holds users' text, so even a slip in escaping it must not reach this origin.
_REPORT_POLICY = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"


class ErrorBody(BaseModel):
    error: str


def file_response(path: Path) -> FileResponse:
    if path.name.endswith("report.html"):
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        return FileResponse(
            path, headers=headers, filename=path.name, content_disposition_type="inline"
        )
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def report_response(page: bytes) -> Response:
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


async def error_response(request: HTTPConnection, error: Exception) -> Response:
    status, message = _explain(error)
    lang: Lang = "zh" if request.query_params.get("lang") == "zh" else "en"
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(status)
    # Escaped to ASCII, since a message may quote half of a surrogate pair.
    content: dict[str, Any] = {"error": message.say(lang)}
    if interface() == "page":
        content["advice"] = [advice._asdict() for advice in message.advice]
    return Response(json.dumps(content), status, headers, "application/json")


def _explain(error: Exception) -> tuple[int, Phrase]:
    """Return the status and the message for an error."""
    match error:
        case RefusalError():
            return error.status, error.in_full
        case InputError():
            return 400, error.in_full
        case SteelyardError():
            return 507 if isinstance(error, OutputError) else 500, error.in_full
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return 507, no_room(error).in_full
        case RequestValidationError():
            return 400, _invalid_field(error.errors()[0])
        case HTTPException(status_code=413):
            return 413, TOO_LARGE
        case HTTPException(status_code=status, detail=detail):
            return status, Phrase(f"{detail}.", f"请求未被接受：{detail}。")
    status = 400 if isinstance(error, ClientDisconnect) else 500
    return status, Phrase("The server failed; its log says why.", "服务出错，原因见其日志。")


def _invalid_field(problem: dict[str, Any]) -> Phrase:
    if isinstance(problem.get("input"), bytes):
        header = "Content-Type: application/json"
        return Phrase(f"Send {header}.", f"请发送 {header}。")
    field = quoted(".".join(map(str, problem["loc"][1:] or problem["loc"])))
    why = problem["msg"]
    return Phrase(f"{field} is not valid: {why}.", f"{field} 无效：{why}。")
