"""All the steps from columns to one matrix."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.core.recipe import Column, Part, Steps, overridden
from steelyard.features.categories import Hashed, MultiHot, OneHot, TargetEncoding
from steelyard.features.embeddings import Embedded, Encoded, Tokenized
from steelyard.features.matrix_steps import MatrixStep, Normalized
from steelyard.features.numbers import DateParts, Excess, PeriodParts, ScaledNumber
from steelyard.features.pairs import Aligned, Compared, TermScores
from steelyard.features.prepared import Prepared
from steelyard.features.text import Terms
from steelyard.schema.target import Target

ColumnStep: TypeAlias = (
    ScaledNumber
    | Excess
    | DateParts
    | PeriodParts
    | OneHot
    | Hashed
    | MultiHot
    | TargetEncoding
    | Terms
    | Encoded
    | Tokenized
    | Embedded
    | Compared
    | Aligned
    | TermScores
)


class FeatureSpec(Part, frozen=True):
    """The steps asked for: each column's own, and those for the whole matrix."""

    columns: tuple[tuple[str, str, Steps], ...]  # name, kind and steps
    whole: Steps
    ordered: tuple[str, ...] = ()  # the pairs in which it matters which text is which

    @property
    def encoders(self) -> set[str]:
        return set(self.encoder_of.values())

    @property
    def encoder_of(self) -> dict[str, str]:
        """The encoder of each text or pair that has one."""
        return {
            name: steps.encoder
            for name, kind, steps in self.columns
            if kind in ("text", "pair") and steps.encoder != "none"
        }

    @classmethod
    def of(cls, columns: Sequence[Column], steps: Steps, changes: dict[str, Any]) -> "FeatureSpec":
        """Resolve the steps: a grid's changes win over a column's, and those over the recipe's."""
        # By name, so that the order of a file's columns changes nothing.
        by_name = sorted(columns, key=lambda column: (column.name.strip().casefold(), column.name))
        whole = overridden(steps, changes, "grid")
        own = (
            overridden(steps, column.steps | changes, f"column {quoted(column.name)}")
            if column.steps
            else whole
            for column in by_name
        )
        listed = tuple((c.name, c.kind, s) for c, s in zip(by_name, own, strict=True))
        return cls(listed, whole, tuple(column.name for column in by_name if column.ordered))


class Features(Part, frozen=True, eq=False):
    steps: tuple[ColumnStep, ...]
    after: tuple[MatrixStep, ...] = ()

    def __post_init__(self) -> None:
        widths = [sum(step.width for step in self.steps), *(step.width for step in self.after)]
        if not self.steps or widths[:-1] != [step.inputs for step in self.after]:
            raise ValueError("the steps do not fit together")

    @classmethod
    def learn(
        cls, spec: FeatureSpec, prepared: Mapping[str, Prepared], target: Target, seed: int
    ) -> tuple["Features", Matrix]:
        """Learn the steps from the target's rows alone.

        Also return the matrix to train on, which is a NumPy array if every step's block is dense.
        """
        supervised = spec.whole.select not in ("none", "variance") or spec.whole.reduce == "lda"
        encoded = any(
            (kind == "category" and s.encode in ("target", "both"))
            or (kind == "text" and s.embedding == "scores")
            for _, kind, s in spec.columns
        )
        if not target.task.is_supervised and (supervised or encoded):
            wanted = remedy("target")
            raise InputError(Phrase(f"These steps need {wanted}.", f"这些步骤需要 {wanted}。"))
        learned = [
            found
            for name, kind, steps in spec.columns
            for found in (
                _learn_pair(name, steps, prepared[name], target, is_ordered=name in spec.ordered)
                if kind == "pair"
                else _learn(name, kind, steps, prepared[name], target, seed)
            )
        ]
        read = {step.column for step, _ in learned}
        if unread := [name for name, _, _ in spec.columns if name not in read]:
            name = quoted(unread[0])
            raise InputError(
                Phrase(
                    f"Text column {name} needs words, characters or an encoder.",
                    f"文本列 {name} 至少需要 words、characters、encoder 中的一种。",
                )
            )
        blocks = [
            step.apply(prepared[step.column], target.rows) if block is None else block
            for step, block in learned
        ]
        steps_learned = tuple(s for s, _ in learned)
        after = list[MatrixStep]()
        whole = spec.whole
        is_dense = all(isinstance(block, np.ndarray) for block in blocks)
        if is_dense and whole.select == whole.reduce == whole.normalize == "none":
            return cls(steps_learned), np.ascontiguousarray(_beside(blocks))
        matrix = hstack(blocks)
        if whole.select != "none" or whole.reduce != "none":
            from steelyard.features.selection import learn_projection, learn_selection

            for method, learn in (
                (whole.select, learn_selection),
                (whole.reduce, learn_projection),
            ):
                if method != "none" and matrix.shape[1]:
                    after.append(learn(matrix, target.values, target.task, whole, seed))
                    matrix = after[-1].apply(matrix)
        if whole.normalize != "none":
            after.append(Normalized(matrix.shape[1], whole.normalize))
            matrix = after[-1].apply(matrix)
        return cls(steps_learned, tuple(after)), matrix

    @property
    def columns(self) -> set[str]:
        """The columns that it reads."""
        return {step.column for step in self.steps}

    @property
    def encoded(self) -> list[Encoded | Aligned]:
        return [step for step in self.steps if isinstance(step, Encoded | Aligned)]

    @property
    def has_encoder(self) -> bool:
        return any(
            isinstance(step, Encoded | Aligned | Tokenized | Embedded) for step in self.steps
        )

    @property
    def width(self) -> int:
        return self.after[-1].width if self.after else sum(step.width for step in self.steps)

    def spans(self) -> Iterator[tuple[ColumnStep, slice]]:
        """Yield each step with the features that it makes, before any step on the whole matrix."""
        start = 0
        for step in self.steps:
            yield step, slice(start, start + step.width)
            start += step.width

    @property
    def firsts(self) -> dict[str, int]:
        """Each column's first feature, before any step on the whole matrix."""
        return {step.column: span.start for step, span in reversed([*self.spans()])}

    def _carried(self, facts: np.ndarray) -> np.ndarray:
        for step in self.after:
            facts = step.carry(facts)
        return facts

    @property
    def origins(self) -> Ints:
        """For each feature, the place of the step that made it; -1 for a mixture."""
        made_by = np.repeat(np.arange(len(self.steps)), [step.width for step in self.steps])
        carried = self._carried(made_by)
        return np.full(len(carried), -1) if carried.dtype == object else carried

    @property
    def zeros(self) -> Floats:
        """For each feature that is a number in other units, what 0 becomes; for others, NaN."""
        zeros = np.full(self.width, np.nan)
        for step, span in () if self.after else self.spans():
            if isinstance(step, ScaledNumber) and step.above is None and not step.knots:
                zeros[span.start] = -step.origin / step.unit
        return zeros

    def names(self, prepared: Mapping[str, Any]) -> list[str]:
        names = [name for step in self.steps for name in step.names(prepared[step.column])]
        carried = self._carried(np.array(names, dtype=object))
        return [name or f"component {at + 1}" for at, name in enumerate(carried)]

    def blocks(self, prepared: Mapping[str, Any], rows: Ints) -> list[Matrix]:
        return [step.apply(prepared[step.column], rows) for step in self.steps]

    def finish(self, matrix: Matrix) -> Matrix:
        for step in self.after:
            matrix = step.apply(matrix)
        return matrix

    def apply(self, prepared: Mapping[str, Prepared], rows: Ints) -> Matrix:
        """Return a CSR matrix, but a NumPy array for embeddings alone, which have no zeros."""
        return self.joined(self.blocks(prepared, rows))

    def joined(self, blocks: Sequence[Matrix]) -> Matrix:
        if not self.after and len(self.encoded) == len(self.steps):
            return _beside(blocks)
        return self.finish(hstack(blocks))


def _beside(blocks: Sequence[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def hstack(blocks: Sequence[Matrix]) -> Matrix:
    """Return dense and sparse blocks side by side, as one CSR matrix."""
    # Neighbouring dense blocks go in together: a sparse matrix for each of thousands is slow.
    parts: list[Matrix] = []
    for dense, run in groupby(blocks, lambda block: isinstance(block, np.ndarray)):
        alike = list(run)
        parts += [sparse.csr_array(np.hstack(alike), dtype=np.float64)] if dense else alike
    if len(parts) == 1:
        return parts[0]
    if parts[0].shape[0] != 1:
        return sparse.hstack(parts, format="csr")
    # For one row, hstack's checks take longer than all the rest of a prediction's arithmetic.
    starts = [0, *accumulate(part.shape[1] for part in parts)]
    columns = np.concatenate([part.indices + at for part, at in zip(parts, starts, strict=False)])
    values = np.concatenate([part.data for part in parts])
    ends = [0, len(columns)]
    return sparse.csr_array((values, columns, np.array(ends, columns.dtype)), shape=(1, starts[-1]))


def _learn(
    name: str, kind: str, steps: Steps, prepared: Any, target: Target, seed: int
) -> Iterator[tuple[Any, Matrix | None]]:
    """Yield a column's steps, each with its training block if `apply` would give another."""
    if kind in ("number", "date"):
        step = ScaledNumber if kind == "number" else DateParts
        yield step.learn(name, prepared, target.rows, steps), None
    elif kind == "category" and steps.separator != "none":
        yield MultiHot.learn(name, prepared, target.rows, steps.separator), None
    elif kind == "category":
        if prepared.are_periods:
            yield PeriodParts.learn(name, prepared, target.rows, steps), None
        if steps.encode == "hash":
            yield Hashed(name), None
        if steps.encode in ("one-of-k", "both"):
            yield OneHot.learn(name, prepared, target.rows), None
        if steps.encode in ("target", "both"):
            yield TargetEncoding.learn(name, prepared, target, steps.smoothing, seed)
    else:
        if steps.words != "none":
            yield Terms.learn(name, prepared, target.rows, "words", steps), None
        if steps.characters != "none":
            yield Terms.learn(name, prepared, target.rows, "characters", steps), None
        if steps.encoder != "none" and steps.embedding == "tokens":
            yield Tokenized.learn(name, prepared, steps), None
        elif steps.encoder != "none":
            yield Encoded.learn(name, prepared, target, steps)


def _learn_pair(
    name: str, steps: Steps, prepared: Any, target: Target, *, is_ordered: bool
) -> list[tuple[Any, Matrix | None]]:
    learned: list[tuple[Any, Matrix]] = [
        Compared.learn(name, prepared, target.rows, is_ordered=is_ordered)
    ]
    if steps.encoder != "none":
        learned += [
            Aligned.learn(name, prepared, target.rows, steps.encoder, is_ordered=is_ordered)
        ]
    # The texts of an ordered pair are inputs themselves, and their terms are learned there.
    if not is_ordered and TermScores.suits(target):
        likeness = np.hstack([block for _, block in learned])
        learned += [TermScores.learn(name, prepared, target, likeness)]
    return learned
