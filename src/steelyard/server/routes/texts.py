"""Text analysis, for batches of texts."""

from inspect import signature
from pathlib import Path
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from steelyard import text
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.declaring import declared, picked
from steelyard.core.options.shared import FileOptions, ReadOptions
from steelyard.server import bodies, operations
from steelyard.server.errors import RefusalError
from steelyard.server.settings import MOST_CHARACTERS
from steelyard.server.state import SharedState

router = APIRouter(tags=["text"])

TextCommand = Literal[
    "cut", "stem", "lemma", "tag", "parse", "phrases", "entities", "sentiment", "keywords", "define"
]


def require_short(texts: list[str]) -> None:
    if sum(map(len, texts)) > MOST_CHARACTERS:
        problem = Phrase(
            f"One request may hold {MOST_CHARACTERS:,} characters of text.",
            f"一次请求最多可含 {MOST_CHARACTERS:,} 个字符的文本。",
        )
        raise RefusalError(413, problem)


def _require_known(command: str, options: dict[str, Any]) -> None:
    for name in options.keys() - signature(getattr(text, command)).parameters.keys():
        raise InputError(Phrase(f"{command} takes no {name}.", f"{command} 不接受 {name}。"))


@router.post("/text/{command}/file")
def analyse_file(
    command: TextCommand | Literal["similar"],
    body: bodies.AnalyseFile,
    state: SharedState,
    lang: Lang = "en",
) -> dict[str, Any]:
    """Run a text command on a table's `column`. `out` is the address of the results."""
    _require_known(command, asked := body.options("format", *declared(ReadOptions)))
    path, given, cache = state.table(body.upload, body.dataset, body.options("format"))
    options = asked | picked(given, FileOptions)
    if body.model is not None:
        options["model"] = state.model(body.model)
    if body.among is not None:
        options["among"] = _other_table(body.among, body.among_sheet, state)
    with state.outputs.new(f"{path.stem[:30]}-{command}.{body.format}") as out:
        options |= {"file": path, "out": out, "lang": lang}
        found = state.worker.run(
            operations.analyse_column, command, options, cache=cache or path.parent / ".embeddings"
        )
    return found | {"out": state.address_of(out)}


def _other_table(id: str, sheet: str | None, state: SharedState) -> tuple[Path, dict[str, Any]]:
    """Return the path of an upload or a data set, and how to read it."""
    is_kept = any(kept.id == id for kept in state.library.all())
    path, reading, _ = state.table(None, id, {}) if is_kept else state.table(id, None, {})
    return path, reading | ({"sheet": sheet} if sheet else {})


@router.post("/text/similar")
def similar(body: bodies.Similar, state: SharedState, lang: Lang = "en") -> Response:
    """The JSON of `steelyard text similar`. Rows are the texts' places, from 1."""
    require_short([*body.texts, body.query or "", *(body.among or ())])
    options = body.options("texts", "query")
    options |= {"file": pl.DataFrame({"text": body.texts}), "lang": lang}
    if body.model is not None:  # which may take minutes, so it waits its turn
        options["model"] = state.model(body.model)
        return JSONResponse(state.run("text.similar", [body.query], options))
    return JSONResponse(text.similar(body.query, jobs=1, **options).to_dict())


@router.post("/text/{command}")
def analyse(
    command: TextCommand, body: bodies.Analyse, state: SharedState, lang: Lang = "en"
) -> Response:
    """The JSON of that `steelyard text` command. With a `format`, `written` holds that form."""
    require_short(body.texts)
    function = getattr(text, command)
    options = body.options("texts")
    _require_known(command, options)
    if body.model is not None:
        options["model"] = state.model(body.model)
    result = function(body.texts, jobs=1, lang=lang, **options)
    return JSONResponse(result.to_dict() | ({"written": result.written()} if body.format else {}))
