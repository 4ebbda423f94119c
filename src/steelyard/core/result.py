"""What the results of all commands share."""

import json
from dataclasses import dataclass
from html import escape
from typing import Any, Generic, TypeVar

from steelyard.core.messages import Lang, spelled_for
from steelyard.core.values import Value, to_json_form

Summary = TypeVar("Summary", bound=Value)


@dataclass(frozen=True, repr=False)
class Result(Generic[Summary]):
    """A command's result. The fields of its JSON form are also attributes, as `result.rows`."""

    summary: Summary
    lang: Lang

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "summary":
            raise AttributeError(name)
        return getattr(self.summary, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.summary.__struct_fields__]

    def to_dict(self) -> dict[str, Any]:
        """Return the dict that the command line prints as JSON."""
        return to_json_form(self.summary, self.lang)

    def to_json(self) -> bytes:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False).encode() + b"\n"

    def to_text(self) -> str:
        """Return the text that the command line prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        with spelled_for("python"):
            return self.to_text()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
