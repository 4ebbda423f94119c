"""Whether more labelled rows would help."""

import numpy as np

from steelyard.audit.evidence import ENOUGH, MOST_TRIED, NEGLIGIBLE
from steelyard.core.arrays import concatenated
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.search.results import CurvePoint
from steelyard.search.space.candidates import Candidate
from steelyard.search.winner import SearchResult

_SHARES = (0.125, 0.25, 0.5)  # doublings, which together cost less than one more fit
_ROWS_SCORED = 600  # enough to tell the points apart
# More labels are said to help when halving them costs this many standard errors. That is few,
# since it is advice and no warning.
_BEYOND_LUCK = 1.5


def _stand_in(found: SearchResult) -> Candidate:
    """Return the quickest of a blend's best members. The whole blend would cost another search."""
    losses = {candidate: member.validation.loss for candidate, member in found.members.items()}
    good = [loss for loss in losses if losses[loss] <= (1 + NEGLIGIBLE) * min(losses.values())]
    return min(
        good,
        key=lambda candidate: candidate.learner.cost(
            found.problem.size(candidate.spec), candidate.settings
        ),
    )


def learning_curve(found: SearchResult, threads: Threads) -> tuple[list[CurvePoint], list[Finding]]:
    """Train on parts of the last folds' training rows, and score each model on the same rows."""
    found = found.alone(stand_in := _stand_in(found))
    if stand_in.learner.is_costly:  # each point would take minutes
        return [], []
    problem, finished = found.problem, found.folds[: found.winner.folds]
    folds = finished[-_ROWS_SCORED // len(finished[-1].validation) :][-MOST_TRIED:]
    scored = sum(len(fold.validation) for fold in folds)
    full = found.out_of_fold.take(np.arange(len(found.validated))[-scored:])
    size = int(np.mean([len(fold.training) for fold in folds]))
    shares = [share for share in _SHARES if share * size >= max(problem.task.outputs, ENOUGH)]

    def with_share(share: float) -> Predictions:
        parts = []
        for fold in folds:
            shuffled = np.random.default_rng(problem.seed).permutation(fold.training)
            model = found.train(problem.take(np.sort(shuffled[: int(share * len(shuffled))])))
            parts.append(problem.predictions(model, problem.target.take(fold.validation)))
        return concatenated(parts, ("truth", "predicted", "proba", "weights"))

    answers = [*threads.map(with_share, shares), full]
    scores = [problem.metric.measure(answer) for answer in answers]
    if not shares or not np.isfinite(scores).all():
        return [], []
    points = list(map(CurvePoint, [int(share * size) for share in [*shares, 1]], scores))
    loss = METRICS[problem.task.squared_loss]
    half, whole = loss.measure(answers[-2]), loss.measure(full)
    if half - whole > max(_BEYOND_LUCK * paired_error(loss, answers[-2], full), NEGLIGIBLE * whole):
        message = Phrase(
            "More labels would probably help: the model is clearly worse with half of these.",
            "更多的标注多半会有帮助：只用现有的一半时，模型明显更差。",
        )
        return points, [Finding("more-labels-help", message)]
    message = Phrase(
        "With half of these labels the model is not clearly worse, so better columns may help "
        "more than more rows.",
        "只用现有的一半标注时，模型并没有明显变差；改进各列也许比增加行数更有用。",
    )
    return points, [Finding("learning-flat", message)]
