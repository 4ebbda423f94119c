"""Earlier outputs that new ones do not replace, and beside which they would mislead."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_CHART_NAME = re.compile(rb'data-chart="([a-z0-9-]+)"')
# `agree` writes the first for amounts, the others for labels, and all for steps on a scale.
CONSENSUS_FILES = ("consensus-mean.csv", "consensus-majority.csv", "consensus-dawid-skene.csv")


def stale_after(paths: Sequence[Path]) -> list[Path]:
    """Return the files that go out of date when these, of one folder, replace a report."""
    folder = paths[0].parent
    names = {path.name for path in paths}
    if "report.html" not in names:
        return []
    found = _exported_charts(folder)
    if names.intersection(CONSENSUS_FILES):
        found += [folder / name for name in CONSENSUS_FILES if name not in names]
    return [path for path in found if path.is_file()]


def _exported_charts(folder: Path) -> list[Path]:
    """Go by the names in the earlier report, so that the user's own pictures stay."""
    charts = folder / "charts"
    with suppress(OSError):
        if charts.is_dir() and not charts.is_symlink():
            names = sorted(set(_CHART_NAME.findall((folder / "report.html").read_bytes())))
            return [charts / f"{n.decode()}.{form}" for n in names for form in ("svg", "png")]
    return []
