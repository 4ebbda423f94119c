"""A result that has an HTML report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import polars as pl

from steelyard.core.errors import speaking
from steelyard.core.files.atomic import write_files
from steelyard.core.options.checks import PathLike
from steelyard.core.recipe import Recipe
from steelyard.core.result import Result, Summary
from steelyard.io.writer import table_bytes
from steelyard.report.charts.drawing import Chart


def in_a_frame(page: str) -> str:
    """Return a page for a notebook, in a frame that keeps its styles to itself."""
    style = "width:100%;height:720px;border:0"
    return f'<iframe title="Steelyard" srcdoc="{escape(page)}" style="{style}"></iframe>'


@dataclass(frozen=True, repr=False)
class Reported(Result[Summary]):
    """A result with an HTML report."""

    inputs: Sequence[Path | None]  # never to be overwritten

    def draw(self) -> dict[str, Chart]:
        raise NotImplementedError

    @cached_property
    def charts(self) -> dict[str, Chart]:
        return self.draw()

    def to_html(self) -> str:
        """Return the report, as one page that needs no network."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return in_a_frame(self.to_html())

    def files(self) -> dict[str, bytes]:
        return {"report.html": self.to_html().encode(), "report.json": self.to_json()}

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the report, and whatever else the command makes, into a folder.

        Parameters
        ----------
        out
            The folder, which is made if need be.
        force
            Replace files that exist already.
        """
        folder = Path(out).expanduser()
        with speaking(self.lang):
            write_files(folder, self.files(), force=force, inputs=self.inputs)


@dataclass(frozen=True, repr=False)
class RunResult(Reported[Summary]):
    """A fit's result. `save` writes the files of a run's folder."""

    model_file: bytes
    recipe: Recipe
    test_predictions: pl.DataFrame
    suspects: pl.DataFrame
    resumed: int  # fits that an interrupted run had finished

    def files(self) -> dict[str, bytes]:
        tables = {
            "test-predictions.csv": self.test_predictions,
            "suspect-labels.csv": self.suspects,
        }
        return {
            **super().files(),
            "model.steelyard": self.model_file,
            **{name: table_bytes(table, Path(name)) for name, table in tables.items()},
            "recipe.toml": self.recipe.to_toml(),
        }
