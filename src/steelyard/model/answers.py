"""The columns that a model adds to a batch of rows: answers, ranges, effects and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from steelyard.core.display import printable
from steelyard.core.messages import Lang, Phrase
from steelyard.core.recipe import Column
from steelyard.core.tasks import Multilabel
from steelyard.features.prepared import Prepared, prepare
from steelyard.io.cells import as_text
from steelyard.io.numbers import in_multiples
from steelyard.io.table import Table
from steelyard.model.core import ModelCore
from steelyard.model.drift import DriftReport
from steelyard.model.explanation.explainer import Explainer, Explanation
from steelyard.model.explanation.reasons import reasons_for
from steelyard.model.request import Request
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.output import ModelOutput

_BETWEEN_WORDS = " | "


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with the model's inputs as they were typed."""

    table: Table
    values: Mapping[str, pl.Series]

    def take(self, places: np.ndarray) -> "Rows":
        values = {name: value.gather(places) for name, value in self.values.items()}
        return Rows(self.table.take(places), values)

    def written(self, columns: Sequence[Column]) -> dict[str, list[str | None]]:
        """Return the inputs as the user wrote them, but 0.3 as 30% in a column of percentages."""
        found = {column.name: self._cells(column) for column in columns}
        for column in columns:
            if column.multiple:
                cells = found[column.name]
                values = self.values[column.name]
                signed = in_multiples(values, column.multiple)
                is_bare = cells.cast(pl.Float64, strict=False).is_finite() & values.is_finite()
                found[column.name] = signed.zip_with(is_bare.fill_null(False), cells)
        return {name: cells.to_list() for name, cells in found.items()}

    def _cells(self, column: Column) -> pl.Series:
        values = self.values[column.name]
        if column.of:
            first, second = values.struct.unnest().fill_null("")
            return first + " ~ " + second
        return (
            values
            if column.optional
            else as_text(self.table.column(self.table.locate(column.name)))
        )


@dataclass(frozen=True)
class Answered:
    output: ModelOutput
    extras: list[pl.Series]
    drift: DriftReport
    explanation: Explanation | None = None


def answer(
    model: ModelCore,
    request: Request,
    rows: Rows,
    explainer: Explainer | None,
    jobs: int | None = 1,
) -> Answered:
    """Predict the rows, count how they have drifted, and add what else is asked for."""
    encoded = model.with_encoders(prepare(model.columns, rows.values), jobs)
    places = np.arange(len(rows.table))
    with np.errstate(all="ignore"):  # an overflow is refused, by its row
        drift = DriftReport.of(model.profiles, encoded, places, model.known_labels, model.periods)
        drift = replace(drift, recognized=model.recognized(encoded, places))
        output = model.apply(encoded, places).require_finite(rows.table)
        if request.threshold is not None and output.proba is not None:
            output = replace(output, predicted=output.task.decide(output.proba, request.threshold))
        extras = (
            [] if request.coverage is None else _ranges(model, output, encoded, request.coverage)
        )
        found = None
        if explainer:
            found = explainer.explain(rows.values, encoded, output, request.explained(output), jobs)
    if found and request.effects:
        extras += _effects(model, found)
    if explainer and found and request.reasons:
        said = list(reasons_for(model, found, rows.written(model.columns), request.reasons))
        if isinstance(output.task, Multilabel) and request.top_class is None:
            said = _for_each_tag(model, explainer, rows, output, said, request.reasons, jobs)
        extras += _reasons(said, request.reasons, request.lang)
    # A table that is handed on must explain itself; but the plain one keeps its columns.
    is_steered = request.threshold is not None or model.decision.has_goal
    if (found or is_steered) and (why := model.decision.why_overruled(request.threshold)):
        notes = pl.Series([None, printable(why.say(request.lang))]).gather(output.overruled * 1)
        extras.append(notes.alias("decision_note"))
    return Answered(output, extras, drift, found)


def _ranges(
    model: ModelCore, output: ModelOutput, encoded: Mapping[str, Prepared], coverage: float
) -> list[pl.Series]:
    assert model.ranges is not None
    if output.proba is None:
        low, high = model.ranges.ends(output, encoded, np.arange(len(output.predicted)), coverage)
        return [pl.Series("low", low), pl.Series("high", high)]
    possible = model.ranges.possible(output, coverage)
    return [behaviour_of(output.task).prediction_sets(possible, output.proba).alias("possible")]


def _effects(model: ModelCore, found: Explanation) -> list[pl.Series]:
    columns = [pl.Series("baseline", found.baseline)]
    if isinstance(model.decision.task, Multilabel):
        columns.insert(0, pl.Series("explained", model.classes).gather(found.explained))
    columns += map(pl.Series, (f"effect_{name}" for name in model.names), found.effects.T)
    for name, pieces in found.pieces.items():
        for title, way in (("raising", 1), ("lowering", -1)):
            lists = (found.words(name, row, way) for row in range(len(pieces)))
            cells = [_BETWEEN_WORDS.join(words) or None for words in lists]
            columns.append(pl.Series(f"{title}_{name}", cells, pl.String))
    for name, contrasts in found.contrasts.items():
        shared = [_BETWEEN_WORDS.join(words.shared) or None for words in contrasts]
        differing = [_BETWEEN_WORDS.join(words.first + words.second) or None for words in contrasts]
        columns.append(pl.Series(f"shared_{name}", shared, pl.String))
        columns.append(pl.Series(f"differing_{name}", differing, pl.String))
    return columns


def _for_each_tag(
    model: ModelCore,
    explainer: Explainer,
    rows: Rows,
    output: ModelOutput,
    of_first: list[list[Phrase]],
    most: int,
    jobs: int | None,
) -> list[list[Phrase]]:
    """Give each of a row's tags its strongest reason, before any gets a second."""
    assert output.proba is not None
    order = np.argsort(-(output.proba + output.predicted), axis=1, kind="stable")
    counts = output.predicted.sum(axis=1)
    by_tag = [[first_reasons] for first_reasons in of_first]
    for nth in range(1, min(counts.max(), most)):
        places = np.flatnonzero(counts > nth)
        some = rows.take(places)
        own = ModelOutput(output.task, output.predicted[places], output.proba[places])
        encoded = model.with_encoders(prepare(model.columns, some.values), jobs)
        found = explainer.explain(some.values, encoded, own, order[places, nth], jobs)
        for at, said in zip(
            places, reasons_for(model, found, some.written(model.columns), most), strict=True
        ):
            by_tag[at].append(said)
    return [[*filter(None, chain(*zip_longest(*tags_reasons)))][:most] for tags_reasons in by_tag]


def _reasons(reasons: list[list[Phrase]], count: int, lang: Lang) -> list[pl.Series]:
    said = [
        [format(phrase, lang) for phrase in reason] + [None] * (count - len(reason))
        for reason in reasons
    ]
    return [
        pl.Series(f"reason_{at}", cells, pl.String)
        for at, cells in enumerate(zip(*said, strict=True), start=1)
    ]
