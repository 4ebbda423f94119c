"""Tags as a caller passes them: a matrix of 0 and 1, or a collection of tags for each row."""

from typing import Any

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Multilabel
from steelyard.metrics.checks import Place
from steelyard.metrics.predictions import Predictions


def _plain(given: Any) -> Any:
    return given.toarray() if hasattr(given, "toarray") else given


def _is_matrix(given: Any) -> bool:
    is_flat = isinstance(given, list) and all(map(np.isscalar, given[:1]))
    if is_flat or len(getattr(given, "shape", ())) == 1:
        return False
    try:
        matrix = np.asarray(_plain(given), dtype=np.float64)
    except (ValueError, TypeError):
        return False
    shape = matrix.shape
    return len(shape) == 2 and shape[1] > 1 and bool(np.isin(matrix, (0, 1)).all())


def _is_collections(given: Any) -> bool:
    if len(getattr(given, "shape", ())) > 1 or not hasattr(given, "__len__") or not len(given):
        return False
    first = next(iter(given))
    if isinstance(first, str) or not hasattr(first, "__len__"):
        return False
    return isinstance(first, set | frozenset) or any(len(argument) != 1 for argument in given)


def holds_tags(given: Any) -> bool:
    return _is_matrix(given) or _is_collections(given)


def tag_matrices(*given: Any) -> tuple[list[Any], list[Bools]]:
    """Return the tags, which for a matrix are its columns, and each argument's matrix."""
    are_matrices = [*map(_is_matrix, given)]
    collections = [
        argument for argument, is_matrix in zip(given, are_matrices, strict=True) if not is_matrix
    ]
    if any(len(getattr(collection, "shape", ())) > 1 for collection in collections):
        raise _unlike()
    try:
        sets = [
            [{r} if isinstance(r, str) else set(r) for r in collection]
            for collection in collections
        ]
        tags = sorted({tag for row_tags in sets for row in row_tags for tag in row})
    except TypeError as error:
        raise _unlike() from error
    if any(are_matrices):
        matrix = given[are_matrices.index(True)]
        columns = list(getattr(matrix, "columns", range(np.shape(matrix)[1])))
        # A bare matrix has the tags that it is set against in their sorted order, or numbers them.
        if not {*tags} <= {*columns} and (hasattr(matrix, "columns") or len(tags) != len(columns)):
            raise _unlike()
        tags = columns if {*tags} <= {*columns} else tags
    own = iter(_marked(sets, tags))
    pairs = zip(given, are_matrices, strict=True)
    return tags, [
        _in_order(argument, tags) > 0 if is_matrix else next(own) for argument, is_matrix in pairs
    ]


def _in_order(matrix: Any, tags: list[Any]) -> Floats:
    """Return a matrix's numbers. Columns that are named after the tags are matched by name."""
    values = np.asarray(_plain(matrix), dtype=np.float64)
    names = list(getattr(matrix, "columns", ()))
    return values[:, [*map(names.index, tags)]] if {*names} == {*tags} else values


def _marked(sets: list[list[set[Any]]], tags: list[Any]) -> list[Bools]:
    places = {tag: at for at, tag in enumerate(tags)}
    matrices = []
    for row_tags in sets:
        matrices.append(np.zeros((len(row_tags), len(tags)), dtype=bool))
        rows = np.repeat(np.arange(len(row_tags)), [*map(len, row_tags)])
        matrices[-1][rows, [places[tag] for row in row_tags for tag in row]] = True
    return matrices


def of_tags(truth: Any, prediction: Any, *, ranked: bool, probabilities: bool) -> Predictions:
    """`ranked` predictions are a matrix of scores, with a column for each tag in sorted order."""
    tags, matrices = tag_matrices(truth) if ranked else tag_matrices(truth, prediction)
    answers = _in_order(prediction, tags) if ranked else matrices[1]
    if answers.shape != matrices[0].shape or not answers.size:
        raise _unlike()
    task = Multilabel(tuple(map(str, tags)))
    if not ranked:
        return Predictions(task, matrices[0], answers)
    scores = Place("prediction").finite(answers.astype(np.float64))
    if not probabilities:
        return Predictions(task, matrices[0], None, scores=scores)
    proba = np.column_stack([*map(Place("prediction").probabilities, scores.T)])
    return Predictions(task, matrices[0], None, proba)


def _unlike() -> InputError:
    return InputError(
        Phrase(
            "The truth and the prediction must have the same rows and tags.",
            "真实值和预测的行数、标签必须一致。",
        ),
        hint=Phrase(
            "Give two matrices of one shape, or a set of tags for each row of both.",
            "请给出两个形状相同的矩阵，或者为两者的每一行各给出一组标签。",
        ),
    )
