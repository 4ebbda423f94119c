"""Rows that are copies of each other, as against rows that repeat by chance. No label is used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import scipy

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.evidence import ENOUGH, TIMES
from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed
from steelyard.core.recipe import Column
from steelyard.schema.target import Target

_UNLIKELY = 0.05  # the usual level of significance
# What a byte of text tells, in nats: two people write 好吃 by chance, but not a whole sentence.
_NATS_A_BYTE = 0.7
_HIDDEN_SHARE = 0.1  # of the rows; any column hides a few repeats by chance
_MOST_EXPORTS = 3  # more rows that share all but one column are a subject's visits


def find_copies(columns: Sequence[Column], values: Mapping[str, pl.Series]) -> Ints | None:
    """Return for each row the first that it is a copy of, or itself; None if none is a copy."""
    # A pair tells nothing more of a row than its two columns do.
    columns = [column for column in columns if not (column.of and {*column.of} <= values.keys())]
    if _are_far_apart([values[column.name] for column in columns if not column.has_texts]):
        return None
    codes, rarest = zip(
        *(_numbered(column, values[column.name]) for column in columns), strict=True
    )
    table, ceilings = np.column_stack(codes), np.column_stack(rarest)
    if (aside := _bookkeeping_column(table, ceilings)) is not None:
        table, ceilings = np.delete(table, aside, axis=1), np.delete(ceilings, aside, axis=1)
    pattern = _patterns(table)
    sizes, own = np.bincount(pattern), np.arange(len(pattern))
    if sizes.max() < 2:
        return None
    times = _times_pasted(sizes)
    copied = _copied(table, ceilings)
    if not copied.any() and times == 1:
        return None
    order = np.argsort(pattern, kind="stable")
    firsts = (np.cumsum(sizes) - sizes)[pattern]
    nth = np.empty_like(own)
    nth[order] = own - firsts[order]
    return order[firsts + np.where(copied, 0, nth % -(-sizes[pattern] // times))]


def _are_far_apart(columns: Sequence[pl.Series]) -> bool:
    """Return whether each half of the columns tells all rows apart, as measurements often do.

    Then no rows are alike even with one column set aside, and numbering the values can be spared.
    """
    halves = columns[::2], columns[1::2]
    frames = (pl.DataFrame({str(at): column for at, column in enumerate(half)}) for half in halves)
    return len(columns) > 1 and all(frame.hash_rows().n_unique() == len(frame) for frame in frames)


def _times_pasted(sizes: Ints) -> int:
    """Return k if most rows occur a multiple of k times, as in a table that was pasted k times."""
    if len(sizes) < ENOUGH:
        return 1
    # By chance at most half of the counts are; this is four standard errors more.
    enough = max(0.5 + 2 / np.sqrt(len(sizes)), 0.6)
    tried = {*range(2, 11), int(np.gcd.reduce(sizes))}
    return max((k for k in tried if np.mean(sizes % k == 0) >= enough), default=1)


def _bookkeeping_column(table: Ints, ceilings: Floats) -> int | None:
    """Find the one column, such as the batch of merged exports, in which many copies differ."""
    hashes = _hashed(table)
    totals = hashes.sum(axis=1)
    distinct = {
        at: pl.Series(totals - hashes[:, at]).n_unique()
        for at in range(table.shape[1] if table.shape[1] > 1 else 0)
        if not ceilings[:, at].any()
    }
    if not distinct:
        return None
    at = min(distinct, key=distinct.__getitem__)
    before = pl.Series(totals).n_unique()
    if distinct[at] > (1 - _HIDDEN_SHARE) * before:
        return None
    rest = np.delete(table, at, axis=1)
    copied = _copied(rest, np.delete(ceilings, at, axis=1))
    pattern = _patterns(rest)
    sizes = np.bincount(pattern[copied])
    sizes = sizes[sizes > 0]
    # Many rows that share all the rest are a subject's visits, not copies.
    is_many = (sizes - 1).sum() >= _HIDDEN_SHARE * before
    return at if is_many and np.median(sizes) <= _MOST_EXPORTS else None


def _copied(table: Ints, ceilings: Floats) -> Bools:
    copied = _beyond_chance(table, ceilings)
    return copied & (copied.any() and not _as_likely_by_chance(table, ceilings, copied))


def _numbered(column: Column, values: pl.Series) -> tuple[Ints, Floats]:
    """Return each row's value as a number, and the most that its log-probability can be."""
    if not column.has_texts:
        return values.rank("dense").fill_null(0).to_numpy().astype(np.int64), np.zeros(len(values))
    from steelyard.audit.near_copies import pair_families, text_families

    if not column.of:
        families, sizes = text_families(values)
        return families, sizes.astype(np.float64) * -_NATS_A_BYTE
    sides, sizes = pair_families(values.struct[0], values.struct[1])
    return _patterns(np.sort(sides, axis=1)), sizes.astype(np.float64) * -_NATS_A_BYTE


def _hashed(table: Ints) -> np.ndarray:
    salts = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64)
    mixed = (table.astype(np.uint64) + salts) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) * (2 * salts + 1)


def _patterns(table: Ints) -> Ints:
    return np.unique(_hashed(table).sum(axis=1), return_inverse=True)[1]


def _beyond_chance(table: Ints, ceilings: Floats) -> Bools:
    """Mark the rows that repeat more often than independent columns would make them."""
    pattern = _patterns(table)
    rows = len(table)
    sizes = np.bincount(pattern)
    size = sizes[pattern]
    log_share = np.zeros(rows)
    for codes, ceiling in zip(table.T, ceilings.T, strict=True):
        # How common a value is must not be judged from the very rows in question.
        elsewhere = np.bincount(codes)[codes] - size
        log_share += np.minimum(np.log((elsewhere + 0.5) / rows), ceiling)
    unlikely = (size > 1) & (
        scipy.special.gammainc(np.maximum(size - 1, 1), rows * np.exp(log_share)) < _UNLIKELY
    )
    default_row = size > max(10, rows / 50, 5 * np.median(sizes))
    return unlikely & ~default_row


def _as_likely_by_chance(table: Ints, ceilings: Floats, copied: Bools) -> bool:
    """Return whether shuffled columns repeat nearly as much, or the repeats have near misses."""
    if ceilings.any():
        return False
    rng = np.random.default_rng(0)
    shuffled = _beyond_chance(rng.permuted(table, axis=0), ceilings)
    if copied.sum() <= TIMES * shuffled.sum():
        return True
    # Columns that depend on each other repeat more than shuffled ones. But then there are also
    # many rows that differ in just one column, which copying does not make.
    hashes = _hashed(table)
    firsts = np.unique(_patterns(table), return_index=True)[1]
    hashes = hashes[firsts]
    has_neighbour = np.zeros(len(firsts), dtype=bool)
    totals = hashes.sum(axis=1)
    for column in hashes.T:
        has_neighbour |= pl.Series(totals - column).is_duplicated().to_numpy()
    return bool(has_neighbour[copied[firsts]].mean() > 0.8)


def with_copies(target: Target, copies: Ints | None) -> Target:
    """Mark the copies, and join the groups that they lie in, so that neither is ever split."""
    if copies is None:
        return target
    families = copies[target.rows]
    groups = None if target.groups is None else joined_with_copies(target.groups, families)
    return replace(target, copies=families, groups=groups)


def joined_with_copies(groups: Ints, families: Ints | None) -> Ints:
    if families is None:
        return groups
    from steelyard.audit.near_copies import joined_by

    first = int(groups.max()) + 1
    joined = joined_by(first + int(families.max()) + 1, groups, first + families)[groups]
    # A text that everyone sends would chain all the groups into one.
    is_chained = np.bincount(joined).max() > max(len(joined) / 2, np.bincount(groups).max())
    return groups if is_chained else joined


def check_copies(target: Target, columns: Iterable[str]) -> CheckResult:
    extra = 0 if target.copies is None else len(target.copies) - len(np.unique(target.copies))
    found = Phrase(
        f"Found {counted(extra, 'copy', 'copies')} or near-copies of other rows.",
        f"有 {extra:,} 行是其他行的重复或近似重复。",
    )
    if target.times is not None:
        done = Phrase(
            "The split by time stands; the intervals count them once.",
            "仍按时间划分；区间只把它们算一次。",
        )
    else:
        done = Phrase(
            "They stay on one side of every split, and the intervals count them once.",
            "它们在每次划分中都留在同一侧，区间也只把它们算一次。",
        )
    findings = [Finding("duplicate-rows", found + done)] if extra else []
    return ran("duplicate-rows", findings, len(target.rows), columns)


def check_conflicts(
    training: Target, values: Mapping[str, pl.Series], row_numbers: Ints
) -> CheckResult:
    """Look for identical copies with different labels. Near-copies may differ for good reason."""
    code = "conflicting-labels"
    if not training.task.classes:
        return skipped(code)
    if training.copies is None:
        return ran(code, [], len(training.rows), values)
    rows = pl.DataFrame(
        {
            "copy": training.copies,
            "inputs": pl.DataFrame(dict(values))[training.rows].hash_rows(),
            "label": training.codes,
            "row": row_numbers[training.rows],
        }
    )
    torn = rows.filter(pl.col("label").n_unique().over("copy", "inputs") > 1).sort("copy", "row")
    where = listed(torn["row"].head(7).to_list(), 6)
    message = Phrase(
        f"{torn.height:,} training rows have a copy with another label (row {where}).",
        f"有 {torn.height:,} 个训练行与其重复行的标签不同（第 {where} 行）。",
    )
    findings = [Finding("conflicting-labels", message, (training.name,))] if torn.height else []
    return ran(code, findings, len(training.rows), values)
