import pytest

from steelyard.language.tokens import normalize, words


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
    assert words(normalize(text)) == expected.split()
