"""Errors as HTTP answers: one shape, in the language that the request asked for."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from steelyard.core.errors import InputError, OutputError, SteelyardError
from steelyard.core.messages import Lang, Phrase, quoted

TOO_LARGE = Phrase("This is more than the server takes.", "内容超过了服务的上限。")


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


class ErrorBody(BaseModel):
    error: str


def lang_of(request: HTTPConnection) -> Lang:
    return "zh" if request.query_params.get("lang") == "zh" else "en"


def refusal(request: HTTPConnection, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, RefusalError):
        status, headers = error.status, dict(error.headers)
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
    elif isinstance(error, InputError | RequestValidationError | ClientDisconnect):
        status = 400
    else:
        status = 507 if isinstance(error, OutputError) else 500
    # Escaped to ASCII, since a message may quote half of a surrogate pair.
    content = json.dumps({"error": _in_words(error).say(lang_of(request))})
    return Response(content, status, headers, "application/json")


def _in_words(error: Exception) -> Phrase:
    if isinstance(error, SteelyardError):
        return error.in_full
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if isinstance(first.get("input"), bytes):
            return Phrase(
                "Send Content-Type: application/json.", "请发送 Content-Type: application/json。"
            )
        field = quoted(".".join(map(str, first["loc"][1:] or first["loc"])))
        return Phrase(f"{field} is not valid: {first['msg']}.", f"{field} 无效：{first['msg']}。")
    if not isinstance(error, HTTPException):
        return Phrase("The server failed; its log says why.", "服务出错，原因见其日志。")
    return (
        TOO_LARGE
        if error.status_code == 413
        else Phrase(f"{error.detail}.", f"请求未被接受：{error.detail}。")
    )


def answer_errors(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return refusal(request, error)

    for kind in (
        SteelyardError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        Exception,
    ):
        app.add_exception_handler(kind, handle)
