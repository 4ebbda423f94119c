import io

import polars as pl
import pytest

from steelyard.io.samples import load_sample

COMMENTS = load_sample("comments")[:120]


@pytest.fixture(scope="module")
def first(server):
    body = {"dataset": server.keep(COMMENTS), "column": "comment", "count": 3, "by": "shop"}
    return server.post("/v1/themes", json=body).json()


def themes_in(server, answer):
    return pl.read_csv(io.BytesIO(server.get(answer["files"]["rows"]).content))["theme"]


def test_themes_come_with_their_files(server, first):
    assert len(first["breakdown"]["slices"]) == 3
    assert "3 themes in 120 texts" in server.get(first["files"]["report"]).text
    assert (themes_in(server, first) == first["themes"][0]["name"]).sum() == first["themes"][0][
        "rows"
    ]


def test_a_codebook_is_an_upload_or_a_list(server, first):
    book = pl.read_csv(io.BytesIO(server.get(first["files"]["codebook"]).content))
    names = ["甲", "甲", None]
    expected = themes_in(server, first).replace(book["name"], ["甲", "甲", "(no theme)"])
    book = book.with_columns(name=pl.Series(names))
    for codebook in (server.upload(book.write_csv().encode()), book["id", "name"].to_dicts()):
        body = {"rows": COMMENTS.to_dicts(), "codebook": codebook, "model": first["files"]["model"]}
        assert themes_in(server, server.post("/v1/themes", json=body).json()).equals(expected)


def test_bad_requests_are_refused(server, first):
    rows = {"rows": COMMENTS[:20].to_dicts()}
    for body, said in (
        ({}, "either upload or rows"),
        (rows | {"codebook": [{"id": "a", "name": "b"}]}, "files.model"),
        (rows | {"model": first["files"]["report"]}, "model"),
        (rows | {"model": "orders"}, "not made by"),
        (rows | {"encoder": "none"}, "not valid"),
    ):
        answer = server.post("/v1/themes", json=body)
        assert (answer.status_code, said in answer.json()["error"]) == (400, True)
