"""All the steps of a model, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from steelyard.arrays import Bools, Ints, Matrix
from steelyard.features.categories import OneOfK
from steelyard.features.numbers import DateParts, ScaledNumber
from steelyard.features.prepared import Prepared
from steelyard.features.text import TfIdf
from steelyard.recipe import Column, Part

AnyStep: TypeAlias = ScaledNumber | DateParts | OneOfK | TfIdf


class Features(Part, frozen=True, eq=False):
    steps: tuple[AnyStep, ...]

    @classmethod
    def learn(
        cls, columns: Sequence[Column], prepared: Mapping[str, Prepared], rows: Ints
    ) -> tuple["Features", Matrix]:
        """The steps learned from these rows alone, and the matrix to train on."""
        # By name, so that the order of a file's columns changes nothing.
        ordered = sorted(columns, key=lambda column: (column.name.strip().casefold(), column.name))
        features = cls(
            tuple(step for each in ordered for step in _learn(each, prepared[each.name], rows))
        )
        return features, features.apply(prepared, rows)

    @property
    def width(self) -> int:
        return sum(step.width for step in self.steps)

    def spans(self) -> Iterator[tuple[AnyStep, slice]]:
        """Each step, and the columns of the matrix that it fills."""
        start = 0
        for step in self.steps:
            yield step, slice(start, start + step.width)
            start += step.width

    @property
    def is_text(self) -> Bools:
        widths = [step.width for step in self.steps]
        return np.repeat([isinstance(step, TfIdf) for step in self.steps], widths)

    def apply(self, prepared: Mapping[str, Prepared], rows: Ints) -> Matrix:
        given: Mapping[str, Any] = prepared
        blocks = [step.apply(given[step.column], rows) for step in self.steps]
        return sparse.hstack(blocks, format="csr")


def with_defaults(column: Column) -> Column:
    """A text column that names no n-grams gets words and pairs, and 1 to 3 characters."""
    if column.kind == "text" and not (column.words or column.characters):
        return replace(column, words=(1, 2), characters=(1, 3))
    return column


def reads(step: AnyStep, column: Column) -> bool:
    """Whether the column is prepared in the form that the step takes."""
    if isinstance(step, TfIdf):
        return column.kind == "text" and getattr(column, step.unit) is not None
    return (
        column.kind == {ScaledNumber: "number", DateParts: "date", OneOfK: "category"}[type(step)]
    )


def _learn(column: Column, prepared: Any, rows: Ints) -> Iterator[AnyStep]:
    if column.kind == "number":
        yield ScaledNumber.learn(column.name, prepared, rows)
    elif column.kind == "date":
        yield DateParts.learn(column.name, prepared, rows)
    elif column.kind == "category":
        yield OneOfK.learn(column.name, prepared, rows)
    else:
        if column.words:
            yield TfIdf.learn(column.name, prepared, rows, "words")
        if column.characters:
            yield TfIdf.learn(column.name, prepared, rows, "characters")
