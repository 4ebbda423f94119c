import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.tasks import Regression
from steelyard.features.overlap import OVERLAPS, SPELLINGS
from steelyard.features.pairs import Aligned, Compared, TermScores
from steelyard.features.prepared import TextPairs
from steelyard.language.alignment import PairEncoder, as_one
from steelyard.language.contrasts import negated_in, numbers_in
from steelyard.language.encoders.loading import load_encoder
from steelyard.language.tokenizer import Tokenizer
from steelyard.schema.target import Target
from steelyard.schema.written.sides import comparable

TEXTS = st.text("ab 12.好不吃,\0", max_size=12)
ROWS = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=8)


def pairs_of(rows):
    first, second = (pl.Series(side, dtype=pl.String) for side in zip(*rows, strict=True))
    return TextPairs.of(first, second, Tokenizer.segment)


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return load_encoder(str(tiny_bert))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,000.50 or 9.90, not 100", ["1000.5", "9.9", "100"]),
        ("two days, 两天, 2天", ["2", "2", "2"]),
        ("一个人等了三十分钟", ["三十"]),
        ("-5 degrees, 3-5 days, x-200", ["-5", "3", "5", "200"]),
        ("半小时还是一个半小时", ["半", "一个半"]),
        ("someone often", []),
    ],
)
def test_numbers_are_found_however_they_are_written(text, numbers):
    assert numbers_in(text) == numbers


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("不好吃,没有送到", ["好", "送"]),
        ("非常不错,特别好", []),
        ("it isn't good, and i dont care", ["good", "care"]),
        ("a notable knot", []),
        ("like it? no", [""]),
    ],
)
def test_a_negation_is_found_with_what_it_negates(text, negated):
    assert negated_in(text) == negated


@given(ROWS)
def test_overlap_is_that_of_sets_of_words(rows):
    overlap = pairs_of(rows).overlap("words")
    found = overlap.measures(np.ones(len(overlap.keys)))
    for measures, row in zip(found, rows, strict=True):
        a, b = map(set, Tokenizer().words(row))
        both = len(a & b)
        shares = [both / (len(a) * len(b) or 1) ** 0.5, both / (len(a) or 1), both / (len(b) or 1)]
        expected = [*(shares if a or b else [1, 1, 1]), np.log1p(len(a - b)), np.log1p(len(b - a))]
        assert len(expected) == len(OVERLAPS)
        assert measures == pytest.approx(expected)


def test_spellings_have_their_published_values():
    rows = [("MARTHA", "MARHTA"), ("AB-123", "ab123"), ("not 50", "200")]
    found = dict(zip(SPELLINGS, pairs_of(rows).spellings.T, strict=True))
    assert found["same start"][0] == pytest.approx(0.961, abs=5e-4)  # Winkler's example
    assert found["same order"][:2] == pytest.approx([5 / 6, 1])
    assert (found["other negation"][2], found["near numbers"][2]) == (1, 0.25)


@given(ROWS, ROWS)
def test_features_depend_on_neither_the_order_nor_the_other_rows(encoder, training, new):
    learned = pairs_of(training)
    learned.add_encoder(encoder.key, encoder)
    rows = np.arange(len(training))
    target = Target("y", Regression(), rows, rows.astype(float))
    compared, likeness = Compared.learn("p", learned, rows, is_ordered=False)
    aligned, _ = Aligned.learn("p", learned, rows, encoder.key, is_ordered=False)
    steps = [compared, aligned, TermScores.learn("p", learned, target, likeness)[0]]

    def features(rows):
        pairs = pairs_of(rows)
        pairs.add_encoder(encoder.key, encoder)
        return np.hstack([step.apply(pairs, np.arange(len(rows))) for step in steps])

    found = features(new)
    assert np.isfinite(found).all()
    assert np.array_equal(found, features([row[::-1] for row in new]))
    assert np.array_equal(found[:1], features(new[:1]))
    assert sum(len(step.names(learned)) for step in steps) == found.shape[1]


def test_every_identical_pair_has_the_same_likeness():
    pairs = pairs_of(
        [("a b", "a c"), ("好吃", "好吃"), ("order 66 is not here",) * 2, ("x", "y 2")]
    )
    _, features = Compared.learn("p", pairs, np.arange(4), is_ordered=False)
    assert features[1] == pytest.approx(features[2])


def test_alignment_is_each_tokens_best_match(encoder):
    texts = ("米饭好吃", "面条不好吃 good")
    vocabulary = encoder.vocabulary
    states = []
    for text in texts:
        [(_, depths)] = encoder.states(vocabulary.windows(vocabulary.tokens(text)))
        states.append(depths[-1][0].astype(float))

    def cosine(a, b):
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    a, b = (own[1:-1] for own in states)
    best = [[max(cosine(x, y) for y in other) for x in own] for own, other in ((a, b), (b, a))]
    whole = cosine(*(own.mean(axis=0) for own in states))
    [found] = PairEncoder(encoder).encode([as_one(*texts)])
    assert found[-1] == pytest.approx([whole, *map(np.mean, best), *map(min, best)], abs=1e-5)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["157", "157.00", "0157", " １５７ "], "157"),
        (["1,200.50", "1200.5"], "1200.5"),
        (["100", "100.0"], "100"),
        (["0", "0.0", "00"], "0"),
        (["2024-01-05", "2024/1/5", "2024年1月5日", "2024-01-05 00:00:00"], "2024-1-5"),
        (["", "N/A", "？！", "无", None], None),
        (["v1.10"], "v1.10"),
    ],
)
def test_a_cell_is_compared_whichever_program_wrote_it(cells, expected):
    assert comparable(pl.Series(cells)).to_list() == [expected] * len(cells)


def test_a_blank_is_neither_alike_nor_unlike():
    pairs = pairs_of([("a b", "a c"), ("a", "a"), ("b", "c"), ("", ""), ("a", "")])
    _, features = Compared.learn("p", pairs, np.arange(5), is_ordered=False)
    assert not features[3:, :-1].any()
    assert features[:3, :-1].mean(axis=0) == pytest.approx(0)
