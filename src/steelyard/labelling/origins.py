"""Marking where a target's labels came from, which decides how its rows may be tested."""

from dataclasses import replace

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import BlankMeaning
from steelyard.labelling.corrections import Merged
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

_TESTED_AS_THEY_WERE = Phrase(
    "Corrected labels are trained on. A test row keeps the label that it had, since correcting "
    "only what a model disputes would flatter it.",
    "更正后的标签会用于训练。测试行仍按原有的标签评分，因为只更正模型存疑的标签会使得分虚高。",
)


def with_origins(
    target: Target, merged: Merged, reader: ColumnReader, blank: BlankMeaning | None
) -> Target:
    """Mark the rows that were chosen for being hard, and keep the labels that were corrected."""
    chosen = merged.chosen[target.rows]
    is_corrected = (merged.uncorrected.ne_missing(merged.labels(target.name))).to_numpy()[
        target.rows
    ]
    if is_corrected.any():
        cells = merged.uncorrected.gather(target.rows).alias(target.name)
        before = ColumnReader(replace(reader.table, cells=cells.to_frame()), reader.options)
        values, was_labelled = behaviour_of(target.task).read_again(before, target, blank)
        original = target.values.copy()
        is_restored = is_corrected & was_labelled
        original[is_restored] = values[is_restored]
        target = replace(target, original=original)
        chosen = chosen | (is_corrected & ~was_labelled)
        reader.findings.append(Finding("labels-applied", _TESTED_AS_THEY_WERE))
    return replace(target, chosen=chosen) if chosen.any() else target
