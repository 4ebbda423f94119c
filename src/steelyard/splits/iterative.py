"""Splits that keep every tag's share: iterative stratification (Sechidis and others 2011)."""

from collections.abc import Sequence

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Keys


def dealt_by_tags(tags: Bools, shares: Sequence[float], draws: Keys) -> Ints:
    """Give each row a part, the rows of the rarest tag first. Lower draws go to earlier parts."""
    order = np.argsort(draws, kind="stable")
    tags = np.asfortranarray(np.c_[tags, ~tags.any(axis=1)][order])  # having none is one more
    left = tags.sum(axis=0)
    parts = np.full(len(tags), -1)
    wanted, wanted_rows = np.outer(shares, left), np.multiply(shares, len(tags))
    while left.any():
        tag = np.where(left > 0, left, len(tags) + 1).argmin()
        rows = np.flatnonzero(tags[:, tag] & (parts < 0))
        due = wanted_rows - np.multiply(shares, (parts < 0).sum() - len(rows))
        parts[rows] = np.repeat(np.arange(len(shares)), _quotas(wanted[:, tag], due, len(rows)))
        for part in np.unique(parts[rows]):
            own = tags[rows[parts[rows] == part]]
            wanted[part] -= own.sum(axis=0)
            wanted_rows[part] -= len(own)
            left -= own.sum(axis=0)
    return parts[np.argsort(order)]


def _quotas(wanted: Floats, due: Floats, count: int) -> Ints:
    """Share out rows by what the parts want of a tag. Odd rows go to those short of rows."""
    exact = wanted.clip(0) * count / wanted.clip(0).sum()
    quotas = np.floor(exact + 1e-9).astype(np.int64)
    claims = np.where(exact - quotas > 1e-9, exact - quotas + due - quotas, -np.inf)
    quotas[np.argsort(-claims, kind="stable")[: count - quotas.sum()]] += 1
    return quotas
