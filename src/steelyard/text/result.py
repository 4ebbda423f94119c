"""The results of the text commands."""

from steelyard.core.findings import Finding
from steelyard.core.values import Value
from steelyard.io.table import Source
from steelyard.language.document import Document

MATCH = "match_"  # before the names of the columns of the list that was searched


class TextSummary(Value, frozen=True):
    rows: int
    documents: list[Document] | None  # unless the rows went to a file
    source: Source | None
    added_columns: list[str]
    out: str | None
    findings: list[Finding]


class CommonKeyword(Value, frozen=True, omit_defaults=True):
    """A keyword of many rows. The last three fields are there if the rows have classes."""

    text: str
    rows: int
    share: float
    weight: float
    label: str | None = None
    share_elsewhere: float | None = None
    beyond_chance: bool | None = None


class KeywordsSummary(Value, frozen=True):
    rows: int
    keywords: list[CommonKeyword]
    source: Source | None
    added_columns: list[str]
    out: str | None
    findings: list[Finding]


class Match(Value, frozen=True, gc=False, omit_defaults=True):
    row: int
    cosine: float
    distance: float
    # From a model of pairs: of classes, or of an amount.
    probability: float | None = None
    prediction: float | None = None


class SimilarSummary(Value, frozen=True):
    """Of the fields with a default, each kind of comparison fills in its own."""

    rows: int
    source: Source | None
    added_columns: list[str]
    out: str | None
    findings: list[Finding]
    cosine: float | None = None
    distance: float | None = None
    matches: list[Match] | None = None
    neighbours: list[list[Match]] | None = None
    groups: list[list[int]] | None = None
    among: Source | None = None
    matched: int | None = None  # the rows that have a match among those
