"""Keywords, similarity and sentiment."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import pairwise_distances

import steelyard
from steelyard import InputError, text
from steelyard.core.messages import Phrase
from steelyard.text.annotators import sentiment
from steelyard.text.annotators.chinese_sentiment import labelled_sentences
from steelyard.text.annotators.keywords import textrank

JOBS = "Jobs was the chairman of Apple Inc.", "I like to use apple computer"
FRUIT = ["apple", "pear", "plum", "mango", "lemon", "grape", "melon", "peach", "cherry"]


def baskets(count):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(FRUIT, rng.integers(2, 7))) for _ in range(count)]


def test_the_worked_example():
    counts = text.similar(*JOBS, terms="words", weighting="counts")
    assert (counts.cosine, counts.distance) == approx((0.154303, 3.316625), abs=1e-6)
    assert text.similar(*JOBS, terms="words").cosine == approx(0.084580, abs=1e-6)
    assert (text.similar("好吃！", "好吃").cosine, text.similar("", "好吃").cosine) == (1, 0)


@pytest.mark.parametrize(
    ("measure", "weighting", "peer"),
    [("cosine", "tf-idf", TfidfVectorizer), ("euclidean", "counts", CountVectorizer)],
)
def test_nearest_rows_are_scikit_learns(measure, weighting, peer):
    texts = baskets(150)
    distances = pairwise_distances(peer().fit_transform(texts), metric=measure)
    np.fill_diagonal(distances, np.inf)
    options = {"terms": "words", "weighting": weighting, "measure": measure, "top": 5}
    found = text.similar(texts, **options).neighbours
    for own, matches in zip(distances, found, strict=True):
        ours = [1 - each.cosine if measure == "cosine" else each.distance for each in matches]
        assert ours == approx(np.sort(own)[:5], abs=1e-6)
        assert ours == approx(own[[each.row - 1 for each in matches]], abs=1e-6)


@pytest.mark.parametrize("measure", ["cosine", "euclidean"])
def test_the_earlier_row_wins_a_tie(measure):
    found = text.similar(["apple pear"] * 9, top=3, measure=measure).neighbours
    assert [[each.row for each in found[at]] for at in (0, 8)] == [[2, 3, 4], [1, 2, 3]]


def test_a_query_and_groups_go_by_the_files_row_numbers(csv_file):
    path = csv_file(
        "n,t\n1,送餐太慢了\n2,\n3,味道很好\n4,送餐太慢了！！\n5,\n6,味道很好\n7,hello\n"
    )
    assert [each.row for each in text.similar("太慢", file=path, column="t").matches] == [2, 5]
    grouped = text.similar(file=path, column="t", groups=0.9)
    assert grouped.groups == [[2, 5], [4, 7]]
    assert grouped.table["group"].to_list() == [1, None, 2, 1, None, 2, None]
    assert text.similar(file=path, column="t", top=1).table["nearest_1"].to_list()[:2] == [5, None]


@pytest.mark.parametrize(("language", "least"), [("en", 0.77), ("zh", 0.74)])
def test_similarity_follows_peoples_scores(data, language, least):
    table = text.similar(
        file=data / f"{language}_stsb_dev.csv", column="sentence1", against="sentence2"
    ).table
    assert spearmanr(table["cosine"], table["score"].cast(float))[0] > least


def test_tf_idf_against_the_users_corpus_is_scikit_learns():
    texts = baskets(30)
    peer = TfidfVectorizer().fit(texts)
    for found in (
        text.keywords(texts),
        text.keywords(texts[:3], corpus=pl.DataFrame({"t": texts})),
    ):
        for written, document in zip(texts, found.documents, strict=False):
            weights = peer.transform([written]).toarray()[0]
            expected = {word: weights[peer.vocabulary_[word]] for word in written.split()}
            assert {each.text: each.weight for each in document.keywords} == approx(expected)


def test_textrank_solves_its_equation():
    forms = ["a", "b", None, "c", "a", None, None, None, "d", "c", "a"]
    links = np.zeros((4, 4))
    for i, j in np.ndindex(len(forms), len(forms)):
        if forms[i] and forms[j] and forms[i] != forms[j] and abs(i - j) < 5:
            links["abcd".index(forms[i]), "abcd".index(forms[j])] += 1
    exact = np.linalg.solve(np.eye(4) - 0.85 * links / links.sum(axis=0), np.full(4, 0.15))
    assert list(textrank(forms).values()) == approx(exact / exact.max(), abs=1e-4)


@pytest.mark.parametrize("method", ["tf-idf", "textrank"])
def test_keywords_with_no_corpus(method):
    texts = [
        "The glacier is melting, and people watch the Glacier because a glacier feeds rivers.",
        "冰川正在融化，我们非常关心冰川，因为冰川养育了河流。",
        "",
    ]
    found = text.keywords(texts, method=method, top=1).table["keywords"].to_list()
    assert found == ["glacier", "冰川", ""]


def labels(*texts, **options):
    return [each.sentiment.label for each in text.sentiment(texts, **options).documents]


def test_english_sentiment():
    texts = ("great", "terrible", "not good", "The train leaves Leeds at noon.", "😍")
    assert labels(*texts) == ["pos", "neg", "neg", "neutral", "pos"]
    assert labels("I don’t like it", "ｇｒｅａｔ", "👍", "👎", "💔") == [
        "neg",
        "pos",
        "pos",
        "neg",
        "neg",
    ]
    assert labels("The soup was awful. " * 50_000) == ["neg"]


def test_what_is_not_understood_is_never_neutral(monkeypatch):
    asked = []

    def load_head(*_):
        asked.append(1)
        raise InputError(Phrase("No hub.", "没有站点。"))

    monkeypatch.setattr(sentiment, "load_head", load_head)
    unread = ("", "очень плохо", "Das ist die beste Pizza", "the rice is 难吃", "🚌", "qqqz vvk")
    assert labels("great", *unread) == ["pos", *[None] * 6]
    assert labels(*(["good"] * 2000 + ["很差"]) * 2)[-1] is None
    assert len(asked) == 2  # once for each call
    with pytest.raises(InputError, match="No hub"):
        text.sentiment("不喜欢")


@pytest.mark.usefixtures("pretrained")
@pytest.mark.parametrize(
    ("label", "texts"),
    [
        (
            "pos",
            [
                "没有不满意",
                "没什么不满意的",
                "并不难看",
                "我很喜欢这本书",
                "服务真周到",
                "The 北京烤鸭 was wonderful",
            ],
        ),
        (
            "neg",
            [
                "不是很满意",
                "一点都不快",
                "服务不周到",
                "真讨厌",
                "我不喜欢",
                "很破",
                "I hate 北京大学",
                "Great, 再也不来了真难吃",
                "房间太吵。" * 900,
            ],
        ),
        ("neutral", ["这本书有三百页", "他在北京工作", "明天星期六", "公司有五十名员工"]),
    ],
)
def test_chinese_sentiment(label, texts):
    assert labels(*texts, "great") == [*[label] * len(texts), "pos"]


def test_the_chinese_head_learns_from_no_public_review(data):
    reviews = pl.read_csv(data / "zh_waimai_10k.csv")["review"]
    assert not labelled_sentences().keys() & set(reviews)


@pytest.mark.usefixtures("pretrained")
def test_likeness_by_meaning():
    table = pl.DataFrame({"t": ["股票今天大跌", "The meal was delicious", "", "明天有雨"]})
    found = text.similar("饭菜很好吃", file=table, encoder="auto").matches
    assert found[0].row == 2
    assert found[0].cosine > 0.8
    assert 3 not in [each.row for each in found]


@pytest.mark.parametrize(
    ("good", "bad", "options"), [("好评", "差评", {}), (5, 1, {}), ("A", "B", {"positive": "A"})]
)
def test_a_users_own_model(quick_recipe, good, bad, options):
    reviews = steelyard.read("sample:reviews")[::3]
    table = reviews.select("review", y=pl.col("label").replace_strict({"好评": good, "差评": bad}))
    model = steelyard.fit(table, recipe=quick_recipe()).model
    found = text.sentiment(table["review"], model=model, **options).table
    expected = model.predict(table)
    assert found["sentiment_pos"].to_list() == approx(expected[f"proba_{good}"].to_list())
    assert (found["sentiment"] == "pos").equals(expected["prediction"] == good)
    if options:
        assert labels("Привет", model=model, **options) == [None]
        with pytest.raises(InputError, match="`positive`"):
            text.sentiment("好", model=model)
