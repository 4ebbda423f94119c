"""Reasons to doubt a test score."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from steelyard.metrics.families import Metric
from steelyard.phrase import Phrase, counted, listed
from steelyard.results.evaluation import Guessing, Scores
from steelyard.results.values import Estimate, Finding
from steelyard.tables.target import Target

_FEW_TEST_ROWS = 100
_FEW_CLASS_ROWS = 10
_NEAR_PERFECT = 0.999
_COPIES_WORTH_A_WARNING = 0.02


def against_guessing(metric: Metric, guessing: Guessing | None) -> list[Finding]:
    if guessing is None or guessing.beaten:
        return []
    message = Phrase(
        f"On these rows the model is no better than guessing, judged by {metric.title.en}.",
        f"以{metric.title.zh}衡量，模型在这些行上并不比盲猜好。",
    )
    return [Finding("no-better-than-guessing", message, severity="warning")]


def small_test(rows: int) -> list[Finding]:
    message = Phrase(
        f"The test has only {counted(rows, 'row')}, so go by the ranges and not by the single "
        "figures.",
        f"测试只有 {rows} 行，请以区间为准，不要只看单个数字。",
    )
    return [Finding("small-test", message, severity="warning")] if rows < _FEW_TEST_ROWS else []


def too_few_rows(test: Target) -> list[Finding]:
    findings = small_test(len(test.rows))
    tested = np.bincount(test.values, minlength=len(test.classes)) if test.classes else ()
    if rare := [c for c, rows in zip(test.classes, tested, strict=True) if rows < _FEW_CLASS_ROWS]:
        message = Phrase(
            f"Figures mean little for {counted(len(rare), 'class', 'classes')} with fewer than "
            f"{_FEW_CLASS_ROWS} test rows: {listed(rare)}.",
            f"有 {len(rare)} 个类别的测试行不足 {_FEW_CLASS_ROWS} 行，其指标参考价值有限："
            f"{listed(rare)}。",
        )
        findings.append(Finding("rare-class", message, (test.name,), "warning"))
    return findings


def too_good(scores: Scores, test: Target, inputs: int) -> list[Finding]:
    score = scores.get("accuracy") or scores["r2"]
    if inputs < 2 or len(test.rows) < _FEW_TEST_ROWS or not isinstance(score, Estimate):
        return []
    if score.value < _NEAR_PERFECT:
        return []
    message = Phrase(
        "The score is almost perfect. Check that the columns that matter most are known before "
        "the answer is, and --drop any that are not.",
        "得分近乎完美。请确认最重要的几列在答案揭晓之前就已知；否则请用 --drop 去除。",
    )
    return [Finding("near-perfect", message, severity="warning")]


def copies(values: Mapping[str, pl.Series], training: Target, test: Target) -> list[Finding]:
    """Test rows whose inputs are those of a training row, unless chance would explain it."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate(values.values())})

    def repeated(rows: pl.DataFrame) -> int:
        known = rows[training.rows].unique()
        return rows[test.rows].join(known, on=rows.columns, how="semi", nulls_equal=True).height

    found = repeated(frame)
    rng = np.random.default_rng(0)
    unlinked = pl.DataFrame(column.gather(rng.permutation(len(column))) for column in frame)
    long_text = frame.dtypes == [pl.String] and frame.n_unique() > frame.height / 5
    if not found or (not long_text and repeated(unlinked) > found / 4):
        return []
    serious = found >= _COPIES_WORTH_A_WARNING * len(test.rows)
    message = Phrase(
        f"Of the {len(test.rows):,} test rows, {found:,} have the same inputs as a training row. "
        "Unless new rows will repeat old ones as often, the score is too high.",
        f"{len(test.rows):,} 个测试行中有 {found:,} 行的输入与某个训练行完全相同。"
        "除非今后的数据也同样经常重复，否则得分会偏高。",
    )
    return [Finding("duplicate-rows", message, severity="warning" if serious else "note")]


def ordered_classes(target: Target) -> list[Finding]:
    if target.scale is None:
        return []
    message = Phrase(
        f"The target's {len(target.classes)} whole numbers were taken as classes. If they measure "
        "an amount, try --task regression.",
        f"目标列的 {len(target.classes)} 个整数被当作类别。"
        "如果它们表示数量，可试试 --task regression。",
    )
    return [Finding("ordered-classes", message, (target.name,))]


def pooled_folds(pooled: bool) -> list[Finding]:
    message = Phrase(
        "Some folds were too small or lacked a class, so candidates were scored on all folds' "
        "predictions together.",
        "有的折行数太少或缺少某个类别，因此把各折的预测合在一起为候选模型打分。",
    )
    return [Finding("pooled-folds", message)] if pooled else []
