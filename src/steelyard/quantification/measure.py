"""The shares of all the rows and of each slice, by the best method that the rows allow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy

from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option
from steelyard.io.table import Table
from steelyard.metrics.weighting import Z, ratio
from steelyard.quantification.checked import rows_to_check, with_checked
from steelyard.quantification.estimate import ShareEstimate, less_the_rest, side_by_side
from steelyard.quantification.inputs import Observed
from steelyard.quantification.label_shift import Reference
from steelyard.quantification.result import Share, ShareChange, SharesSummary
from steelyard.quantification.sampling import (
    check_sample,
    depends_on_answers,
    depends_on_slices,
    require_every_kind,
)
from steelyard.splits.slices import Slices

# Checked rows; with fewer, the mistakes of all the checked rows or of the training rows tell more.
_FEWEST_CHECKED, _FEWEST_A_CLASS = 30, 10
_FALSE_DISCOVERIES = 0.05
_USUAL_ERROR = 0.1  # of a machine's labels, while no row has been checked

_UNCORRECTED = Finding(
    "shares-uncorrected",
    Phrase(
        "These are only the predictions' own shares, and their mistakes may put them far off. "
        f"Check some rows drawn at random, and name that column ({option('truth')}).",
        "这些只是预测值本身的占比，预测的错误可能使它们严重偏离。"
        f"请随机抽取一些行人工核对，并指定该列（{option('truth')}）。",
    ),
    severity="warning",
)


def measure_shares(
    table: Table, observed: Observed, slices: Slices | None, margin: float
) -> SharesSummary:
    require_every_kind(observed, slices)
    estimator = _Estimator(observed, slices)
    task = observed.task
    every = np.arange(len(table))
    labels = slices.labels if slices else []
    rows_of = {
        label: np.flatnonzero(slices.codes == at) for at, label in enumerate(labels) if slices
    }
    parts = {None: every} | rows_of
    overall = estimator.overall()
    estimates = {None: overall} | {label: estimator.of(rows) for label, rows in rows_of.items()}
    findings = [*observed.findings]
    if observed.is_checked.any():
        findings += check_sample(observed, slices)
    elif overall.method == "counted":
        findings.append(_UNCORRECTED)
    findings += _changed_texts(estimator, parts, estimates)
    return SharesSummary(
        source=table.source,
        rows=len(table),
        checked=int(observed.is_checked.sum()),
        classes=list(task.classes),
        positive=task.positive_label,
        are_tags=not task.is_exclusive,
        by=slices.column if slices else None,
        period=slices.unit if slices else None,
        is_ordered=bool(slices and slices.is_ordered),
        shares=[
            share
            for by, rows in parts.items()
            for share in _shares(observed, by, rows, estimates[by])
        ],
        changes=_changes(observed, slices, [estimates[label] for label in labels]),
        margin=margin,
        more_to_check=estimator.more_to_check(overall, margin),
        findings=findings,
    )


@dataclass(frozen=True)
class _Estimator:
    observed: Observed
    slices: Slices | None

    @cached_property
    def _is_random(self) -> bool:
        return not depends_on_answers(self.observed, self.slices)

    def _are_enough(self, rows: Ints) -> bool:
        task, is_checked = self.observed.task, self.observed.is_checked[rows]
        fewest = max(_FEWEST_CHECKED, _FEWEST_A_CLASS * len(task.classes) * task.is_exclusive)
        return bool(is_checked.sum() >= fewest or is_checked.all())

    @cached_property
    def _has_own_mistakes(self) -> bool:
        """Whether the model's out-of-fold rows tell the mistakes, for want of checked ones."""
        every = np.arange(len(self.observed.answers))
        return self.observed.reference is not None and not self._are_enough(every)

    def overall(self) -> ShareEstimate:
        """Checked rows of one period say nothing of another's mix, but do show the mistakes."""
        is_checked = self.observed.is_checked
        every = np.arange(len(is_checked))
        if self._has_own_mistakes or depends_on_slices(self.observed, self.slices):
            return self._adjusted(every)
        return self._by_checked(every) if is_checked.any() else self.of(every)

    def of(self, rows: Ints) -> ShareEstimate:
        if self._are_enough(rows):
            return self._by_checked(rows)
        if self._reference:
            return self._adjusted(rows)
        return ShareEstimate.counted(self.observed.answers[rows])

    def _by_checked(self, rows: Ints) -> ShareEstimate:
        is_checked = self.observed.is_checked[rows]

        def estimate(answers: Floats, truth: Floats) -> ShareEstimate:
            own = truth[rows][is_checked]
            return with_checked(answers[rows], is_checked, own, is_random=self._is_random)

        return self._by_class_or_tag(estimate, self.observed.answers, self.observed.truth)

    @cached_property
    def _reference(self) -> Reference | None:
        """The model's own out-of-fold rows, or else the checked rows."""
        observed = self.observed
        is_checked = observed.is_checked
        if self._has_own_mistakes or not is_checked.any():
            return observed.reference
        answers = observed.answers[is_checked]
        weights = None
        if not self._is_random:  # each row stands for as many as have its predictions
            _, kinds = np.unique(observed.answers, axis=0, return_inverse=True)
            shares = np.bincount(kinds, is_checked) / np.bincount(kinds)
            weights = 1 / shares[kinds[is_checked]]
            weights /= weights.mean()
        return Reference(answers, observed.truth[is_checked], False, weights)

    @property
    def _predicted(self) -> Floats:
        proba = self.observed.proba
        return proba if self._has_own_mistakes and proba is not None else self.observed.answers

    def _adjusted(self, rows: Ints) -> ShareEstimate:
        known = self._reference
        assert known is not None

        def estimate(predicted: Floats, theirs: Floats, truth: Floats) -> ShareEstimate:
            return Reference(theirs, truth, known.is_calibrated, known.weights).shares_of(predicted)

        return self._by_class_or_tag(estimate, self._predicted[rows], known.predicted, known.truth)

    def _by_class_or_tag(
        self, estimate: Callable[..., ShareEstimate], *matrices: Floats
    ) -> ShareEstimate:
        if self.observed.task.is_exclusive:
            return estimate(*matrices)
        return side_by_side([estimate(*tag) for tag in _tag_by_tag(matrices)])

    def misfit(self, rows: Ints, found: ShareEstimate) -> float:
        known, proba = self.observed.reference, self.observed.proba
        if known is None or proba is None or not self._has_own_mistakes:
            return 0
        if self.observed.task.is_exclusive:
            return known.misfit(proba[rows], found.values)
        tags = _tag_by_tag([proba[rows], known.predicted, known.truth, found.values[None]])
        misfits = [
            Reference(theirs, truth, True).misfit(own, shares[0])
            for own, theirs, truth, shares in tags
        ]
        return float(np.median(misfits))  # a tag's own mix of other tags may change

    def more_to_check(self, overall: ShareEstimate, margin: float) -> int | None:
        observed = self.observed
        if overall.method != "counted" and (overall.high - overall.low).max() / 2 <= margin:
            return 0
        answers, is_checked = observed.answers, observed.is_checked
        if is_checked.any():
            needed = rows_to_check(answers, is_checked, observed.truth[is_checked], margin)
        else:
            doubtful = np.abs(answers - _USUAL_ERROR / max(answers.shape[1] - 1, 1))
            expected = doubtful if observed.proba is None else observed.proba
            needed = rows_to_check(answers, ~is_checked, expected, margin)
        return needed and max(needed - int(is_checked.sum()), 1)


def _tag_by_tag(matrices: Sequence[Floats]) -> Iterator[list[Floats]]:
    """Yield for each tag the same matrices of two classes: without it, and with it."""
    for tag in range(matrices[0].shape[1]):
        yield [np.column_stack([1 - matrix[:, tag], matrix[:, tag]]) for matrix in matrices]


def _shares(observed: Observed, by: str | None, rows: Ints, found: ShareEstimate) -> list[Share]:
    figures = np.column_stack(
        [found.values, found.low, found.high, observed.answers[rows].mean(axis=0)]
    )
    checked = int(observed.is_checked[rows].sum())
    return [
        Share(label, by, value, low, high, as_counted, len(rows), checked, found.method)
        for label, (value, low, high, as_counted) in zip(
            observed.task.classes, figures.tolist(), strict=True
        )
    ]


def _changes(
    observed: Observed, slices: Slices | None, estimates: Sequence[ShareEstimate]
) -> list[ShareChange]:
    """Compare a period with the last. Shops have no last, so each is compared with the rest."""
    if slices is None or len(estimates) < 2:
        return []
    steps: list[tuple[str | None, str]]
    if slices.is_ordered or len(estimates) == 2:
        steps = list(pairwise(slices.labels))
        found = [now.less(last) for last, now in pairwise(estimates)]
    else:
        steps = [(None, label) for label in slices.labels]
        found = list(less_the_rest(estimates, np.bincount(slices.codes[slices.codes >= 0])))
    values, errors = np.array(found).transpose(1, 0, 2)
    p_values = 2 * scipy.special.ndtr(-np.abs(ratio(values, errors, 0)))
    # Benjamini and Hochberg's procedure. Two classes' changes are one and the same.
    adjusted = scipy.stats.false_discovery_control(p_values.ravel()).reshape(p_values.shape)
    ends = np.clip([values - Z * errors, values + Z * errors], -1, 1)
    figures = np.stack([values, *ends, p_values, adjusted], axis=-1).tolist()
    return [
        ShareChange(label, by, before, value, low, high, p_value, chance < _FALSE_DISCOVERIES)
        for (before, by), own in zip(steps, figures, strict=True)
        for label, (value, low, high, p_value, chance) in zip(
            observed.task.classes, own, strict=True
        )
    ]


def _changed_texts(
    estimator: _Estimator, parts: dict[str | None, Ints], estimates: dict[str | None, ShareEstimate]
) -> list[Finding]:
    changed = [by for by, rows in parts.items() if estimator.misfit(rows, estimates[by])]
    if not changed:
        return []
    where = Phrase("These rows are", "这些行")
    if None not in changed:
        names = listed([*filter(None, changed)])
        where = Phrase(f"The rows of {names} are", f"{names} 的行")
    message = Phrase(
        f"{where:en} unlike any mix of the classes that the model learned, so their shares cannot "
        f"be trusted. Check some drawn at random, and name that column ({option('truth')}).",
        f"{where:zh}与模型学过的各类别的任何组合都不像，因此其占比不可信。"
        f"请随机抽取一些行人工核对，并指定该列（{option('truth')}）。",
    )
    return [Finding("rows-changed", message, severity="warning")]
