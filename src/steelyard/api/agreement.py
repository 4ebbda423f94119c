"""`steelyard agree`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack, get_args

import numpy as np
import polars as pl

from steelyard.agreement import breakdown, checks
from steelyard.agreement.inputs import RatingTable, read_ratings
from steelyard.agreement.result import AgreeSummary, DisputedItem
from steelyard.api.reported import Reported
from steelyard.core.errors import require_one_of
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang
from steelyard.core.options import Names, PathLike, names, require_seed
from steelyard.evaluation.mistakes import excerpt
from steelyard.io.cells import as_text, nameless
from steelyard.io.reader import Data
from steelyard.io.table import free_names
from steelyard.io.writer import table_bytes
from steelyard.metrics.raters import agreement, consensus
from steelyard.metrics.raters.agreement import Level
from steelyard.report.agreement import agree_charts, agree_page, agree_text
from steelyard.report.charts.drawing import Chart
from steelyard.schema.columns import ColumnReader
from steelyard.scoring.inputs import listed_labels

_DISPUTED = 15


@dataclass(frozen=True, repr=False)
class AgreeResult(Reported[AgreeSummary]):
    # A table for each method. Side by side, either label would give the other away to `fit`.
    consensus: dict[str, pl.DataFrame]

    def draw(self) -> dict[str, Chart]:
        return agree_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return agree_text(self.summary, self.lang)

    def to_html(self) -> str:
        return agree_page(self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        tables = {f"consensus-{method}.csv": table for method, table in self.consensus.items()}
        return super().files() | {name: table_bytes(tables[name], Path(name)) for name in tables}


@public
def agree(
    data: Data,
    *,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    column: Names = None,
    order: str | Sequence[object] | None = None,
    level: Level | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> AgreeResult:
    """How far raters agree. The table has a column a rater or, with `rater`, a row a rating."""
    if level is not None:
        require_one_of("level", level, get_args(Level))
    reader = ColumnReader.open(data, reading)
    table = read_ratings(
        reader,
        item=item,
        rater=rater,
        label=label,
        columns=names(column),
        order=listed_labels(order),
        level=level,
        seed=require_seed(seed),
    )
    ratings = table.first
    scores = breakdown.agreement_scores(ratings, categorical=table.categorical)
    categories = breakdown.by_category(ratings, table.labels) if table.categorical else []
    by_rater, offset = breakdown.by_rater(ratings, table.raters), breakdown.offset(ratings)
    agreed = _consensus(table)
    summary = AgreeSummary(
        rows=len(reader.table),
        items=len(table.items),
        ratings=len(table.every.item),
        level=ratings.level,
        classes=table.labels if table.categorical else None,
        metric="krippendorff_alpha",
        metrics=scores,
        fleiss_z=agreement.fleiss_z(ratings) if table.categorical else None,
        offset=offset,
        findings=[
            *checks.kappa_paradox(scores, categories),
            *checks.constant_offset(scores, offset, table.raters),
            *checks.raters_apart(by_rater),
            *checks.few_items(int((ratings.per_item > 1).sum())),
            *checks.majority_ties(next(iter(agreed.values())).null_count()),
            *reader.table.findings,
            *reader.findings,
        ],
        source=reader.table.source,
        raters=by_rater,
        pair_metric=breakdown.pair_metric(ratings),
        pairs=breakdown.rater_pairs(ratings, table.raters),
        categories=categories,
        disputed=_disputed(table),
    )
    [name] = free_names(["label"], table.context.columns)
    labelled = {how: table.context.hstack([each.alias(name)]) for how, each in agreed.items()}
    result = AgreeResult(summary, lang, [reader.table.path], labelled)
    if out is not None:
        result.save(out, force=force)
    return result


def _consensus(table: RatingTable) -> dict[str, pl.Series]:
    if not table.categorical:
        return {"mean": pl.Series(table.first.item_mean(table.first.values))}
    labels = pl.Series([*table.labels, None], dtype=pl.String)  # a tie, -1, takes the last
    support = {
        "majority": consensus.votes(table.first),
        "dawid-skene": consensus.dawid_skene(table.every),
    }
    return {method: labels.gather(consensus.leaders(each)) for method, each in support.items()}


def _disputed(table: RatingTable) -> list[DisputedItem]:
    ratings = table.first
    discord = ratings.item_mean(breakdown.disagreement(ratings)).round(12)
    texts = [as_text(nameless(cells)) for cells in table.context]
    # The wordiest column is the one most likely to say what the item is.
    wordiest = max(texts, key=lambda cells: cells.str.len_bytes().sum())
    found = []
    for at in np.lexsort((-ratings.per_item, -discord))[:_DISPUTED]:
        if discord[at] > 0:
            labels, counts = np.unique(ratings.label[ratings.item == at], return_counts=True)
            order = np.argsort(-counts if ratings.level == "nominal" else labels, kind="stable")
            votes = {table.labels[labels[each]]: int(counts[each]) for each in order}
            context = excerpt(wordiest, int(at))
            found.append(
                DisputedItem(
                    table.items[at], votes, None if context == table.items[at] else context
                )
            )
    return found
