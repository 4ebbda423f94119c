"""A recipe's way of splitting, carried out: at random, by group or by time."""

import heapq
from collections.abc import Callable

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Split
from steelyard.core.tasks import Unsupervised
from steelyard.schema.target import Target
from steelyard.splits.stratified import Fold, folds_of, k_fold, train_test_split


def held_out(target: Target, split: Split, seed: int) -> list[Fold]:
    """Return one pair of training and test rows or, in nested cross-validation, several."""
    if split.outer_folds:
        return _cross(target, split, split.outer_folds, seed + 1)
    return [_single(target, split, split.test_share, seed)]


def validation_folds(target: Target, split: Split, seed: int) -> list[Fold]:
    repeats = range(1 if target.times is not None else split.repeats)
    seeds = [seed + 1000 * repeat for repeat in repeats]
    if split.validation_share:
        return [_single(target, split, split.validation_share, each + 1) for each in seeds]
    return [fold for each in seeds for fold in _cross(target, split, split.folds, each)]


def _strata(target: Target, split: Split) -> Ints:
    return (target.task if split.stratify else Unsupervised()).strata(target.values)


def _single(target: Target, split: Split, share: float, seed: int) -> Fold:
    if target.times is not None:
        later = _periods(target.times, np.array([1 - share])) > 0
    elif target.groups is not None:
        later = _deal(_strata(target, split), target.groups, [1 - share, share], seed) > 0
    else:
        return _at_random(
            target, split, lambda strata: [Fold(*train_test_split(strata, share, seed))]
        )[0]
    return _usable([Fold(np.flatnonzero(~later), np.flatnonzero(later))], split)[0]


def _cross(target: Target, split: Split, count: int, seed: int) -> list[Fold]:
    if target.times is not None:
        period = _periods(target.times, np.arange(1, count + 1) / (count + 1))
        # Each period is predicted from all those before it.
        folds = [
            Fold(np.flatnonzero(period < n), np.flatnonzero(period == n)) for n in range(count + 1)
        ]
    elif target.groups is not None:
        folds = folds_of(
            _deal(_strata(target, split), target.groups, [1 / count] * count, seed), count
        )
    else:
        return _at_random(target, split, lambda strata: k_fold(strata, count, seed))
    return _usable(folds, split)


def _at_random(target: Target, split: Split, divide: Callable[[Ints], list[Fold]]) -> list[Fold]:
    """Deal the first of each family of copies like any row, and let the others follow it."""
    if target.copies is None:
        return _usable(divide(_strata(target, split)), split)
    firsts = np.sort(np.unique(target.copies, return_index=True)[1])
    folds = []
    for fold in divide(_strata(target.take(firsts), split)):
        apart = np.isin(target.copies, target.copies[firsts[fold.validation]])
        folds.append(Fold(np.flatnonzero(~apart), np.flatnonzero(apart)))
    return _usable(folds, split)


def _usable(folds: list[Fold], split: Split) -> list[Fold]:
    if folds := [fold for fold in folds if len(fold.training) > 1 and len(fold.validation)]:
        return folds
    column = split.time or split.group
    what = (
        Phrase(f"different values of {column!r}", f"{column!r} 的不同取值")
        if column
        else Phrase("rows", "行")
    )
    raise InputError(Phrase(f"There are too few {what.en} to split.", f"{what.zh}太少，无法划分。"))


def _periods(times: Floats, shares: Floats) -> Ints:
    """Return each row's period. Rows of one moment stay together, and never predict each other."""
    moments, moment, rows = np.unique(times, return_inverse=True, return_counts=True)
    middles = (rows.cumsum() - rows / 2) / len(times)
    period = np.searchsorted(shares, middles)
    if len(moments) > 1:
        period[0], period[-1] = 0, len(shares)
    return period[moment]


def _deal(strata: Ints, groups: Ints, shares: list[float], seed: int) -> Ints:
    """Return each row's part. A whole group goes to the part furthest behind its share.

    Groups are dealt one stratum after another, each under the rarest that it holds.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    stratum = np.full(len(sizes), rarity.max())
    np.minimum.at(stratum, group, rarity)
    shuffled = np.random.default_rng([seed, 2]).permutation(len(sizes))
    # Only groups large enough to upset the shares go first: else the test would get the small ones.
    large = np.where(sizes > min(shares) * len(groups) / 4, -sizes, 0)
    parts, filled = np.empty(len(sizes), dtype=np.int64), [(0.0, at) for at in range(len(shares))]
    for each in np.lexsort((shuffled, stratum, large)):
        level, parts[each] = filled[0]
        heapq.heapreplace(filled, (level + sizes[each] / shares[filled[0][1]], filled[0][1]))
    # As with single rows, a stratum is held out if two of its groups are left to train on.
    for each in np.unique(rarity) if len(shares) == 2 else ():
        holders = np.unique(group[rarity == each])
        if len(holders) >= 3 and len(np.unique(parts[holders])) == 1:
            parts[holders[sizes[holders].argmin()]] ^= 1
    return parts[group]
