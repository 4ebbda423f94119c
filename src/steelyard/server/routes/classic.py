"""The four endpoints of text-processing.com, in its own shapes, with Chinese added."""

from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request

from steelyard import text
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase
from steelyard.server.examples import form_of
from steelyard.server.routes.texts import require_short
from steelyard.server.settings import most_bytes
from steelyard.text.annotators.wordnet import noun_or_lemma
from steelyard.text.formats.chunks import CHUNK_FORMS, phrases_by_type

router = APIRouter(prefix="/api", tags=["text-processing.com"], max_body_size=most_bytes("/api/"))

_BOTH = ("english", "chinese")


async def _form(request: Request) -> dict[str, str]:
    """Parse the body as a form, whatever its Content-Type, which some clients leave out."""
    try:
        body = (await request.body()).decode()
        fields = dict(parse_qsl(body, errors="strict", max_num_fields=100))
    except ValueError as error:
        problem = Phrase("The body is not a form in UTF-8.", "请求体不是 UTF-8 的表单。")
        raise InputError(problem) from error
    if not fields.get("text", "").strip():
        raise InputError(Phrase("text is required.", "缺少 text。"))
    require_short([fields["text"]])
    return fields


Form = Annotated[dict[str, str], Depends(_form)]


def _language(form: dict[str, str]) -> str | None:
    """Return the language that the form names. With none, the text's script decides."""
    if "language" in form:
        require_one_of("language", form["language"], _BOTH)
    return form.get("language")


@router.post(
    "/stem/",
    openapi_extra=form_of("Running dogs", stemmer=["porter", "lancaster", "snowball", "wordnet"]),
)
def stem(form: Form) -> dict[str, str]:
    stemmer: Any = form.get("stemmer")
    if stemmer != "wordnet":
        stems = text.stem(form["text"], stemmer=stemmer, language=form.get("language"))
        return {"text": str(stems)}
    _language(form)
    return {"text": " ".join(map(noun_or_lemma, text.word_lists(form["text"])[0]))}


@router.post(
    "/tag/",
    openapi_extra=form_of(
        "California is nice.", language=[*_BOTH], output=["sexpr", "tagged", "iob"]
    ),
)
def tag(form: Form) -> dict[str, str]:
    output = form.get("output", "sexpr")
    require_one_of("output", output, list(CHUNK_FORMS))
    [document] = text.entities(form["text"], language=_language(form)).documents
    return {"text": CHUNK_FORMS[output](document)}


@router.post("/phrases/", openapi_extra=form_of("California is nice.", language=[*_BOTH]))
def phrases(form: Form) -> dict[str, list[str]]:
    found = (
        analyse(form["text"], language=_language(form)) for analyse in (text.phrases, text.entities)
    )
    return phrases_by_type([result.documents[0] for result in found])


@router.post("/sentiment/", openapi_extra=form_of("A great film.", language=[*_BOTH]))
def sentiment(form: Form) -> dict[str, Any]:
    found = text.sentiment(form["text"], language=_language(form)).documents[0].sentiment
    if found.label is None:
        raise InputError(Phrase("No answer:", "无法判断：") + found.reason)
    shares = {"pos": found.pos, "neg": found.neg, "neutral": found.neutral}
    return {"label": found.label, "probability": shares}
