import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import steelyard
from steelyard.tasks.reading.tags import read_tags, tag_separator

SETS = [["物流"], ["价格"], ["物流", "价格"], ["服务", "物流"], ["价格", "服务"], ["服务"]] * 5


def sets_of(lists):
    return [
        {t for t, has in zip(lists.task.classes, row, strict=True) if has} for row in lists.tags
    ]


@pytest.mark.parametrize(
    ("write", "separator"),
    [
        *((mark.join, mark.strip()) for mark in (",", ", ", ";", "；", "|", "#", "、", "，", "┋")),
        (lambda tags: " ".join(f"#{each}" for each in tags), "#"),
        (json.dumps, ","),
        (repr, ","),
        (lambda tags: str(np.array(tags)), ","),
        (lambda tags: str(tuple(tags)), ","),
        (lambda tags: str(set(tags)), ","),
        (lambda tags: ",".join(tags) + ",", ","),
    ],
)
def test_every_way_to_write_a_list_gives_the_same_sets(write, separator):
    cells = pl.Series([*map(write, SETS)])
    assert tag_separator(cells, None, None) == separator
    assert sets_of(read_tags(cells, separator)) == [*map(set, SETS)]


@pytest.mark.parametrize(
    "classes",
    [
        ["Sport|Tennis", "Sport|Golf", "Money|Shares", "Sport", "Money|Banks"],
        ["Yes, fully", "Yes, in part", "No", "Yes"],
        ["C#", "F#", "Python"],
        ["Paris, France", "Lyon, France", "Austin, Texas"],
        ["农、林、牧、渔业", "电力、热力", "制造业"],
        ['["good"]', '["bad"]'],
    ],
)
def test_names_that_only_contain_a_mark_stay_whole(classes):
    table = pl.DataFrame({"x": range(20 * len(classes)), "y": classes * 20})
    found = steelyard.inspect(table, "y")
    assert found.task != "multilabel"
    assert len(found.classes) == len(classes)


def test_a_hesitation_or_a_decimal_comma_makes_no_tags():
    for cells in (["a", "b"] * 50 + ["a,b"], [f"{at % 7},{at % 9 + 1}5" for at in range(101)]):
        assert (
            steelyard.inspect(pl.DataFrame({"x": range(101), "y": cells}), "y").task != "multilabel"
        )


def test_stray_marks_spellings_and_words_for_none():
    cells = pl.Series(
        ["price,b"] * 30
        + ["b", "b、price", "Price ， b", "price,price", "(none)", "[]", "", None, "NA"]
    )
    lists = read_tags(cells, ",")
    assert sets_of(lists)[30:] == [{"b"}, {"price", "b"}, {"price", "b"}, {"price"}, *[set()] * 5]
    assert lists.is_blank[-5:].tolist() == [False, False, True, True, True]


@pytest.mark.parametrize(
    ("cells", "task", "tags"),
    [
        (["C#", "F#", "java"] * 5, "multilabel", ("C#", "F#", "java")),
        (
            ['["C#", "go"]', '["java"]', '["go", "java"]'] * 9 + ["java,C#"] * 3,
            None,
            ("C#", "go", "java"),
        ),
        (
            ["a,b", "b,a", "b"] * 9 + ["b、a", "a、b", "a、b", "a,", "a,无", "（none）"],
            None,
            ("a", "b"),
        ),
    ],
)
def test_a_stray_mark_makes_no_new_tag(cells, task, tags):
    cells = pl.Series(cells)
    assert read_tags(cells, tag_separator(cells, task, None)).task.classes == tags


def test_a_tag_may_hold_another_mark():
    cells = pl.Series(["Food, drink|Toys", "Toys|Books", "Books|Food, drink", "Toys"] * 5)
    assert read_tags(cells, tag_separator(cells, None, None)).task.classes == (
        "Books",
        "Food, drink",
        "Toys",
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sets(st.sampled_from(["x y", "价格", "7", "é", "a-b"])), min_size=1, max_size=20),
    st.sampled_from([*",;|#、，┋/", " + "]),
)
def test_sets_survive_being_written_and_read(sets, separator):
    lists = read_tags(pl.Series([separator.join(each) for each in sets]), separator)
    assert sets_of(lists) == sets
    if lists.task.classes:
        assert sets_of(read_tags(lists.task.labels(lists.tags), separator)) == sets


def tagged(rows=400):
    x = np.random.default_rng(0).normal(size=(rows, 3))
    cells = [";".join(t for t, v in zip("abc", row, strict=True) if v > 0) or None for row in x]
    return pl.DataFrame(x).with_columns(y=pl.Series(cells))


def test_blanks_are_no_tag_if_such_rows_differ_and_unlabelled_if_they_do_not():
    table = tagged()
    assert steelyard.inspect(table, "y").target.missing == 0
    assert (
        steelyard.inspect(table, "y", blank="unlabelled").target.missing == table["y"].null_count()
    )
    for is_labelled in (pl.int_range(pl.len()) % 4 > 0, pl.int_range(pl.len()) < 100):
        some = table.drop_nulls().with_columns(y=pl.when(is_labelled).then("y"))
        found = steelyard.inspect(some, "y")
        assert found.target.missing == some["y"].null_count()
        assert "not labelled yet" in next(
            f.message.en for f in found.findings if f.code == "blank-tags"
        )
        assert steelyard.inspect(some, "y", blank="no-tag").target.missing == 0


@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), (True, False), ("是", "否"), ("√", "×"), ("x", None)]
)
def test_a_yes_no_column_for_each_tag(yes, no):
    table = tagged()
    marks = {t: [yes if t in (cell or "") else no for cell in table["y"]] for t in "abc"}
    wide = table.drop("y").hstack(pl.DataFrame(marks))
    found = steelyard.inspect(wide, ["a", "b", "c"], task="multilabel")
    assert found.target.class_rows == steelyard.inspect(table, "y").target.class_rows
    assert (found.target.missing, len(found.columns)) == (0, 3)


def test_a_column_that_is_not_yes_or_no_is_refused():
    table = pl.DataFrame({"x": [1, 2], "a": [1, 0], "b": [0, 2]})
    with pytest.raises(steelyard.InputError, match="neither yes nor no"):
        steelyard.inspect(table, ["a", "b"], task="multilabel")


NAMES = ["Delivery (speed, packaging)", "Fast, friendly staff", "Price", "Support (chat, phone)"]
TRUTH, GUESS = np.random.default_rng(1).random((2, 60, 4)) < 0.45
TRUTH[~TRUTH.any(axis=1), 2] = GUESS[~GUESS.any(axis=1), 0] = True


def named(names, write):
    return lambda row: write([name for name, has in zip(names, row, strict=True) if has])


def in_quotes(tags):
    return ", ".join(f'"{tag}"' for tag in tags)


WRITERS = {
    "multi-hot": lambda row: str((row * 1).tolist()),
    "multi-hot, NumPy": lambda row: str(row * 1.0),
    "multi-hot, NumPy's booleans": str,
    "multi-hot, repr": lambda row: repr(row.astype(np.int8)),
    "multi-hot, PyTorch": lambda row: f"tensor({(row * 1.0).tolist()})",
    "multi-hot, tuple": lambda row: str(tuple((row * 1).tolist())),
    "multi-hot, bare": lambda row: ",".join(map(str, row * 1)),
    "multi-hot, stored": lambda row: (row * 1).tolist(),
    "places": lambda row: str(np.flatnonzero(row)),
    "spaCy": lambda row: json.dumps(dict(zip("abcd", (row * 1.0).tolist(), strict=True))),
    "Label Studio": named("甲乙丙丁", lambda t: json.dumps({"choices": t}) if t[1:] else t[0]),
    "records": named("abcd", lambda tags: json.dumps([{"name": tag} for tag in tags])),
    "NumPy's repr": named(NAMES, lambda tags: repr(np.array(tags))),
    "NumPy's scalars": named(NAMES, lambda tags: str([*np.array(tags)])),
    "frozenset": named("abcd", lambda tags: str(frozenset(tags))),
    "R": named(NAMES, lambda tags: f"c({in_quotes(tags)})" if tags[1:] else tags[0]),
    "PostgreSQL": named(["a", '"b c"', "d", "e"], lambda tags: "{" + ",".join(tags) + "}"),
    "Spark": named("abcd", lambda tags: f"WrappedArray({', '.join(tags)})"),
    "a form": named(NAMES, ", ".join),
    "a Chinese form": named(["物流（速度、包装）", "价格", "服务", "质量"], "、".join),
    "a form's capitals": named(["Email, SMS or phone", "Friends, Family", "Web", "TV"], ", ".join),
    "a form's answers": named(["Yes, often", "Yes, but rarely", "Over $1,000", "No"], ", ".join),
    "faces": named(["sad :(", "happy :)", "angry", "calm"], ";".join),
    "multi-hot, R": lambda row: f"c({', '.join(f'{has * 1}L' for has in row)})",
    "multi-hot, spaced": lambda row: " ".join(map(str, row * 1)),
    "multi-hot or places": lambda row: str((row * 1 if row[0] else np.flatnonzero(row)).tolist()),
    "quoted options": named(["a, b", "c, d", "e", "f"], in_quotes),
    "dotted codes": named(["250.0", "250.00", "038.9", "38.9"], "|".join),
    "dotted codes, JSON": named(["250.0", "250.00", "1.1", "1.10"], lambda t: f"[{','.join(t)}]"),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_however_tags_are_written_they_score_as_scikit_learn_has_it(write):
    table = {"truth": [*map(write, TRUTH)], "pred": [*map(write, GUESS)]}
    result = steelyard.score(table, "truth", pred="pred")
    assert len(result.classes) == 4
    for average in ("micro", "macro"):
        expected = f1_score(TRUTH, GUESS, average=average)
        assert result.metrics[f"{average}_f1"].value == pytest.approx(expected)


def test_multi_hot_answers_match_a_truth_of_places():
    table = {"y": [*map(WRITERS["places"], TRUTH)], "p": [*map(WRITERS["multi-hot"], TRUTH)]}
    assert steelyard.score(table, "y", pred="p").metrics["exact_match"].value == 1


@pytest.mark.parametrize("task", [None, "multilabel"])
def test_one_hot_answers_that_are_all_wrong_score_nothing(task):
    rows = np.eye(5, dtype=int)[np.arange(41) % 5].tolist()
    result = steelyard.score({"y": rows[1:], "p": rows[:-1]}, "y", pred="p", task=task)
    assert (result.task, result.metrics["macro_f1"].value) == (task or "multiclass", 0)


@pytest.mark.parametrize("form", ["multi-hot", "dotted codes", "a form"])
def test_a_model_of_such_tags_scores_its_own_predictions(form):
    table = pl.DataFrame(TRUTH * 1.5, schema=[*"abcd"]).with_columns(
        y=pl.Series(map(WRITERS[form], TRUTH))
    )
    model = steelyard.fit(table, "y", effort="quick", keep=[*"abcd"]).model
    assert len(model.classes) == 4
    assert steelyard.score(model.predict(table), "y").metrics["exact_match"].value == 1


@pytest.mark.parametrize(
    "write",
    [
        lambda at: f"[0.{at}, 0.5, 0.25]",
        lambda at: json.dumps(["O"] * (2 + at % 5) + ["B-PER", "O"]),
        lambda at: json.dumps([{"label": "ab"[at % 2], "score": 0.9}]),
        lambda at: '["a", "b"' if at == 7 else json.dumps(["ab"[at % 2], "c"]),
    ],
    ids=["probabilities", "a label a word", "records of scores", "cut short"],
)
def test_a_list_that_is_no_set_of_tags_is_refused(write):
    cells = [*map(write, range(1, 30))]
    with pytest.raises(steelyard.InputError, match="neither a label nor a list of tags"):
        steelyard.score({"y": cells, "p": cells[::-1]}, "y", pred="p")


def test_multi_hot_lists_of_two_lengths_are_refused():
    whole, short = ([*map(WRITERS["multi-hot"], rows)] for rows in (TRUTH, TRUTH[:, :3]))
    for guesses in (short, [short[0], *whole[1:]]):
        with pytest.raises(steelyard.InputError, match="for 3 tags, where the other lists have 4"):
            steelyard.score({"y": whole, "p": guesses}, "y", pred="p")


def test_answers_that_share_no_tag_with_the_truth_are_refused():
    table = {"y": [*map(WRITERS["a form"], TRUTH)], "p": [*map(WRITERS["multi-hot"], TRUTH)]}
    with pytest.raises(steelyard.InputError, match="none of the truth's tags"):
        steelyard.score(table, "y", pred="p")


@pytest.mark.parametrize(
    "classes",
    [
        ["[0, 10]", "(10, 20]", "(20, 30]"],
        ["[deleted]", "kept", "[Bug] crash"],
        ["250.0", "250.00", "V45.81"],
    ],
)
def test_brackets_and_zeros_in_the_names_of_classes_are_kept(classes):
    result = steelyard.score({"y": classes * 10, "p": classes[::-1] * 10}, "y", pred="p")
    assert (result.task, sorted(result.classes)) == ("multiclass", sorted(classes))
    assert result.metrics["accuracy"].value == pytest.approx(1 / 3)
