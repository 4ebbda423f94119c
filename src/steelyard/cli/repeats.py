"""Refusing an option that takes one value and was given two, of which Typer would keep the last."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from steelyard.core.errors import InputError, not_together
from steelyard.core.messages import Phrase, listed


class StrictCommand(TyperCommand):
    """The class of every command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self._all_values(ctx, list(args))
        # The ordinary parse comes first, so that --help and its own errors do too.
        rest = super().parse_args(ctx, args)
        for param in self.params:
            if isinstance(param, TyperOption) and not param.multiple:
                values = list(dict.fromkeys(given.get(param.name or "", ())))
                if len(values) > 1:
                    error = _repeated(param, values)
                    error.lang = ctx.params.get("lang", "en")
                    raise error
        return rest

    def _all_values(self, ctx: Any, args: list[str]) -> dict[str, Any]:
        """Parse as if every option could be repeated."""
        twin = copy(self)
        twin.params = [copy(param) for param in self.params]
        for parameter in twin.params:
            parameter.multiple = True
        return twin.make_parser(ctx).parse_args(args)[0]


def _repeated(option: TyperOption, values: list[str]) -> InputError:
    name = option.opts[0]
    if option.secondary_opts:
        problem = not_together(name, option.secondary_opts[0])
    else:
        problem = Phrase(
            f"{name} takes one value, and was given {listed(values)}.",
            f"{name} 只能有一个值，却给出了 {listed(values)}。",
        )
    return InputError(problem, Phrase("Give one of them.", "请只保留一个。"))
