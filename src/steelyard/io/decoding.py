"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import chardet

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.io.files import blocks_of, first_bytes, opened
from steelyard.io.limits import not_a_table

_BYTES_TO_DETECT = 8 * 2**20  # the first Chinese may lie far down, but detection takes time
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_SAVED_BY_USERS = (*_UNICODE, "gb18030", "big5hkscs", "cp932", "cp949", "cp1252")
# Offered so that other alphabets, and damaged Chinese, do not pass for Windows-1252.
_OTHERS = ("cp1250", "cp1251", "cp1253", "cp1254")
# A short header may fit several, but far more of our users save GBK than Korean.
_PRIOR_ODDS: dict[str | None, float] = {"gb18030": 2, "cp1252": 1.5, "cp949": 0.5}
_CLEAR_LEAD = 1.5  # over the next guess; with less, about one guess in three is wrong
_LINES_TO_DETECT = 1000
_HINT = Phrase(
    f'Save it again as "CSV UTF-8" or .xlsx, or name its encoding with {remedy("encoding")}. '
    "Excel saves gbk on a Chinese Windows, and cp1252 on a Western one.",
    f"请另存为“CSV UTF-8”或 .xlsx，或用 {remedy('encoding')} 指定编码。"
    "中文 Windows 上的 Excel 保存的是 gbk，西文 Windows 上则是 cp1252。",
)


def read_text(path: Path, encoding: str | None = None) -> str:
    with opened(path) as stream:
        return text_of(stream, path.name, encoding)


def word_list(path: Path) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, read_text(path).replace("\0", "").splitlines())))


def text_of(stream: IO[bytes], name: str, encoding: str | None) -> str:
    with decoding(stream, name, encoding) as (blocks, _):
        return b"".join(blocks).decode()


@contextmanager
def decoding(
    stream: IO[bytes], name: str, encoding: str | None
) -> Iterator[tuple[Iterator[bytes], str]]:
    """Give the text as blocks of UTF-8, and its encoding. The parser validates each block."""
    encoding = encoding or _detect(first_bytes(stream, _BYTES_TO_DETECT), name)
    try:
        yield _as_utf8(stream, encoding), encoding
    except UnicodeError as error:
        before = getattr(error, "object", b"")[: getattr(error, "start", 0)][-24:]
        near = quoted(before.decode(encoding, "ignore") if isinstance(before, bytes) else before)
        raise InputError(
            Phrase(
                f"{name} cannot be read as text in {quoted(encoding)}: what follows {near} is "
                "damaged, or in another encoding.",
                f"{name} 无法按 {quoted(encoding)} 编码读成文本：{near} 之后的内容已损坏，"
                "或是另一种编码。",
            ),
            _HINT,
        ) from error


def _detect(opening: bytes, name: str) -> str:
    guesses = chardet.detect_all(
        _telling_cells(opening),
        ignore_threshold=True,
        include_encodings=_SAVED_BY_USERS + _OTHERS,
        compat_names=False,
    )
    odds = {g["encoding"]: g["confidence"] * _PRIOR_ODDS.get(g["encoding"], 1) for g in guesses}
    best = max(odds, key=odds.__getitem__)
    if best is None and guesses[0]["mime_type"] != "application/octet-stream":
        raise not_a_table(name)
    rival = max(odds.get(encoding, 0) for encoding in _SAVED_BY_USERS if encoding != best)
    if best in _OTHERS or odds[best] < _CLEAR_LEAD * rival:
        problem = Phrase(
            f"{name} cannot be read as text: it has too few different characters beyond ASCII to "
            "tell its encoding by, or a damaged byte, or an unusual encoding, or two.",
            f"{name} 无法读成文本：不同的非 ASCII 字符太少，无法判断编码；"
            "或有损坏的字节，或编码少见，或混用了两种编码。",
        )
        raise InputError(problem, _HINT)
    return best or "utf-8"


def _telling_cells(opening: bytes) -> bytes:
    """Leave out plain and repeated cells, among which chardet would find no evidence."""
    if b"\0" in opening:  # as UTF-16 and pictures have
        return opening
    if opening.isascii():
        return opening[:8]  # which may be a signature, such as %PDF-1.4
    lines = islice((line for line in io.BytesIO(opening) if not line.isascii()), _LINES_TO_DETECT)
    cells = dict.fromkeys(re.split(rb"[\r\n\t,;]", b"".join(lines)))
    return b" ".join(cell for cell in cells if not cell.isascii())


def _as_utf8(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            Phrase(
                f"No encoding is named {quoted(encoding)}.", f"没有 {quoted(encoding)} 这种编码。"
            ),
            hint=Phrase("Try utf-8, gbk, big5 or cp1252.", "可试试 utf-8、gbk、big5 或 cp1252。"),
        ) from error
    blocks = blocks_of(stream)
    if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding))
    yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks
