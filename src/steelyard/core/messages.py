"""Words for the user, written in both languages at the place that says them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Literal, NamedTuple

from steelyard.core.page_words import ON_THE_PAGE, on_the_page

Lang = Literal["en", "zh"]
Interface = Literal["command line", "python", "page"]

# Unicode sets U+FDD0 onwards aside for a program's own use, so no user's text holds them.
_OPTION = re.compile("[\ufdd0\ufdd3]([a-z_]+)\ufdd1([^\ufdd2]*)\ufdd2")
_REMEDY = re.compile("\ufdd3([a-z_]+)\ufdd1([^\ufdd2]*)\ufdd2")
_ASIDE = re.compile(f" ?[(（]{_OPTION.pattern}[)）]")
_TYPED = re.compile("(?:\\b([Aa]dd|[Gg]ive) |(?:加上|给出) )(?=[\ufdd0\ufdd3])")  # as options are
_SENTENCE_END = re.compile(r"(?<=\.)(?= [A-Z])|(?<=。)")
_QUOTES = "'\""
_INTERFACE = ContextVar[Interface]("interface", default="command line")


class Advice(NamedTuple):
    """A remedy: run again with this option, and with this value if one is known."""

    option: str  # as a Python keyword
    value: str | tuple[str, ...] | None = None


def option(name: str, value: str = "") -> str:
    """Name an option inside a message. Each interface spells it in its own way."""
    return f"\ufdd0{name}\ufdd1{value}\ufdd2"


def remedy(name: str, value: str = "") -> str:
    """Name an option that the message advises, so that it becomes the message's `Advice`."""
    return "\ufdd3" + option(name, value)[1:]


@contextmanager
def spelled_for(interface: Interface) -> Iterator[None]:
    """Spell the options in the messages that are said inside as this interface has them."""
    token = _INTERFACE.set(interface)
    try:
        yield
    finally:
        _INTERFACE.reset(token)


def interface() -> Interface:
    return _INTERFACE.get()


def _spelled(lang: Lang, found: re.Match[str]) -> str:
    name, value = found.groups()
    if _INTERFACE.get() == "page":
        return on_the_page(name, value, lang)
    if name == "command":
        return f"steelyard {value}"
    if _INTERFACE.get() == "command line":
        return f"--{name.replace('_', '-')} {value}".strip()
    if not value:
        return f"`{name}`"
    return f"{name}={value if value[0] in _QUOTES else repr(value)}"


def _as_a_field(verb: re.Match[str]) -> str:
    return "设置" if not verb[1] else "Set " if verb[1].istitle() else "set "


def _for_the_page(message: str) -> str:
    """Leave out an option in brackets, and any sentence that advises one which the page lacks."""
    sentences = _SENTENCE_END.split(_TYPED.sub(_as_a_field, _ASIDE.sub("", message)))
    kept = [s for s in sentences if all(name in ON_THE_PAGE for name, _ in _OPTION.findall(s))]
    return "".join(kept or sentences).strip()


class Phrase:
    """One message in English and in Chinese, with any advice that it gives.

    Inside another message, write f"{phrase:en}" and f"{phrase:zh}", which keep its options.
    """

    # Not a dataclass: serializers must hand it to their hook, which picks the language.
    __slots__ = ("_advice", "_en", "_zh")

    def __init__(self, en: str, zh: str, *advice: Advice) -> None:
        self._en = en
        self._zh = zh
        self._advice = advice

    def say(self, lang: Lang) -> str:
        message = format(self, lang)
        if _INTERFACE.get() == "page" and _OPTION.search(message):
            message = _for_the_page(message)
        return _OPTION.sub(partial(_spelled, lang), message)

    @property
    def en(self) -> str:
        return self.say("en")

    @property
    def zh(self) -> str:
        return self.say("zh")

    @property
    def advice(self) -> tuple[Advice, ...]:
        """The advice that it was given, or else the remedies that it names."""
        named = (Advice(name, value or None) for name, value in _REMEDY.findall(self._en))
        return self._advice or tuple(dict.fromkeys(named))

    def __format__(self, lang: str) -> str:
        return self._zh if lang == "zh" else self._en

    def __add__(self, other: "Phrase") -> "Phrase":
        advice = (*self._advice, *other._advice)
        return Phrase(f"{self:en} {other:en}", f"{self:zh}{other:zh}", *advice)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and (self._en, self._zh) == (other._en, other._zh)

    def __hash__(self) -> int:
        return hash((self._en, self._zh))

    def __repr__(self) -> str:
        return f"Phrase({self.en!r}, {self.zh!r})"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return '1 row' or '1,200 rows', for English messages."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def brief(value: float) -> str:
    """Format a figure for a message."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:z.3f}" if 0.1 <= abs(value) < 10 else f"{value:.3g}"


def quoted(text: str, most: int = 60) -> str:
    """Quote a user's text for a message, cut short and with control characters spelled out."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def listed(items: Sequence[str | int], most: int = 5) -> str:
    """List the first few of some values or row numbers."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items[:most]]
    return ", ".join(shown + ["…"] * (len(items) > most))
