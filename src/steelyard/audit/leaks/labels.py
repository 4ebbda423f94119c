"""A class's name that was written into a text once the answer was known."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from steelyard.audit.evidence import FEW, FEWEST, HALF, MOST, NEARLY_ALL, NEGLIGIBLE, SOME
from steelyard.audit.probe import probe
from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.tasks import Multilabel
from steelyard.features.prepared import Categories, Texts
from steelyard.language.masking import LETTER, SEPARATOR, any_of, bare, mask
from steelyard.language.tokens import normalize
from steelyard.search.problem import Problem
from steelyard.tasks.catalog import behaviour_of

_LEAST_MENTIONED = 0.3  # of a class; reviews and headlines name their own class far less often
_LONGEST_TEMPLATE = 12  # words or Chinese characters on each side: a short clause
_UNIT = re.compile(rf"{LETTER}+|\S")
_SEPARATOR = re.compile(SEPARATOR)


@dataclass(frozen=True)
class Written:
    labels: tuple[str, ...]
    phrases: tuple[str, ...]  # the labels, alone and with the fixed words around them


class _Mention(NamedTuple):
    row: int
    before: str
    after: str

    @property
    def frame(self) -> tuple[str, str]:
        """The separator on each side: empty at an end of the text, and a space next to a word."""
        ends = self.before.rstrip()[-1:], self.after.lstrip()[:1]
        left, right = (end if not end or _SEPARATOR.match(end) else " " for end in ends)
        return left, right


class _Use(IntEnum):
    """How a class's name is used. The higher, the less it is like the writers' own words."""

    NATURAL = 0
    COMMON = 1  # in many texts of the class, anywhere
    PLACED = 2  # at the same end of the text, or by the same separator
    STAMPED = 3  # set off in the same way on both sides, or placed in nearly every text


def written_labels(problem: Problem, threads: Threads) -> dict[str, Written]:
    """Return what to mask in each text or category that spells out the rows' own classes."""
    if isinstance(problem.task, Multilabel):
        texts = (name for name, column in problem.prepared.items() if isinstance(column, Texts))
        found = {name: _listed_in(problem, name) for name in texts}
    else:
        found = {name: _written_in(problem, name, threads) for name in problem.names}
    return {name: written for name, written in found.items() if written}


def listing_columns(problem: Problem) -> list[str]:
    """Return the categories that list most of the rows' own tags."""
    names = (name for name, column in problem.prepared.items() if isinstance(column, Categories))
    return [name for name in names if _listed_in(problem, name)]


def _cells(problem: Problem, name: str) -> list[str] | None:
    prepared, rows = problem.prepared[name], problem.target.rows
    if isinstance(prepared, Categories):
        return [prepared.distinct[code] for code in prepared.codes[rows]]
    return [prepared.texts[row] for row in rows] if isinstance(prepared, Texts) else None


def _listed_in(problem: Problem, name: str) -> Written | None:
    """Tags are often the writers' own words, so only those count that stand apart, as in a list."""
    tags, truth = problem.task.classes, problem.target.values
    every = _mentions(_cells(problem, name) or [], tags)
    listed = np.zeros_like(truth)
    for tag, mentions in every.items():
        listed[[mention.row for mention in mentions if " " not in mention.frame], tag] = True
    hits = (listed & truth).sum()
    if hits < max(FEWEST, MOST * listed.sum(), HALF * truth.sum()):
        return None
    found = [tags[at] for at in np.flatnonzero((listed & truth).any(axis=0))]
    return Written(tuple(found), tuple(sorted(set(bare(found)))))


def _written_in(problem: Problem, name: str, threads: Threads) -> Written | None:
    prepared, truth = problem.prepared[name], problem.target.values
    if (texts := _cells(problem, name)) is None:
        return None
    classes = problem.task.classes
    sizes = np.bincount(truth)
    every = _mentions(texts, classes)
    own = {
        label: [mention for mention in every[label] if truth[mention.row] == label]
        for label in every
    }
    uses = {label: _use(label, own[label], every[label], truth) for label in every}
    labels = [label for label in uses if uses[label]]
    if not labels:
        return None
    coverage = sum(len({mention.row for mention in own[label]}) for label in labels) / len(truth)
    # Where most rows are labelled by name, so are the classes with too few rows to show it.
    labels = sorted(filter(own.get, own) if coverage >= 0.5 else labels)
    phrases = {phrase for label in labels for phrase in _phrases(classes[label], own[label])}
    written = Written(tuple(classes[label] for label in labels), tuple(sorted(phrases)))
    if isinstance(prepared, Categories):
        naming = [texts[mention.row] for label in labels for mention in own[label]]
        if np.mean([not rest for rest in mask(naming, written.phrases)]) >= 0.5:
            return None  # with no words to keep, it is judged whole like any column
    if _Use.STAMPED in uses.values():
        return written
    is_regular = (
        np.median([uses[label] for label in labels]) >= _Use.PLACED or coverage >= NEARLY_ALL
    )
    least = NEGLIGIBLE if is_regular else SOME
    if sum(len(own[label]) / sizes[label] for label in labels) < least * (len(classes) - 1):
        return None  # even if every mention were needed, they would not gain that
    named = np.full(len(truth), -1)
    for label in labels:
        named[[mention.row for mention in every[label]]] = label
    rest = problem.without(set(problem.names) - {name}).masked({name: written.phrases})
    return written if _gain(rest, named, threads) >= least else None


def _gain(masked: Problem, named: Ints, threads: Threads) -> float:
    """Return the skill that a quick model of the masked text gains by believing the names."""
    found = probe(masked, threads)
    rows = found.out_of_fold
    named = named[found.validated]
    believed = replace(rows, predicted=np.where(named < 0, rows.answers, named))
    return behaviour_of(masked.task).skill(believed) - behaviour_of(masked.task).skill(rows)


def _use(label: int, mentions: list[_Mention], every: list[_Mention], truth: Ints) -> _Use:
    texts = len({mention.row for mention in mentions})
    if texts < FEWEST:
        return _Use.NATURAL
    for use, sides in (
        (_Use.STAMPED, slice(0, 2)),
        (_Use.PLACED, slice(0, 1)),
        (_Use.PLACED, slice(1, 2)),
    ):
        [(frame, count)] = Counter(mention.frame[sides] for mention in mentions).most_common(1)
        if " " not in frame and count >= MOST * texts:
            framed = [mention for mention in every if mention.frame[sides] == frame]
            if (share := _share_of(label, framed, truth)) >= FEW:
                return _Use.STAMPED if share >= NEARLY_ALL else use
    return _Use.COMMON if _share_of(label, every, truth) >= _LEAST_MENTIONED else _Use.NATURAL


def _mentions(texts: Sequence[str], classes: Sequence[str]) -> Mapping[int, list[_Mention]]:
    def plain(texts: Sequence[str]) -> list[str]:
        return normalize([re.sub(r"_|(?<=\w)-(?=[^\W\d])", " ", text) for text in texts])

    names = {name: label for label, name in enumerate(plain(classes)) if bare([name])[0]}
    found = defaultdict[int, list[_Mention]](list)
    if names:
        pattern = any_of(names)
        for row, text in enumerate(plain(texts)):
            for match in pattern.finditer(text):
                mention = _Mention(row, text[: match.start()], text[match.end() :])
                found[names[match[0]]].append(mention)
    return found


def _share_of(label: int, mentions: list[_Mention], truth: Ints) -> float:
    """Return the share of a class that has these mentions, or 0 if other classes have them too."""
    has = np.zeros(len(truth), dtype=bool)
    has[[mention.row for mention in mentions]] = True
    actual = truth == label
    share = has[actual].mean()
    if actual.all() or has[~actual].mean() > (1 - MOST) * share or actual[has].mean() < 0.5:
        return 0.0
    return float(share)


def _phrases(label: str, mentions: list[_Mention]) -> set[str]:
    """Return a label alone, and with the words that a template puts before and after it."""
    before = [_UNIT.findall(text)[::-1] for text in bare([mention.before for mention in mentions])]
    after = [_UNIT.findall(text) for text in bare([mention.after for mention in mentions])]
    left, right = " ".join(_shared_start(before)[::-1]), " ".join(_shared_start(after))
    return set(bare([f"{start} {label} {end}" for start in ("", left) for end in ("", right)]))


def _shared_start(contexts: list[list[str]]) -> list[str]:
    shared = list[str]()
    least = max(MOST * len(contexts), FEWEST)
    for place in range(_LONGEST_TEMPLATE):
        following = Counter(
            context[place] for context in contexts if len(context) > place
        ).most_common(1)
        if not following or following[0][1] < least:
            break
        shared.append(following[0][0])
        contexts = [context for context in contexts if context[: place + 1] == shared]
    return shared
