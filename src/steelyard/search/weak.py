"""Rows that have only a machine's label. They are trained on, but never validate or test."""

from dataclasses import dataclass, replace

import numpy as np

from steelyard.core.arrays import Bools, Floats, concatenated, scrambled
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import BY_ROW, Target
from steelyard.tasks.catalog import behaviour_of

_PRIOR_ROWS = 5  # for which a class's precision is taken to be that of all the classes
LEAST_TRUST = 0.02  # under it a row would cost time, and teach nothing


@dataclass(frozen=True)
class WeakRows:
    rows: Target
    labelled: Target  # every row that people labelled, some of which are held out at any time

    def sample(self, most: int) -> "WeakRows":
        order = np.argsort(scrambled(self.rows.rows.astype(np.uint64)))
        return replace(self, rows=self.rows.take(np.sort(order[:most])))

    def without(self, is_left_out: Bools) -> "WeakRows":
        return replace(self, rows=self.rows.take(np.flatnonzero(~is_left_out)))

    def beside(self, training: Target) -> Target:
        """Return the training rows, and after them the weak rows that give no other row away."""
        held = self.labelled.take(np.flatnonzero(~np.isin(self.labelled.rows, training.rows)))
        weak = self.rows
        is_free = np.ones(len(weak.rows), dtype=bool)
        for own, theirs in ((weak.groups, held.groups), (weak.copies, held.copies)):
            if own is not None and theirs is not None:
                is_free &= ~np.isin(own, theirs)
        if weak.linked_groups is not None and training.linked_groups is not None:
            is_free &= np.isin(weak.linked_groups, training.linked_groups).all(axis=1)
        if weak.times is not None and training.times is not None and len(held.rows):
            is_free &= weak.times <= training.times.max()
        trust = trust_in(training, weak)
        kept = np.flatnonzero(is_free & (trust >= LEAST_TRUST))
        added = rescaled(training, _weighted(weak.take(kept), trust[kept]))
        return concatenated([_weighted(training, np.ones(len(training.rows))), added], BY_ROW)


def _weighted(rows: Target, factors: Floats) -> Target:
    return replace(rows, weights=factors if rows.weights is None else factors * rows.weights)


def apart(target: Target) -> tuple[Target, WeakRows | None]:
    """Return people's rows, and the weak ones."""
    if target.is_weak is None:
        return target, None
    labelled = target.by_people
    return labelled, WeakRows(target.take(np.flatnonzero(target.is_weak)), labelled)


def against_people(target: Target, seed: int = 0) -> Predictions | None:
    """Return the weak labels of the rows that also have people's, as if they were predictions."""
    if target.has_weak is None or not target.has_weak.any():
        return None
    both = target.take(np.flatnonzero(target.has_weak))
    return Predictions(both.task, both.values, both.weak_answers, weights=both.weights, seed=seed)


def trust_in(training: Target, weak: Target) -> Floats:
    """Return each weak row's weight beside 1 for a person's: the square of the labels' skill.

    A label that is flipped at random carries about that share of a true one's information.
    """
    if (measured := against_people(training)) is None:
        return np.zeros(len(weak.rows))
    task = training.task
    if not task.classes:
        spread = measured.truth.std() * measured.answers.std()
        skill = np.cov(measured.truth, measured.answers, bias=True)[0, 1] / spread if spread else 0
    elif not task.is_exclusive:
        skill = behaviour_of(task).skill(measured)
    else:
        skill = _precision_beyond_chance(measured)[weak.values]
    return np.broadcast_to(np.clip(skill, 0, 1) ** 2, len(weak.rows))


def _precision_beyond_chance(measured: Predictions) -> Floats:
    """A machine that leans towards a class is trusted less where it names that class."""
    count = len(measured.task.classes)
    is_right = measured.truth == measured.answers
    chance = (np.bincount(measured.truth, minlength=count) + 1) / (len(measured) + count)
    given, right = (np.bincount(measured.answers, own, count) for own in (None, is_right))
    by_luck = chance[measured.answers].mean()
    usual = (is_right.mean() - by_luck) / (1 - by_luck)
    return ((right - given * chance) / (1 - chance) + _PRIOR_ROWS * usual) / (given + _PRIOR_ROWS)


def rescaled(training: Target, weak: Target) -> Target:
    """Put a machine's amounts on people's scale, by least squares."""
    measured = against_people(training)
    if training.task.classes or measured is None or not np.ptp(measured.answers):
        return weak
    line = np.polyfit(measured.answers, measured.truth, 1)
    return replace(weak, values=np.polyval(line, weak.values))
