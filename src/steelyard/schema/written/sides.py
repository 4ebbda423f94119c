"""The cells of a pair, which are texts whatever they hold. Saved models depend on their form."""

import polars as pl

from steelyard.io.cells import as_text, says_no_value, tidy

_NUMBER = r"^-?(?:[0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.[0-9]+)?$"
_DATE = r"^([0-9]{4})[-/.年]0?([0-9]{1,2})[-/.月]0?([0-9]{1,2})日?(?:[ T]0?0:00(?::00)?)?$"


def comparable(cells: pl.Series) -> pl.Series:
    """Blank what says nothing, and write a number or a date alike whichever program saved it."""
    text = tidy(as_text(cells))
    cell = pl.first()
    number = (
        cell.str.replace_all(",", "")
        .str.replace(r"\.0+$|(\.[0-9]*[1-9])0+$", "${1}")
        .str.replace(r"^0+([0-9])", "${1}")
    )
    is_blank = says_no_value(text) | text.str.contains(r"^[\s\p{P}]*$")
    date_or_text = cell.str.replace(_DATE, "${1}-${2}-${3}")
    written = pl.when(cell.str.contains(_NUMBER)).then(number).otherwise(date_or_text)
    return text.to_frame("cell").select(pl.when(~is_blank).then(written)).to_series()


def paired(first: pl.Series, second: pl.Series) -> pl.Series:
    """Return a pair's values."""
    return pl.DataFrame({"first": first, "second": second}).to_struct()
