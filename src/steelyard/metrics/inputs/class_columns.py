"""Which class a column of scores belongs to, going by its name: A, prob_A, P(A) or A_score."""

import re
from collections.abc import Sequence
from itertools import takewhile

from steelyard.core.spellings import as_label, match_spellings

_ENGLISH = (
    "probability|probs|proba|prob|predicted|prediction|pred|pr|p|scores|score|logit|confidence|"
    "conf|class"
)
_WORD = f"(?:(?<![a-z])(?:{_ENGLISH})(?![a-z])|预测|概率|得分|分数|置信度)"
_BEFORE = re.compile(rf"(?i)^(?:{_WORD}(?:[_ .:：=(（\[]+|-)?)+")
_AFTER = re.compile(rf"(?i)(?:[_ .:的-]*{_WORD})+$")
_SCORE_WORD = re.compile(rf"(?i)[_ .:的-]*{_WORD}[_ .:：=(（\[-]*")
_GAP = re.compile(r"[\W_]+")
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z])")
_NEGATION = re.compile("(?i)(?<![a-z])no[nt]?[_ -]")


def labels_of_columns(names: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Return the label that each column stands for, which need not be among these classes.

    Several columns show their prefix and suffix by sharing them, so any will do.
    """
    plain = [name.removeprefix("proba_") or name for name in names]
    readings = _without_shared_ends(names) if len(names) > 1 else _named_beside_score(names)
    every = min(len(names), len(classes))
    for labels in (plain, *readings):
        places = match_spellings([as_label(label) or "" for label in labels], classes)
        if all(map(as_label, labels)) and len(set(places) - {-1}) == every:
            return labels
    return plain


def _named_beside_score(names: Sequence[str]) -> list[list[str]]:
    """Read a lone name: prob_A, A_score, or with more to it, new_proba_A and pass_score_v2."""
    readings = [*map(_bare, names)]
    for name in (_CAMEL.sub("_", name) for name in names):
        for word in _SCORE_WORD.finditer(name):
            after, before = name[word.end() :], name[: word.start()]
            starts = [after[: gap.start()] for gap in _GAP.finditer(f"{after}_")][::-1]
            # A digit with more after it may be anything: score_0_100.
            readings += [after.rstrip(")）]"), *(start for start in starts if not start.isdigit())]
            # Before the word, a digit or a letter more likely names the model: run_0_score.
            ends = [before[gap.end() - 1 :] for gap in _GAP.finditer(f"_{before}")]
            if not _NEGATION.search(before):
                readings += [end for end in ends if not re.fullmatch(r"(?a)\d+|\w", end)]
    return [[label] for label in readings]


def _without_shared_ends(names: Sequence[str]) -> list[list[str]]:
    """Try every length, since the classes may share some of it: p_cat and p_cow."""
    before, after = (_shared([name[::way] for name in names]) for way in (1, -1))
    # A full stop is no part of a label, so the longest suffix that fits is the right one.
    return [
        [name[start : len(name) - end] for name in names]
        for start in range(before + 1)
        for end in range(after, -1, -1)
    ]


def _shared(names: Sequence[str]) -> int:
    return len([*takewhile(lambda chars: len(set(chars)) == 1, zip(*names, strict=False))])


def _bare(name: str) -> str:
    """Take off only words for a score: alone, model_0 and not_spam are no class's columns."""
    inner = _AFTER.sub("", _BEFORE.sub("", name))
    return inner if inner == name else inner.rstrip(")）]")


def family_of_scores(names: Sequence[str]) -> list[str]:
    """Return the columns that have the same words for a score, if there is one such family."""
    families: dict[tuple[str, str], list[str]] = {}
    for name in names:
        if (label := _bare(name)) and label != name:
            before, _, after = name.rpartition(label)
            families.setdefault((before, after), []).append(name)
    found = [family for family in families.values() if len(family) > 1]
    return found[0] if len(found) == 1 else []
