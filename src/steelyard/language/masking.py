"""Taking phrases out of texts. Saved models depend on what it returns."""

import re
from collections.abc import Collection, Sequence

from steelyard.language.tokens import HAN, normalize

LETTER = rf"[^\W_{HAN}]"  # of a script that parts its words with spaces
# Punctuation, arrows, box lines and bullets. Emoji, accents and currency signs are not among them.
SEPARATOR = (
    r"[\s!-#%-/:-@\[-`{-~\u00ab\u00b7\u00bb\u2010-\u205e\u2190-\u21ff\u2500-\u25ff"
    r"\u3001-\u3003\u3008-\u301f\u30fb]"
)
_SEPARATORS = re.compile(f"{SEPARATOR}+")
_GAP_BY_CHINESE = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")


def any_of(phrases: Collection[str]) -> re.Pattern[str]:
    """Return a pattern for the phrases as whole words, which prefers the longest."""

    def whole(phrase: str) -> str:
        start = f"(?<!{LETTER}.)" if re.match(LETTER, phrase[0]) else ""
        end = f"(?!{LETTER})" if re.match(LETTER, phrase[-1]) else ""
        # With the first character ahead of the check, the search can skip to it.
        return re.escape(phrase[0]) + start + re.escape(phrase[1:]) + end

    return re.compile(
        "|".join(map(whole, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    )


def bare(texts: Sequence[str]) -> list[str]:
    """Return the words alone: normalized, with no separators but the spaces that words need."""
    return [_closed_up(text) for text in normalize(texts)]


def _closed_up(text: str) -> str:
    return _GAP_BY_CHINESE.sub("", _SEPARATORS.sub(" ", text)).strip()


def mask(texts: Sequence[str], phrases: Sequence[str]) -> list[str]:
    """Return the bare texts without the phrases.

    Every separator goes, in every text: one left behind, or missing, would show where a phrase was.
    """
    words = {phrase for phrase in bare(phrases) if phrase}
    if not words:
        return bare(texts)
    pattern = any_of(words)
    return [_closed_up(pattern.sub(" ", text)) for text in bare(texts)]
