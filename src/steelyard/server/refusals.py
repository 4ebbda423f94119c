"""Errors as HTTP answers: one shape, in the language that the request asked for."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from steelyard.errors import InputError, SteelyardError
from steelyard.phrase import Lang, Phrase, quoted


class RefusalError(SteelyardError):
    status = 400
    headers: tuple[tuple[str, str], ...] = ()


class NoTokenError(RefusalError):
    status, headers = 401, (("WWW-Authenticate", 'Basic realm="Steelyard", charset="UTF-8"'),)


class ForeignError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class TooLargeError(RefusalError):
    status = 413


class BusyError(RefusalError):
    status, headers = 503, (("Retry-After", "30"),)


class Problem(BaseModel):
    error: str


def lang_of(request: HTTPConnection) -> Lang:
    return "zh" if request.query_params.get("lang") == "zh" else "en"


def refusal(request: HTTPConnection, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, RefusalError):
        status, headers = error.status, dict(error.headers)
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
    else:
        status = (
            507 if isinstance(error, SteelyardError) and not isinstance(error, InputError) else 400
        )
    # Escaped to ASCII, since a message may quote half of a surrogate pair.
    content = json.dumps({"error": _in_words(error).say(lang_of(request))})
    return Response(content, status, headers, "application/json")


def _in_words(error: Exception) -> Phrase:
    if isinstance(error, SteelyardError):
        return error.in_full
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = quoted(".".join(map(str, first["loc"][1:] or first["loc"])))
        return Phrase(f"{field} is not valid: {first['msg']}.", f"{field} 无效：{first['msg']}。")
    if isinstance(error, HTTPException) and error.status_code == 413:
        return Phrase("This is more than the server takes.", "内容超过了服务的上限。")
    detail = getattr(error, "detail", "The request was cut off")
    return Phrase(f"{detail}.", f"请求未被接受：{detail}。")


def answer_errors(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return refusal(request, error)

    for kind in (SteelyardError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handle)
