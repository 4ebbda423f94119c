"""A model that marks values in texts, as a user holds it and as its file does."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Annotated, Any, Literal, Unpack

import numpy as np
import polars as pl
from msgspec import Meta

from steelyard.core.arrays import Floats, Keys
from steelyard.core.concurrency.parallel import Workers, in_order, local_threads, one_blas_thread
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, listed, option, quoted
from steelyard.core.options.checks import require_share
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import AnswerOptions, PredictOptions
from steelyard.core.recipe import Part
from steelyard.io.cells import as_text
from steelyard.io.frames import one_column
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, free_names
from steelyard.language.encoders.bert import Bert
from steelyard.language.heads.crf import LikelySpan, likely_spans, without_overlaps
from steelyard.language.heads.decoders import SpanTags
from steelyard.language.heads.span_head import SpanHead, StateReader, UnitFeatures, window_size
from steelyard.language.heads.windows import Window, in_tasks, windows_of

BETWEEN_VALUES = "; "
_CHARACTERS_AT_ONCE = 400_000  # their units are held together, to be sorted by length
_DECIMALS = 4  # of a probability; later ones vary with the rows beside it
_ALMOST = 1e-6


class SpanDecision(Part, frozen=True):
    """Platt's scaling of the spans' probabilities, and the least that makes an answer."""

    scale: float
    shift: float
    threshold: Annotated[float, Meta(ge=0, le=1)]

    def calibrated(self, marginals: Floats) -> Floats:
        return 0.5 + 0.5 * np.tanh((self.scale * log_odds(marginals) + self.shift) / 2)

    def answers(self, spans: Sequence[LikelySpan], threshold: float | None) -> list[LikelySpan]:
        least = self.threshold if threshold is None else threshold
        chances = self.calibrated(np.array([span.probability for span in spans])).round(_DECIMALS)
        pairs = zip(spans, chances.tolist(), strict=True)
        return [span._replace(probability=chance) for span, chance in pairs if chance >= least]


def log_odds(probabilities: Floats) -> Floats:
    inside = probabilities.clip(_ALMOST, 1 - _ALMOST)
    return np.log(inside / (1 - inside))


class Extractor(Part, frozen=True, eq=False, dict=True):
    """A trained extractor, from `steelyard.load` or a fit's `.model`.

    Attributes
    ----------
    inputs
        The name of the column of texts, in a list.
    task
        "extraction".
    classes
        The fields that it finds.
    """

    text: str
    targets: Annotated[tuple[str, ...], Meta(min_length=1)]  # the columns that it learned from
    classes: Annotated[tuple[str, ...], Meta(min_length=1)]
    readers: tuple[StateReader, ...]
    head: SpanHead
    decision: SpanDecision
    seen: Keys  # the training texts' hashes
    task: Literal["extraction"] = "extraction"

    def __post_init__(self) -> None:
        if len({*self.classes}) < len(self.classes):
            raise ValueError("a field is named twice")
        if not self.head.suits(self.readers, len(self.tags.names)):
            raise ValueError("the head does not suit the fields or the encoders")

    def __repr__(self) -> str:
        return f"<Steelyard extractor of {listed(self.classes)} from {quoted(self.text)}>"

    @property
    def inputs(self) -> list[str]:
        return [self.text]

    @property
    def target(self) -> str:
        return ", ".join(self.targets)

    @property
    def pretrained(self) -> list[Bert]:
        return [reader.encoder for reader in self.readers]

    @cached_property
    def tags(self) -> SpanTags:
        return SpanTags(self.classes)

    def as_table(self, data: Data) -> Data:
        return one_column(data, self.text)

    def spans(
        self, texts: Sequence[str], workers: Workers, threshold: float | None = None
    ) -> list[list[LikelySpan]]:
        """Return each text's values, in their order in it."""
        answers = {text: list[LikelySpan]() for text in texts}
        with one_blas_thread():
            for part in _in_parts(list(answers)):
                windows = windows_of(part, window_size(self.pretrained))
                tasks = ((None, windows[task]) for task in in_tasks(windows))
                done = in_order(workers, self, Extractor._likely, tasks)
                found = [span for _, spans in done for span in spans]
                for number, spans in without_overlaps(found).items():
                    answers[part[number]] = self.decision.answers(spans, threshold)
        return [answers[text] for text in texts]

    def _likely(self, windows: Sequence[Window]) -> list[tuple[int, LikelySpan]]:
        scores = self.head.scores(UnitFeatures.of(self.readers, windows))
        return likely_spans(self.tags, scores, self.head.transitions, windows)

    def added_to(self, table: Table, workers: Workers, threshold: float | None) -> list[pl.Series]:
        texts = texts_in(table, self.text)
        added = span_columns(texts, self.spans(texts, workers, threshold), self.classes)
        names = free_names([column.name for column in added], table.cells.columns)
        return list(map(pl.Series.alias, added, names))

    @public
    def predict(
        self, data: Data, *, lang: Lang = "en", **options: Unpack[PredictOptions]
    ) -> pl.DataFrame:
        """Find the values in every row's text.

        Parameters
        ----------
        data
            A path, "sample:NAME", a table with the model's input, or a list or a Series of texts.
        **options
            A `threshold`, and how to read the file.

        Returns
        -------
        polars.DataFrame
            The table's columns, then `prediction` and `probabilities` as JSON, and then
            `prediction_<field>` and `proba_<field>` for each field.

        Examples
        --------
        >>> model = steelyard.fit("sample:complaints", ["product", "fault"], effort="quick").model
        >>> model.predict(["My kettle leaks."])["prediction_product"][0]
        'kettle'
        """
        threshold = threshold_asked(options)
        table = read_table(self.as_table(data), options, expected=self.inputs)
        with local_threads(None) as threads:
            return table.cells.hstack(self.added_to(table, threads, threshold))


def threshold_asked(options: Mapping[str, Any]) -> float | None:
    """Refuse what an extractor cannot give, before any row is read."""
    for name in AnswerOptions.__annotations__:
        if name != "threshold" and options.get(name) is not None:
            raise not_for_extraction(name)
    return require_share("threshold", options.get("threshold"), ends="[]")


def not_for_extraction(name: str) -> InputError:
    flag = option(name)
    return InputError(Phrase(f"{flag} does not apply to extraction.", f"{flag} 不适用于抽取任务。"))


def texts_in(table: Table, name: str) -> list[str]:
    """Return the cells just as they are, since offsets count their characters."""
    return as_text(table.column(table.find(name))).fill_null("").to_list()


def _in_parts(texts: Sequence[str]) -> Iterator[list[str]]:
    parts = np.cumsum([len(text) for text in texts]) // _CHARACTERS_AT_ONCE
    for _, places in groupby(range(len(texts)), parts.__getitem__):
        yield [texts[place] for place in places]


def spans_as_json(spans: Sequence[tuple[int, int, str] | LikelySpan]) -> str:
    return json.dumps([span[:3] for span in spans], ensure_ascii=False)


def span_columns(
    texts: Sequence[str], found: Sequence[Sequence[LikelySpan]], fields: Sequence[str]
) -> list[pl.Series]:
    """A field's cell lists each value once, and its probability is that of the least sure."""
    chances = [json.dumps([span.probability for span in spans]) for spans in found]
    columns = [
        pl.Series("prediction", [*map(spans_as_json, found)], pl.String),
        pl.Series("probabilities", chances, pl.String),
    ]
    by_field = {field: [dict[str, float]() for _ in texts] for field in fields}
    for row, (text, spans) in enumerate(zip(texts, found, strict=True)):
        for start, end, field, probability in spans:
            values = by_field[field][row]
            values[text[start:end]] = max(probability, values.get(text[start:end], 0))
    for field, cells in by_field.items():
        joined = [BETWEEN_VALUES.join(values) or None for values in cells]
        least = [min(values.values(), default=None) for values in cells]
        columns.append(pl.Series(f"prediction_{field}", joined, pl.String))
        columns.append(pl.Series(f"proba_{field}", least, pl.Float64))
    return columns
