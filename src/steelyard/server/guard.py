"""Checks on a request's host, origin, token and size, made before its body is read."""

import base64
import binascii
import hmac
import re
import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from steelyard.core.messages import Phrase, option, spelled_for
from steelyard.server.errors import TOO_LARGE, RefusalError
from steelyard.server.responses import error_response
from steelyard.server.settings import ServerSettings, address_of, is_loopback, most_bytes

_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::\d{1,5})?")
_OWN_SOURCES = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'self'"
)
_INLINE_TOO = "; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app = app
        self.settings = settings
        self._is_public = not is_loopback(settings.host)
        own = [settings.host, *settings.allowed_hosts, *[socket.gethostname()] * self._is_public]
        self._names = {name.lower() for name in own}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                policy = _OWN_SOURCES + _INLINE_TOO * (scope["path"] == "/v1/docs")
                headers.setdefault("Content-Security-Policy", policy)
                headers.setdefault("Cache-Control", "no-cache, private")
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        request = HTTPConnection(scope)
        answer = self.app
        try:
            self._check(request)
        except RefusalError as error:
            answer = await error_response(request, error)
        is_page = request.query_params.get("words") == "page"
        with spelled_for("page" if is_page else "command line"):
            await answer(scope, receive, send_with_headers)

    def _check(self, request: HTTPConnection) -> None:
        headers, path, method = request.headers, request.scope["path"], request.scope["method"]
        host = headers.get("host", "").lower()
        if not self._is_our_name(host):
            problem = Phrase("This is not a name of this server.", "这不是本服务的名称。")
            raise RefusalError(403, problem, _start_with("allow_host"))
        if not self._is_allowed_origin(headers, host, path, method):
            problem = Phrase(
                "Another site's page may not use this server.", "其他网站的页面不能使用本服务。"
            )
            raise RefusalError(403, problem, _start_with("cors"))
        token = (self.settings.token or "").encode()
        is_open = path == "/v1/health"
        if token and not is_open and not hmac.compare_digest(_token_in(headers), token):
            problem = Phrase(
                "Give the token as a Bearer token, or as the password with any user name.",
                "请提供令牌：作为 Bearer 令牌，或作为密码（用户名任意）。",
            )
            raise RefusalError(401, problem)
        if int(headers.get("content-length", 0)) > most_bytes(path):
            raise RefusalError(413, TOO_LARGE)

    def _is_our_name(self, host: str) -> bool:
        """Guard against DNS rebinding, in which another site points its name at this machine."""
        if not (found := _HOST.fullmatch(host)):
            return False
        is_address = self._is_public and bool(address_of(found[1]))
        return found[1] in self._names or is_loopback(found[1]) or is_address

    def _is_allowed_origin(self, headers: Headers, host: str, path: str, method: str) -> bool:
        if (origin := headers.get("origin")) is not None:
            is_for_all = "*" in self.settings.cors and path.startswith("/api/")
            own = (f"http://{host}", f"https://{host}")
            return is_for_all or (origin != "*" and origin.lower() in (*own, *self.settings.cors))
        is_link = method == "GET" and path in ("/", "/v1/docs")
        return is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")


def _start_with(name: str) -> Phrase:
    return Phrase(f"Start it with {option(name)}.", f"请在启动时加上 {option(name)}。")


def _token_in(headers: Headers) -> bytes:
    scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() != b"basic":
        return given if scheme.lower() == b"bearer" else b""
    try:
        return base64.b64decode(given).partition(b":")[2]
    except binascii.Error:
        return b""
