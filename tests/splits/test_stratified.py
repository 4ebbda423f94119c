import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.tasks import Regression
from steelyard.splits.stratified import k_fold, train_test_split

STRATA = st.lists(st.integers(1, 60), min_size=1, max_size=8).map(
    lambda sizes: np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
)


@given(STRATA, st.integers(0, 99))
def test_hold_out_keeps_each_share_to_within_a_row(strata, seed):
    fold = train_test_split(strata, 0.2, np.random.default_rng(seed).permutation(len(strata)))
    training, test = fold.training, fold.validation
    assert sorted([*training, *test]) == list(range(len(strata)))
    sizes = np.bincount(strata)
    tested = np.bincount(strata[test], minlength=len(sizes))
    assert (np.abs(tested - 0.2 * sizes) <= 1).all()
    assert (tested[sizes >= 3] > 0).all()
    assert ((sizes - tested)[sizes >= 3] >= 2).all()


@given(STRATA, st.integers(2, 7), st.integers(0, 99))
def test_folds_keep_each_share_to_within_a_row(strata, count, seed):
    folds = k_fold(strata, count, seed)
    everything = list(range(len(strata)))
    assert sorted(np.concatenate([fold.validation for fold in folds])) == everything
    assert all(sorted([*fold.training, *fold.validation]) == everything for fold in folds)
    counts = [np.bincount(strata[fold.validation], minlength=strata.max() + 1) for fold in folds]
    assert np.ptp(counts, axis=0).max() <= 1


def test_bands_follow_the_values():
    assert (
        Regression().strata(np.arange(100.0)[::-1]).tolist()
        == np.repeat(np.arange(10), 10)[::-1].tolist()
    )
