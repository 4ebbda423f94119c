"""`score` and `compare` for anyone's spans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import local_threads
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option, quoted, remedy
from steelyard.core.recipe import BlankMeaning
from steelyard.evaluation.comparison import best_of, comparisons_of
from steelyard.evaluation.results import Comparison, Slice
from steelyard.extraction.judging import Judgement, SpanTrial, metric_named
from steelyard.extraction.reading.columns import holds_offsets, text_column
from steelyard.extraction.reading.counting import UTF_16
from steelyard.extraction.reading.examples import Examples, no_text, nothing_marked, read_examples
from steelyard.extraction.reading.marking import holds_lists, read_marking
from steelyard.extraction.reading.marks import RowIssue, RowIssues, TextMarks
from steelyard.extraction.results import SpanScoreSummary
from steelyard.io.table import Table
from steelyard.model.extractor import Extractor, texts_in
from steelyard.model.seen import hashes_of
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import numbered
from steelyard.schema.target import groups_in

_MOST_SLICES = 50  # of a column, the largest first
_WRONG = Phrase("Each counts as a wrong answer.", "每个都算作错误的答案。")
_INVENTED = RowIssue(
    "value-not-found",
    Phrase("a predicted value or span is not in its text", "预测的值或片段不在文本中"),
    _WRONG,
    "warning",
)
_UNASKED = RowIssue(
    "other-fields",
    Phrase("the prediction has a field that the truth has not", "的预测中有真实标注里没有的字段"),
    Phrase("It was not judged.", "这些字段不参与评分。"),
)
_UNREADABLE = RowIssue(
    "unreadable-spans",
    Phrase("the prediction is no list of spans", "的预测不是片段列表"),
    Phrase("It counts as finding nothing.", "按什么都没找到计算。"),
    "warning",
)


@dataclass
class SpanTruth:
    """The marked rows of a table, beside the same rows of the table that holds the answers."""

    examples: Examples
    answers: Table
    rows: Ints
    trial: SpanTrial
    findings: list[Finding]

    @classmethod
    def read(
        cls,
        table: Table,
        answers: Table,
        truth: Sequence[str],
        predicted: Sequence[str],
        *,
        text: str | None = None,
        separator: str | None,
        blank: BlankMeaning | None,
        group: str | None,
        seed: int,
    ) -> "SpanTruth":
        """`predicted` are all the columns of `answers` that will be judged."""
        truth = [*map(table.find, truth)]
        if table is answers and (same := {*truth} & {*predicted}):
            name = quoted(same.pop())
            raise InputError(
                Phrase(
                    f"Column {name} is both the truth and the prediction.",
                    f"{name} 列既是真实值又是预测。",
                )
            )
        if text is None:
            ours = [name for name in table.cells.columns if name.startswith("prediction_")]
            text, fits = text_column(table, truth, [*predicted, *ours])
            columns = [*((table, name) for name in truth), *((answers, name) for name in predicted)]
            if (
                not fits
                and holds_offsets(table, truth[0])
                and not any(_needs_text(*c) for c in columns)
            ):
                text = None
            elif text is None:
                raise no_text(table, truth)
        examples = read_examples(table, truth, text, separator=separator, blank=blank)
        rows = examples.rows
        if not len(rows):
            raise nothing_marked(table)
        trial = SpanTrial(
            table.row_numbers[rows],
            [examples.texts[row] for row in rows],
            [examples.marks[row] for row in rows],
            examples.fields,
            groups_in(ColumnReader(table), group, rows) if group else None,
            seed,
        )
        return cls(examples, answers, rows, trial, [*examples.findings])

    def judge(self, columns: Sequence[str], separator: str | None) -> Judgement:
        """Offsets are mended only as the truth's are: an answer that is off by one is wrong."""
        examples, answers = self.examples, self.answers.take(self.rows)
        if len(columns) > 1 and all(holds_lists(texts_in(answers, name)) for name in columns):
            raise _several_models(columns)
        marking = read_marking(
            answers,
            columns,
            self.trial.texts if examples.text else None,
            separator=separator,
            fields=self._fields_of(columns),
            known=examples.fields,
            countings=[UTF_16, examples.counting],
        )
        if marking.fields and examples.fields and not {*marking.fields} & {*examples.fields}:
            raise _no_shared_field(columns, marking.fields, examples.fields)
        judged = [self._judged_part(own, at, marking.issues) for at, own in enumerate(marking.rows)]
        for place, cell in marking.unreadable.items():
            marking.issues.add(_UNREADABLE, place, cell)
        self.findings += marking.issues.of_columns(answers, columns)
        return self.trial.judge(judged)

    @cached_property
    def _has_lists(self) -> bool:
        return holds_lists(texts_in(self.examples.table, self.examples.targets[0]))

    def _fields_of(self, columns: Sequence[str]) -> Sequence[str | None]:
        """Columns of values go with the truth's fields by their names, or else in their order."""
        fields = self.examples.fields if self._has_lists else self.examples.targets
        named = [name.removeprefix("prediction_") for name in columns]
        if {*named} <= {*fields}:
            return named
        if len(columns) == len(fields):
            return fields
        return named if columns[1:] else [None]

    def _judged_part(self, answer: TextMarks, place: int, issues: RowIssues) -> TextMarks:
        """Pass over a field that the truth has no column for, and a key such as "confidence"."""
        fields = {*self.trial.fields, *self.examples.targets}
        marks = [mark for mark in answer.marks if self._has_lists or mark.field in fields]
        lost = [(field, value) for field, value in answer.lost if field in fields]
        for field, _ in sorted({*answer.lost} - {*lost}):
            issues.add(_UNASKED, place, field)
        for mark in sorted({*answer.marks} - {*marks}):
            issues.add(_UNASKED, place, mark.field)
        for pair in lost:
            issues.add(_INVENTED, place, ": ".join(pair))
        kept = set(marks)
        return TextMarks(marks, {p: m for p, m in answer.repeats.items() if m in kept}, lost)

    def run(self, models: Mapping[str, Extractor]) -> dict[str, Judgement]:
        """Judge saved models, on the texts that none of them was trained on."""
        hashes = hashes_of([pl.Series(self.trial.texts, dtype=pl.String)])
        is_seen = np.any([np.isin(hashes, model.seen) for model in models.values()], axis=0)
        if is_seen.all():
            raise InputError(
                Phrase(
                    "A model was trained on every one of these rows.",
                    "这些行全都参与过模型的训练。",
                ),
                Phrase("Give rows that none of them has seen.", "请给出各模型都没有见过的行。"),
            )
        self.trial = self.trial.take(np.flatnonzero(~is_seen))
        with local_threads(None) as threads:
            return {
                n: self.trial.judge_likely(m.spans(self.trial.texts, threads))
                for n, m in models.items()
            }


def _needs_text(table: Table, column: str) -> bool:
    cells = texts_in(table, column)
    return any(cell.strip("[] ") for cell in cells) and not holds_offsets(table, column)


def _several_models(columns: Sequence[str]) -> InputError:
    names, compare = listed(columns), option("command", "compare")
    return InputError(
        Phrase(f"Each of {names} holds a whole answer.", f"{names} 中的每一列都是一份完整的答案。"),
        Phrase(
            f"To set models side by side, use {compare}.", f"要比较多个模型，请使用 {compare}。"
        ),
    )


def _no_shared_field(
    columns: Sequence[str], theirs: Sequence[str], ours: Sequence[str]
) -> InputError:
    return InputError(
        Phrase(
            f"{listed(columns)} has the fields {listed(theirs)}, and the truth has {listed(ours)}.",
            f"{listed(columns)} 中的字段是 {listed(theirs)}，而真实标注中是 {listed(ours)}。",
        ),
        Phrase("Give the fields the same names in both.", "请让两边的字段同名。"),
    )


def predicted_columns(answers: Table, pred: Sequence[str]) -> list[str]:
    """Without names, take the column that `predict` wrote last."""
    own = [name for name in answers.cells.columns if re.fullmatch(r"prediction(_\d+)?", name)]
    if pred or own:
        return [*map(answers.find, pred)] or own[-1:]
    flag = remedy("pred")
    raise InputError(
        Phrase("No predictions were named.", "没有指定预测所在的列。"),
        Phrase(f"Give {flag}.", f"请给出 {flag}。"),
    )


def score_summary(
    truth: SpanTruth,
    columns: Sequence[str],
    judgement: Judgement,
    metric: str | None,
    by: Sequence[str],
) -> SpanScoreSummary:
    examples = truth.examples
    return SpanScoreSummary(
        **judgement.shared_results(),
        rows=len(examples.table),
        text=examples.text,
        targets=[*examples.targets],
        metric=metric_named(metric).name,
        findings=truth.trial.cautions() + truth.findings,
        source=examples.table.source,
        pred=[*columns],
        slices=[
            part for name in by for part in _slices(truth, judgement, examples.table.find(name))
        ],
    )


def _slices(truth: SpanTruth, judgement: Judgement, name: str) -> list[Slice]:
    labels, codes = numbered(truth.examples.table.column(name).gather(truth.rows))
    values, sizes = np.unique(codes, return_counts=True)
    slices = []
    for code in values[np.argsort(-sizes, kind="stable")][:_MOST_SLICES]:
        places = np.flatnonzero(codes == code)
        own = judgement.on(places)
        slices.append(Slice(name, labels[code] if code >= 0 else "", len(places), own.metrics))
    return slices


def compared_spans(
    judgements: Mapping[str, Judgement], metrics: Sequence[str]
) -> tuple[list[Comparison], str | None]:
    """Return each pair's comparisons, and the model that beats every other on the first metric."""
    comparisons = list[Comparison]()
    rows = len(next(iter(judgements.values())).predicted)
    for metric in map(metric_named, metrics):
        pairs = combinations(judgements, 2)
        gaps = {(a, b): judgements[a].lead_over(judgements[b], metric) for a, b in pairs}
        comparisons += comparisons_of(metric, gaps, rows)
    return comparisons, best_of(judgements, comparisons, metrics[0])
