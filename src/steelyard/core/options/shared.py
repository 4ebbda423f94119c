"""The options that commands share, declared once for the command line, Python and HTTP."""

from typing import Annotated, TypedDict

from steelyard.core.options.checks import CostsGiven, Kinds, MissingValues, Names, PairsGiven
from steelyard.core.options.declaring import About
from steelyard.core.recipe import BlankMeaning, DateOrder, DecimalMark, SplitScheme
from steelyard.core.values import AnyTask


class FileOptions(TypedDict, total=False):
    """How to find the table in a file."""

    encoding: Annotated[
        str | None,
        About(
            "The file's encoding, such as big5. Detected if not given.",
            "NAME",
            pattern=r"^[A-Za-z0-9_-]{1,20}$",
        ),
    ]
    sheet: Annotated[
        str | None, About("A workbook's sheet. Default: the first that holds the data.", "NAME")
    ]
    header: Annotated[
        int | None,
        About(
            "The row that holds the columns' names; 0 for none. Detected if not given.",
            "N",
        ),
    ]


class CellOptions(TypedDict, total=False):
    """How to read cells that could mean two things."""

    decimal: Annotated[DecimalMark | None, About("The decimal mark in 1,234: point or comma.")]
    dates: Annotated[
        DateOrder | None, About("How to read 01/02/2024: day-first, month-first or year-first.")
    ]
    missing: Annotated[
        MissingValues,
        About(
            "A number or word that means missing, such as -999; none for no codes. Repeatable. "
            "Detected if not given.",
            "VALUE",
        ),
    ]


class ReadOptions(FileOptions, CellOptions, total=False):
    """How to read a table."""


class AnswerOptions(TypedDict, total=False):
    """What to ask of a model besides its answers."""

    coverage: Annotated[
        float | None,
        About("Add a range, or the possible classes, that holds the truth so often: 0.9.", "P"),
    ]
    reasons: Annotated[int | None, About("Add each row's strongest reasons, in words.", "K")]
    threshold: Annotated[
        float | None, About("Of two classes: answer the positive one from here up.", "T")
    ]
    top: Annotated[
        int | None, About("Keep only the likeliest rows, or the highest amounts, in order.", "N")
    ]
    top_class: Annotated[
        str | None,
        About("The class to rank by. Default: the positive one, or each row's answer.", "LABEL"),
    ]


class PredictOptions(AnswerOptions, ReadOptions, total=False):
    """What to add to a table, and how to read it."""


class TaskOptions(TypedDict, total=False):
    """What sort of answer a column holds."""

    task: Annotated[
        AnyTask | None,
        About(
            "Inferred from the target if not given.",
            detail='It is "binary", "multiclass", "multilabel", "regression" or "extraction".',
        ),
    ]
    separator: Annotated[
        str | None, About("The mark between a cell's tags. Inferred if not given.", "MARK")
    ]


class TargetOptions(TaskOptions, total=False):
    """How to read a column of answers that is filled in."""

    blank: Annotated[
        BlankMeaning | None,
        About(
            "What a blank cell among tags means. Inferred if not given.",
            detail='It is "no-tag" or "unlabelled".',
        ),
    ]


class TruthOptions(TargetOptions, total=False):
    """How to read answers that a model is scored against."""

    positive: Annotated[
        str | None,
        About("The class to find. Default: 1, true, yes or 是, else the rarer.", "LABEL"),
    ]
    weight: Annotated[
        str | None,
        About("Each row's weight.", "COL", detail="It counts in learning and in the scores."),
    ]


class GoalOptions(TypedDict, total=False):
    """What the threshold between two classes is to achieve."""

    cost: Annotated[
        CostsGiven,
        About(
            "Find the cheapest threshold.",
            "fp=1,fn=5",
            detail='Give what each mistake costs, as in {"fp": 1, "fn": 5} or "fp=1,fn=5".',
        ),
    ]
    min_precision: Annotated[
        float | None,
        About(
            "Find the best with this precision.", "P", detail="It is the threshold that finds most."
        ),
    ]
    min_recall: Annotated[
        float | None,
        About(
            "Find the best with this recall.", "R", detail="It is the threshold that flags fewest."
        ),
    ]


class ColumnOptions(TypedDict, total=False):
    """Which columns are inputs, and of what kind."""

    drop: Annotated[Names, About("Leave a column out. Repeatable.", "COL")]
    keep: Annotated[Names, About("Use a column taken for an id or a leak.", "COL")]
    kind: Annotated[
        Kinds,
        About(
            "Read a column as number, category, text, date or id.",
            "COL=KIND",
            detail='For example, {"zip": "category"}.',
        ),
    ]
    pair: Annotated[
        PairsGiven,
        About(
            "Two columns to compare, or none. Repeatable. Inferred if not given.",
            "A,B",
            detail='Give "a,b" or ("a", "b"), a list of such pairs, or "none".',
        ),
    ]


class WeakOptions(TypedDict, total=False):
    """Labels that are not people's."""

    weak: Annotated[
        str | None,
        About(
            "A machine's labels, to learn from where the target is blank.",
            "COL",
            detail="They are never tested on, and never an input.",
        ),
    ]


class SplitOptions(TypedDict, total=False):
    """What a split keeps together or in order."""

    split: Annotated[
        SplitScheme | None,
        About(
            "auto (default) splits by subject, time or blocks where the rows need it.",
            detail='"random" never does, and "blocks" tests on blocks of neighbouring rows.',
        ),
    ]
    group: Annotated[
        str | None, About("Keep rows with the same value on one side of a split.", "COL")
    ]
    time: Annotated[
        str | None,
        About(
            "Always predict later rows from earlier.",
            "COL",
            detail='Give a column of dates or numbers, or several, as in "year + month".',
        ),
    ]


class FoldOptions(SplitOptions, total=False):
    """How the rows are divided."""

    test_share: Annotated[
        float | None,
        About(
            "Hold out this share of the rows for one test, such as 0.2.",
            "P",
            detail="By default each row of a small table is tested in turn.",
        ),
    ]
    folds: Annotated[int | None, About("Cross-validation folds. Default: 5.", "K")]


class DatasetOptions(ColumnOptions, ReadOptions, total=False):
    """How to read a table's inputs."""


class FitOptions(TruthOptions, WeakOptions, GoalOptions, FoldOptions, DatasetOptions, total=False):
    """Those of `fit`."""


class InspectOptions(TruthOptions, WeakOptions, SplitOptions, DatasetOptions, total=False):
    """Those of `inspect`."""


class SplitFileOptions(TargetOptions, FoldOptions, DatasetOptions, total=False):
    """Those of `split`."""


class FeatureOptions(TargetOptions, DatasetOptions, total=False):
    """Those of `features`."""


class SuggestOptions(TaskOptions, WeakOptions, DatasetOptions, total=False):
    """Those of `suggest`."""


class CompareOptions(TruthOptions, ReadOptions, total=False):
    """Those of `compare`."""


class ScoreOptions(GoalOptions, CompareOptions, total=False):
    """Those of `score`."""


def for_another_file(reading: ReadOptions) -> ReadOptions:
    """Return the options for a second file: written alike, but with its own sheets and titles."""
    return {**reading, "sheet": None, "header": 0 if reading.get("header") == 0 else None}
