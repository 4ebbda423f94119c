"""Which language a text is in, by its script."""

import re

from steelyard.core.errors import require_one_of
from steelyard.language.document import Language
from steelyard.language.tokens import HAN

_CHARACTERS_LOOKED_AT = 20_000  # several pages, which bounds the time on a whole book
_HAN = re.compile(f"[{HAN}]")
_LATIN_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿＡ-Ｚａ-ｚ"
_LATIN_WORD = re.compile(f"[{_LATIN_LETTERS}]+")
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
    chinese, latin = len(_HAN.findall(text)), len(_LATIN_WORD.findall(text))
    # Emoticons borrow a letter or two from other scripts.
    if len(_OTHER_LETTER.findall(text)) > max(chinese / 2 + 3 * latin, 2 * bool(chinese + latin)):
        return "other"
    return "zh" if chinese and chinese >= latin else "en"
