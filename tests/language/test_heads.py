from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.language.encoders.loading import load_encoder
from steelyard.language.heads.decoders import SpanTags, best_trees
from steelyard.language.heads.token_states import token_states, units_of


def is_projective_tree(heads):
    def ancestors(word):
        found = {word}
        for _ in heads:
            found.add(word := heads[word])
        return found

    roots = [word for word, head in enumerate(heads) if word == head]
    return len(roots) == 1 and all(
        roots[0] in ancestors(word) and head in ancestors(between)
        for word, head in enumerate(heads)
        for between in range(min(word, head), max(word, head) + 1)
    )


@pytest.mark.parametrize("length", range(1, 6))
def test_the_best_tree_is_that_of_a_full_search(length):
    trees = np.array(list(filter(is_projective_tree, product(range(length), repeat=length))))
    assert len(trees) == [1, 2, 7, 30, 143][length - 1]  # OEIS A006013
    arcs = np.random.default_rng(length).normal(size=(30, 6, 6)).astype(np.float32)
    found = best_trees(arcs, np.full(30, length))[:, :length]
    assert (found == trees[arcs[:, np.arange(length), trees].sum(axis=2).argmax(axis=1)]).all()


def labellings(start, length):
    """Every way to mark spans, as the spans and their tags."""
    if start == length:
        yield [], []
        return
    for spans, tags in labellings(start + 1, length):
        yield spans, ["O", *tags]
    for stop, kind in product(range(start + 1, length + 1), "xy"):
        parts = "S" if stop == start + 1 else "B" + "I" * (stop - start - 2) + "E"
        for spans, tags in labellings(stop, length):
            yield [(start, stop, kind), *spans], [*(f"{part}-{kind}" for part in parts), *tags]


def test_the_best_spans_are_those_of_a_full_search():
    tags = SpanTags(("x", "y"))
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(60, 5, len(tags.names))).astype(np.float32)
    lengths = rng.integers(1, 6, 60)
    for row, length, found in zip(scores, lengths, tags.best_spans(scores, lengths), strict=True):
        totals = [
            (row[np.arange(length), list(map(tags.names.index, names))].sum(), spans)
            for spans, names in labellings(0, length)
        ]
        assert found == max(totals)[1]


@pytest.mark.parametrize(
    "units",
    [
        ["用", "iPhone", "15", "拍", "了", "1,200", "张", "！！！"],
        ["等", "1", ",", "2", "天", "，", "12:30", "付", "￥", "9.9"],
        ["见", "https://example.org/a?b=1", ",", "或", "a.b@example.org", "。"],
        ["好", "👍🏽", "👨‍👩‍👧", "🇨🇳", "don't", "cafe\u0301", "ＶＩＰ", "𠮷"],
    ],
)
def test_units(units):
    written = "".join(f"{unit} " if unit[-1] in "t\u0301" else unit for unit in units)
    assert [unit.text for unit in units_of(written)] == units


@given(st.text(st.characters(exclude_categories=["Cc", "Cf", "Cs"])))
def test_units_lose_only_white_space(written):
    units = units_of(written)
    assert all(unit.text == written[unit.start : unit.end] for unit in units)
    assert "".join("".join(unit.text for unit in units).split()) == "".join(written.split())


def test_a_units_states_are_its_tokens_alone_or_in_a_batch(tiny_bert):
    encoder = load_encoder(str(tiny_bert))
    texts = ["好吃 Good", "米饭不好吃很慢", "很快"]
    found = token_states(encoder, list(map(units_of, texts)))
    for at, written in enumerate(texts):
        [(_, by_depth)] = encoder.states(
            encoder.vocabulary.windows(encoder.vocabulary.tokens(written))
        )
        expected = np.stack(by_depth, axis=2)[0, 1:-1]
        assert (found.states[at, : found.lengths[at]] == expected).all()
    assert found.flags[0, :4].tolist() == [[0] * 4, [0] * 4, [1, 1, 0, 1], [0] * 4]
