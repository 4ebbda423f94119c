import logging
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard import InputError, text
from steelyard.language.detection import detect
from steelyard.language.sentences import passages
from steelyard.language.tokens import words

AWKWARD = st.text(
    "好吃不 aB1.,'\n\t\x00\u200b\u0301\u0327，Ａ１…½㈱ﬁİΣ¨ｶﾞ\u1100\u1161😀\u200d\ufe0f🏽❤"
)


def cut(written, **options):
    return text.cut(written, **options).documents[0]


def test_full_width_has_the_same_features_and_its_own_offsets():
    assert text.word_lists(["ＡＢＣ１２３", "abc123"]) == [["abc123"], ["abc123"]]
    assert text.cut("  ＡＢＣ１２３好吃").to_dict()["documents"][0]["tokens"] == [
        {"text": "ＡＢＣ１２３", "start": 2, "end": 8},
        {"text": "好吃", "start": 8, "end": 10},
    ]


@settings(max_examples=400)
@given(st.one_of(AWKWARD, st.text()))
def test_tokens_are_fits_and_point_into_the_original(written):
    tokens = cut(written).tokens
    assert all(each.text == written[each.start : each.end] != "" for each in tokens)
    assert all(a.end <= b.start for a, b in pairwise(tokens))
    # A final sigma, and the order of accents with no letter, depend on the neighbours.
    apart, together = " ".join(each.text for each in tokens), written
    assert (
        len({frozenset(Counter("".join(words(t)).casefold()).items()) for t in (apart, together)})
        == 1
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("written", ["我来到北京清华大学", "小明硕士毕业于中国科学院计算所"])
def test_the_three_modes_are_jiebas(written):
    import jieba

    jieba.setLogLevel(logging.ERROR)
    assert cut(written).words == jieba.lcut(written)
    assert cut(written, mode="search").words == jieba.lcut_for_search(written)
    assert cut(written, mode="full").words == jieba.lcut(written, cut_all=True)


def test_a_dictionary_in_jiebas_format(csv_file):
    entries = (
        "云计算平台 5 nz\n史蒂夫·乔布斯 nr\nNew York 3 ns\nmachine learning\n卡拉OK\n今天天气 0\n"
    )
    path, written = (
        csv_file(entries, "words.txt", "gbk"),
        "史蒂夫·乔布斯在NEW  YORK唱卡拉ok，用云计算平台",
    )
    tokens = text.tag(written, dictionary=path, encoder="none").documents[0].tokens
    tags = {each.text: (each.tag, each.pos) for each in tokens}
    assert tags["史蒂夫·乔布斯"] == ("nr", "PROPN")
    assert tags["NEW  YORK"] == ("ns", "PROPN")
    assert tags["云计算平台"] == ("nz", "PROPN")
    assert "卡拉ok" in tags
    assert cut("I like machine learning", dictionary=path).words[-1] == "machine learning"
    assert cut("今天天气不错", dictionary=path).words == ["今天", "天气", "不错"]
    assert cut("店很好吃", dictionary=["很好 1000000"]).words == ["店", "很好", "吃"]
    found = text.word_lists(["👍🏽", "Café society"], dictionary=["👍", "café society"])
    assert (found[0][0], found[1]) == ("👍", ["café_society"])


def test_stop_words_keep_negation_and_single_characters():
    for negated, plain in (("不好吃", "好吃"), ("it is not good", "it is good")):
        kept = [cut(each, stop_words="built-in").words for each in (negated, plain)]
        assert kept[0][1:] == kept[1] != kept[0]


def test_ngram_counts():
    counts = [len(cut("And I also like to eat apple", ngrams=n).ngrams) for n in (1, 2, 3)]
    assert counts == [7, 6, 5]
    assert [each.text for each in cut("很好吃，不贵", ngrams=2).ngrams] == ["很 好吃", "不 贵"]


def test_sentences():
    expected = [
        "Dr. Li paid $3.50 in the U.S. today.",
        "Why?",
        "他说：“好吃！”",
        "真的吗？",
        "ok\nfine",
    ]
    written = " {}  {} {}{}\n{} ".format(*expected)
    assert [each.text for each in cut(written, sentences=True).sentences] == expected


@given(st.text("好。，a. \n!", max_size=200), st.integers(2, 30))
def test_passages_lose_nothing(written, most):
    parts = [written[start:end] for start, end in passages(written, most)]
    assert "".join("".join(parts).split()) == "".join(written.split())
    assert all(len(part) <= most for part in parts)


@pytest.mark.parametrize(
    ("written", "language"),
    [
        ("我用 iPhone 15 Pro Max 拍照", "zh"),
        ("I love 北京 very much", "en"),
        ("café 😀", "en"),
        ("とても美味しいです", "other"),
        ("очень плохо", "other"),
    ],
)
def test_language(written, language):
    assert detect(written) == language
    assert cut(written, language="zh").language == "zh"


def test_emoji_stay_whole():
    assert cut("हिन्दी مُحَمَّد 1️⃣ v3.5").words == ["हिन्दी", "مُحَمَّد", "1️⃣", "v3.5"]
    assert cut("好👨‍👩‍👧👍🏽🇨🇳❤️").words == ["好", "👨‍👩‍👧", "👍🏽", "🇨🇳", "❤️"]


def test_stems_and_lemmas():
    assert str(text.stem("They are PROCESSING 数据")) == "they are process 数据"
    assert str(text.stem("maximum", stemmer="lancaster")) == "maxim"
    assert str(text.stem("correr", language="spanish")) == "corr"
    assert str(text.lemma("she drove, didn’t she 开车")) == "she drive , do not she 开车"
    assert str(text.lemma("It's Zürich, she'd go")) == "it be Zürich , she would go"
    with pytest.raises(InputError, match="porter stemmer is not for spanish"):
        text.stem("correr", language="spanish", stemmer="porter")


def test_jiebas_tags():
    assert str(text.tag("我爱北京天安门。", encoder="none")).splitlines() == [
        "我/r 爱/v 北京/ns 天安门/ns 。/x",
        "我/PRON 爱/VERB 北京/PROPN 天安门/PROPN 。/PUNCT",
    ]


def test_word_lists_are_the_same_on_any_number_of_cores():
    texts = [f"第{n}家店很好吃 no. {n}" for n in range(3000)]
    assert text.word_lists(texts, jobs=2) == [words(each) for each in texts]


@pytest.mark.slow
def test_a_text_of_ten_megabytes():
    sentence = "这家店很好吃，不贵。The service is not bad. " + " " * 200
    written = sentence * (10**7 // len(sentence.encode()) + 1)
    tokens = cut(written).tokens
    assert len(tokens) == len(words(sentence)) * written.count("。")
    assert tokens[-1].end == len(written.rstrip())
