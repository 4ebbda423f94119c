"""`agree`: measure the ratings, check them, and settle on a label for each item."""

import numpy as np
import polars as pl

from steelyard.agreement import breakdown, checks
from steelyard.agreement.inputs import RatingTable
from steelyard.agreement.result import AgreeSummary, DisputedItem
from steelyard.agreement.tags import agreed_tags, by_tag
from steelyard.io.cells import as_text, nameless
from steelyard.io.table import free_names
from steelyard.metrics.raters import agreement, consensus
from steelyard.schema.columns import ColumnReader
from steelyard.tasks.mistakes import excerpt

# Enough items to show where the raters' guidelines fail, and few enough to read.
_DISPUTED = 15


def measure_agreement(
    reader: ColumnReader, table: RatingTable
) -> tuple[AgreeSummary, dict[str, pl.DataFrame]]:
    """Return the summary, and for each method of consensus a table of the items' labels."""
    ratings = table.first
    scores = breakdown.agreement_scores(ratings, categorical=table.categorical)
    if table.tags:
        classes = list(table.tags.classes)
        categories = by_tag(ratings, table.tags)
    elif table.categorical:
        classes = table.labels
        categories = breakdown.by_category(ratings, table.labels)
    else:
        classes = None
        categories = []
    by_rater, offset = breakdown.by_rater(ratings, table.raters), breakdown.offset(ratings)
    agreed = _consensus(table)
    summary = AgreeSummary(
        rows=len(reader.table),
        items=len(table.items),
        ratings=len(table.every.item),
        level="sets" if table.tags else ratings.level,
        classes=classes,
        metric="krippendorff_alpha",
        metrics=scores,
        fleiss_z=agreement.fleiss_z(ratings) if table.categorical else None,
        offset=offset,
        findings=[
            *([] if table.tags else checks.kappa_paradox(scores, categories)),
            *checks.constant_offset(scores, offset, table.raters),
            *checks.raters_apart(by_rater),
            *checks.few_items(int((ratings.per_item > 1).sum())),
            *checks.majority_ties(next(iter(agreed.values())).null_count()),
            *reader.table.findings,
            *reader.findings,
        ],
        source=reader.table.source,
        scored_columns=table.columns,
        raters=by_rater,
        pair_metric=breakdown.pair_metric(ratings),
        pairs=breakdown.rater_pairs(ratings, table.raters),
        categories=categories,
        disputed=_disputed(table),
    )
    [name] = free_names(["label"], table.context.columns)
    return summary, {
        how: table.context.hstack([column.alias(name)]) for how, column in agreed.items()
    }


def _consensus(table: RatingTable) -> dict[str, pl.Series]:
    means = {}
    if table.first.level == "interval" or not table.categorical:
        means["mean"] = pl.Series(table.first.item_mean(table.first.values))
    if not table.categorical:
        return means
    if table.tags:
        return {
            "majority": agreed_tags(table.first, table.tags, consensus.votes),
            "dawid-skene": agreed_tags(table.every, table.tags, consensus.dawid_skene),
        }
    labels = pl.Series([*table.labels, None], dtype=pl.String)  # a tie, -1, takes the last
    support = {
        "majority": consensus.votes(table.first),
        "dawid-skene": consensus.dawid_skene(table.every),
    }
    return {how: labels.gather(consensus.leaders(votes)) for how, votes in support.items()} | means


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
            votes = {table.labels[labels[at]]: int(counts[at]) for at in order}
            context = excerpt(wordiest, int(at))
            found.append(
                DisputedItem(
                    table.items[at], votes, None if context == table.items[at] else context
                )
            )
    return found
