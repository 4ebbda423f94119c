"""Errors that say what is wrong, where, and what to do next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import get_args

from steelyard.core.messages import Advice, Lang, Phrase, quoted, spelled_for


class SteelyardError(Exception):
    """The base of every error that Steelyard raises on purpose."""

    lang: Lang = "en"

    def __init__(self, message: Phrase, hint: Phrase | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    @property
    def in_full(self) -> Phrase:
        return self.message + self.hint if self.hint else self.message

    @property
    def advice(self) -> tuple[Advice, ...]:
        """The options that would mend it."""
        return self.in_full.advice

    def __str__(self) -> str:
        with spelled_for("python"):
            return self.in_full.say(self.lang)


class InputError(SteelyardError):
    """A problem in the user's input or call. The command line exits with 2."""


class ModelFileError(InputError):
    """A model file that is damaged, too new, or not a model file."""


class MissingPartError(InputError):
    """An extra or a model that is not installed."""


class OutputError(SteelyardError):
    """The system failed to store an output, as on a full disk."""


class ClusterError(SteelyardError):
    """A cluster failed in mid-work."""


def require_one_of(what: str, value: object, allowed: Sequence[str]) -> None:
    if value not in allowed:
        given = quoted(str(value))
        choices = ", ".join(allowed)
        raise InputError(
            Phrase(f"{what} cannot be {given}.", f"{what} 不能是 {given}。"),
            hint=Phrase(f"Choose from: {choices}.", f"可选值：{choices}。"),
        )


def not_together(one: str, other: str) -> Phrase:
    return Phrase(f"{one} and {other} cannot be used together.", f"{one} 和 {other} 不能同时使用。")


def missing_extra(extra: str, what: Phrase | None = None) -> MissingPartError:
    what = what or Phrase("This", "此功能")
    command = f'pip install ".[{extra}]"'  # cmd.exe does not remove single quotes
    return MissingPartError(
        Phrase(f"{what.en} needs the extra named {extra}.", f"{what.zh}需要安装 {extra} 扩展。"),
        hint=Phrase(
            f"In Steelyard's folder, run: {command}",
            f"请在 Steelyard 的目录中运行：{command}",
        ),
    )


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise missing_extra(extra)


@contextmanager
def speaking(lang: Lang) -> Iterator[None]:
    """Make the errors that are raised inside read in this language."""
    require_one_of("lang", lang, get_args(Lang))
    try:
        yield
    except SteelyardError as error:
        error.lang = lang
        raise
