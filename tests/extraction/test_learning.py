from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.concurrency.parallel import THIS_THREAD
from steelyard.core.values import no_progress
from steelyard.extraction.learning import corpus as corpora
from steelyard.extraction.learning import heads
from steelyard.extraction.reading.marks import TextMarks
from steelyard.language.encoders.loading import load_encoder
from steelyard.language.heads.crf import Lattice
from steelyard.language.heads.decoders import SpanTags
from steelyard.language.heads.span_head import StateView, blend_of
from steelyard.language.heads.token_states import most_pieces
from steelyard.language.heads.windows import markable_units, windows_of
from steelyard.metrics.spans.tally import Mark

TAGS = SpanTags(("a", "b"))


def every_path(scores, transitions):
    """Each well-formed sequence of tags, with its probability."""
    paths = [
        path
        for path in product(range(9), repeat=len(scores))
        if TAGS.may_follow[[*path, 0], [0, *path]].all()
    ]
    totals = [scores[range(len(p)), p].sum() + transitions[[0, *p], [*p, 0]].sum() for p in paths]
    return dict(zip(paths, np.exp(totals) / np.exp(totals).sum(), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_lattice_agrees_with_counting_every_path(seed):
    rng = np.random.default_rng(seed)
    scores, transitions = (rng.normal(size=(n, 9)).astype(np.float32) for n in (7, 9))
    lattice = Lattice(TAGS, scores, transitions, np.array([1, 4, 2]))
    spans, tags = {}, np.zeros((7, 9))
    for start, stop in ((0, 1), (1, 5), (5, 7)):
        for path, chance in every_path(scores[start:stop], transitions).items():
            tags[range(start, stop), path] += chance
            for first, end, kind in TAGS._spans(path):
                key = start + first, start + end - 1, "ab".index(kind)
                spans[key] = spans.get(key, 0) + chance
    likely = {key: chance for key, chance in spans.items() if chance > 0.02}
    assert {span[:3]: span[3] for span in lattice.spans()} == pytest.approx(likely, abs=1e-5)
    slopes, _ = lattice.slopes(np.zeros(7, np.int64), np.ones(7, bool))
    assert slopes == pytest.approx(tags - np.eye(9)[0], abs=1e-5)


def test_extreme_scores_give_probabilities():
    scores = np.random.default_rng(0).normal(0, 300, (400, 9)).astype(np.float32)
    lattice = Lattice(TAGS, scores, np.zeros((9, 9), np.float32), np.array([400]))
    chances = [span[3] for span in lattice.spans()]
    assert chances
    assert all(0 < chance < 1.001 for chance in chances)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab 好's.1😀\n", max_size=200), st.integers(8, 60))
def test_windows_fit_and_own_each_unit_once(text, most):
    windows = windows_of([text], most)
    owned = sorted((w.units[at] for w in windows for at in w.owned), key=lambda unit: unit.start)
    assert owned == markable_units(text)
    assert all(sum(most_pieces(unit.text) for unit in w.units) <= most for w in windows)


@pytest.fixture
def corpus(tiny_bert):
    texts = ["米饭很好吃", "面条不好", "饺子", "豆腐很差很慢"]
    marks = [TextMarks([Mark(0, 2, "ab"[at % 2])]) for at in range(4)]
    encoders = [load_encoder(str(tiny_bert))]
    return lambda: corpora.MarkedCorpus.of(
        texts, marks, TAGS.types, encoders, THIS_THREAD, no_progress
    )


@pytest.mark.parametrize("hidden", [0, 5])
def test_a_networks_gradients_are_its_finite_differences(corpus, hidden):
    corpus, rng = corpus(), np.random.default_rng(0)
    network = heads._Network(corpus, StateView(0, 2), hidden, 3, rng)
    windows = np.arange(4)
    slopes = rng.normal(size=(len(corpus.truth), 3)).astype(np.float32)
    state = rng.bit_generator.state

    def forward():
        rng.bit_generator.state = state  # for the same dropout
        return network.forward(windows, corpus.units_in(windows))

    forward()[1](slopes)
    for weights, gradient in zip(network._weights.values, network._weights.slopes, strict=True):
        step = rng.normal(0, 1e-4, weights.shape).astype(np.float32)
        totals = []
        for change in (step, -2 * step, step):
            weights += change
            totals.append(np.vdot(forward()[0].astype(np.float64), slopes))
        assert (totals[0] - totals[1]) / 2 == pytest.approx(np.vdot(gradient, step), rel=0.05)


def test_a_blend_scores_as_the_sum_of_its_heads(corpus):
    corpus = corpus()
    plans = [
        heads.HeadPlan(view, hidden)
        for view, hidden in [(None, 0), (StateView(0, 4), 4), (None, 0)]
    ]
    members = [
        (0.2 * at, heads.train_head(corpus, np.arange(at), plan, 0))
        for at, plan in enumerate(plans, 2)
    ]
    expected = sum(share * head.scores(corpus.features) for share, head in members)
    assert blend_of(members).scores(corpus.features) == pytest.approx(expected, abs=1e-4)


def test_states_that_are_kept_in_a_file_are_the_same(corpus, monkeypatch):
    held = corpus().features.states[0]
    monkeypatch.setattr(corpora, "_MOST_BYTES_HELD", 0)
    assert np.array_equal(corpus().features.states[0], held)
