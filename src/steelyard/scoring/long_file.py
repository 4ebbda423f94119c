"""Reading a file that may be too long to hold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.messages import Phrase
from steelyard.core.options.shared import ReadOptions
from steelyard.core.values import Progress
from steelyard.io.cells import as_text, is_nested
from steelyard.io.folders import joined_parts
from steelyard.io.parquet import ColumnChooser
from steelyard.io.reader import Data, path_of, read_batches
from steelyard.io.table import Table
from steelyard.metrics.blocks import BLOCKS
from steelyard.schema.codes import ValueCounts
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import as_labels, places_in
from steelyard.schema.missing import counts_in
from steelyard.schema.target import Target
from steelyard.scoring.batches import Batches, one_group
from steelyard.scoring.columns import ModelColumns, PredictionTable
from steelyard.scoring.config import ScoreConfig, TruthConfig
from steelyard.scoring.tags import has_tags, with_untagged_rows
from steelyard.scoring.truth import read_truth
from steelyard.tasks.mistakes import CELLS_SHOWN
from steelyard.tasks.reading.labels import MOST_CLASSES, missing_target, too_many_labels

# Held rows get the closed-form and paired intervals, but their memory grows with the file.
MOST_ROWS_HELD = 1_000_000
# Larger batches spread the fixed cost of each over more rows, and take more memory.
_BATCH_ROWS = 250_000
# Enough rows to keep the labels' shares, and few enough to read at once.
_RARE = 3  # rows; from this many, a word among numbers is taken for a class
_FEW = 20  # labels; more are not worth the extra rows that keep their order
_MINIATURE_ROWS = 100_000
# This allows ten spellings of each class. A column with more holds amounts, or is refused.
_MOST_SPELLINGS = 10 * MOST_CLASSES
# The miniature's findings that hold for the whole file, since they count no rows.
_OF_THE_FILE = ("labels-merged", "code-as-class")


def open_table(
    data: Data, pred_file: Data, id: str | None, reading: ReadOptions, config: ScoreConfig
) -> PredictionTable:
    """Read the table whole, unless it is a long file that can be read in batches."""
    if pred_file is not None or id is not None or (path := path_of(data)) is None:
        return PredictionTable.open(data, pred_file, id, reading)
    if not (path.is_file() or path.is_dir()):  # a pipe cannot be read again
        return PredictionTable.of(ColumnReader.open(data, reading, [config.truth.column]))
    shown = partial(config.needed_columns, others=CELLS_SHOWN)
    first = next(batches := _batches_of(data, reading, config, shown))
    scored = filter(first.has, [config.truth.column, config.model.pred or "prediction"])
    if any(is_nested(first.column(first.locate(name))) for name in scored):  # spans need texts
        return PredictionTable.of(ColumnReader.open(data, reading, [config.truth.column]))
    # Slices need all rows at once, and sets of tags are not summed block by block.
    must_hold = bool(config.by) or has_tags(ColumnReader(first, reading), config.truth)
    held = _whole_or_header(chain([first], batches), must_hold=must_hold)
    return PredictionTable.of(ColumnReader(held, reading))


def _batches_of(
    data: Data, reading: ReadOptions, config: ScoreConfig, only: ColumnChooser
) -> Iterator[Table]:
    return read_batches(data, reading, expected=[config.truth.column], rows=_BATCH_ROWS, only=only)


def open_batches(
    table: PredictionTable,
    data: Data,
    reading: ReadOptions,
    config: ScoreConfig,
    progress: Progress,
) -> Batches:
    if (held := table.truth.table).is_batch:
        needed = partial(_batches_of, data, reading, config, config.needed_columns)
        return LongBatches(table, needed, config.truth, config.model.found_in(held), progress)
    table = with_untagged_rows(table, config.truth, reading)
    model = config.model.found_in(table.answers.table)
    return Batches(table, read_truth(table, config.truth, [model]), config.truth)


def _whole_or_header(batches: Iterator[Table], *, must_hold: bool) -> Table:
    """Return the whole table or, for a long one, a batch of one blank row."""
    held = []
    rows = 0
    for table in batches:
        held.append(table)
        if (rows := rows + len(table)) > MOST_ROWS_HELD and not must_hold:
            return replace(
                table, cells=table.cells.clear(1), row_numbers=np.ones(1, np.int64), findings=()
            )
    return joined_parts(held)


class LongBatches(Batches):
    """The batches of a long file. Its `table` has only the header, and gathers the findings.

    A first pass counts the labels. The `target` is then that of a miniature of the file, which has
    each label about as often, so that the task and the classes are found just as for a short file.
    """

    is_long = True

    def __init__(
        self,
        header: PredictionTable,
        read: Callable[[], Iterator[Table]],
        config: TruthConfig,
        model: ModelColumns,
        progress: Progress,
    ) -> None:
        self._read = read
        self._progress = progress
        self._blocks = dict[str, int]()
        progress(Phrase("Counting the labels", "统计类别"), 0, 0)
        reader = header.truth
        names = [reader.table.find(config.column), *filter(None, [model.pred])]
        counted, numbers = _count_labels(map(reader.following, read()), names)
        miniature = ColumnReader(_miniature(reader.table, names, counted), reader.options)
        target = read_truth(
            replace(PredictionTable.of(miniature), truth_counts=numbers), config, [model]
        )
        super().__init__(header, target, config)
        reader.findings.extend(
            finding for finding in miniature.findings if finding.code in _OF_THE_FILE
        )
        reader.codes.update(miniature.codes)
        reader.mark_as_target(target.name)

        self._spellings = counted[0]["label"]
        self._classes = np.full(len(self._spellings) + 1, -1)  # of each spelling, and of a blank
        if target.task.is_exclusive:
            if len(self._spellings) >= _MOST_SPELLINGS:
                raise too_many_labels(len(self._spellings))
            labels = miniature.table.column(target.name).gather(target.rows)
            self._classes[places_in(self._spellings, labels)] = target.values

    def _labelled(self) -> Iterator[tuple[PredictionTable, Target]]:
        name = self.target.name
        unusable = 0
        examples = pl.Series(dtype=pl.String)
        for table in self._read():
            self._progress(Phrase("Scoring", "评估"), self.rows_read + len(table), 0)
            reader = self.table.truth.following(table)
            if self.target.task.is_exclusive:
                values = self._classes[places_in(self._spellings, as_text(table.column(name)))]
                usable = values >= 0
                if reader.codes[name]:
                    reader.read(reader.describe(name, "number"))  # which counts the codes
            else:
                values = reader.read(reader.describe(name, "number")).to_numpy()
                usable = ~np.isnan(values)
            unusable += len(table) - int(usable.sum())
            more = as_text(table.column(name).filter(~usable))
            examples = pl.concat([examples, more]).unique(maintain_order=True).head(10)
            target = replace(self.target, rows=np.flatnonzero(usable), values=values[usable])
            yield PredictionTable.of(reader), target
        if self.config.group is not None and len(self._blocks) == 1:
            raise one_group(self.config.group)
        missing = [missing_target(name, examples, unusable)] if unusable else []
        self.table.truth.findings[:0] = [*table.findings, *missing]
        self._progress(Phrase("Sorting", "排序"), 0, 0)

    def _groups(self, reader: ColumnReader, name: str, rows: Ints) -> Ints:
        """Return each row's block. The first groups get one each; later ones share them by hash."""
        table = reader.table
        known = self._blocks
        name = table.find(name)
        labels = as_labels(table.column(name).gather(rows))
        blank = labels.is_null().to_numpy()
        table.place(name, rows).refuse(blank, Phrase("names no group", "没有指明所属的组"))
        if len(known) < BLOCKS:
            for label in labels.unique(maintain_order=True).head(2 * BLOCKS):
                if len(known) < BLOCKS:
                    known.setdefault(label, len(known))
        own = places_in(pl.Series(list(known)), labels)
        return np.where(own >= 0, own, (labels.hash() % BLOCKS).cast(pl.Int64).to_numpy())


def _count_labels(
    batches: Iterator[ColumnReader], names: list[str]
) -> tuple[list[pl.DataFrame], ValueCounts]:
    """Return each column's spellings, with their rows and first row, and the first one's numbers.

    The spellings of amounts are cut short.
    """
    schema = {"label": pl.String, "rows": pl.Int64, "row": pl.Int64}
    counted = [pl.DataFrame(schema=schema) for _ in names]
    numbers = ValueCounts.of(np.empty(0))
    for reader in batches:
        table = reader.table
        numbers = numbers + counts_in(reader, names[0])
        for at, name in enumerate(names):
            if len(counted[at]) < _MOST_SPELLINGS:
                own = pl.DataFrame({"label": table.column(name), "row": table.row_numbers})
                own = own.group_by("label").agg(rows=pl.len().cast(pl.Int64), row=pl.min("row"))
                own = own.with_columns(label=as_text(own["label"])).drop_nulls()
                both = pl.concat([counted[at], own]).group_by("label")
                counted[at] = (
                    both.agg(pl.sum("rows"), pl.min("row")).sort("row").head(_MOST_SPELLINGS)
                )
    return counted, numbers


def _miniature(header: Table, names: list[str], counted: list[pl.DataFrame]) -> Table:
    """Return a short table of the truth's labels, and beside them any predicted ones."""
    truth, *others = map(_scaled_down, counted)
    cells = {names[0]: truth["label"]}
    for name, labels in zip(names[1:], (other["label"] for other in others), strict=True):
        if len(labels) > len(truth):
            labels = labels.unique(maintain_order=True)
        repeated = np.resize(labels.to_numpy(), len(truth)) if len(labels) else [""] * len(truth)
        cells[name] = pl.Series(repeated, dtype=pl.String)
    return replace(header, cells=pl.DataFrame(cells), row_numbers=truth["row"].to_numpy())


def _scaled_down(counted: pl.DataFrame) -> pl.DataFrame:
    """Repeat each label. A rare one keeps its count, and a commoner one stays the commoner."""
    rows = counted["rows"].to_numpy()
    share = min(_MINIATURE_ROWS / max(rows.sum(), 1), 1)
    scaled = np.maximum(rows * share, np.minimum(rows, _RARE))
    # Scaled down, two near counts could tie, and the rarer of two classes is the positive one.
    commoner = counted["rows"].rank("dense").to_numpy() * (rows > _RARE) * (len(rows) <= _FEW)
    return counted[np.repeat(np.arange(len(rows)), np.ceil(scaled).astype(np.int64) + commoner)]
