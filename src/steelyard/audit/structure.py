"""Columns that look like a repeated subject or a timeline, where a random split would flatter."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.probe import PROBE_ROWS, probe
from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, option, quoted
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
_FEWEST_ROWS = 100  # on fewer, no gap between two splits stands out from luck
_FEWEST_SUBJECTS = 10  # a few for each fold
_FEWEST_UNNAMED_SUBJECTS = 30  # with no telling name, fewer labels are an ordinary category
_FEWEST_MOMENTS = 3  # two could be any yes-or-no column
_MOST_TRIED = 2  # each costs two probes
_MATERIAL = 0.1  # of the error; a smaller gap would change no decision
_BEYOND_LUCK = 2.5  # standard errors, which allows for trying several columns


def _can_look(problem: Problem) -> bool:
    is_random = problem.target.groups is None and problem.target.times is None
    return is_random and len(problem) >= _FEWEST_ROWS


def check_subjects(given: Problem, leaks: Collection[str], threads: Threads) -> CheckResult:
    """Look for a column whose repeated values make a random split flatter.

    The leaks are looked at too: a subject whose rows all have one label is among them.
    """
    if not _can_look(given):
        return skipped("repeated-subject")
    problem, findings = given.without(leaks), []
    subjects = {c.name: found for c in given.columns if (found := _subjects(given, c)) is not None}
    for name in sorted(subjects, key=lambda name: (not _SUBJECT.search(name), name))[:_MOST_TRIED]:
        if problem.names == [name]:
            continue
        grouped = _with(problem, groups=subjects[name]).sample(PROBE_ROWS)
        random = probe(_with(grouped, groups=None), threads)
        if gap := _gap(problem, random, probe(grouped.without([name]), threads)):
            findings.append(_repeated_subject(name, problem.metric.title, *gap))
    return ran("repeated-subject", findings, min(len(given), PROBE_ROWS), given.names)


def check_timelines(problem: Problem, threads: Threads) -> CheckResult:
    """Look for a date or a year by which later rows are harder to predict than random ones."""
    if not _can_look(problem):
        return skipped("timeline")
    timelines = sorted(
        c.name
        for c in problem.columns
        if c.kind == "date" or (c.kind == "number" and _TIME.match(c.name.strip()))
    )
    some, once, findings = problem.sample(PROBE_ROWS), Split(validation_share=0.3), []
    for name in timelines[:_MOST_TRIED]:
        moments = np.asarray(some.prepared[name])
        moments = moments.reshape(len(moments), -1)[some.target.rows, 0]
        dated, moments = some.take(np.flatnonzero(~np.isnan(moments))), moments[~np.isnan(moments)]
        if len(dated) >= _FEWEST_ROWS and len(np.unique(moments)) >= _FEWEST_MOMENTS:
            ordered = _with(dated, times=moments)
            if gap := _gap(problem, probe(dated, threads, once), probe(ordered, threads, once)):
                findings.append(_timeline(name, problem.metric.title, *gap))
    return ran("timeline", findings, len(some), problem.names)


def _with(problem: Problem, **dependence: Any) -> Problem:
    return replace(problem, target=replace(problem.target, **dependence))


def _subjects(problem: Problem, column: Column) -> Ints | None:
    """Return each row's subject, if the column has many values that recur and none dominates."""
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
    """Return both scores, if the strict split's is materially worse, and beyond luck."""
    metric, pair = problem.metric, (random.out_of_fold, strict.out_of_fold)
    easy, hard = (metric.measure(each) for each in pair)
    error = math.hypot(*(spread(metric.replicates(each)) for each in pair))
    material = _MATERIAL * (1 - easy if metric.higher_is_better else easy)
    return (
        (brief(easy), brief(hard))
        if metric.sign * (easy - hard) > max(_BEYOND_LUCK * error, material)
        else None
    )


def _repeated_subject(name: str, title: Phrase, easy: str, hard: str) -> Finding:
    column = quoted(name)
    message = Phrase(
        f"{column} looks like a subject with several rows. For ones never seen before, a quick "
        f"model's {title.en} is {hard}, against {easy} with a random split. If the model will "
        f"meet new ones, use {option('group', column)}.",
        f"{column} 像是各有多行的对象。对于从未见过的对象，一个简易模型的{title.zh} 为 {hard}，"
        f"而随机划分时为 {easy}。"
        f"如果模型将用于新的对象，请使用 {option('group', column)}。",
        Advice("group", name),
    )
    return Finding("repeated-subject", message, (name,), "warning")


def _timeline(name: str, title: Phrase, easy: str, hard: str) -> Finding:
    column = quoted(name)
    message = Phrase(
        f"{column} looks like a timeline. Predicting later rows from earlier ones, a quick "
        f"model's {title.en} is {hard}, against {easy} with a random split. If the model will "
        f"predict the future, use {option('time', column)}.",
        f"{column} 像是时间线。用较早的行预测较晚的行时，一个简易模型的{title.zh} 为 {hard}，"
        f"而随机划分时为 {easy}。"
        f"如果模型将用于预测未来，请使用 {option('time', column)}。",
        Advice("time", name),
    )
    return Finding("timeline", message, (name,), "warning")
