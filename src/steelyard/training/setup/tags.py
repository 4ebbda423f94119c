"""A target of tags, as a fit reads it."""

import numpy as np
from msgspec import structs

from steelyard.core.arrays import Bools
from steelyard.core.concurrency.parallel import training_threads
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.recipe import Recipe
from steelyard.core.tasks import YES_OR_NO
from steelyard.core.values import Estimate
from steelyard.features.prepared import prepare
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs
from steelyard.schema.target import Target
from steelyard.tasks.reading.blank_tags import ALIKE_AUC, meaning_of_blanks, tagged_rows
from steelyard.tasks.reading.labels import require_values
from steelyard.tasks.reading.tags import read_tags

_ROWS_A_SIDE = 1500  # of the blank rows and of the others, which give the AUC to within 0.02


def read_tag_target(
    reader: ColumnReader,
    recipe: Recipe,
    name: str,
    separator: str,
    inputs: Inputs,
    *,
    allow_unlabelled: bool,
) -> tuple[Recipe, Target]:
    """Return the recipe with what was inferred, and the labelled rows."""
    lists = read_tags(reader.cells(name), separator)
    if not allow_unlabelled:
        require_values(name, np.flatnonzero(~lists.is_blank))
    if lists.task.outputs < 2 and not allow_unlabelled:
        column = quoted(name)
        flag = option("task", "multilabel")
        raise InputError(
            Phrase(f"Column {column} has fewer than two tags.", f"{column} 列的标签少于两种。"),
            hint=Phrase(f"{flag} needs two or more.", f"{flag} 至少需要两种。"),
        )
    blank = recipe.blank or meaning_of_blanks(lists, lambda: _are_unlike(inputs, lists.is_blank))
    recipe = structs.replace(recipe, separator=separator, blank=blank)
    return recipe, tagged_rows(reader, name, lists, blank)


def _are_unlike(inputs: Inputs, is_blank: Bools) -> bool:
    """Return whether a quick model can tell the blank rows from the others."""
    from steelyard.audit.probe import probe  # which brings scikit-learn with it
    from steelyard.search.problem import Problem

    if not inputs.columns:
        return True
    rng = np.random.default_rng(0)
    metric = METRICS["roc_auc"]
    sides = (
        rng.permutation(np.flatnonzero(is_on_side))[:_ROWS_A_SIDE]
        for is_on_side in (is_blank, ~is_blank)
    )
    rows = np.sort(np.concatenate([*sides]))
    prepared = prepare(
        inputs.columns, {n: column.gather(rows) for n, column in inputs.values.items()}
    )
    target = Target("", YES_OR_NO, np.arange(len(rows)), is_blank[rows] * 1)
    with training_threads(None) as threads:
        found = probe(Problem(inputs.columns, prepared, target, metric, 0), threads)
    area = metric.estimate(found.out_of_fold)
    return isinstance(area, Estimate) and area.low > ALIKE_AUC
