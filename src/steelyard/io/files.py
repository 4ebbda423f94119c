"""A file's bytes, unpacked, and its text."""

import codecs
import gzip
import io
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

import chardet
import fastexcel
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.io.limits import MOST_BYTES, require_size

BLOCK_BYTES = 4 * 2**20  # larger blocks mean fewer calls to the parser, but more memory
_BYTES_TO_DETECT = 8 * 2**20  # the first Chinese may lie far down, but detection takes time
# Only what our users save: with Big5 among the candidates, French is taken for Chinese.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = ("ascii", *_UNICODE, "gb18030", "cp1252")
_MOST_COMPRESSION = 1032  # the highest ratio that gzip's format can reach
_DAMAGE_ERRORS = (
    *(pl.exceptions.PolarsError, fastexcel.FastExcelError),
    *(gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError),
)


@contextmanager
def opened(path: Path, *, whole: bool = True, unpack: bool = True) -> Iterator[IO[bytes]]:
    """Open a stream that can be rewound. Its size is limited only if it is to be read `whole`."""
    try:
        with path.open("rb") as file:
            is_file = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            stream = file if is_file else io.BytesIO(b"".join(limited(blocks_of(file), path.name)))
            size = stream.seek(0, os.SEEK_END)
            stream.seek(0)
            require_size(path.name, size * whole)
            if not (unpack and first_bytes(stream).startswith(b"\x1f\x8b")):
                yield stream
                return
            unpacked = cast("IO[bytes]", gzip.GzipFile(fileobj=stream, mode="rb"))
            if whole and size * _MOST_COMPRESSION > MOST_BYTES:
                require_unpacked_size(unpacked, path.name)
            yield unpacked
    except _DAMAGE_ERRORS as error:
        raise damaged(path.name, error) from error
    except FileNotFoundError as error:
        raise InputError(
            Phrase(f"No such file: {path}.", f"找不到文件：{path}。"),
            hint=Phrase("Check the name and the folder.", "请检查文件名和所在的文件夹。"),
        ) from error
    except OSError as error:
        if error.errno is None:  # a library's complaint about the content
            raise damaged(path.name, error) from error
        raise InputError(
            Phrase(
                f"Cannot read {path}: {error.strerror}.", f"无法读取 {path}：{error.strerror}。"
            ),
            hint=Phrase("Give the path of a file that you may read.", "请给出一个可读取的文件。"),
        ) from error
    except BaseException as error:
        # Each library written in Rust has a class of its own by this name.
        if type(error).__name__ != "PanicException":
            raise
        raise damaged(path.name, error) from error


def damaged(name: str, error: BaseException) -> InputError:
    cause = quoted(str(error).partition("\n")[0], 120)
    return InputError(
        Phrase(
            f"{name} is damaged, locked with a password, or not a table: {cause}.",
            f"{name} 已损坏、设有密码或不是表格：{cause}。",
        ),
        hint=Phrase("Save or export it again.", "请重新保存或导出。"),
    )


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK_BYTES), b"")


def limited(blocks: Iterator[bytes], name: str, *, unpacked: bool = False) -> Iterator[bytes]:
    """Yield the blocks, until they add up to more than may be read whole."""
    size = 0
    for block in blocks:
        size += len(block)
        require_size(name, size, unpacked=unpacked)
        yield block


def require_unpacked_size(stream: IO[bytes], name: str) -> None:
    """Refuse a stream that unpacks to too much. gzip states no reliable size, so count it."""
    for _ in limited(blocks_of(stream), name, unpacked=True):
        pass
    stream.seek(0)


def first_bytes(stream: IO[bytes], count: int = 8) -> bytes:
    opening = stream.read(count)
    stream.seek(0)
    return opening


def read_bytes(path: Path) -> bytes:
    with opened(path, unpack=False) as stream:
        return stream.read()


def read_text(path: Path, encoding: str | None = None) -> str:
    with opened(path) as stream:
        return text_of(stream, path.name, encoding)


def text_of(stream: IO[bytes], name: str, encoding: str | None) -> str:
    with decoding(stream, name, encoding) as (blocks, _):
        return b"".join(blocks).decode()


@contextmanager
def decoding(
    stream: IO[bytes], name: str, encoding: str | None
) -> Iterator[tuple[Iterator[bytes], str]]:
    """Give the text as blocks of UTF-8, and its encoding. The parser validates each block."""
    encoding = encoding or (
        chardet.detect(
            first_bytes(stream, _BYTES_TO_DETECT + 4),
            max_bytes=_BYTES_TO_DETECT,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )["encoding"]
        or "utf-8"
    )
    try:
        yield _as_utf8(stream, encoding), encoding
    except UnicodeError as error:
        cause, flag = getattr(error, "reason", str(error)), remedy("encoding")
        before = getattr(error, "object", b"")[: getattr(error, "start", 0)][-24:]
        near = quoted(before.decode(encoding, "ignore") if isinstance(before, bytes) else before)
        raise InputError(
            Phrase(
                f"{name} cannot be read as text in {quoted(encoding)}: {cause}, after {near}.",
                f"{name} 无法按 {quoted(encoding)} 编码读成文本：{near} 之后出现 {cause}。",
            ),
            hint=Phrase(f"Name its encoding with {flag}.", f"请用 {flag} 指定编码。"),
        ) from error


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


def word_list(path: Path) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, read_text(path).replace("\0", "").splitlines())))
