"""A recipe's way of splitting, carried out: at random, by group, by time, or by both."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from steelyard.core.arrays import Ints, Keys, scrambled
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Split
from steelyard.core.tasks import Multilabel, Task, Unsupervised
from steelyard.schema.target import Target
from steelyard.splits.crossed import folds_of_new_texts, of_new_texts
from steelyard.splits.fair import is_fair, kept_for_the_test, testing_only
from steelyard.splits.grouped import Groups
from steelyard.splits.iterative import dealt_by_tags
from steelyard.splits.ordered import later_from_earlier, periods
from steelyard.splits.stratified import Fold, k_fold, train_test_split

JOINT = " + "  # between the names of columns that give a time or a group together
NEAR_ROWS = "(similar rows)"  # what a summary calls groups that no column holds
SHARED_TEXTS = "(shared texts)"  # and groups of pairs
# Each tested row also trains the others' models, so the folds share their luck. Their pooled score
# needs intervals so many times as wide as those of independent rows: see benchmarks/verdicts.py.
SHARED_TRAINING = 1.2

# A fifth of fewer groups is three or less, too few to show how the groups differ.
_FEW_GROUPS = 20
_TEST_SHARE = 0.2
_FEWEST_FAIR_TESTS = 3
_OUTER_FOLDS = 5  # each costs a search
_BLOCKS = 50  # so that a test has ten, which are the fewest that give a fair interval


def blocks_of(target: Target) -> Ints:
    """Number blocks of neighbouring rows. A copy goes with the first of its family."""
    rows = target.rows if target.copies is None else target.copies
    places = np.unique(rows, return_inverse=True)[1]
    return places * _BLOCKS // (places.max() + 1)


def as_tested(target: Target, split: Split) -> Target:
    """Return the target that a test goes by. Blocks are only tested on, and choose no model."""
    target = target.as_tested
    return replace(target, groups=blocks_of(target)) if split.scheme == "blocks" else target


def for_few_groups(target: Target, split: Split) -> Split:
    """Return the split with nested cross-validation, if a fifth of the groups is too few."""
    is_settled = target.times is not None or target.linked_groups is not None or split.outer_folds
    if target.groups is None or is_settled:
        return split
    count = len(np.unique(target.groups))
    if not 1 < count < _FEW_GROUPS:
        return split
    return structs.replace(split, outer_folds=min(count, _OUTER_FOLDS))


def held_out(target: Target, split: Split, seed: int) -> list[Fold]:
    """Return one pair of training and test rows or, in nested cross-validation, several."""
    target = as_tested(target, split)
    if not is_fair(target).all():
        folds = _of_fair_rows(target, split, seed)
    elif (links := target.linked_groups) is not None and target.times is None:
        if split.outer_folds:
            folds = folds_of_new_texts(links, split.outer_folds, seed)
        else:
            folds = [of_new_texts(links, split.test_share or _TEST_SHARE, seed)]
    elif split.outer_folds:
        folds = _cross(target, split, split.outer_folds, seed + 1)
    else:
        folds = [_single(target, split, split.test_share or _TEST_SHARE, seed)]
    return _usable(folds, split)


def every_row_in_turn(target: Target, split: Split, seed: int) -> list[Fold]:
    """Return folds that test each row once. Of five, the first is the usual hold-out."""
    target = as_tested(target, split)
    first = _single(target, split, 1 / split.folds, seed)
    others = _cross(target.take(first.training), split, split.folds - 1, seed)
    parts = [first.validation, *(first.training[fold.validation] for fold in others)]
    return [Fold.of(np.isin(np.arange(len(target.rows)), part)) for part in parts if len(part)]


def _of_fair_rows(target: Target, split: Split, seed: int) -> list[Fold]:
    """Test none of the rows that were chosen for being hard."""
    fair, kept = np.flatnonzero(is_fair(target)), np.flatnonzero(kept_for_the_test(target))
    if len(kept) < _FEWEST_FAIR_TESTS:
        raise InputError(
            Phrase(
                f"Only {len(fair)} of the labelled rows can be a fair test, which is too few: the "
                "others were chosen for being hard.",
                f"有标签的行中只有 {len(fair)} 行可以用于公正的测试，数量太少；"
                "其余都是因为难判断而选出的。",
            ),
            hint=Phrase(
                "Label more of the rows that are marked as random.", "请多标注一些标为“随机”的行。"
            ),
        )
    if target.groups is None and target.times is None and not split.outer_folds:
        return [testing_only(target, kept, kept[:0])]
    folds = held_out(target.take(fair), split, seed)
    return [testing_only(target, fair[fold.validation], fair[fold.training]) for fold in folds]


def validation_folds(target: Target, split: Split, seed: int) -> list[Fold]:
    if target.groups is not None and not np.ptp(target.groups):  # as when the other is tested
        target = replace(target, groups=None)
    repeats = range(1 if target.times is not None else split.repeats)
    seeds = [seed + 1000 * repeat for repeat in repeats]
    if split.validation_share:
        folds = [_single(target, split, split.validation_share, seed + 1) for seed in seeds]
    else:
        folds = [fold for seed in seeds for fold in _cross(target, split, split.folds, seed)]
    return _usable(folds, split)


def _draws(target: Target, seed: int) -> Keys:
    """Return a random number for each row, which stays its own when other rows are added."""
    return scrambled(target.rows.astype(np.uint64) if target.keys is None else target.keys, seed)


def _task(target: Target, split: Split) -> Task:
    return target.task if split.stratify else Unsupervised()


def _groups(target: Target, split: Split, seed: int) -> Groups | None:
    if target.groups is None:
        return None
    return Groups(target, _task(target, split), _draws(target, seed))


def _single(target: Target, split: Split, share: float, seed: int) -> Fold:
    groups = _groups(target, split, seed)
    if target.times is not None:
        later = periods(target.times, np.array([1 - share])) > 0
        return later_from_earlier(~later, later, groups)
    if groups:
        return Fold.of(groups.held_out(share))
    firsts = _first_copies(target)
    if isinstance(task := _task(target, split), Multilabel):
        parts = dealt_by_tags(firsts.values, [share, 1 - share], _draws(firsts, seed))
        return _with_copies(target, firsts, Fold.of(parts == 0))
    strata = task.strata(firsts.values)
    return _with_copies(target, firsts, train_test_split(strata, share, _draws(firsts, seed)))


def _cross(target: Target, split: Split, count: int, seed: int) -> list[Fold]:
    groups = _groups(target, split, seed)
    if target.times is not None:
        period = periods(target.times, np.arange(1, count + 1) / (count + 1))
        return [later_from_earlier(period < n, period == n, groups) for n in range(1, count + 1)]
    if groups:
        return groups.folds(count)
    firsts = _first_copies(target)
    if isinstance(task := _task(target, split), Multilabel):
        # Other draws than the test's, of which only the higher are left.
        parts = dealt_by_tags(firsts.values, [1 / count] * count, scrambled(_draws(firsts, seed)))
        folds = [Fold.of(parts == at) for at in range(count)]
    else:
        folds = k_fold(task.strata(firsts.values), count, seed)
    return [_with_copies(target, firsts, fold) for fold in folds]


def _first_copies(target: Target) -> Target:
    """Return the first row of each family of copies, which is dealt like any row."""
    if target.copies is None:
        return target
    return target.take(np.sort(np.unique(target.copies, return_index=True)[1]))


def _with_copies(target: Target, firsts: Target, fold: Fold) -> Fold:
    """Let each copy follow the first of its family."""
    if target.copies is None or firsts.copies is None:
        return fold
    return Fold.of(np.isin(target.copies, firsts.copies[fold.validation]))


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
