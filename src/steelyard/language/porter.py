"""Porter's stemmer (1980), with the amendments that NLTK makes to it.

Saved models depend on what it returns. NLTK's own may change, and importing it imports
scikit-learn, which `predict` does without.
"""

_IRREGULAR = {
    **{word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")},
    **{word + s: word for word in ("inning", "outing", "canning") for s in ("", "s")},
    **{"skies": "sky", "dying": "die", "lying": "lie", "tying": "tie"},
}
# In each step, only the first suffix that matches is tried.
_STEP_1A = {"sses": "ss", "ies": "i", "ss": "ss", "s": ""}
_STEP_2 = {
    **{"ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize"},
    **{"bli": "ble", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate"},
    **{"ator": "ate", "alism": "al", "iveness": "ive", "fulness": "ful", "ousness": "ous"},
    **{"aliti": "al", "iviti": "ive", "biliti": "ble", "fulli": "ful"},
}
_STEP_3 = {
    **{"icate": "ic", "ative": "", "alize": "al", "iciti": "ic"},
    **{"ical": "ic", "ful": "", "ness": ""},
}
_STEP_4 = dict.fromkeys(
    (
        *("al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent"),
        *("ou", "ism", "ate", "iti", "ous", "ive", "ize"),
    ),
    "",
)


def porter_stem(word: str) -> str:
    """Return the stem of a word in lower case."""
    if word in _IRREGULAR or len(word) <= 2:
        return _IRREGULAR.get(word, word)
    word = word[:-1] if word[1:] == "ies" else _replaced(word, _STEP_1A, 0)
    word = _without_ed_or_ing(word)
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _replaced(word, {"alli": "al"}, 1)
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _replaced(_replaced(word, _STEP_2, 1), _STEP_3, 1)
    word = _replaced(word, {"ion": ""} if word.endswith(("sion", "tion")) else _STEP_4, 2)
    word = _replaced(word, {"e": ""}, 2 if _ends_short(word[:-1]) else 1)
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_ed_or_ing(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if stem == word or "v" not in _shape(stem):
        return word
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:-1] == stem[-1] and _shape(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if _measure(stem) == 1 and _ends_short(stem) else stem


def _replaced(word: str, endings: dict[str, str], least_measure: int) -> str:
    for suffix, replacement in endings.items():
        if word.endswith(suffix):
            stem = word.removesuffix(suffix)
            return stem + replacement if _measure(stem) >= least_measure else word
    return word


def _shape(word: str) -> str:
    """Return a v for each vowel and a c for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape[-1:] == "c") else "c"
    return shape


def _measure(stem: str) -> int:
    """Return Porter's m, which is about the number of syllables."""
    return _shape(stem).count("vc")


def _ends_short(stem: str) -> bool:
    shape = _shape(stem)
    return shape == "vc" or (shape.endswith("cvc") and stem[-1] not in "wxy")
