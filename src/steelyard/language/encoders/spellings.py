"""What a default encoder reads in place of characters that its vocabulary does badly by."""

import string
import unicodedata

_WIDE = {chr(ord(char) + 0xFEE0): char for char in string.ascii_letters + string.digits}
_MODIFIERS = dict.fromkeys("\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff", "")


def spellings_for(language: str) -> dict[str, str]:
    """Give ＶＩＰ its usual width, and an emoji its name. Most emoji are one unknown word."""
    import emoji

    emoji.config.load_language(language)
    names = {
        char: names.get(language, names["en"]).strip(":").replace("_", " ")
        for char, names in emoji.EMOJI_DATA.items()
        if len(char) == 1 and unicodedata.category(char) == "So" and char not in "©®™"
    }
    return {char: f" {name} " for char, name in names.items()} | _WIDE | _MODIFIERS
