"""Lists, arrays and series of any library, as checked predictions and ratings."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, quoted, remedy
from steelyard.core.spellings import as_label, folded, match_spellings, merge_spellings
from steelyard.core.tasks import Binary, Multiclass, Task
from steelyard.metrics.checks import Place, default_positive
from steelyard.metrics.inputs.class_columns import labels_of_columns
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.raters.agreement import Level, Ratings

ArrayLike: TypeAlias = Any

# Whole numbers below this are counted in a small table, which is quicker than hashing them.
_SMALL_LABELS = 1000


def as_arrays(**named: ArrayLike) -> list[Targets]:
    """Return the arguments as arrays, which must be of one length and not empty."""
    arrays = {
        # Left to itself, NumPy would turn a NaN among strings into the label "nan".
        name: np.array(values, dtype=object)
        if _has_strings(values)
        else np.atleast_1d(np.asarray(values))
        for name, values in named.items()
    }
    (first, head), *others = arrays.items()
    for name, array in others:
        if len(array) != len(head):
            row = min(len(array), len(head)) + 1
            raise InputError(
                Phrase(
                    f"{first} has {len(head):,} rows and {name} has {len(array):,}: "
                    f"row {row} has no partner.",
                    f"{first} 有 {len(head):,} 行，{name} 有 {len(array):,} 行："
                    f"第 {row} 行无法配对。",
                )
            )
    if not len(head):
        raise InputError(Phrase(f"{first} has no rows.", f"{first} 没有任何行。"))
    return [array[:, 0] if array.shape[1:] == (1,) else array for array in arrays.values()]


def _has_strings(values: ArrayLike) -> bool:
    return isinstance(values, list | tuple) and any(isinstance(value, str) for value in values)


def as_numbers(name: str, values: Targets) -> Floats:
    if values.dtype.kind not in "biuf":
        values = np.vectorize(_number_or_nan, otypes=[np.float64])(values)
    return Place(name).finite(values.astype(np.float64, copy=False))


def _number_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def spelled(label: Any) -> str | None:
    """Return a label's text, or None for a blank. 1, 1.0, "1" and True are one label."""
    text = str(int(label) if isinstance(label, bool | np.bool_) else label)
    if not isinstance(label, str) and text in ("None", "nan", "<NA>", "NaT"):
        return None
    return as_label(text)


def _distinct(values: Targets) -> tuple[list[str | None], Ints]:
    if values.dtype.kind in "biu" and values.min() >= 0 and values.max() < _SMALL_LABELS:
        codes = values.astype(np.int64, copy=False)
        used = np.bincount(codes) > 0
        return [str(n) for n in np.flatnonzero(used)], (used.cumsum() - 1)[codes]
    if values.dtype.kind == "f":
        distinct, codes = np.unique(values, return_inverse=True)
        return [spelled(label) for label in distinct], codes
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(value, len(places)) for value in values.tolist()])
    return [spelled(place) for place in places], codes


def _one_label_a_row(values: Targets) -> Targets:
    if values.ndim != 1:
        raise InputError(Phrase("Expected one label for each row.", "每一行应当只有一个类别。"))
    return values


def number_groups(groups: Targets) -> Ints:
    """Return each row's group. Groups are names, so that ab and AB are two."""
    distinct, codes = _distinct(_one_label_a_row(groups))
    names = _in_order(filter(None, distinct))
    return _numbered("groups", distinct, codes, names, {n: n for n in names}, allow_blanks=False)


def number_labels(
    labels: ArrayLike = None, *, of_raters: bool = False, **named: Targets
) -> tuple[list[str], list[Ints]]:
    """Return the labels in order (by value, if all are numbers), and each array's codes.

    As in a file, the truth comes first and settles the spellings, while raters settle them
    together. Only raters may leave blanks.
    """
    found = {name: _distinct(_one_label_a_row(values)) for name, values in named.items()}
    classes = [] if labels is None else [spelled(label) or "" for label in labels]
    meanings: dict[str, str] = {}
    for arrays in [[*found.values()]] if of_raters else ([entry] for entry in found.values()):
        new = [
            label for distinct, _ in arrays for label in distinct if label and label not in meanings
        ]
        places = zip(new, match_spellings(new, classes), strict=True)
        meanings |= {label: classes[at] for label, at in places if at >= 0}
        if labels is None:
            meanings |= _usual_spellings(set(new) - meanings.keys(), arrays)
            classes = _in_order(meanings.values())
    return classes, [
        _numbered(name, *entry, classes, meanings, allow_blanks=of_raters)
        for name, entry in found.items()
    ]


def _in_order(labels: Iterable[str]) -> list[str]:
    used = sorted(set(labels))
    return used if scale_of(used) is None else sorted(used, key=float)


def _usual_spellings(
    labels: set[str], arrays: list[tuple[list[str | None], Ints]]
) -> dict[str, str]:
    usual = {label: label for label in labels}
    if len(set(map(folded, labels))) == len(labels):
        return usual  # as with numbers, whose rows then need not be counted
    rows = Counter[str]()
    for distinct, codes in arrays:
        for spelling, count in zip(distinct, np.bincount(codes).tolist(), strict=True):
            if spelling in labels:
                rows[spelling] += count
    return usual | merge_spellings(rows)


def _numbered(
    name: str,
    distinct: list[str | None],
    codes: Ints,
    classes: list[str],
    meanings: dict[str, str],
    *,
    allow_blanks: bool,
) -> Ints:
    place = {label: at for at, label in enumerate(classes)}
    places = [-1 if e is None else place[meanings[e]] if e in meanings else -2 for e in distinct]
    numbered = np.array(places)[codes]
    if -1 in places and not allow_blanks:
        Place(name).refuse(numbered == -1, Phrase("is blank", "为空"))
    if -2 in places:
        unknown = numbered == -2
        refuse_unknown(Place(name), unknown, distinct[codes[unknown.argmax()]] or "", classes)
    return numbered


def _place_of(label: Any, classes: list[str]) -> int:
    return match_spellings([spelled(label) or ""], classes)[0]


def refuse_unknown(
    place: Place, unknown: np.ndarray, label: str, classes: list[str], hint: Phrase | None = None
) -> None:
    known = Phrase(f"The labels are {listed(classes, 8)}.", f"已知的类别是 {listed(classes, 8)}。")
    problem = Phrase(f"has the unknown label {quoted(label)}", f"含有未知的类别 {quoted(label)}")
    place.refuse(unknown, problem, known + hint if hint else known)


def scale_of(labels: list[str]) -> Floats | None:
    """Return the labels as numbers, or None unless all of them are."""
    numbers = np.array([_number_or_nan(label) for label in labels])
    return numbers if np.isfinite(numbers).all() else None


def _task(classes: list[str], truth: Ints, positive: Any, scale: Floats | None = None) -> Task:
    if positive is not None and (len(classes) != 2 or _place_of(positive, classes) < 0):
        raise InputError(
            Phrase(
                f"positive={positive!r} must be one of two classes; there are {listed(classes)}.",
                f"positive={positive!r} 必须是两个类别之一；现有类别是 {listed(classes)}。",
            )
        )
    if len(classes) != 2:
        return Multiclass(tuple(classes), scale=scale)
    if positive is None:
        positive = classes[default_positive(classes, np.bincount(truth, minlength=2))]
    return Binary(tuple(classes), _place_of(positive, classes), scale)


def _named_classes(prediction: ArrayLike, classes: list[str]) -> list[str | None]:
    """Return, for each column, the class that its name stands for, if any."""
    names = getattr(prediction, "columns", None)
    if names is None:
        names = [name] if isinstance(name := getattr(prediction, "name", None), str) else []
    elif list(names) == list(range(len(names))):
        names = []  # pandas' numbering of unnamed columns
    labels = labels_of_columns([str(name) for name in names], classes)
    places = (_place_of(label, classes) for label in labels)
    return [classes[at] if at >= 0 else None for at in places]


def ordered_scale(labels: list[str]) -> Floats:
    """Numbers in order keep their distances; any other labels are a step apart."""
    numbers = scale_of(labels)
    in_order = numbers is not None and abs(np.sign(np.diff(numbers)).sum()) == len(labels) - 1
    return numbers if in_order and numbers is not None else np.arange(float(len(labels)))


def of_labels(truth: ArrayLike, prediction: ArrayLike, positive: Any, labels: Any) -> Predictions:
    truth, prediction = as_arrays(truth=truth, prediction=prediction)
    classes, (actual, predicted) = number_labels(labels, truth=truth, prediction=prediction)
    if labels is None:
        _refuse_other_kind(classes, actual, predicted)
    scale = scale_of(classes) if labels is None else ordered_scale(classes)
    if len(classes) == 1:
        (classes, positive) = _with_a_second(classes[0], positive)
        scale = np.arange(2.0)
    return Predictions(_task(classes, actual, positive, scale), actual, predicted)


def _refuse_other_kind(classes: list[str], actual: Ints, predicted: Ints) -> None:
    """A class that the truth lacks may be predicted, but not a fraction or a number for a word."""

    def kind(label: str) -> str:
        number = _number_or_nan(label)
        return "word" if not np.isfinite(number) else "whole" if number % 1 == 0 else "fraction"

    known = [classes[at] for at in np.flatnonzero(np.bincount(actual))]
    kinds = {kind(label) for label in known}
    unknown = np.array([kind(label) not in kinds for label in classes])[predicted]
    refuse_unknown(Place("prediction"), unknown, classes[predicted[unknown.argmax()]], known)


def _with_a_second(only: str, positive: Any) -> tuple[list[str], Any]:
    """Return (classes, positive). A lone class is one of two, of which the other did not occur."""
    wanted = spelled(positive)
    classes = [only, wanted if wanted and _place_of(wanted, [only]) < 0 else f"not {only}"]
    is_negative = only.casefold() in ("0", "-1", "false", "no", "否")
    return classes, classes[is_negative] if positive is None else positive


def of_scores(
    truth: ArrayLike, scores: ArrayLike, positive: Any, labels: Any, *, probabilities: bool
) -> Predictions:
    """One column is the positive class's. Several match the classes by name, else in order."""
    given = scores
    truth, scores = as_arrays(truth=truth, prediction=scores)
    scores = as_numbers("prediction", scores)
    if probabilities:
        scores = Place("prediction").probabilities(scores)
    classes, (actual,) = number_labels(labels, truth=truth)
    owners = _named_classes(given, classes)
    if scores.ndim == 2 and any(owners):
        # A column may be that of a class which these rows happen to lack.
        named = [owner or f"column {at + 1}" for at, owner in enumerate(owners)]
        classes, (actual,) = number_labels(named, truth=truth)
    elif scores.ndim == 1:
        positive = owners[0] if positive is None and owners else positive
        if len(classes) == 1:
            classes, positive = _with_a_second(classes[0], positive)
    if len(classes) != (2 if scores.ndim == 1 else scores.shape[1]):
        raise InputError(
            Phrase(
                f"The prediction's columns do not match the classes {listed(classes)}.",
                f"预测的各列与类别 {listed(classes)} 不匹配。",
            ),
            hint=Phrase(
                "Give a column a class, and name them in labels=.", "请用 labels= 指明各列。"
            ),
        )
    task = _task(classes, actual, positive)
    if scores.ndim == 1:
        own = classes.index(owners[0]) if probabilities and owners and owners[0] else task.positive
        scores = both_classes(scores, own or 0, probabilities=probabilities)
    proba, raw = (scores, None) if probabilities else (None, scores)
    return Predictions(task, actual, None, proba, raw)


def both_classes(scores: Floats, scored_class: int, *, probabilities: bool) -> Floats:
    """Return one class's scores beside their mirror, which serves for the other class."""
    mirror = float(probabilities) - scores
    return np.array([mirror, scores] if scored_class else [scores, mirror]).T


def of_table(table: ArrayLike, level: Level, labels: Any) -> Ratings:
    """Read a table with a row for each item and a column for each rater."""
    cells = np.array(table, dtype=object) if isinstance(table, list) else np.asarray(table)
    if cells.ndim != 2 or min(cells.shape) < 1:
        raise InputError(
            Phrase(
                "Expected a row an item and a column a rater.", "应当每行一个条目、每列一位评分者。"
            )
        )
    columns = {f"column {at + 1}": column for at, column in enumerate(cells.T)}
    classes, numbered = number_labels(labels, of_raters=True, **columns)
    item, rater = np.nonzero((codes := np.column_stack(numbered)) >= 0)
    scale = scale_of(classes) if labels is None else ordered_scale(classes)
    if level != "nominal" and scale is None:
        raise needs_order()
    if not len(item) or np.bincount(item).max() < 2:
        raise no_overlap()
    items = np.unique(item, return_inverse=True)[1]
    return Ratings(items, rater, codes[item, rater], len(classes), scale, level)


def needs_order() -> InputError:
    return InputError(
        Phrase("These labels are words, which have no order.", "这些类别是文字，本身没有顺序。"),
        hint=Phrase(
            f"List them from lowest to highest with {remedy('order')}, or with labels= for arrays.",
            f"请用 {remedy('order')}（数组则用 labels=）从低到高列出。",
        ),
    )


def no_overlap() -> InputError:
    return InputError(
        Phrase("No item has ratings from two raters.", "没有任何条目得到两位评分者的评分。"),
        hint=Phrase(
            "Agreement needs raters to share items.", "评分者须评过相同的条目，才能计算一致性。"
        ),
    )
