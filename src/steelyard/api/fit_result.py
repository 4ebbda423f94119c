"""What `fit` returns, and the files that it writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from steelyard.api.reported import Reported
from steelyard.core.recipe import Recipe
from steelyard.io.writer import table_bytes
from steelyard.model.file import model_bytes
from steelyard.model.model import Model
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.fit import fit_charts
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import fit_text
from steelyard.training.result import FitSummary

RunFile = Literal[
    "model.steelyard",
    "report.html",
    "report.json",
    "test-predictions.csv",
    "suspect-labels.csv",
    "recipe.toml",
]
RUN_FILES = get_args(RunFile)


@dataclass(frozen=True, repr=False)
class FitResult(Reported[FitSummary]):
    model: Model
    recipe: Recipe
    test_predictions: pl.DataFrame
    suspects: pl.DataFrame
    resumed: int  # fits that an interrupted run had finished

    def draw(self) -> dict[str, Chart]:
        return fit_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return fit_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("fit.html", self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        return super().files() | {
            "model.steelyard": model_bytes(self.model),
            "test-predictions.csv": table_bytes(
                self.test_predictions, Path("test-predictions.csv")
            ),
            "suspect-labels.csv": table_bytes(self.suspects, Path("suspect-labels.csv")),
            "recipe.toml": self.recipe.to_toml(),
        }
