"""Shapley values of an ensemble with too many columns to try every coalition.

Each member is walked from as many background rows as its interactions call for. Against the other
background rows its columns are taken to add up, which costs nothing more. For classes, that sum
is a control variate: the walks measure its error after the link, and correct it. A steep link makes
columns interact by itself, so it alone is walked in as many further orders as that calls for.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.features.pipeline import Features
from steelyard.model.explanation import shapley
from steelyard.model.explanation.members import MemberEffects

_TOLERANCE = 0.037  # of the effects' size; the background rows are themselves about so true
_MOST_WORK = 30e6  # nanoseconds a row
_WORK_A_LINK = 25  # nanoseconds a score
_TRIAL_ROWS, _TRIAL_REFERENCES = 8, 4

Matrices: TypeAlias = Mapping[Features, Matrix]


class Link(NamedTuple):
    """The chance of an answer given some scores, and the background rows' scores and answers."""

    chance: Callable[[Ints, Floats], Floats]
    starts: Floats
    answers: Ints


class Sampler:
    """`texts` is what the background rows' texts add to their scores, by player."""

    def __init__(self, members: Sequence[MemberEffects], texts: Floats, link: Link | None) -> None:
        count = len(texts)
        self._shape = texts.shape[1:]
        self._orders = shapley.orders_for(count, self._shape[0])
        self._texts = texts
        self._exact = [member for member in members if member.is_sum_of_trees and not link]
        rough = texts + sum(self._effects(m, m.background, np.array([count // 2])) for m in members)
        self._references = shapley.herded(rough)
        walked = [member for member in members if member not in self._exact]
        self._counts = self._allotted(walked, float(rough.var(axis=0).sum()))
        own = {
            m: self._effects(m, m.background, self._references[:n]) for m, n in self._counts.items()
        }
        self._offsets = {member: values[self._references] for member, values in own.items()}
        self._link, self._link_orders = link, [self._orders]
        if link:
            draws = self._draws_for(link, texts + sum(own.values()))
            self._link_orders += [shapley.orders_for(count, self._shape[0], at) for at in draws]

    @property
    def work(self) -> float:
        """About the nanoseconds that a row takes."""
        walks = sum(member.work * count for member, count in self._counts.items())
        walks += len(self._link_orders) * self._work_a_draw if self._link else 0
        return walks + sum(100 * member_effects.predictor.work for member_effects in self._exact)

    @property
    def _work_a_draw(self) -> float:
        return 2 * self._texts.size * _WORK_A_LINK

    def on_scores(self, matrices: Matrices) -> Floats:
        """Return (rows, players), for a task that has one score and no link."""
        count = next(iter(matrices.values())).shape[0]
        effects = np.zeros((count, *self._shape)) - self._texts.mean(axis=0)
        for member_effects in self._exact:
            effects[:, member_effects.places] += member_effects.of_trees(
                matrices[member_effects.features]
            )
        for member_effects, references in self._counts.items():
            effects += self._effects(
                member_effects, matrices[member_effects.features], self._references[:references]
            )
            effects -= self._offsets[member_effects].mean(axis=0)
        return effects[:, :, 0]

    def on_chances(self, matrices: Matrices, answers: Ints) -> Floats:
        """Return (rows, players), for a task with a link."""
        assert self._link
        link = partial(self._link.chance, answers)
        rows = next(iter(matrices.values())).shape[0]
        most = max(self._counts.values())
        added = np.repeat(-self._texts[self._references][None], rows, axis=0)
        surprises = np.zeros((rows, most, 2, *self._shape))
        for member_effects, count in self._counts.items():
            gains = self._gains(
                member_effects, matrices[member_effects.features], self._references[:count]
            )
            own = _mean(gains)[:, None] - self._offsets[member_effects]
            added += own
            surprises[:, :count] += gains - own[:, :count, None]
        starts = self._link.starts[self._references]
        added = added[:, :, None]
        rough = shapley.through_link(link, starts, added, self._orders)
        true = added[:, :most] + surprises
        walked = shapley.through_link(link, starts[:most], true, self._orders[:most])
        total = rough + sum(
            shapley.through_link(link, starts, added, order) for order in self._link_orders[1:]
        )
        mean = shapley.mean_in_turn(total) / len(self._link_orders)
        return mean + shapley.mean_in_turn(walked - rough[:, :most])

    def _draws_for(self, link: Link, effects: Floats) -> range:
        """Number the further draws of orders, by how far two of them disagree on some rows."""
        count, players = effects.shape[:2]
        rows = np.linspace(0, count, min(_TRIAL_ROWS, count), endpoint=False).astype(int)
        chance = partial(link.chance, link.answers[rows])
        added = effects[rows, None] - effects
        first, second = (
            shapley.through_link(chance, link.starts, added[:, :, None], orders).mean(axis=1)
            for orders in (self._orders, shapley.orders_for(count, players, 1))
        )
        allowed = _TOLERANCE**2 * max(float((first * second).sum()), 1e-300)
        wanted = float(((first - second) ** 2).sum()) / 2 / allowed
        return range(1, round(min(wanted, _MOST_WORK / 4 / self._work_a_draw)))

    def _gains(self, member: MemberEffects, matrix: Matrix, references: Ints) -> Floats:
        own = member.gains(matrix, references, self._orders[: len(references)])
        gains = np.zeros((*own.shape[:3], *self._shape))
        gains[:, :, :, member.places] = own
        return gains

    def _effects(self, member: MemberEffects, matrix: Matrix, references: Ints) -> Floats:
        return _mean(self._gains(member, matrix, references))

    def _allotted(self, members: Sequence[MemberEffects], size: float) -> dict[MemberEffects, int]:
        """Share the work out as Neyman did: more where references disagree, less where it costs."""
        count = len(self._texts)
        rows, references = (
            np.linspace(0, count, min(most, count), endpoint=False).astype(int) + at
            for at, most in enumerate((_TRIAL_ROWS, _TRIAL_REFERENCES))
        )

        def deviation(member: MemberEffects) -> float:
            gains = self._gains(member, member.background[rows], references % count).mean(axis=2)
            gains -= gains.mean(axis=0)
            return float(gains.var(axis=1, ddof=int(count > 1)).sum() / len(rows)) ** 0.5

        deviations, roots = np.array([*map(deviation, members)]), np.sqrt([m.work for m in members])
        total = deviations @ roots
        # A class's chance takes on the errors of every class's score.
        variance = _TOLERANCE**2 * size / self._shape[1]
        factor = min(total / variance, _MOST_WORK / total) if total and size else 0
        counts = np.round(factor * deviations / roots).clip(1, count)
        return dict(zip(members, map(int, counts), strict=True))


def _mean(gains: Floats) -> Floats:
    return shapley.mean_in_turn(gains[:, :, 0] + gains[:, :, 1]) / 2
