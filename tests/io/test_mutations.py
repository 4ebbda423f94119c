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
ROWS = [["名称", "数量", "日期"]]
ROWS += [[f'好 "{n}",\nx', n * 1.5, date(2024, 1, n)] for n in range(1, 9)]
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "form", ["utf-8", "utf-16", "gbk", "gzip", "parquet", "jsonl", "xlsx", "xls", "ods"]
)
def test_only_our_own_errors(form, saved, csv_file):
    assert steelyard.read(csv_file(saved[form])).shape == (8, 3)
    for seed in range(ROUNDS // 4 if form in ("xls", "ods") else ROUNDS):
        rng = random.Random(seed)
        inside = saved[form].startswith(b"PK") and seed % 4
        path = csv_file((mutated_inside if inside else mutated)(saved[form], rng))
        with suppress(steelyard.InputError):
            assert steelyard.read(path).height


def test_an_old_workbook_that_claims_billions_of_cells(saved, csv_file):
    at = saved["xls"].index(b"\x00\x02\x0e\x00") + 8  # the last row, in its DIMENSIONS record
    claiming = saved["xls"][:at] + b"\xff\xff\xff\x7f\x00\x00\xff\x00" + saved["xls"][at + 8 :]
    with pytest.raises(steelyard.InputError, match="spans too many cells"):
        steelyard.read(csv_file(claiming))


def test_a_date_beyond_the_calendar():
    with pytest.raises(steelyard.InputError, match=r"Row 2 .* year 1 to 9999"):
        steelyard.read(pl.DataFrame({"day": pl.Series([0, 2**31 - 1]).cast(pl.Date)}))
