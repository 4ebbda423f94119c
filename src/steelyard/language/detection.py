"""Which language a text is in, mostly by its script."""

import re
from collections.abc import Sequence

from steelyard.core.errors import require_one_of
from steelyard.language.document import Language
from steelyard.language.likelihood import LATIN_LANGUAGES, frequencies, is_foreign
from steelyard.language.tokens import HAN, has_letters

_CHARACTERS_LOOKED_AT = 20_000  # several pages, which bounds the time on a whole book
_TEXTS_LOOKED_AT, _CHARACTERS_OF_EACH = 300, 500
_NEARLY_ALL = 0.8  # of the texts
_COMMON = 1e-4  # of running text, as about a thousand words are
_HAN = re.compile(f"[{HAN}]")
_LATIN_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿＡ-Ｚａ-ｚ"
_LATIN_WORD = re.compile(f"[{_LATIN_LETTERS}]+")
_LATIN_RUN = re.compile(f"[{_LATIN_LETTERS}][!-~{_LATIN_LETTERS}]*")  # so a link is one word
_OTHER_LETTER = re.compile(rf"[^\W\d_{HAN}{_LATIN_LETTERS}]")
_NAMES: dict[str, Language] = {"en": "en", "zh": "zh", "english": "en", "chinese": "zh"}


def language_named(name: str | None) -> Language | None:
    if name is None:
        return None
    require_one_of("language", str(name).lower(), list(_NAMES))
    return _NAMES[name.lower()]


def has_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


def detect(text: str) -> Language:
    """Return zh for at least as many Chinese characters as Latin words, and en for no letters."""
    if text.isascii():
        return "en"
    text = text[:_CHARACTERS_LOOKED_AT]
    chinese, latin = len(_HAN.findall(text)), len(_LATIN_RUN.findall(text))
    # Emoticons borrow a letter or two from other scripts.
    if len(_OTHER_LETTER.findall(text)) > max(chinese / 2 + 3 * latin, 2 * bool(chinese + latin)):
        return "other"
    return "zh" if chinese and chinese >= latin else "en"


def language_of_all(texts: Sequence[str]) -> Language:
    """Return zh or en if nearly all that is written is in that language, and otherwise other."""
    some = [text[:_CHARACTERS_OF_EACH] for text in texts[:: len(texts) // _TEXTS_LOOKED_AT + 1]]
    own = [(detect(text), text) for text in some if has_letters(text)]
    english = [_LATIN_WORD.findall(text.lower()) for language, text in own if language == "en"]
    chinese = sum(language == "zh" for language, _ in own)
    if chinese >= _NEARLY_ALL * len(own) > 0:
        return "zh"
    # Most English has such words, and then the other languages' lists need not be loaded.
    common = frequencies("en")
    unsure = [
        words
        for words in english
        if sum(common.get(word, 0) > _COMMON and len(word) > 2 for word in words) < len(words) / 5
    ]
    if len(english) - len(unsure) >= _NEARLY_ALL * len(own):
        return "en"
    foreign = is_foreign([word for words in unsure for word in words], LATIN_LANGUAGES)
    return "en" if len(english) >= _NEARLY_ALL * len(own) and not foreign else "other"
