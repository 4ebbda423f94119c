"""What a model file says of the pretrained weights that it holds, as their licences ask."""

from collections.abc import Iterable
from importlib.resources import files

from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import PUBLISHED

_TEXTS = files(__package__) / "licences"
_CHANGES = """\
Steelyard has changed the weights: they are rounded to 8 bits, some layers may be left out, and they
may have been trained further."""


def notice_of(encoders: Iterable[Bert]) -> str:
    return "\n\n".join(dict.fromkeys(map(_notice, encoders)))


def _notice(encoder: Bert) -> str:
    known = PUBLISHED.get(encoder.name)
    licence = known.licence if known else encoder.licence
    lines = [f"This file holds the weights and the vocabulary of {encoder.name}."]
    lines += [f"Copyright {known.owner}."] if known else []
    lines += [f"Their licence is {licence or 'the one on the page where they are published'}."]
    texts = {file.name.removesuffix(".txt"): file for file in _TEXTS.iterdir()}
    full = texts[licence].read_text("utf-8") if licence in texts else ""
    return "\n".join([*lines, _CHANGES, "", full])
