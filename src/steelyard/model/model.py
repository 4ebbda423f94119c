"""The model: everything that decides a prediction."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Unpack, cast

import numpy as np
import polars as pl
from msgspec import Meta, field

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import listed, quoted
from steelyard.core.recipe import Column, Part
from steelyard.core.values import TaskName
from steelyard.features.categories import OneHot, TargetEncoding
from steelyard.features.embeddings import Encoded
from steelyard.features.pipeline import Features
from steelyard.features.prepared import Prepared, Texts, prepare, with_masks
from steelyard.io.reader import Data
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder
from steelyard.learners.predictors import Predictor
from steelyard.model.decision import Decision
from steelyard.model.drift import DriftReport
from steelyard.model.output import ModelOutput
from steelyard.model.profile import Profile
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema


class Pipeline(Part, frozen=True, eq=False):
    """Features of some or all of a model's columns, and the weighted predictors that read them."""

    features: Features
    predictors: Annotated[tuple[tuple[float, Predictor], ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(predictor.width != self.features.width for _, predictor in self.predictors):
            raise ValueError("a predictor and its steps differ in width")

    def scores(self, matrix: Matrix) -> Floats:
        return np.sum([weight * each.apply(matrix) for weight, each in self.predictors], axis=0)


class Model(Part, frozen=True, eq=False):
    """A trained model, from `steelyard.load` or a fit's `.model`.

    Attributes
    ----------
    target
        The name of the column that it predicts.
    inputs
        The names of the columns that it needs.
    task
        "binary", "multiclass" or "regression".
    classes
        The labels, in the order of the probabilities. A regression has none.
    """

    target: str
    columns: tuple[Column, ...]
    pipelines: Annotated[tuple[Pipeline, ...], Meta(min_length=1)]  # their scores are added
    decision: Decision
    profiles: tuple[Profile, ...] = ()
    tokenizer: Literal["rjieba-1"] = "rjieba-1"
    # Each once, under the key that its steps give.
    encoders: dict[str, Encoder] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds = {column.name: column.kind for column in self.columns}
        if any(kinds.get(each.column, "date") == "date" for each in self.profiles):
            raise ValueError("a profile suits none of the columns")
        for pipeline in self.pipelines:
            if any(kinds.get(step.column) != step.reads for step in pipeline.features.steps):
                raise ValueError("the steps do not suit the schema's columns")
            if any(len(p.bias) != self.decision.task.outputs for _, p in pipeline.predictors):
                raise ValueError("a predictor and the classes differ in number")
        for step in self._encoded:
            depths, width = (
                self.encoders[step.encoder].shape if step.encoder in self.encoders else (0, 0)
            )
            if step.shape[0] > depths or step.shape[1] != width:
                raise ValueError("a step does not suit its encoder")

    def __repr__(self) -> str:
        return f"<Steelyard {self.task} model of {quoted(self.target)} from {listed(self.inputs)}>"

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def task(self) -> TaskName:
        return self.decision.task.name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decision.classes

    @property
    def work(self) -> float:
        """About the nanoseconds that one core takes to predict a row from its typed cells."""
        tokens = {(step.column, step.encoder): step.tokens for step in self._encoded}
        encoding = sum(n * self.encoders[key].work_a_token for (_, key), n in tokens.items())
        return encoding + self.work_once_encoded

    @property
    def work_once_encoded(self) -> float:
        steps = (step for each in self.pipelines for step in each.features.steps)
        predictors = (predictor for each in self.pipelines for _, predictor in each.predictors)
        return sum(each.work for each in steps) + sum(each.work for each in predictors)

    @property
    def _encoded(self) -> list[Encoded]:
        return [step for each in self.pipelines for step in each.features.encoded]

    @property
    def known_labels(self) -> dict[str, tuple[str, ...]]:
        """The labels that training met, for each category column that a pipeline reads."""
        steps = (step for each in self.pipelines for step in each.features.steps)
        return {s.column: s.known for s in steps if isinstance(s, OneHot | TargetEncoding)}

    @public
    def predict(self, data: Data, **reading: Unpack[ReadOptions]) -> pl.DataFrame:
        """Predict every row of a table.

        `steelyard.predict` does the same for a file of any length, and also reports drift.

        Parameters
        ----------
        data
            A path, "sample:NAME", or a Polars, pandas or Arrow table with the model's inputs.
        **reading
            How to read the file: `encoding` and the like.

        Returns
        -------
        polars.DataFrame
            The table's columns, then `prediction`, then `proba_<class>` for each class.

        Examples
        --------
        >>> model = steelyard.fit("sample:iris", "target").model
        >>> model.predict("sample:iris")["prediction"][0]
        'setosa'
        """
        reader = ColumnReader.open(data, reading, self.inputs)
        cells = reader.table.cells
        return cells.hstack(self.run_on(reader).columns(beside=cells.columns))

    def read(self, reader: ColumnReader) -> dict[str, pl.Series]:
        return read_by_schema(reader, self.columns, self.known_labels)

    def run_on(self, reader: ColumnReader) -> ModelOutput:
        """Read a table's columns as the training file's were, and predict its rows."""
        return self.run(self.read(reader), jobs=None).require_finite(reader.table)

    def run(self, values: Mapping[str, pl.Series], jobs: int | None = 1) -> ModelOutput:
        """Predict new rows from their typed columns, and count how they have drifted."""
        prepared, rows = prepare(self.columns, values), np.arange(len(values[self.inputs[0]]))
        with np.errstate(all="ignore"):  # an overflow is refused afterwards, by its row
            drift = DriftReport.of(self.profiles, prepared, rows, self.known_labels)
            return replace(self.apply(prepared, rows, jobs), drift=drift)

    def apply(
        self, prepared: Mapping[str, Prepared], rows: Ints, jobs: int | None = 1
    ) -> ModelOutput:
        """Predict some rows of prepared columns. The test and `run` both come through here.

        `jobs` is the threads that encode texts.
        """
        prepared, embedder = with_masks(self.columns, prepared), partial(embed, workers=jobs)
        for step in self._encoded:
            texts = cast("Texts", prepared[step.column])
            texts.add_encoder(step.encoder, self.encoders[step.encoder], embedder)
        scores = [each.scores(each.features.apply(prepared, rows)) for each in self.pipelines]
        return self.decision.apply(np.sum(scores, axis=0))
