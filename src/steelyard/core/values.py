"""The small values that every result is made of."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from steelyard.core.messages import Lang, Phrase

TaskName = Literal["binary", "multiclass", "multilabel", "regression"]
# Spans have no fixed width, so extraction has a path of its own beside those tasks'.
AnyTask = Literal[TaskName, "extraction"]
RatingTask = Literal["multiclass", "multilabel", "extraction"]
EstimatorInput = Literal["features", "table"]
TimeUnit = Literal["day", "week", "month", "quarter", "year"]
Kind = Literal["number", "category", "text", "date", "id", "empty", "pair"]

# Called with the stage's name, the steps done and the steps in all (0 when unknown).
Progress = Callable[[Phrase, int, int], None]

JSON_FORMAT = 1


class Notice(Phrase):
    """A stage that the user is told of even where no progress is shown, such as a download."""


def no_progress(stage: Phrase, done: int, total: int) -> None:
    """Show nothing."""


class Value(msgspec.Struct, frozen=True):
    """A frozen record."""


class Estimate(Value, frozen=True):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float
    method: str


class Undefined(Value, frozen=True):
    """A figure that these rows cannot give."""

    reason: Phrase
    value: None = None


def to_json_form(result: Value, lang: Lang) -> dict[str, Any]:
    """Return a result as plain dicts and lists, with its messages in one language."""
    encoded = msgspec.json.encode(result, enc_hook=lambda phrase: phrase.say(lang))
    return {"format": JSON_FORMAT, **msgspec.json.decode(encoded)}
