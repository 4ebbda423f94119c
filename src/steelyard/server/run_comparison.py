"""Whether one fit of a data set is really better than another."""

from collections.abc import Collection, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

import steelyard
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, listed, quoted
from steelyard.core.values import Estimate
from steelyard.evaluation.comparison import compare_estimates
from steelyard.evaluation.results import Comparison
from steelyard.io.reader import read_table
from steelyard.metrics.table import MEASURES
from steelyard.scoring.columns import default_columns

_FEWEST_SHARED = 20
_USUAL_METRICS = {"regression": "rmse", "multilabel": "micro_f1", "extraction": "span_f1"}
OWN_COLUMNS = ("row", "truth", "group")


def compare_runs(
    folders: Mapping[str, Path], flattered: Collection[str], lang: Lang
) -> dict[str, Any]:
    """Compare the fits in these folders, which are given by their titles."""
    reports = {
        title: msgspec.json.decode((folder / "report.json").read_bytes())
        for title, folder in folders.items()
    }
    subjects = {(_target_of(r), r["task"]) for r in reports.values()}
    if len(subjects) > 1:
        raise InputError(
            Phrase("These runs predict different things.", "这些训练预测的不是同一件事。")
        )
    first = next(iter(reports.values()))
    shared = pl.DataFrame()
    if "target" in first:  # extractors are compared by their intervals
        shared = _shared_rows(folders, _target_of(first), first["split"]["group"])
    fewest = min(report["split"]["test_rows"] for report in reports.values())
    is_paired = shared.height >= max(_FEWEST_SHARED, fewest / 2)
    metric = _metric_for(first, {report["metric"] for report in reports.values()})
    if is_paired:
        found = _paired(shared, [*folders], first["task"], metric)
    else:
        scores = {t: msgspec.convert(r["metrics"][metric], Estimate) for t, r in reports.items()}
        found = compare_estimates(MEASURES[metric], scores)
    splits = {title: _scheme(report["split"]) for title, report in reports.items()}
    fair = [
        _made_fair(comparison, flattered, splits[comparison.a] == splits[comparison.b])
        for comparison in found
    ]
    return {
        "shared_rows": shared.height if is_paired else None,
        "flattered": [*flattered],
        "comparisons": msgspec.to_builtins(fair, enc_hook=lambda phrase: phrase.say(lang)),
    }


def _target_of(report: dict[str, Any]) -> str:
    return report["target"]["name"] if "target" in report else ", ".join(report["targets"])


def _metric_for(report: dict[str, Any], chosen: set[str]) -> str:
    """Only answers are compared, so a metric of probabilities or costs gives way to the usual."""
    usual = _USUAL_METRICS.get(report["task"], "macro_f1")
    return min(chosen & {"accuracy", "balanced_accuracy", "macro_f1", "mae"}, default=usual)


def _shared_rows(folders: Mapping[str, Path], target: str, group: str | None) -> pl.DataFrame:
    """Return each run's answers for the rows that all were tested on, with the same label."""
    frames: list[pl.DataFrame] = []
    for title, folder in folders.items():
        cells = read_table(folder / "test-predictions.csv", {"header": 1}).cells
        own = {"row": cells.to_series(0), "truth": cells.get_column(target).fill_null("")}
        own[title] = cells.get_column(default_columns(cells.columns)[0] or "")
        if not frames and group in cells.columns:
            own["group"] = cells.get_column(group)
        frames.append(pl.DataFrame(own))
    return reduce(lambda a, b: a.join(b, ["row", "truth"], maintain_order="left"), frames)


def _paired(shared: pl.DataFrame, titles: list[str], task: Any, metric: str) -> list[Comparison]:
    has_groups = "group" in shared.columns and shared["group"].n_unique() > 1
    return steelyard.compare(
        shared,
        "truth",
        pred=titles,
        task=task,
        blank="no-tag" if task == "multilabel" else None,
        metric=metric,
        allow_unknown=True,
        group="group" if has_groups else None,
    ).comparisons


def _scheme(split: Mapping[str, Any]) -> tuple[object, ...]:
    return split["group"], split["time"], split.get("blocks", False)  # which older runs lack


def _made_fair(found: Comparison, flattered: Collection[str], same_split: bool) -> Comparison:
    """A flattered score wins nothing, and neither does one from an easier test."""
    doubted = [title for title in (found.a, found.b) if title in flattered]
    if doubted and (found.better in (None, *doubted) or not same_split):
        why = Phrase(
            f"the score of {listed(doubted)} is likely too good to be true",
            f"{listed(doubted)} 的得分多半虚高",
        )
    elif not same_split:
        why = Phrase(
            "they were split in different ways, so their scores answer different questions",
            "它们的划分方式不同，得分回答的不是同一个问题",
        )
    else:
        return found
    a, b = quoted(found.a), quoted(found.b)
    said = Phrase(
        f"{a} and {b} cannot be fairly compared: {why:en}.", f"{a} 和 {b} 无法公平比较：{why:zh}。"
    )
    return msgspec.structs.replace(found, better=None, rows_needed=None, sentence=said)
