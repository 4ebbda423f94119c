"""The metrics for each value of a column."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.evaluation.results import Slice
from steelyard.evaluation.scores import estimate_all
from steelyard.io.cells import as_text
from steelyard.metrics.arraylike import scale_of
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import infer_kind
from steelyard.schema.labels import joined_spellings, numbered
from steelyard.scoring.batches import Batch

# Each slice is bootstrapped on its own, and takes a row of the report.
_MOST_SLICES = 200
# Up to this many numbers or dates, such as grades or months, are each worth a slice.
_MOST_EXACT_VALUES = 20
# Fifths show a trend, and still leave many rows in each band.
_BANDS = 5


def score_slices(batch: Batch, rows: Predictions, name: str, headline: Metric) -> list[Slice]:
    reader, scope = batch.table.truth, rows.task.scope
    name, metrics = reader.table.find(name), metrics_for(scope) | {headline.name: headline}
    return [
        Slice(name, value, len(part), estimate_all(rows.take(part), scope, metrics))
        for value, part in _slices(reader, name, batch.target.rows).items()
    ]


def _slices(reader: ColumnReader, name: str, rows: Ints) -> dict[str, Ints]:
    """Return each value's places within `rows`. Many numbers or dates are cut into bands."""
    cells = reader.table.column(name)
    labels, codes = numbered(cells.gather(rows))
    if len(labels) > _MOST_EXACT_VALUES and (kind := infer_kind(name, cells)) in ("number", "date"):
        return _bands(reader.read(reader.describe(name, kind)).gather(rows))
    if len(labels) > _MOST_SLICES:
        raise InputError(
            Phrase(
                f"{quoted(name)} has {len(labels):,} values; "
                f"{option('by')} takes {_MOST_SLICES} at most.",
                f"{quoted(name)} 有 {len(labels):,} 个不同的值；"
                f"{option('by')} 最多接受 {_MOST_SLICES} 个。",
            )
        )
    labels, codes = joined_spellings(labels, codes)
    scale = scale_of(labels)
    order = range(len(labels)) if scale is None else np.argsort(scale)
    found = {labels[at]: np.flatnonzero(codes == at) for at in order}
    found[""] = np.flatnonzero(codes < 0)
    return {label: part for label, part in found.items() if len(part)}


def _bands(values: pl.Series) -> dict[str, Ints]:
    band = ((values.rank("min") - 1) * _BANDS // values.count()).cast(pl.Int64).fill_null(_BANDS)
    found = {}
    for each in band.unique().sort():
        ends = as_text(values.filter(band == each).sort().gather([0, -1])).drop_nulls()
        found[" – ".join(ends.unique(maintain_order=True))] = np.flatnonzero(
            (band == each).to_numpy()
        )
    return found
