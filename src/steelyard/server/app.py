"""The application, and running it."""

import logging
import mimetypes
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, remedy
from steelyard.server.examples import with_examples
from steelyard.server.guard import Guard
from steelyard.server.responses import EXPECTED_ERRORS, ErrorBody, error_response
from steelyard.server.routes import classic, datasets, encoders, models, tables, texts, themes
from steelyard.server.settings import MOST_CONNECTIONS, MOST_JSON_BYTES, ServerSettings
from steelyard.server.state import ServerState

_PAGE = Path(__file__).parent / "page"
# Windows takes these from its registry, where a script is often text/plain: no browser runs that.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "What is wrong, and what to do."},
    503: {"model": ErrorBody, "description": "The queue is full."},
}


def create_app(settings: ServerSettings) -> FastAPI:
    state = ServerState(settings)
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        state.close()

    app = FastAPIOffline(
        title="Steelyard",
        version=version("steelyard"),
        docs_url="/v1/docs",
        redoc_url=None,
        openapi_url="/v1/openapi.json",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.state.shared = state
    v1 = APIRouter(prefix="/v1", responses=_REFUSALS, max_body_size=MOST_JSON_BYTES)
    for router in (
        models.models,
        models.fits,
        datasets.router,
        tables.router,
        encoders.router,
        texts.router,
        themes.router,
    ):
        v1.include_router(router)
    app.include_router(v1)
    app.include_router(classic.router)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/v1/health", tags=["server"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    describe = app.openapi
    app.openapi = lambda: with_examples(describe(), state.given)  # type: ignore[method-assign]
    for kind in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, error_response)
    app.add_middleware(Guard, settings=settings)
    if settings.cors:  # outside the guard, so that an allowed site can read why it was refused
        app.add_middleware(
            CORSMiddleware, allow_origins=settings.cors, allow_methods=["*"], allow_headers=["*"]
        )
    return app


def serve(settings: ServerSettings, port: int, announce: Callable[[str], None]) -> None:
    """Serve until stopped. Port 0 takes any that is free."""
    with listening(settings.host, port) as listener:
        app = create_app(settings)
        host = settings.host.strip("[]")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        run(app, listener)


def listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        address = f"{host}:{port}"
        options = (remedy("port"), remedy("host"))
        raise InputError(
            Phrase(f"Cannot listen on {address}: {cause}.", f"无法监听 {address}：{cause}。"),
            Phrase(f"Choose another {' or '.join(options)}.", f"请换一个 {' 或 '.join(options)}。"),
        ) from error
    # Otherwise each small answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=3,  # seconds: short requests finish, yet Ctrl-C is prompt
        server_header=False,
        ws="none",
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.shared.close_workers()  # so that those who wait are answered at once
            logging.getLogger("uvicorn.error").disabled = True  # it would log each cut request
            await super().shutdown(sockets)

    Server(config).run([listener])
