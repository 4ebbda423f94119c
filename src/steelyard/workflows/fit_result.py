"""What `fit` returns, and the files that it writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from steelyard.errors import speaking
from steelyard.model.file import model_bytes
from steelyard.model.model import Model
from steelyard.recipe import Recipe
from steelyard.report.drawing import Chart
from steelyard.report.fit_charts import fit_charts
from steelyard.report.page import fit_page, framed
from steelyard.report.terminal import fit_text
from steelyard.results.commands import FitSummary
from steelyard.tables.atomic import write_files
from steelyard.tables.writer import table_bytes
from steelyard.workflows.options import PathLike
from steelyard.workflows.result import Result

RUN_FILES = ("model.steelyard", "report.html", "report.json", "test-predictions.csv", "recipe.toml")


@dataclass(frozen=True, repr=False)
class FitResult(Result[FitSummary]):
    model: Model
    recipe: Recipe
    test_predictions: pl.DataFrame
    data_path: Path | None

    @cached_property
    def charts(self) -> dict[str, Chart]:
        return fit_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return fit_text(self.summary, self.lang)

    def to_html(self) -> str:
        return fit_page(self.summary, self.charts, self.lang)

    def _repr_html_(self) -> str:
        return framed(self.to_html())

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Writes the model, the report, the test predictions and the recipe into a folder."""
        contents = (
            model_bytes(self.model),
            self.to_html().encode(),
            self.to_json(),
            table_bytes(self.test_predictions, Path("test-predictions.csv")),
            self.recipe.to_toml(),
        )
        paths = [Path(out).expanduser() / name for name in RUN_FILES]
        with speaking(self.lang):
            write_files(
                dict(zip(paths, contents, strict=True)), force=force, inputs=[self.data_path]
            )
