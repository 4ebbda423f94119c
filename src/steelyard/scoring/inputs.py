"""Opening the truth and the answers, for `score` and `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.keywords import ReadOptions, for_another_file
from steelyard.core.messages import Phrase, quoted
from steelyard.io.reader import Data
from steelyard.metrics.predictions import Predictions
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target, groups_in
from steelyard.scoring.columns import AnswerSheet, Columns, read_answers
from steelyard.scoring.join import match_by_id


def open_sheet(
    data: Data,
    pred_file: Data,
    id: str | None,
    reading: ReadOptions,
) -> AnswerSheet:
    if (pred_file is None) != (id is None):
        raise InputError(
            Phrase("--pred-file and --id go together.", "--pred-file 和 --id 必须一起使用。"),
            hint=Phrase("Two files' rows are matched by an id.", "两个文件的行按标识列对应。"),
        )
    truth = ColumnReader.open(data, reading)
    if id is None:
        return AnswerSheet.of(truth)
    answers = ColumnReader.open(pred_file, for_another_file(reading))
    matched, findings = match_by_id(truth.table, answers.table, id)
    truth.findings += findings
    return AnswerSheet(truth, answers, matched)


def sheet_findings(sheet: AnswerSheet) -> list[Finding]:
    readers = [sheet.truth] + [sheet.answers] * (sheet.answers is not sheet.truth)
    found = (each for reader in readers for each in (*reader.table.findings, *reader.findings))
    return list(dict.fromkeys(found))


def sheet_paths(sheet: AnswerSheet) -> list[Path | None]:
    return [sheet.truth.table.path, sheet.answers.table.path]


@dataclass(frozen=True)
class Scored:
    """The rows to score, and how they are weighted and resampled."""

    sheet: AnswerSheet
    target: Target
    weights: Floats | None
    groups: Ints | None
    seed: int

    @classmethod
    def of(
        cls, sheet: AnswerSheet, target: Target, weight: str | None, group: str | None, seed: int
    ) -> "Scored":
        reader, weights, groups = sheet.truth, None, None
        if weight is not None:
            weights = reader.numbers(weight).to_numpy()[target.rows]
            weights = reader.table.place(weight, target.rows).weights(weights)
            target, weights = target.take(np.flatnonzero(weights)), weights[weights > 0]
        if group is not None:
            groups = groups_in(reader, group, target.rows)
            if not groups.any():
                raise one_group(group)
        return cls(sheet, target, weights, groups, seed)

    def answers(self, model: Columns, threshold: float | None = None) -> Predictions:
        rows = read_answers(self.sheet, self.target, model, threshold)
        return replace(rows, weights=self.weights, groups=self.groups, seed=self.seed)


def one_group(name: str) -> InputError:
    problem = Phrase(f"{quoted(name)} has one group.", f"{quoted(name)} 只有一个组。")
    return InputError(problem, Phrase("--group needs several.", "--group 需要多个组。"))


def listed_labels(order: str | Sequence[object] | None) -> list[str]:
    """A list, or one string with commas of either width."""
    if isinstance(order, str):
        return order.replace("，", ",").split(",")
    return [str(label) for label in order or ()]
