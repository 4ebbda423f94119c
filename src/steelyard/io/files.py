"""A file's bytes, unpacked."""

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

import fastexcel
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.io.archives import lone_table
from steelyard.io.limits import MOST_BYTES, require_size

BLOCK_BYTES = 4 * 2**20  # larger blocks mean fewer calls to the parser, but more memory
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
            if unpack and first_bytes(stream).startswith(b"PK\x03\x04"):
                with lone_table(stream, path.name, whole=whole) as inner:
                    yield inner
                return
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
