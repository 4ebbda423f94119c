"""How the server was asked to run, and the limits on what it takes."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted, remedy

MOST_UPLOAD_BYTES = 200 * 2**20  # far above a usual spreadsheet; the page checks the same limit
MOST_ENCODER_BYTES = 720 * 10**6  # the largest of the default encoders' files
MOST_JSON_BYTES = 8 * 2**20  # JSON is parsed in the server's own memory, unlike an upload
MOST_CHARACTERS = 100_000  # of text in a request; text-processing.com takes up to 80,000
MOST_TEXTS = 1000  # they are analysed in the server's own process, which others are waiting for
MOST_ROWS_PREDICTED = 1000  # likewise; more rows go to the worker, as an upload
MOST_WAITING = 8  # in each queue (fits; other work on tables): more would only mean a long wait
MOST_CONNECTIONS = 256  # ample for a team, and it bounds the memory that open requests hold


@dataclass(frozen=True)
class ServerSettings:
    data: Path
    models: tuple[Path, ...] = ()
    host: str = "127.0.0.1"
    token: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    cors: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # A name besides the loopback's means that a proxy brings other machines' requests.
        if not self.token and not all(map(is_loopback, (self.host, *self.allowed_hosts))):
            problem = Phrase(
                "A server that other machines can reach needs a token.",
                "其他机器可以访问的服务必须设置令牌。",
            )
            hint = Phrase(
                f"Set STEELYARD_TOKEN, or give {remedy('token')}.",
                f"请设置 STEELYARD_TOKEN 或给出 {remedy('token')}。",
            )
            raise InputError(problem, hint)
        for origin in self.cors:
            if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
                raise InputError(
                    Phrase(f"{quoted(origin)} is not an origin.", f"{quoted(origin)} 不是一个源。"),
                    hint=Phrase("Write it as https://example.org.", "请写成 https://example.org。"),
                )


def most_bytes(path: str) -> int:
    """Return the size limit of a request's body."""
    if path.startswith("/api/"):
        return 13 * MOST_CHARACTERS  # in a form, a character takes up to 12 bytes
    large = {"/v1/uploads": MOST_UPLOAD_BYTES, "/v1/encoders/files": MOST_ENCODER_BYTES}
    return large.get(path, MOST_JSON_BYTES)


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"
