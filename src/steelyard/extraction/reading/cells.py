"""A cell of spans as doccano, Label Studio, spaCy or a language model writes it."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_START = ("start", "start_offset", "startoffset", "start_idx", "start_char", "begin")
_END = ("end", "end_offset", "endoffset", "end_idx", "end_char")
_FIELD = ("label", "labels", "type", "entity_type", "entity_group", "tag", "category", "field")
_VALUE = ("text", "value", "word", "span", "mention", "name")
_EITHER = "entity"  # a type to some writers, and the value to others
_WRAPPERS = ("entities", "spans", "ents", "label", "labels")
_HALF_EMOJI = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")  # as a cut leaves it
_OPENING = re.compile(r"\[\s*[\[({\]]|\{")


class WrittenSpan(NamedTuple):
    """A span before it is found in its text. It has offsets, a value, or both."""

    field: str
    offsets: tuple[int, int] | None = None
    value: str | None = None

    def __str__(self) -> str:
        return self.value or str([*(self.offsets or ()), self.field])


class Annotation(NamedTuple):
    spans: list[WrittenSpan]
    rater: str | None = None  # only Label Studio's full export names one


def is_structured(cell: str) -> bool:
    return bool(_OPENING.match(cell.lstrip("` \r\n").removeprefix("json").lstrip()))


def annotations_in(cell: str, column: str) -> list[Annotation] | None:
    """Return one for each marker, with the one to go by last; or None if it is unreadable."""
    try:
        parsed = _parsed(
            _HALF_EMOJI.sub(lambda found: found[1] or "", cell.rpartition("</think>")[2])
        )
        if isinstance(parsed, list) and any(isinstance(a, dict) and "result" in a for a in parsed):
            return _of_label_studio(parsed, column)
        return [Annotation(list(_spans(parsed, column)))]
    except (ValueError, TypeError, SyntaxError, LookupError, AttributeError, RecursionError):
        return None


def _parsed(cell: str) -> Any:
    """A language model puts its JSON among other words, or writes a line for each field."""
    if not (opening := _OPENING.search(cell)):
        lines = [line for line in cell.splitlines() if line.strip()]
        pairs = (re.split("[:：]", line, maxsplit=1) for line in lines or [""])
        return {field.strip("-* "): values.strip().split("; ") for field, values in pairs}
    written = cell[opening.start() : max(cell.rfind("]"), cell.rfind("}")) + 1]
    try:
        return json.loads(written)
    except ValueError:  # pandas saves a list as Python prints it
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(written)


def _of_label_studio(annotations: list[dict[str, Any]], column: str) -> list[Annotation]:
    kept = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    kept.sort(key=lambda annotation: bool(annotation.get("ground_truth")))
    return [Annotation(list(_spans(a["result"], column)), _rater(a)) for a in kept]


def _rater(annotation: Mapping[str, Any]) -> str:
    rater = annotation.get("completed_by", "")
    return str(rater.get("email") or rater.get("id") if isinstance(rater, dict) else rater)


def _spans(parsed: Any, column: str) -> Iterator[WrittenSpan]:
    if not isinstance(parsed, dict):
        for item in parsed:
            yield from (
                _of_record(item, column) if isinstance(item, dict) else [_of_list(item, column)]
            )
    elif any(map(_holds_spans, wrapped := [parsed.get(key) for key in _WRAPPERS])):
        yield from _spans(next(filter(_holds_spans, wrapped)), column)
    else:
        for field, values in parsed.items():
            yield from _of_field(str(field).strip(), values)


def _holds_spans(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(i, list | tuple | dict) for i in value)


def _of_field(field: str, values: Any) -> Iterator[WrittenSpan]:
    if isinstance(values, dict) and not any(map(_holds_spans, values.values())):
        yield from _spans(values, field)  # as in {"result": {...}}
    elif isinstance(values, dict):  # CLUENER gives each value its places
        for value, places in values.items():
            yield from (WrittenSpan(field, (int(start), int(end)), value) for start, end in places)
    elif _holds_spans(values):
        yield from _spans(values, field)
    else:
        several = values if isinstance(values, list | tuple) else [values]
        yield from (WrittenSpan(field, None, str(v)) for v in several if v not in (None, ""))


def _of_list(item: Any, column: str) -> WrittenSpan:
    if not isinstance(item, list | tuple):
        raise TypeError
    match [part if (number := _offset(part)) is None else number for part in item]:
        case [int(start), int(end)]:
            return WrittenSpan(column, (start, end))
        case [int(start), int(end), str() | int(), *others] if len(others) < 2:
            value = item[3] if others and isinstance(item[3], str) else None
            return WrittenSpan(str(item[2]).strip(), (start, end), value)
        case [str(field), int(start), int(end)]:
            return WrittenSpan(field.strip(), (start, end))
        case [str(value), str(field), int(start), int(end)] | [
            str(value),
            int(start),
            int(end),
            str(field),
        ]:
            return WrittenSpan(field.strip(), (start, end), value)
        case [str() | int(), str(field)]:
            return WrittenSpan(field.strip(), None, str(item[0]))
    raise ValueError


def _offset(part: Any) -> int | None:
    """Data frames turn the numbers of a mixed list into text."""
    found = re.fullmatch(r"(-?[0-9]{1,9})(?:\.0)?", unicodedata.normalize("NFKC", str(part)))
    return int(found[1]) if found else None


def _of_record(item: dict[Any, Any], column: str) -> Iterator[WrittenSpan]:
    if "from_name" in item or "from_id" in item:  # Label Studio's, which also has other answers
        item = item.get("value", {})
        if "start" not in item:
            return
    record = {str(key).lower(): value for key, value in item.items() if value is not None}

    def first(keys: tuple[str, ...]) -> Any:
        return next((record[key] for key in keys if key in record), None)

    start, end = _offset(first(_START)), _offset(first(_END))
    offsets = None if start is None or end is None else (start, end)
    fields = first(_FIELD)
    value = first(_VALUE if fields is None else (*_VALUE, _EITHER))
    is_bare = fields is None and _EITHER not in record and record.keys() != {"text"}
    if offsets is None and (value is None or is_bare):
        yield from _spans(item, column)  # a field for each key
        return
    fields = record.get(_EITHER, column) if fields is None else fields
    for field in fields if isinstance(fields, list) else [fields]:
        yield WrittenSpan(str(field).strip(), offsets, None if value is None else str(value))
