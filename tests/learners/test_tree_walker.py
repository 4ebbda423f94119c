import numpy as np
import pytest
from scipy import sparse

from steelyard.learners import tree_walker
from steelyard.learners.predictors import Trees

WIDTH = 9


def random_trees(count, outputs, leaf_width):
    """Lopsided trees, some of them a lone leaf, whose thresholds often equal a value."""
    rng, nodes, leaves = np.random.default_rng(0), [], []

    def grow(depth):
        if depth > 11 or rng.random() < 0.35:
            leaves.append(rng.normal(size=leaf_width))
            return -len(leaves)
        nodes.append(node := [2 * rng.integers(WIDTH // 2), rng.integers(-2, 3)])
        number = len(nodes) - 1
        node += grow(depth + 1), grow(depth + 1)
        return number

    roots = np.array([grow(0) for _ in range(count)], dtype=np.int64)
    features, thresholds, low, high = np.array(nodes, dtype=np.int64).reshape(-1, 4).T
    firsts = rng.integers(outputs - leaf_width + 1, size=count)
    held = np.reshape(leaves, (-1, leaf_width))
    return Trees(
        WIDTH, np.zeros(outputs), roots, firsts, features, 1.0 * thresholds, low, high, held
    )


def one_row_at_a_time(trees, rows):
    sums = np.zeros((len(rows), len(trees.bias)))
    for row, total in zip(rows, sums, strict=True):
        for node, first in zip(trees.roots, trees.outputs, strict=True):
            while node >= 0:
                is_low = row[trees.features[node]] <= trees.thresholds[node]
                node = trees.at_or_below[node] if is_low else trees.above[node]
            total[first : first + trees.leaves.shape[1]] += trees.leaves[~node]
    return sums


@pytest.fixture(params=["numpy", "compiled"], scope="module")
def loop(request):
    loop = tree_walker._Loop()
    loop.chosen_for(np.inf if request.param == "compiled" else -np.inf)
    return loop


@pytest.mark.parametrize("shape", [(0, 1, 1), (40, 1, 1), (25, 3, 1), (25, 3, 3)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_sums_are_exact_alone_and_in_any_batch(loop, shape, form, monkeypatch):
    monkeypatch.setattr(tree_walker, "_LOOP", loop)
    monkeypatch.setattr(tree_walker, "_ROWS_AT_ONCE", 32)
    monkeypatch.setattr(tree_walker, "_MOST_SWEPT", 7)
    monkeypatch.setattr(tree_walker, "_LANES_AT_ONCE", 100)
    rows = np.random.default_rng(1).choice([-2, -1, 0, 0, 0.5, 1, 2, np.nan], (75, WIDTH))
    trees = random_trees(*shape)
    expected = one_row_at_a_time(trees, rows)
    for count in (75, 1, 0):
        assert np.array_equal(trees.apply(form(rows[:count])), expected[:count])


def test_many_small_jobs_add_up_to_compiling(monkeypatch):
    monkeypatch.setattr(tree_walker, "_compiled_walk", lambda: print)
    loop, third = tree_walker._Loop(), tree_walker._STEPS_WORTH_COMPILING / 2.5
    assert [loop.chosen_for(third) is print for _ in range(4)] == [False, False, True, True]
