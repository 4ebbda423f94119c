import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard.features.prepared import Texts
from steelyard.language.masking import mask

ROWS = 400
ENGLISH = ["parcel", "door", "bill", "screen", "cable", "slow", "shop", "week", "driver", "lid"]
CHINESE = ["包裹", "门口", "账单", "屏幕", "电线", "太慢", "商店", "一周", "司机", "盖子"]


def claims(write, labels=("approved", "rejected"), words=ENGLISH, space=" "):
    """Return a table with the labels written into its notes, and the same without."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS).round(2)
    y = np.array(labels)[(x + rng.normal(size=ROWS) > 0).astype(int)]
    halves = [[space.join(each) for each in rng.choice(words, (2, 4))] for _ in y]
    plain = pl.DataFrame({"x": x, "note": [space.join(each) for each in halves], "y": y})
    notes = [write(*each, label) for each, label in zip(halves, y, strict=True)]
    return plain.with_columns(note=pl.Series(notes)), plain


def leaks(result):
    return [each for each in result.findings if each.code == "leak"]


WRITTEN = {
    "end": (lambda a, b, y: f"{a} {b} - {y}",),
    "middle": (lambda a, b, y: f"{a} {y.upper()} {b}",),
    "sentence": (lambda a, b, y: f"{a} it was {y} by us {b}",),
    "one class": (lambda a, b, y: f"{a} {b}" + ". Status: Ｒｅｊｅｃｔｅｄ" * (y == "rejected"),),
    "nested": (lambda a, b, y: f"【审核{y}】{a}{b}", ("通过", "不通过"), CHINESE, ""),
    "glued": (lambda a, b, y: f"{a}{y}{b}", ("好评", "差评"), CHINESE, ""),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WRITTEN)
def test_a_saved_model_answers_the_same_with_and_without_the_label(way, quick_recipe, tmp_path):
    told, plain = claims(*WRITTEN[way])
    result = steelyard.fit(told, recipe=quick_recipe(), out=tmp_path, jobs=1)
    assert [each.columns for each in leaks(result)] == [("note",)]
    assert result.metrics["accuracy"].value < 0.85 < result.with_leaks.metrics["accuracy"].value
    model = steelyard.load(tmp_path / "model.steelyard")
    assert model.inputs == ["x", "note"]
    assert model.predict(told).drop("note").equals(model.predict(plain).drop("note"))


@pytest.mark.slow
def test_keep_restores_the_label(quick_recipe):
    told, _ = claims(*WRITTEN["end"])
    result = steelyard.fit(told, recipe=quick_recipe(), keep="note", jobs=1)
    assert result.metrics["accuracy"].value > 0.95
    assert "on request" in leaks(result)[0].message.say("en")


@pytest.mark.slow
def test_a_test_file_without_the_label_scores_the_same_and_has_not_drifted(quick_recipe):
    told, plain = claims(*WRITTEN["end"])
    first, second = (
        steelyard.fit(told[:300], recipe=quick_recipe(), test=each[300:], jobs=1)
        for each in (told, plain)
    )
    assert first.metrics == second.metrics
    assert "drift" not in [each.code for each in first.findings + second.findings]


@pytest.mark.slow
def test_a_category_keeps_its_other_words(quick_recipe):
    told, _ = claims(lambda a, b, y: f"{a.split()[0]}_{y}")
    model = steelyard.fit(told, recipe=quick_recipe(), jobs=1).model
    assert sorted(model.known_labels["note"]) == sorted(ENGLISH)


def test_inspect_foresees_it_in_a_text_alone():
    [finding] = leaks(steelyard.inspect(claims(*WRITTEN["end"])[0].drop("x"), "y"))
    assert "mask 'approved', 'rejected'" in finding.message.say("en")


def test_a_name_that_any_class_uses_stays():
    told, _ = claims(lambda a, b, y: f"{a} {b} - {'approved' if len(a) % 2 else 'rejected'}")
    assert leaks(steelyard.inspect(told, "y")) == []


@pytest.mark.slow
def test_natural_use_of_a_name_stays(data):
    reviews = pl.read_csv(data / "zh_waimai_10k.csv")
    reviews = reviews.with_columns(pl.col("label").replace_strict({1: "好评", 0: "差评"}))
    assert leaks(steelyard.inspect(reviews, "label")) == []
    assert leaks(steelyard.inspect(data / "zh_thucnews_titles.csv.gz", "label")) == []
    assert leaks(steelyard.inspect(data / "en_banking77.csv.gz", "category")) == []


def test_only_whole_words_are_masked():
    assert mask(["Hamlet likes HAM, sham!", "吃ham了"], ["ham"]) == ["hamlet likes sham", "吃了"]


@given(
    st.text("ab 好坏.,!。😀"),
    st.text("ab 好坏.,!。😀"),
    st.sampled_from([" {} ", " - {}|", "【{}】", "\n({})\n", "_{}_"]),
    st.sampled_from(["Spam", "ＳＰＡＭ", "not spam", "通过"]),
)
def test_a_label_leaves_no_trace(before, after, frame, label):
    texts = [before + frame.format(label) + after, f"{before} {after}"]
    assert len(set(mask(texts, ["spam", "not spam", "通过"]))) == 1


def test_a_worker_knows_that_texts_are_masked():
    sent = pickle.loads(pickle.dumps(Texts(["ok - spam"]).masked(("spam",))))
    assert (sent.texts, sent.mask) == (["ok"], ("spam",))
