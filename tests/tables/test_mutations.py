"""Whatever is done to a file's bytes, reading gives a table or one of our own errors."""

import gzip
import io
import os
import random
import zipfile
from contextlib import suppress
from datetime import date

import polars as pl
import pytest

import steelyard

ROUNDS = int(os.environ.get("STEELYARD_MUTATIONS", 60))
ROWS = [["名称", "n", "day"], *([f'好 "{n}",\nx', n * 1.5, date(2024, 1, n)] for n in range(1, 9))]
INSERTS = [b'"', b"\n", b",", b"\r", b"\0", b"\xff", b"{", b"9999999", b"-1", b"<", b"\\ud800"]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) or 1)
        span, new = rng.choice(
            [(1, rng.randbytes(1)), (0, rng.choice(INSERTS)), (rng.randint(1, 20), b"")] * 3
            + [(len(content), b"")]
        )
        content[at : at + span] = new
    return bytes(content)


def mutated_inside(content, rng):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice(
        [n for n in members if any(map(n.count, ("sheet", "content", "style", "book")))]
    )
    members[name], buffer = mutated(members[name], rng), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member in members.items():
            archive.writestr(*member)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def saved(workbooks):
    frame, parquet = pl.DataFrame(ROWS[1:], ROWS[0], orient="row"), io.BytesIO()
    frame.write_parquet(parquet, compression="uncompressed")
    text = frame.write_csv()
    return {
        **{form: write(ROWS) for form, write in workbooks.items()},
        **{encoding: text.encode(encoding) for encoding in ("utf-8", "utf-16", "gbk")},
        "gzip": gzip.compress(text.encode(), mtime=0),
        "parquet": parquet.getvalue(),
        "jsonl": frame.write_ndjson().encode(),
    }


@pytest.mark.parametrize(
    "form", ["utf-8", "utf-16", "gbk", "gzip", "parquet", "jsonl", "xlsx", "xls", "ods"]
)
def test_only_our_own_errors(form, saved, csv_file):
    assert steelyard.read(csv_file(saved[form])).shape == (8, 3)
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        inside = saved[form].startswith(b"PK") and seed % 4
        path = csv_file((mutated_inside if inside else mutated)(saved[form], rng))
        with suppress(steelyard.InputError):
            assert steelyard.read(path).height
