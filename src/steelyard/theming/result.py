"""What `themes` finds, as its JSON gives it."""

from steelyard.core.findings import Finding
from steelyard.core.values import TimeUnit, Value
from steelyard.io.table import Source

FIRM, LOOSE = 0.75, 0.5  # Hennig's marks for a stable cluster, and for one that dissolves


class ThemeMood(Value, frozen=True):
    """Shares among the theme's rows that were read for it."""

    positive: float
    neutral: float
    negative: float
    rows: int


class Theme(Value, frozen=True):
    name: str
    ids: list[str]  # in the codebook; a merged theme has several
    rows: int
    share: float  # of the rows with text
    phrases: list[str]
    quotes: list[str]
    stability: float | None
    mood: ThemeMood | None
    position: tuple[float, float] | None  # on the map


class LeftOver(Value, frozen=True):
    name: str
    rows: int
    share: float
    quotes: list[str]
    dropped: int  # of these rows, those whose theme the codebook drops


class ThemeSlice(Value, frozen=True):
    label: str
    rows: int
    counts: list[int]  # of each theme, and then of those left over


class Standout(Value, frozen=True):
    """A theme that is commoner in one slice than in the others, beyond luck."""

    theme: str
    label: str
    share: float
    share_elsewhere: float


class ThemeBreakdown(Value, frozen=True):
    column: str
    period: TimeUnit | None
    is_ordered: bool
    slices: list[ThemeSlice]
    standouts: list[Standout]


class ThemesSummary(Value, frozen=True):
    source: Source
    rows: int
    blank: int  # rows with no text, which count in no share
    column: str
    theme_column: str  # in rows.csv
    encoders: list[str]
    themes: list[Theme]  # the largest first
    left_over: LeftOver
    breakdown: ThemeBreakdown | None
    codebook: str | None  # the name of one that was applied
    codebook_sha256: str  # of themes.csv as it was written, by which edits are noticed
    findings: list[Finding]
