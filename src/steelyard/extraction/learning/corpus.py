"""Marked texts, encoded once for every head and fold."""

import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steelyard.core.arrays import Bools, Ints, Keys
from steelyard.core.concurrency.parallel import Workers, in_order
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress
from steelyard.extraction.reading.marks import TextMarks
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.weights import Int8s
from steelyard.language.heads.decoders import SpanTags
from steelyard.language.heads.span_head import StateReader, UnitFeatures, window_size
from steelyard.language.heads.token_states import FLAGS
from steelyard.language.heads.windows import Window, in_tasks, windows_of
from steelyard.language.heads.wording import FEATURES
from steelyard.metrics.spans.tally import Mark

_STAGE = Phrase("Encoding the texts", "对文本编码")
_UNITS_FOR_SCALES = 600  # they give each standard deviation to within a few percent
_MOST_BYTES_HELD = 2**30  # of states; more are kept in a temporary file


@dataclass(frozen=True)
class MarkedCorpus:
    """Windows come shortest first, and arrays have one window's units after another's."""

    tags: SpanTags
    readers: tuple[StateReader, ...]
    marks: Sequence[TextMarks]  # of each text
    windows: Sequence[Window]
    features: UnitFeatures
    truth: Ints  # each unit's tag
    is_known: Bools  # or else the unit may have any tag

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        marks: Sequence[TextMarks],
        fields: Sequence[str],
        encoders: Sequence[Bert],
        workers: Workers,
        progress: Progress,
    ) -> "MarkedCorpus":
        tags = SpanTags(tuple(fields))
        windows = windows_of(texts, window_size(encoders))
        readers = tuple(StateReader.learn(encoder, _sample(windows)) for encoder in encoders)
        features = _features(readers, windows, workers, progress)
        tagged = [_tagged(tags, window, marks[window.text_number]) for window in windows]
        truth, is_known = map(np.concatenate, zip(*tagged, strict=True))
        return cls(tags, readers, marks, windows, features, truth, is_known)

    @cached_property
    def _text_numbers(self) -> Ints:
        return np.array([window.text_number for window in self.windows])

    @cached_property
    def _starts(self) -> Ints:
        return self.features.lengths.cumsum() - self.features.lengths

    @cached_property
    def vocabulary(self) -> tuple[Keys, np.ndarray]:
        """The distinct features of wording, and the units' places among them."""
        keys, places = np.unique(self.features.wording, return_inverse=True)
        return keys, places.astype(np.int32).reshape(self.features.wording.shape)

    def windows_in(self, texts: Ints) -> Ints:
        return np.flatnonzero(np.isin(self._text_numbers, texts))

    def units_in(self, windows: Ints) -> Ints:
        lengths = self.features.lengths[windows]
        shifts = self._starts[windows] - (lengths.cumsum() - lengths)
        return np.arange(lengths.sum()) + np.repeat(shifts, lengths)

    def take(self, windows: Ints) -> UnitFeatures:
        units, whole = self.units_in(windows), self.features
        states = [own[units] for own in whole.states]
        return UnitFeatures(
            whole.lengths[windows], whole.wording[units], states, whole.flags[units]
        )

    def in_parts(self, texts: Ints) -> Iterator[tuple[list[Window], UnitFeatures]]:
        places = self.windows_in(texts)
        windows = [self.windows[place] for place in places]
        return ((windows[task], self.take(places[task])) for task in in_tasks(windows))


def _sample(windows: Sequence[Window]) -> Sequence[Window]:
    step = max(sum(len(window.units) for window in windows) // _UNITS_FOR_SCALES, 1)
    return windows[min(step, len(windows)) // 2 :: step]


def _features(
    readers: Sequence[StateReader], windows: Sequence[Window], workers: Workers, progress: Progress
) -> UnitFeatures:
    lengths = np.array([len(window.units) for window in windows])
    count = int(lengths.sum())
    wording, flags = np.empty((count, FEATURES), np.uint64), np.empty((count, FLAGS), np.float32)
    states = [_room_for((count, *reader.encoder.shape)) for reader in readers]
    done = 0
    tasks = ((None, windows[task]) for task in in_tasks(windows))
    for _, part in in_order(workers, readers, UnitFeatures.of, tasks):
        units = slice(done, done := done + len(part.flags))
        wording[units], flags[units] = part.wording, part.flags
        for whole, own in zip(states, part.states, strict=True):
            whole[units] = own
        progress(_STAGE, done, count)
    return UnitFeatures(lengths, wording, states, flags)


def _room_for(shape: tuple[int, ...]) -> Int8s:
    if np.prod(shape) <= _MOST_BYTES_HELD:
        return np.empty(shape, np.int8)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.int8, "w+", shape=shape))


def _tagged(tags: SpanTags, window: Window, marked: TextMarks) -> tuple[Ints, Bools]:
    """Widen marks to whole units. Of two that overlap, the longer stays."""
    starts, ends = [unit.start for unit in window.units], [unit.end for unit in window.units]
    truth, is_known = np.zeros(len(starts), np.int64), np.ones(len(starts), bool)
    is_whole = len(window.owned) == len(starts)

    def units_of(mark: Mark) -> slice:
        return slice(bisect_right(ends, mark.start), bisect_left(starts, mark.end))

    for mark in marked.repeats:
        is_known[units_of(mark)] = False
    for mark in sorted(marked.marks, key=lambda mark: mark.start - mark.end):
        units = units_of(mark)
        if not is_whole and (mark.start < starts[0] or mark.end > ends[-1]):
            is_known[units] = False  # the window cuts it
        elif len(own := truth[units]) and not own.any() and mark.field in tags.types:
            own[:] = tags.of_span(mark.field, len(own))
    return truth, is_known
