import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.language.tokens import normalize, segment, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("这家店很好吃，不贵", "这家 店 很 好吃 , 不 贵"),
        ("I don’t like CAFÉ food!", "i don't like café food !"),
        ("ＡＢＣ１２３", "abc123"),
        ("wifi很快3.5元😀", "wifi 很快 3.5 元 😀"),
        ("привет\u00a0мир\u200b", "привет мир"),
        ("", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


@given(st.lists(st.text("好吃不a1.' \n\r\x00\u2028\u0301，Ａ😀"), max_size=6))
def test_a_text_is_cut_the_same_alone_as_among_others(texts):
    assert segment(normalize(texts)) == [words(text) for text in texts]
