"""What the results of all commands share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from steelyard.core.atomic import write_files
from steelyard.core.errors import speaking
from steelyard.core.messages import Lang
from steelyard.core.options import PathLike
from steelyard.core.values import Value, to_json_form

if TYPE_CHECKING:
    from steelyard.report.charts.drawing import Chart

Summary = TypeVar("Summary", bound=Value)


@dataclass(frozen=True, repr=False)
class Result(Generic[Summary]):
    """The summary's fields can be read from the result itself, as in `result.metrics`."""

    summary: Summary
    lang: Lang

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "summary":
            raise AttributeError(name)
        return getattr(self.summary, name)

    def to_dict(self) -> dict[str, Any]:
        """The `--json` form."""
        return to_json_form(self.summary, self.lang)

    def to_json(self) -> bytes:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False).encode() + b"\n"

    def to_text(self) -> str:
        """What the command prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.to_text())}</pre>"


@dataclass(frozen=True, repr=False)
class Reported(Result[Summary]):
    """A result with an HTML report."""

    inputs: Sequence[Path | None]  # never to be overwritten

    def draw(self) -> "dict[str, Chart]":
        raise NotImplementedError

    @cached_property
    def charts(self) -> "dict[str, Chart]":
        return self.draw()

    def to_html(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        """A frame keeps the page's styles to itself."""
        style = "width:100%;height:720px;border:0"
        return (
            f'<iframe title="Steelyard" srcdoc="{escape(self.to_html())}" style="{style}"></iframe>'
        )

    def files(self) -> dict[str, bytes]:
        return {"report.html": self.to_html().encode(), "report.json": self.to_json()}

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Writes the report, and whatever else the command makes, into a folder."""
        folder = Path(out).expanduser()
        with speaking(self.lang):
            write_files(folder, self.files(), force=force, inputs=self.inputs)
