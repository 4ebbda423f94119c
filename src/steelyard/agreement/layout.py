"""Whether a table of ratings is wide or long, and which columns are which. In doubt, it asks."""

from collections.abc import Sequence
from itertools import combinations
from math import log

import numpy as np

from steelyard.agreement.crossings import Crossing, Crossings, find_crossings
from steelyard.agreement.long_columns import (
    RATER_NAME,
    choose_label,
    item_and_rater,
    possible_labels,
)
from steelyard.agreement.rater_columns import wide_columns
from steelyard.agreement.result import RatingColumns
from steelyard.agreement.survey import Surveyed, survey
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, listed, option, quoted, remedy
from steelyard.io.table import Table, loosely
from steelyard.schema.columns import ColumnReader

_ALIKE = 0.5  # concordance; an item's number and a rater's have about none
_DENSE = 0.5  # of the grid; in a sparser one, runs are only a table sorted by one rater
# The next three are in the units of a crossing's evidence.
_SUGGESTIVE = 3.0  # a chance of one in twenty
_A_SIGN = 2.0  # a full grid, or rows in runs: about one short wide table in seven shows each
_DOUBT = 0.5  # on random tables of 4 to 10 rows, few wide ones reach it and hardly a long one fails


def find_layout(
    reader: ColumnReader,
    item: str | None,
    rater: str | None,
    label: str | None,
    columns: Sequence[str],
) -> RatingColumns:
    """Fill in the columns that were not named."""
    table = reader.table
    present = {loosely(name) for name in table.cells.columns}
    if columns and (rater or label):
        raise _incomplete()
    if not (rater or label or columns) and {"item", "rater", "label"} <= present:
        rater, label = "rater", "label"
    if rater and label and not item and "item" in present:
        item = "item"
    item, rater, label = (name and table.find(name) for name in (item, rater, label))
    raters = list(dict.fromkeys(map(table.find, columns)))
    _require_apart([*filter(None, (item, rater, label)), *raters])
    given = RatingColumns(item, rater, label, raters)
    if item and rater and label:
        return given
    found = _wide(table, given) if raters else _inferred(table, given)
    if found.column and not raters:
        reader.findings += _not_raters(table, found)
    return found


def _inferred(table: Table, given: RatingColumns) -> RatingColumns:
    columns = survey(table)
    keys = [column for column in columns if column.name != given.label]
    found = find_crossings(keys, [*filter(None, (given.item, given.rater))])
    is_long = bool(given.rater or given.label)
    if found is None or len(columns) < 3:
        if is_long:
            raise _incomplete()
        return _wide(table, given)
    labels = possible_labels(columns, found.best)
    if is_long:
        return _long(columns, found, labels, given)
    # Two columns may name an item together, as a text and a criterion do.
    if len(named := [label.name for label in labels if RATER_NAME.search(label.name)]) > 1:
        return RatingColumns(None, None, None, named)
    names_a_rater = sum(bool(RATER_NAME.search(name)) for name in found.best.names) == 1
    if found.is_sure or (names_a_rater and not named and found.best.evidence >= _SUGGESTIVE):
        return _long(columns, found, labels, given)
    question = _question(found.best, labels, item_and_rater(columns, found.best, labels), given)
    try:
        wide = _wide(table, given)
    except InputError as error:
        raise question if labels else error from None
    raters = [column for column in columns if column.name in wide.column]
    if not _share_a_scale(raters):
        return _long(columns, found, labels, given) if labels else wide
    if (names_a_rater and not named) or not _is_chance(found, raters):
        raise question
    return wide


def _wide(table: Table, given: RatingColumns) -> RatingColumns:
    item, raters = wide_columns(table, given.item, given.column)
    return RatingColumns(item, None, None, raters)


def _long(
    columns: Sequence[Surveyed], found: Crossings, labels: list[Surveyed], given: RatingColumns
) -> RatingColumns:
    crossing = found.best
    if given.label:
        labels = [column for column in columns if column.name == given.label]
    roles: tuple[Surveyed, Surveyed] | None = crossing.first, crossing.second
    if given.item == crossing.second.name or given.rater == crossing.first.name:
        roles = crossing.second, crossing.first
    elif not (given.item or given.rater):
        roles = item_and_rater(columns, crossing, labels)
    if found.has_rival or not roles or not (label := choose_label(labels, *roles)):
        raise _question(crossing, labels, roles, given)
    return RatingColumns(roles[0].name, roles[1].name, label.name, [])


def _share_a_scale(raters: Sequence[Surveyed]) -> bool:
    words = [
        {label.casefold() for label in rater.labels} for rater in raters if rater.numbers is None
    ]
    return len(raters) - len(words) > 1 or any(a & b for a, b in combinations(words, 2))


def _is_chance(found: Crossings, raters: Sequence[Surveyed]) -> bool:
    """Return whether a short wide table explains a crossing whose evidence is slight."""
    crossing = found.best
    own = [rater for rater in raters if rater.name in crossing.names]
    if len(own) == 2 and _concordance(*own) >= _ALIKE:
        return True
    is_full = crossing.filled_share >= 1
    # No rater or item is called by a word that is also a rating.
    if any(surveyed.numbers is None for surveyed in own) and (len(raters) > 2 or not is_full):
        return True
    signs = is_full + (crossing.is_in_runs and crossing.filled_share >= _DENSE)
    # A long table would need a second criterion, and a third, to fill more columns alike.
    spare = max(len(raters) - len(own) - 1, 0) if own else 0
    return crossing.evidence + _A_SIGN * signs - log(found.tried) - spare < _DOUBT


def _concordance(a: Surveyed, b: Surveyed) -> float:
    """Return Lin's concordance of numbers, or the share of words that are the same."""
    both = (a.codes >= 0) & (b.codes >= 0)
    if a.numbers is None or b.numbers is None:
        ours, theirs = (np.array(surveyed.labels)[surveyed.codes[both]] for surveyed in (a, b))
        return float(np.mean(ours == theirs)) if both.any() else 0.0
    x, y = (ratings[np.isfinite(a.numbers + b.numbers)] for ratings in (a.numbers, b.numbers))
    by_chance = x.var() + y.var() + (x.mean() - y.mean()) ** 2 if len(x) else 0
    return float(1 - np.mean((x - y) ** 2) / by_chance) if by_chance else 0.0


def _question(
    crossing: Crossing,
    labels: Sequence[Surveyed],
    roles: tuple[Surveyed, Surveyed] | None,
    given: RatingColumns,
) -> InputError:
    item, rater = (role.name for role in roles or (crossing.first, crossing.second))
    names = [label.name for label in labels]
    problem = Phrase(
        f"Cannot tell which columns are which. Each pair of {quoted(item)} and {quoted(rater)} "
        "has about one row, as in a long table.",
        f"无法判断各列的作用。{quoted(item)} 与 {quoted(rater)} 的每种组合约有一行，像是一张长表。",
    )
    if len(names) > 1:
        problem += Phrase(
            f"The ratings could be any of {listed(names)}.",
            f"评分可能是 {listed(names)} 中的一列。",
        )
    label = option("label", quoted(names[0]) if len(names) == 1 else "COL")
    options = f"{option('item', quoted(item))} {option('rater', quoted(rater))} {label}"
    hint = Phrase(
        f"If it is one, name the item, the rater and the rating, as in {options}.",
        f"如果是长表，请指明条目、评分者和评分所在的列，例如 {options}。",
        *map(Advice, ("item", "rater", "label", "column")),
    )
    if not (given.rater or given.label):
        hint += Phrase(
            f"If each rater has a column, name those with {option('column')}.",
            f"如果每位评分者各占一列，请用 {option('column')} 指定。",
        )
    return InputError(problem, hint)


def _incomplete() -> InputError:
    return InputError(
        Phrase(
            f"A long table takes {remedy('item')}, {remedy('rater')} and {remedy('label')} "
            f"together; a wide one takes {remedy('column')}.",
            f"长表需要同时给出 {remedy('item')}、{remedy('rater')} 和 {remedy('label')}；"
            f"宽表则使用 {remedy('column')}。",
        )
    )


def _require_apart(names: Sequence[str]) -> None:
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(
            Phrase(
                f"Column {quoted(twice)} was given two roles.",
                f"{quoted(twice)} 列被指定了两种作用。",
            ),
            hint=Phrase(
                "The item, the rater and the ratings each need a column of their own.",
                "条目、评分者和评分应各占不同的列。",
            ),
        )


def _not_raters(table: Table, found: RatingColumns) -> list[Finding]:
    skipped = [name for name in table.cells.columns if name not in (found.item, *found.column)]
    message = Phrase(
        f"Not taken as raters: {listed(skipped)}. {remedy('column')} names the raters.",
        f"未被当作评分者的列：{listed(skipped)}。可用 {remedy('column')} 指定评分者。",
    )
    return [Finding("not-raters", message, tuple(skipped))] if skipped else []
