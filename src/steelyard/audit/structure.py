"""Columns that look like a repeated subject or a timeline, where a random split would flatter."""

import math
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from steelyard.audit.probe import probe, sampled, without
from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, brief, quoted
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Column, Split
from steelyard.features.prepared import Categories
from steelyard.metrics.intervals import spread
from steelyard.search.problem import Problem
from steelyard.search.selection import SearchResult

_SUBJECT = re.compile(
    r"(?i)(?:^|[^a-z])(?:id|user|patient|subject|customer|client|person|student|account|device|author)s?$"
    r"|用户|患者|病人|客户|学生|作者|姓名|编号|账号"
)
_TIME = re.compile(r"(?i)^(?:year|date|time|timestamp|period|week|年|年份|年度|日期|时间|期数)$")
FEWEST_ROWS, _FEWEST_SUBJECTS, _FEWEST_UNNAMED_SUBJECTS, _FEWEST_MOMENTS = 100, 10, 30, 3
_MOST_TRIED = 2
_MATERIAL = 0.1  # of the error


def hidden_structure(given: Problem, leaks: Collection[str], executor: Threads) -> list[Finding]:
    """A subject whose rows all have one label is among the leaks, and the others still name it."""
    problem = without(given, leaks)
    target = problem.target
    if target.groups is not None or target.times is not None or len(problem) < FEWEST_ROWS:
        return []
    subjects = {c.name: found for c in given.columns if (found := _subjects(given, c)) is not None}
    named_first = sorted(subjects, key=lambda name: (not _SUBJECT.search(name), name))
    timelines = sorted(
        c.name
        for c in problem.columns
        if c.kind == "date" or (c.kind == "number" and _TIME.match(c.name.strip()))
    )
    findings = []
    for name in named_first[:_MOST_TRIED]:
        if [each.name for each in problem.columns] == [name]:
            continue
        grouped = sampled(replace(problem, target=replace(target, groups=subjects[name])))
        mixed = replace(grouped, target=replace(grouped.target, groups=None))
        if gap := _gap(problem, probe(mixed, executor), probe(without(grouped, [name]), executor)):
            findings.append(_repeated_subject(name, problem.metric.title, *gap))
    for name in timelines[:_MOST_TRIED]:
        mixed = sampled(problem)
        moments = np.asarray(mixed.prepared[name])
        moments = moments.reshape(len(moments), -1)[mixed.target.rows, 0]
        mixed, moments = mixed.take(np.flatnonzero(~np.isnan(moments))), moments[~np.isnan(moments)]
        if len(mixed) >= FEWEST_ROWS and len(np.unique(moments)) >= _FEWEST_MOMENTS:
            ordered, once = (
                replace(mixed, target=replace(mixed.target, times=moments)),
                Split(validation_share=0.3),
            )
            if gap := _gap(problem, probe(mixed, executor, once), probe(ordered, executor, once)):
                findings.append(_timeline(name, problem.metric.title, *gap))
    return findings


def _subjects(problem: Problem, column: Column) -> Ints | None:
    """Many values that each recur, and none that dominates."""
    prepared, named = problem.prepared[column.name], bool(_SUBJECT.search(column.name.strip()))
    if isinstance(prepared, Categories):
        values: np.ndarray = prepared.codes
    elif column.kind == "number" and named and isinstance(prepared, np.ndarray):
        values = prepared
    else:
        return None
    _, codes, sizes = np.unique(
        values[problem.target.rows], return_inverse=True, return_counts=True
    )
    fewest = _FEWEST_SUBJECTS if named else _FEWEST_UNNAMED_SUBJECTS
    return (
        codes
        if fewest <= len(sizes) <= len(codes) / 1.8 and sizes.max() <= len(codes) / 5
        else None
    )


def _gap(problem: Problem, random: SearchResult, strict: SearchResult) -> tuple[str, str] | None:
    """Both scores, if the strict split's is materially worse, and beyond luck."""
    metric, pair = problem.metric, (random.out_of_fold, strict.out_of_fold)
    easy, hard = (metric.measure(each) for each in pair)
    error = math.hypot(*(spread(metric.replicates(each)) for each in pair))
    material = _MATERIAL * (1 - easy if metric.higher_is_better else easy)
    return (
        (brief(easy), brief(hard))
        if metric.sign * (easy - hard) > max(2.5 * error, material)
        else None
    )


def _repeated_subject(name: str, title: Phrase, easy: str, hard: str) -> Finding:
    column = quoted(name)
    message = Phrase(
        f"{column} looks like a subject with several rows. For ones never seen before, a quick "
        f"model's {title.en} is {hard}, against {easy} with a random split. If the model will "
        f"meet new ones, use --group {column}.",
        f"{column} 像是各有多行的对象。对于从未见过的对象，一个简易模型的{title.zh} 为 {hard}，"
        f"而随机划分时为 {easy}。如果模型将用于新的对象，请使用 --group {column}。",
    )
    return Finding("repeated-subject", message, (name,), "warning")


def _timeline(name: str, title: Phrase, easy: str, hard: str) -> Finding:
    column = quoted(name)
    message = Phrase(
        f"{column} looks like a timeline. Predicting later rows from earlier ones, a quick "
        f"model's {title.en} is {hard}, against {easy} with a random split. If the model will "
        f"predict the future, use --time {column}.",
        f"{column} 像是时间线。用较早的行预测较晚的行时，一个简易模型的{title.zh} 为 {hard}，"
        f"而随机划分时为 {easy}。如果模型将用于预测未来，请使用 --time {column}。",
    )
    return Finding("timeline", message, (name,), "warning")
