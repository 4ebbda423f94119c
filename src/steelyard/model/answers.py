"""The columns that a model adds to a batch of rows: answers, ranges, effects and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from steelyard.core.display import figure, printable
from steelyard.core.messages import Lang, Phrase, quoted
from steelyard.core.recipe import Column
from steelyard.core.tasks import Multilabel
from steelyard.evaluation.goals import threshold_goals
from steelyard.features.prepared import Prepared, prepare
from steelyard.io.cells import as_text
from steelyard.io.numbers import in_multiples
from steelyard.io.table import Table
from steelyard.model.core import ModelCore
from steelyard.model.drift import DriftReport
from steelyard.model.explanation.explainer import Explainer, Explanation
from steelyard.model.explanation.reasons import reasons_for
from steelyard.model.output import ModelOutput
from steelyard.model.request import Request

_BETWEEN_CLASSES = " | "


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with the model's inputs as they were typed."""

    table: Table
    values: Mapping[str, pl.Series]

    def take(self, places: np.ndarray) -> "Rows":
        values = {name: each.gather(places) for name, each in self.values.items()}
        return Rows(self.table.take(places), values)

    def written(self, columns: Sequence[Column]) -> dict[str, list[str | None]]:
        """Return the inputs as the user wrote them, but 0.3 as 30% in a column of percentages."""
        found = {
            column.name: self.values[column.name]
            if column.optional
            else as_text(self.table.column(self.table.locate(column.name)))
            for column in columns
        }
        for column in columns:
            if column.multiple:
                cells, values = found[column.name], self.values[column.name]
                signed = in_multiples(values, column.multiple)
                is_bare = cells.cast(pl.Float64, strict=False).is_finite() & values.is_finite()
                found[column.name] = signed.zip_with(is_bare.fill_null(False), cells)
        return {name: cells.to_list() for name, cells in found.items()}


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
    readied, places = (
        model.readied(prepare(model.columns, rows.values), jobs),
        np.arange(len(rows.table)),
    )
    with np.errstate(all="ignore"):  # an overflow is refused, by its row
        drift = DriftReport.of(model.profiles, readied, places, model.known_labels, model.periods)
        drift = replace(drift, recognized=model.recognized(readied, places))
        output = model.apply(readied, places).require_finite(rows.table)
        if request.threshold is not None and output.proba is not None:
            output = replace(output, predicted=output.task.decide(output.proba, request.threshold))
        extras = (
            [] if request.coverage is None else _ranges(model, output, readied, request.coverage)
        )
        found = None
        if explainer:
            found = explainer.explain(rows.values, readied, output, request.explained(output), jobs)
    if found and request.effects:
        extras += _effects(model, found)
    if explainer and found and request.reasons:
        said = list(reasons_for(model, found, rows.written(model.columns), request.reasons))
        if model.decision.separator and request.top_class is None:
            said = _for_each_tag(model, explainer, rows, output, said, request.reasons, jobs)
        extras += _reasons(said, request.reasons, request.lang)
    # A table that is handed on must explain itself; but the plain one keeps its columns.
    is_steered = request.threshold is not None or model.decision.goal
    if (found or is_steered) and (why := why_overruled(model, request.threshold)):
        notes = pl.Series([None, printable(why.say(request.lang))]).gather(output.overruled * 1)
        extras.append(notes.alias("decision_note"))
    return Answered(output, extras, drift, found)


def why_overruled(model: ModelCore, threshold: float | None) -> Phrase | None:
    """Say why an answer may not be the likeliest class, if it may."""
    decision = model.decision
    if decision.separator:
        if threshold is not None:
            at = figure(threshold)
            return Phrase(
                f"A tag is given from a probability of {at} up, as was asked for.",
                f"按要求，标签的概率达到 {at} 就给出。",
            )
        text = Phrase(
            "A tag is given although its probability is under a half, or withheld although it is "
            "over, since that threshold scored best on the training folds.",
            "有标签的概率不到一半却被给出，或超过一半却未给出，因为这样的阈值在训练折上得分最高。",
        )
        one = Phrase(
            "Every row gets a tag, as every training row had one.",
            "每个训练行都有标签，因此每一行至少给出一个。",
        )
        return text + one if decision.always_one else text
    if decision.weights:
        return Phrase(
            "Another class is likelier, but rare classes are favoured, since that scored better "
            "on the training folds.",
            "另一个类别的概率更高，但模型会照顾少见的类别，因为这样在训练折上得分更高。",
        )
    if decision.threshold is None or decision.positive is None:
        return None
    if threshold is not None:
        origin = Phrase("was asked for", "是指定的")
    elif decision.goal:
        goal = threshold_goals(decision.goal)[0].title
        origin = Phrase(f"was chosen for {goal:en}", f"是为使{goal:zh}而选定的")
    else:
        origin = Phrase("scored best on the training folds", "在训练折上得分最高")
    threshold = decision.threshold if threshold is None else threshold
    positive, other = (
        quoted(model.classes[at]) for at in (decision.positive, 1 - decision.positive)
    )
    at, likelier = figure(threshold), other if threshold <= 0.5 else positive
    return Phrase(
        f"{likelier} is likelier, but the answer is {positive} from a probability of {at} up and "
        f"{other} below it. That threshold {origin:en}.",
        f"{likelier} 的概率更高，但 {positive} 的概率达到 {at} 就判为 {positive}，"
        f"否则判为 {other}。这个阈值{origin:zh}。",
    )


def _ranges(
    model: ModelCore, output: ModelOutput, readied: Mapping[str, Prepared], coverage: float
) -> list[pl.Series]:
    assert model.ranges is not None
    if output.proba is None:
        low, high = model.ranges.ends(output, readied, np.arange(len(output.predicted)), coverage)
        return [pl.Series("low", low), pl.Series("high", high)]
    possible = model.ranges.possible(output, coverage)
    if isinstance(output.task, Multilabel):
        return [output.task.labels(possible).alias("possible")]
    rows, classes = np.nonzero(possible)
    order = np.lexsort([-output.proba[possible], rows])
    labels = pl.DataFrame(
        {"row": rows[order], "possible": pl.Series(model.classes).gather(classes[order])}
    )
    joined = pl.col("possible").str.join(_BETWEEN_CLASSES)
    return [labels.group_by("row", maintain_order=True).agg(joined)["possible"]]


def _effects(model: ModelCore, found: Explanation) -> list[pl.Series]:
    columns = [pl.Series("baseline", found.baseline)]
    if model.decision.separator:
        columns.insert(0, pl.Series("explained", model.classes).gather(found.explained))
    columns += map(pl.Series, (f"effect_{name}" for name in model.names), found.effects.T)
    for name, pieces in found.pieces.items():
        for title, way in (("raising", 1), ("lowering", -1)):
            lists = (found.words(name, row, way) for row in range(len(pieces)))
            cells = [_BETWEEN_CLASSES.join(each) or None for each in lists]
            columns.append(pl.Series(f"{title}_{name}", cells, pl.String))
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
    counts, by_tag = output.predicted.sum(axis=1), [[own] for own in of_first]
    for nth in range(1, min(counts.max(), most)):
        places = np.flatnonzero(counts > nth)
        some = rows.take(places)
        own = ModelOutput(output.task, output.predicted[places], output.proba[places])
        readied = model.readied(prepare(model.columns, some.values), jobs)
        found = explainer.explain(some.values, readied, own, order[places, nth], jobs)
        for at, said in zip(
            places, reasons_for(model, found, some.written(model.columns), most), strict=True
        ):
            by_tag[at].append(said)
    return [[*filter(None, chain(*zip_longest(*own)))][:most] for own in by_tag]


def _reasons(reasons: list[list[Phrase]], count: int, lang: Lang) -> list[pl.Series]:
    said = [[format(each, lang) for each in own] + [None] * (count - len(own)) for own in reasons]
    return [
        pl.Series(f"reason_{at}", own, pl.String)
        for at, own in enumerate(zip(*said, strict=True), start=1)
    ]
