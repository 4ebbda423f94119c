"""The model, as a user holds it."""

from functools import cached_property
from typing import Unpack

import polars as pl

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers
from steelyard.core.messages import Lang, listed, quoted
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import PredictOptions
from steelyard.io.folders import stacked
from steelyard.io.frames import one_column
from steelyard.io.reader import Data
from steelyard.model.core import ModelCore
from steelyard.model.explanation.explainer import Explainer
from steelyard.model.request import Request
from steelyard.model.stream import AnswerStream
from steelyard.schema.columns import ColumnReader


class Model(ModelCore, frozen=True, eq=False):
    """A trained model, from `steelyard.load` or a fit's `.model`.

    Attributes
    ----------
    target
        The name of the column that it predicts.
    inputs
        The names of the columns that it needs.
    task
        "binary", "multiclass", "multilabel" or "regression".
    classes
        The labels or tags, in the order of the probabilities. A regression has none.
    """

    def __repr__(self) -> str:
        return f"<Steelyard {self.task} model of {quoted(self.target)} from {listed(self.inputs)}>"

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self)

    def stream(
        self, request: Request, workers: Workers = THIS_THREAD, jobs: int | None = 1
    ) -> AnswerStream:
        request.check(self)
        return AnswerStream(
            self, request, self.explainer if request.explains else None, workers, jobs
        )

    def as_table(self, data: Data) -> Data:
        """Take a list or a Series for the one column that a model reads."""
        return one_column(data, self.inputs[0]) if len(self.inputs) == 1 else data

    @public
    def predict(
        self, data: Data, *, lang: Lang = "en", **options: Unpack[PredictOptions]
    ) -> pl.DataFrame:
        """Predict every row of a table.

        `steelyard.predict` does the same for a file of any length, and also reports drift.

        Parameters
        ----------
        data
            A path, "sample:NAME", or a Polars, pandas or Arrow table with the model's inputs; a
            dict or a list of dicts; or, if the model has one input, a list or a Series.
        **options
            What to add, such as `coverage` and `reasons`, and how to read the file.

        Returns
        -------
        polars.DataFrame
            The table's columns, then `prediction`, then `proba_<class>` for each class, and then
            what else was asked for.

        Examples
        --------
        >>> model = steelyard.fit("sample:iris", "target").model
        >>> model.predict("sample:iris")["prediction"][0]
        'setosa'
        """
        stream = self.stream(Request.of(options, lang), jobs=None)
        reader = ColumnReader.open(self.as_table(data), options, self.inputs)
        return stacked([rows.table.cells.hstack(added) for rows, _, added in stream.of([reader])])
