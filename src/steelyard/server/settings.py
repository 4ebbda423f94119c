"""How the server was asked to run, and the limits on what it takes."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted

MOST_UPLOAD_BYTES = 200 * 2**20
MOST_JSON_BYTES = 8 * 2**20
MOST_CHARACTERS = 100_000  # of text in one request
MOST_TEXTS = 1000
MOST_ROWS_PREDICTED = 1000
MOST_WAITING = 8  # fits; and, apart from them, tables to inspect, score or predict
MOST_CONNECTIONS = 256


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
            raise InputError(
                Phrase(
                    "A server that other machines can reach needs a token.",
                    "其他机器可以访问的服务必须设置令牌。",
                ),
                hint=Phrase(
                    "Set STEELYARD_TOKEN, or give --token.",
                    "请设置 STEELYARD_TOKEN 或给出 --token。",
                ),
            )
        for origin in self.cors:
            if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
                raise InputError(
                    Phrase(f"{quoted(origin)} is not an origin.", f"{quoted(origin)} 不是一个源。"),
                    hint=Phrase("Write it as https://example.org.", "请写成 https://example.org。"),
                )


def most_bytes(path: str) -> int:
    """Of a request's body. In a form, a character takes up to twelve."""
    if path.startswith("/api/"):
        return 13 * MOST_CHARACTERS
    return MOST_UPLOAD_BYTES if path == "/v1/uploads" else MOST_JSON_BYTES


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"
