"""`steelyard features`."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from msgspec import structs

from steelyard.core.arrays import Ints, Matrix
from steelyard.core.display import printable
from steelyard.core.files.atomic import claimed
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import Names, PathLike, names
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import FeatureOptions
from steelyard.core.recipe import Split
from steelyard.core.result import Result
from steelyard.io.output import and_wrote
from steelyard.io.reader import Data
from steelyard.training.commands.matrix import make_features, matrix_bytes
from steelyard.training.result import FeaturesSummary
from steelyard.training.setup.config import resolve_recipe
from steelyard.training.setup.dataset import read_dataset


@dataclass(frozen=True, repr=False)
class FeaturesResult(Result[FeaturesSummary]):
    matrix: Matrix
    names: list[str]
    row_numbers: Ints

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"names": self.names}

    def to_text(self) -> str:
        found = self.summary
        text = Phrase(
            f"{found.rows:,} rows of {found.features:,} features; {found.nonzero:,} are not zero.",
            f"{found.rows:,} 行，{found.features:,} 个特征；非零值 {found.nonzero:,} 个。",
        )
        return printable(and_wrote(text, found.out).say(self.lang))


@public
def feature_matrix(
    data: Data,
    target: Names = None,
    *,
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    encoder: str | None = None,
    seed: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    **options: Unpack[FeatureOptions],
) -> FeaturesResult:
    """Turn a table into the features that a model would learn from, using all of its rows.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        A column that is not made a feature. Only steps that learn from a target need one.
    out
        A file to write: a sparse .npz, or a table such as a .csv or a .parquet.
    recipe
        A recipe.toml whose steps to follow, such as min-max scaling.
    task, separator, blank, drop, keep, kind, encoder
        As in `fit`.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    FeaturesResult
        It has `.matrix` (a SciPy CSR array), `.names` and `.row_numbers`.

    Examples
    --------
    >>> result = steelyard.feature_matrix("sample:iris", drop="target")
    >>> result.matrix.shape, result.names[0]
    ((150, 4), 'petal length (cm)')
    """
    resolved = resolve_recipe(
        recipe, needs_target=False, target=target, encoder=encoder, seed=seed, **options
    )
    # Nothing is split, but the column of groups is still no input.
    options["drop"] = [
        *names(options.get("drop")),
        *filter(None, [resolved.split.group, resolved.weak]),
    ]
    resolved = structs.replace(resolved, positive=None, weak=None, split=Split())
    dataset = read_dataset(data, resolved, options, infers_pairs=False)
    table = dataset.table
    path = None if out is None else Path(out).expanduser()
    rows = table.row_numbers[dataset.target.rows]
    with ExitStack() as stack:
        outputs = path and stack.enter_context(
            claimed(path.parent, [path.name], force=force, inputs=[table.path])
        )
        matrix, titles, findings = make_features(dataset)
        if path and outputs:
            outputs.write({path.name: matrix_bytes(matrix, titles, rows, path)})
    where = None if path is None else str(path)
    columns = dataset.inputs.summaries
    summary = FeaturesSummary(
        len(rows), len(titles), matrix.nnz, columns, where, dataset.findings + findings
    )
    return FeaturesResult(summary, lang, matrix, titles, rows)
