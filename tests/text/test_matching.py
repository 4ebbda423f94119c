import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

import steelyard
from steelyard import text

PHRASES = st.lists(st.sampled_from([*"abcdef"]), max_size=4).map(" ".join)
LISTS = st.lists(PHRASES, min_size=1, max_size=40).filter(any)


def vectors_of(texts):
    return TfidfVectorizer(analyzer=str.split).fit_transform(texts).toarray()


@given(LISTS, LISTS)
def test_matches_are_the_best_cosines_of_scikit_learn(own, among):
    vectors = vectors_of(own + among)
    found = text.similar(own, among=among, terms="words", top=2)
    cosines = vectors[: len(own)] @ vectors[len(own) :].T
    for matches, row in zip(found.neighbours, cosines, strict=True):
        assert [match.cosine for match in matches] == pytest.approx(sorted(row[row > 0])[::-1][:2])
        assert [row[match.row - 1] for match in matches] == pytest.approx(
            [m.cosine for m in matches]
        )
    assert found.table["row"].unique().sort().to_list() == [*range(1, len(own) + 1)]


@given(LISTS, st.sampled_from([0.3, 0.6, 0.9]))
def test_groups_are_those_of_the_leader_algorithm(texts, least):
    distinct = [*dict.fromkeys(texts)]
    vectors = dict(zip(distinct, vectors_of(distinct), strict=True))
    groups = {}
    for row, own in enumerate(texts, start=1):
        if own:
            near = (first for first in groups if vectors[first] @ vectors[own] >= least)
            groups.setdefault(next(near, own), []).append(row)
    expected = [rows for rows in groups.values() if len(rows) > 1]
    assert text.similar(texts, groups=least, terms="words").groups == expected


@pytest.mark.parametrize(
    ("same", "other"),
    [
        (["这家的饭很好吃", "这家的饭很好吃！"], "这家的饭很不好吃"),
        (["It came in 3 days", "it came in three days"], "It came in 5 days"),
        (["I was very happy there", "i was very happy there."], "I was very unhappy there"),
        (["not hot, but fresh", "Not hot but fresh!"], "hot, but not fresh"),
    ],
)
def test_a_negation_or_another_number_keeps_texts_apart(same, other):
    assert text.similar([other, *same], groups=0.4).groups == [[2, 3]]


def test_a_group_may_be_larger_than_a_list_of_neighbours():
    texts = [f"the very same long sentence about a parcel {'!' * count}" for count in range(70)]
    assert text.similar(texts, groups=0.9).groups == [[*range(1, 71)]]


def test_both_rows_cells_are_written_as_they_were(cli, csv_file):
    own = csv_file("id,item\n007,red kettle\n008,\n009,好\n", "own.csv")
    among = csv_file("item,row,code\nblue mug,x,01\nkettle (red),y,02\n", "among.csv", "utf-16")
    done = cli("text", "similar", "--file", own, "--among", among, "--column", "item", "--top", 1)
    assert done.stdout.splitlines() == [
        "id,item,row,rank,cosine,match_row,match_item,match_row_2,match_code",
        "007,red kettle,2,1,1,3,kettle (red),y,02",
        "008,,3,,,,,,",
        "009,好,4,,,,,,",
    ]
    assert "for 1 of 3 rows" in done.stderr
    refused = cli("text", "similar", "--file", own, "--among", among, "--out", among, "--force")
    assert refused.returncode == 2


def test_a_model_ranks_the_candidates_and_a_row_may_have_none(fitted_on_names, made_up_names):
    """Its positive class is "other", which must not be taken for a match."""
    model = fitted_on_names.model
    among = made_up_names(np.random.default_rng(1), 60)
    own = [name[1:] for name in among[:20]] + made_up_names(np.random.default_rng(2), 20)
    found = text.similar(own, among=among, model=model)
    rows = [[match.row for match in matches] for matches in found.neighbours]
    assert rows == [[row] for row in range(1, 21)] + [[]] * 20
    direct = model.predict({"name_a": own[:20], "name_b": among[:20]})["proba_same"]
    assert found.table["probability"][:20].to_list() == pytest.approx(direct.to_list())
    every = text.similar(own, among=among, model=model, threshold=0, top=4).neighbours
    chances = np.array([[match.probability for match in matches] for matches in every])
    assert chances.shape == (40, 4)
    assert (np.diff(chances) <= 0).all()


@pytest.mark.parametrize("ends", [("", ""), ("_a", "_b"), ("_b", "_a")])
def test_a_model_of_several_pairs_finds_its_columns(fitted_on_records, records, ends):
    same = records.filter(y="same")
    own, among = (
        pl.DataFrame({field + end: same[field + side] for field in ("name", "street", "zip")})
        for side, end in zip(("_a", "_b"), ends, strict=True)
    )
    found = text.similar(file=own, among=among, model=fitted_on_records.model, top=1).table
    assert (found["row"] == found["match_row"]).sum() > 0.9 * len(same)
    with pytest.raises(steelyard.InputError, match="compares 'zip_a' with 'zip_b'"):
        text.similar(file=own, among=among[:, :2], model=fitted_on_records.model)


def test_a_model_of_distances_puts_the_least_first(records):
    table = records.select("name_a", "name_b", y=(pl.col("y") == "other") * 4.5)
    model = steelyard.fit(table, "y", effort="quick", task="regression").model
    names = records["name_a"].to_list()[:30]
    found = text.similar(names, among=names, model=model, top=1).table
    assert found["row"].equals(found["match_row"], check_names=False)


def test_options_that_do_not_go_together_are_refused(fitted):
    for options, message in (
        ({"model": "model.steelyard"}, "`model` needs `among`"),
        ({"among": ["a"], "threshold": 0.5}, "`threshold` needs `model`"),
        ({"among": ["a"], "groups": 0.5}, "at most one"),
        ({"among": ["a"], "model": fitted("binary").model}, "compares two texts"),
    ):
        with pytest.raises(steelyard.InputError, match=message):
            text.similar(["a"], **options)


def test_a_lone_row_is_matched_as_it_is_among_others(fitted_on_names):
    among = ["小米充电宝", "garden hose"]
    alone, together = (
        text.similar(own, among=among, model=fitted_on_names.model).neighbours[0]
        for own in (among[:1], among)
    )
    assert [match.probability for match in alone] == [match.probability for match in together]
    assert [match.row for match in alone] == [1]


def test_labelled_matches_train_a_model_for_the_same_lists(records):
    same = records.filter(y="same")
    own = same.select(item="name_a")
    among = same.select(title="name_b")
    lines = text.similar(file=own, among=among, top=2).table
    lines = lines.with_columns(y=pl.col("row") == pl.col("match_row"))
    model = steelyard.fit(lines, "y", effort="quick").model
    assert model.inputs == ["item", "match_title"]
    found = text.similar(file=own, among=among, model=model, top=1).table
    assert (found["row"] == found["match_row"]).sum() > 0.8 * len(own)
