"""The result of `shares`."""

from steelyard.core.findings import Finding
from steelyard.core.values import TimeUnit, Value
from steelyard.io.table import Source
from steelyard.quantification.estimate import ShareMethod


class Share(Value, frozen=True):
    label: str
    by: str | None  # None for all the rows
    value: float
    low: float
    high: float
    counted: float  # the predictions' own share
    rows: int
    checked: int
    method: ShareMethod


class ShareChange(Value, frozen=True):
    """A slice's share less that of the slice before it."""

    label: str
    by: str
    before: str | None  # None for all the other slices, if they have no order
    value: float
    low: float
    high: float
    p_value: float
    beyond_chance: bool  # allowing for how many changes were looked at


class SharesSummary(Value, frozen=True):
    source: Source
    rows: int
    checked: int
    classes: list[str]
    positive: str | None
    are_tags: bool
    by: str | None
    period: TimeUnit | None
    is_ordered: bool  # whether the slices follow each other, as periods do
    shares: list[Share]
    changes: list[ShareChange]
    margin: float
    more_to_check: int | None  # for that margin; None if not even all the rows would give it
    findings: list[Finding]

    @property
    def overall(self) -> list[Share]:
        return [share for share in self.shares if share.by is None]

    @property
    def shown(self) -> list[str]:
        """The classes worth a look: any that changed, then the commonest. Of two, one tells all."""
        changed = {change.label for change in self.changes if change.beyond_chance}
        shares = sorted(self.overall, key=lambda share: (share.label not in changed, -share.value))
        ranked = [share.label for share in shares]
        return ranked if self.positive is None else [self.positive]
