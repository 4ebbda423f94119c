"""The winner's score under each split that matters, but was not the test's."""

from dataclasses import replace

import numpy as np

from steelyard.audit.dependence.findings import beside_the_headline
from steelyard.core.concurrency.parallel import Threads
from steelyard.evaluation.results import Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.predictions import Predictions
from steelyard.splits.schemes import as_tested, held_out
from steelyard.training.audited import Alternative, Audited
from steelyard.training.known_subjects import with_known_subjects
from steelyard.training.result import OtherSplit
from steelyard.training.selection import Selection


def other_splits(
    audited: Audited, selection: Selection, tested: Scores, threads: Threads
) -> list[OtherSplit]:
    metric, scope = selection.training.metric, selection.training.task.scope
    # The headline is named only where the audit knows all that it follows.
    headline = tested[metric.name].value if audited.is_chosen else None
    found = []
    for other in audited.alternatives:
        rows = _predictions(other, audited, selection, threads)
        scores = estimate_all(rows, scope)
        score = scores[metric.name].value
        sentence = beside_the_headline(other.scheme, audited.scheme, metric, score, headline)
        found.append(OtherSplit(len(rows), scores, sentence, other.kind, other.by))
    return found


def _predictions(
    other: Alternative, audited: Audited, selection: Selection, threads: Threads
) -> Predictions:
    """Train the winner again, and test it on the rows that the split's option would."""
    some = selection.leaks.removed_from(other.problem).sample(audited.split.search_rows)
    [fold] = held_out(some.target, other.split, some.seed)
    training = some.take(fold.training)
    model = replace(selection.found, late=None).train(training, threads)
    if subject := audited.subject:
        model = with_known_subjects(model, training, subject, selection.found)
        some = subject.added_to(some)
    test = as_tested(some.target, other.split).take(fold.validation)
    rows = some.predictions(model, test)
    if test.groups is not None and np.ptp(test.groups):
        return replace(rows, groups=test.groups)
    if other.quick_model is None:
        return rows

    def merit(predictions: Predictions) -> float:
        return float(
            np.nan_to_num(some.metric.sign * some.metric.measure(predictions), nan=-np.inf)
        )

    return max(rows, other.quick_model(), key=merit)
