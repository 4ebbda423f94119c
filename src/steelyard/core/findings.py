"""What the user should know about their data or a result."""

from typing import Literal

from steelyard.core.messages import Advice, Phrase
from steelyard.core.values import Value

Severity = Literal["warning", "note"]


class Finding(Value, frozen=True):
    """Something the user should know. A warning bears on how far to trust the result."""

    code: str
    message: Phrase
    columns: tuple[str, ...] = ()
    severity: Severity = "note"

    @property
    def advice(self) -> tuple[Advice, ...]:
        """What to run again with, such as Advice("group", "patient")."""
        return self.message.advice
