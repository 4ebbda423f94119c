"""`steelyard serve`."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.core.errors import require_extra, speaking
from steelyard.core.messages import Phrase
from steelyard.core.values import JSON_FORMAT

_DATA = Path("steelyard-data")


def serve(
    model: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Serve this model too. Repeatable.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but the loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free one.")] = 8000,
    data: Annotated[Path, Option(metavar="DIR", help="Where fits are kept.")] = _DATA,
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="STEELYARD_TOKEN", help="Requests must give it."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name of this server. Repeatable.")
    ] = None,
    cors: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="A site whose pages may call. Repeatable.")
    ] = None,
    lang: shared.LanguageOption = "en",
    json: shared.JsonOption = False,
) -> None:
    """Start the web page and the HTTP API. Needs the extra serve."""

    def announce(url: str) -> None:
        if json:
            console.write(msgspec.json.encode({"format": JSON_FORMAT, "url": url}) + b"\n")
        message = Phrase(
            f"Open {url} in a browser. The API is described at {url}v1/docs. Ctrl-C stops it.",
            f"请在浏览器中打开 {url}?lang=zh。API 文档在 {url}v1/docs。按 Ctrl-C 停止。",
        )
        console.tell(message.say(lang))

    with speaking(lang):
        require_extra("serve", "fastapi", "fastapi_offline", "pebble", "uvicorn")
        from steelyard.server import app
        from steelyard.server.settings import ServerSettings

        models, names, origins = tuple(model or ()), tuple(allow_host or ()), tuple(cors or ())
        app.serve(ServerSettings(data, models, host, token, names, origins), port, announce)
