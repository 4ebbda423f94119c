"""Reading a wide or a long table as ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from steelyard.agreement.layout import find_layout
from steelyard.agreement.misreadings import require_raters
from steelyard.agreement.result import RatingColumns
from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, remedy
from steelyard.core.recipe import BlankMeaning
from steelyard.core.tasks import Multilabel
from steelyard.io.cells import as_text, tidy, with_a_value
from steelyard.io.table import Table
from steelyard.metrics.checks import Place
from steelyard.metrics.inputs.arraylike import (
    needs_order,
    no_overlap,
    ordered_scale,
    refuse_unknown,
)
from steelyard.metrics.raters.agreement import Level, Ratings
from steelyard.schema.codes import codes_among
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import Order, labels_in_order, match_labels, numbered
from steelyard.schema.missing import counts_in, settle_labels
from steelyard.schema.target import Target
from steelyard.tasks.reading.blank_tags import separator_of, tagged_rows
from steelyard.tasks.reading.labels import MOST_CLASSES, read_labels, too_many_labels
from steelyard.tasks.reading.tags import NO_TAG, read_tags
from steelyard.tasks.reading.whole_numbers import MOST_WHOLE_NUMBER_CLASSES

# Rating scales commonly have up to seven points. Each is a category, however few the ratings.
_MOST_POINTS = 7
# Values that are used this often on average are steps of a scale, and not readings.
_RATINGS_A_STEP = 4
# The distances between so many take 200 MB.
_MOST_SETS = 5000


@dataclass(frozen=True)
class RatingTable:
    every: Ratings  # with a rater's repeats of an item
    first: Ratings  # each rater's first rating of each item
    items: list[str]
    raters: list[str]
    labels: list[str]
    categorical: bool
    context: pl.DataFrame  # a row for each item: its id, and whatever else describes it
    columns: RatingColumns
    tags: Multilabel | None = None  # if each label is a set of these


@dataclass(frozen=True)
class _Stacked:
    """A table's ratings, one under another."""

    cells: pl.Series
    row: Ints  # in the table
    rater: Ints
    raters: list[str]
    rating_columns: list[str]


def read_ratings(
    reader: ColumnReader,
    *,
    item: str | None,
    rater: str | None,
    label: str | None,
    columns: Sequence[str],
    order: Order,
    level: Level | None,
    seed: int,
    task: Literal["multiclass", "multilabel"] | None = None,
    separator: str | None = None,
    blank: BlankMeaning | None = None,
) -> RatingTable:
    table = reader.table
    layout = find_layout(reader, item, rater, label, columns)
    if layout.rater and layout.label:
        stacked = _long(table, layout.rater, layout.label)
    else:
        stacked = _wide(table, layout.column)

    order = labels_in_order(order, [stacked.cells])
    is_scale = bool(order) or level in ("ordinal", "interval")
    one = Table(
        pl.DataFrame({"label": stacked.cells}), table.source, table.row_numbers[stacked.row]
    )
    together = ColumnReader(one, reader.options)
    sets = None
    tags = None
    if mark := separator_of(
        together, "label", task or ("multiclass" if is_scale else None), separator
    ):
        if is_scale:
            raise InputError(Phrase("Sets of tags have no order.", "多标签没有高低顺序。"))
        lists = read_tags(together.cells("label"), mark)
        target = tagged_rows(together, "label", lists, blank)
        tags = lists.task
        reader.findings += together.findings
    else:
        target = _read_stacked(reader, stacked, order)
    row = stacked.row[target.rows]
    place = Place(table.source.name, table.row_numbers[row])
    if tags:
        (labels, codes, sets) = _as_sets(target)
        scale = None
        categorical = True
        level = "nominal"
    else:
        labels, codes, scale, categorical = _on_a_scale(target, order, level, place)
        level = _settle_level(reader, level, order, scale, categorical)
    ids = table.column(layout.item) if layout.item else pl.Series(table.row_numbers)
    items, item_codes = _in_order_of_appearance(ids.gather(row), row)
    place.refuse(item_codes < 0, Phrase("names no item", "没有指明条目"))
    place.refuse(stacked.rater[target.rows] < 0, Phrase("names no rater", "没有指明评分者"))
    active, rater_codes = np.unique(stacked.rater[target.rows], return_inverse=True)

    def ratings(kept: Ints) -> Ratings:
        parts = item_codes[kept], rater_codes[kept], codes[kept]
        return Ratings(*parts, len(labels), scale, level, seed, sets)

    firsts = np.sort(np.unique(item_codes * len(active) + rater_codes, return_index=True)[1])
    every, first = ratings(np.arange(len(row))), ratings(firsts)
    if first.per_item.max() < 2:
        raise no_overlap()
    if repeats := len(row) - len(firsts):
        reader.findings.append(_repeated(repeats))
    context = _context(table, stacked.rating_columns, row, item_codes)
    names = [stacked.raters[at] for at in active]
    require_raters(first, names, labels, table.source.name)
    return RatingTable(every, first, items, names, labels, categorical, context, layout, tags)


def _long(table: Table, rater: str, label: str) -> _Stacked:
    raters, codes = numbered(table.column(rater))
    return _Stacked(table.column(label), np.arange(len(table)), codes, raters, [rater, label])


def _wide(table: Table, raters: list[str]) -> _Stacked:
    if len(raters) < 2:
        raise InputError(
            Phrase(
                f"{table.source.name} needs a column for each of two raters or more.",
                f"{table.source.name} 至少需要两位评分者，每人一列。",
            ),
            hint=Phrase(
                f"Name them with {option('column')}; for a long table, "
                f"give {option('item')}, {option('rater')} and {option('label')}.",
                f"请用 {option('column')} 指定；如果是长表，"
                f"请给出 {option('item')}、{option('rater')} 和 {option('label')}。",
            ),
        )
    cells = pl.concat([as_text(table.column(name)) for name in raters])
    rows = np.arange(len(table))
    count = len(raters)
    return _Stacked(
        cells, np.tile(rows, count), np.repeat(np.arange(count), len(rows)), raters, raters
    )


def _read_stacked(reader: ColumnReader, stacked: _Stacked, order: Sequence[str]) -> Target:
    """Read all raters' cells as one column, so that they share their spellings."""
    table = reader.table
    name = "label"
    cells = stacked.cells
    # R writes NA for every blank, so where no cell is blank, that is what it means.
    if "NA" not in order and not tidy(cells).has_nulls():
        cells = as_text(cells).set((tidy(cells) == "NA").fill_null(False), None)
    one = Table(pl.DataFrame({name: cells}), table.source, table.row_numbers[stacked.row])
    together = ColumnReader(one, reader.options)
    if with_a_value(tidy(cells)).is_empty():
        raise no_overlap()
    settle_labels(together, name, codes_among(counts_in(together, name)), list(order))
    target = read_labels(together, name, None)
    reader.findings += [
        finding for finding in together.all_findings if finding.code != "missing-target"
    ]
    unrated = tidy(stacked.cells).scatter(target.rows, None).drop_nulls()
    if len(unrated):
        written = listed(unrated.unique(maintain_order=True).head(6).to_list())
        message = Phrase(
            f"Took {counted(len(unrated), 'cell')} for no rating: {written}.",
            f"有 {len(unrated):,} 个单元格被当作没有评分：{written}。",
        )
        reader.findings.append(Finding("no-rating", message))
    return target


def _as_sets(target: Target) -> tuple[list[str], Ints, Bools]:
    """Return the distinct sets as labels, each rating's set, and the sets' tags."""
    if not target.values.size:
        raise no_overlap()
    codes = target.codes
    sets = target.values[np.unique(codes, return_index=True)[1]]
    if len(sets) > _MOST_SETS:
        raise InputError(
            Phrase(
                f"There are {len(sets):,} different sets of tags; the limit is {_MOST_SETS:,}.",
                f"共有 {len(sets):,} 种不同的标签组合，上限是 {_MOST_SETS:,}。",
            )
        )
    return target.task.labels(sets).replace("", NO_TAG).to_list(), codes, sets


def _on_a_scale(
    target: Target, order: Sequence[str], level: Level | None, place: Place
) -> tuple[list[str], Ints, Floats | None, bool]:
    """Return the labels, the ratings' codes, the labels' numbers, and whether they are few."""
    labels = list(target.task.classes)
    codes = target.values
    scale = target.task.scale
    if not target.task.classes:
        scale, codes = np.unique(target.values, return_inverse=True)
        labels = as_text(pl.Series(scale)).to_list()
    if order:
        stated = list(dict.fromkeys(filter(None, map(str.strip, order))))
        places = np.array(match_labels(labels, stated))[codes]
        refuse_unknown(place, places < 0, labels[codes[places.argmin()]], stated)
        return stated, places, None if level == "nominal" else ordered_scale(stated), True
    if level in ("ordinal", "interval") and scale is None:
        raise needs_order()
    # Half stars are steps of a scale; five different readings from five items are not.
    steps = len(labels) <= min(MOST_WHOLE_NUMBER_CLASSES, len(codes) / _RATINGS_A_STEP)
    points = target.task.is_exclusive and len(labels) <= _MOST_POINTS
    categorical = scale is None or steps or points or level == "nominal"
    if categorical and len(labels) > MOST_CLASSES:
        raise too_many_labels(len(labels))
    return labels, codes, None if level == "nominal" else scale, categorical


def _settle_level(
    reader: ColumnReader,
    level: Level | None,
    order: Sequence[str],
    scale: Floats | None,
    categorical: bool,
) -> Level:
    if level or order or scale is None:
        return level or ("ordinal" if order else "nominal")
    if not categorical or (scale % 1).any():
        return "interval"
    if len(scale) > 2:
        message = Phrase(
            "The numbers were taken as names of categories. If they are a scale, add "
            f"{remedy('level', 'ordinal')} or {remedy('level', 'interval')}, "
            "which give credit for near misses.",
            "这些数字被当作类别的名称。如果它们是量表，"
            f"请加上 {remedy('level', 'ordinal')} 或 {remedy('level', 'interval')}，"
            "相近的评分就会得到部分认可。",
        )
        reader.findings.append(Finding("level-assumed", message))
    return "nominal"


def _in_order_of_appearance(ids: pl.Series, row: Ints) -> tuple[list[str], Ints]:
    distinct, codes = numbered(ids)
    earliest = np.full(len(distinct), row.max() + 1)
    np.minimum.at(earliest, codes[codes >= 0], row[codes >= 0])
    order = np.argsort(earliest)
    return [distinct[at] for at in order], np.r_[np.argsort(order), -1][codes]


def _context(table: Table, rating_columns: list[str], row: Ints, item: Ints) -> pl.DataFrame:
    """Return the columns that are the same in all of an item's rows."""
    first = row[np.unique(item, return_index=True)[1]]
    kept = {}
    for name in table.cells.columns:
        labels = numbered(table.column(name))[1] if name not in rating_columns else None
        if labels is not None and (labels[row] == labels[first][item]).all():
            kept[name] = table.column(name).gather(first)
    return pl.DataFrame(kept or {"item": table.row_numbers[first]})


def _repeated(count: int) -> Finding:
    message = Phrase(
        f"Raters rated an item again {counted(count, 'time')}. Agreement and the majority use "
        "each one's first rating; Dawid-Skene uses all.",
        f"有 {count:,} 个评分是评分者对同一条目的重复评分。一致性和多数票只用每人的第一次评分；"
        "Dawid-Skene 使用全部评分。",
    )
    return Finding("repeated-ratings", message)
