"""Rows grouped by a column's value."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.io.cells import as_text
from steelyard.metrics.arraylike import scale_of
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import infer_kind
from steelyard.schema.labels import joined_spellings, numbered

MOST_SLICES = 200
_MOST_EXACT_VALUES, _BANDS = 20, 5


def slices_of(reader: ColumnReader, name: str, rows: Ints) -> dict[str, Ints]:
    """Each value's places within `rows`. Many numbers or dates are cut into five bands."""
    name = reader.table.find(name)
    cells = reader.table.column(name)
    labels, codes = numbered(cells.gather(rows))
    if len(labels) > _MOST_EXACT_VALUES and (kind := infer_kind(name, cells)) in ("number", "date"):
        return _bands(reader.read(reader.describe(name, kind)).gather(rows))
    if len(labels) > MOST_SLICES:
        raise InputError(
            Phrase(
                f"{quoted(name)} has {len(labels):,} values; --by takes {MOST_SLICES} at most.",
                f"{quoted(name)} 有 {len(labels):,} 个不同的值；--by 最多接受 {MOST_SLICES} 个。",
            )
        )
    labels, codes = joined_spellings(labels, codes)
    scale = scale_of(labels)
    order = range(len(labels)) if scale is None else np.argsort(scale)
    found = {labels[at]: np.flatnonzero(codes == at) for at in order} | {
        "": np.flatnonzero(codes < 0)
    }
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
