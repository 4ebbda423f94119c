"""Words for the user, written in both languages at the place that says them."""

from collections.abc import Sequence
from typing import Literal

Lang = Literal["en", "zh"]


class Phrase:
    """One message in English and in Chinese."""

    # Not a dataclass: serializers must hand it to their hook, which picks the language.
    __slots__ = ("en", "zh")

    def __init__(self, en: str, zh: str) -> None:
        self.en = en
        self.zh = zh

    def say(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(f"{self.en} {other.en}", self.zh + other.zh)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and (self.en, self.zh) == (other.en, other.zh)

    def __hash__(self) -> int:
        return hash((self.en, self.zh))

    def __repr__(self) -> str:
        return f"Phrase({self.en!r}, {self.zh!r})"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """English only: '1 row', '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def brief(value: float) -> str:
    """A figure inside a message."""
    return (
        f"{value:,.0f}"
        if abs(value) >= 1000
        else f"{value:z.3f}"
        if 0.1 <= abs(value) < 10
        else f"{value:.3g}"
    )


def quoted(text: str, most: int = 60) -> str:
    """A user's text inside a message: quoted, cut short, control characters spelled out."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def listed(items: Sequence[str | int], most: int = 5) -> str:
    """The first few of some values or row numbers."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items[:most]]
    return ", ".join(shown + ["…"] * (len(items) > most))
