"""Whether one column carries most of the model.

Many honest tables have one strong column, so this is a question in the verdict and no warning.
"""

from collections.abc import Callable, Collection, Mapping

from steelyard.audit.checks import DOMINANT_COLUMN, CheckResult, ran, skipped
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, option, quoted
from steelyard.metrics.predictions import Predictions
from steelyard.search.problem import Problem

# Shuffling a column also hurts when others could stand in for it. So the column must account for
# this share of the variation that a model explains, even after retraining without it.
_IRREPLACEABLE = 1 / 3
_OF_THE_LEAD = 0.25  # over guessing; a smaller fall in the score shown would belie the message
_FAR_AHEAD = 2  # times the next column's loss; of two equal columns, one leads a little by luck


def check_dominance(
    training: Problem,
    losses: Mapping[str, float],
    tested: Predictions,
    lead: float,
    quick_model: Callable[[Collection[str]], Predictions],
    settled: Collection[str],
) -> CheckResult:
    """Look at the column whose shuffling loses more than all the others' together.

    `quick_model` predicts the test rows without some columns. The `settled` ones have been asked
    about already, or vouched for.
    """
    if not losses or (whole := _explained(tested)) <= 0:
        return skipped(DOMINANT_COLUMN)
    top = max(sorted(losses), key=losses.__getitem__)
    passed = ran(DOMINANT_COLUMN, [], len(tested), losses)
    others = [max(loss, 0) for name, loss in losses.items() if name != top]
    if losses[top] <= max(sum(others), _FAR_AHEAD * max(others, default=0)):
        return passed
    # A table's only text, or a pair, is what the model is for.
    texts = [column.name for column in training.columns if column.kind == "text"]
    pairs = [column.name for column in training.columns if column.of]
    if top in {*settled, *pairs} or texts == [top]:
        return skipped(DOMINANT_COLUMN)
    without = quick_model([top])
    metric = training.metric
    before, after = metric.measure(tested), metric.measure(without)
    if not metric.sign * (before - after) >= _OF_THE_LEAD * lead:
        return passed
    if (left := _explained(without)) > (1 - _IRREPLACEABLE) * whole:
        return passed
    # The quick model may fall short of the tuned one whichever columns it has.
    if left > (1 - _IRREPLACEABLE) * _explained(quick_model([])):
        return passed
    name = quoted(top)
    title = metric.title
    drop = option("drop")
    high, low = brief(before), brief(after)
    message = Phrase(
        f"{name} carries most of the model: {title.en} is {high} with it and about {low} "
        f"without. Is it known before the answer is? If not, leave it out ({drop}).",
        f"模型主要依靠 {name}：有它时{title.zh} 为 {high}，没有它时约为 {low}。"
        f"它在答案揭晓之前就已知吗？如果不是，请将其去除（{drop}）。",
        Advice("drop", (top,)),
    )
    return ran(DOMINANT_COLUMN, [Finding(DOMINANT_COLUMN, message, (top,))], len(tested), losses)


def _explained(rows: Predictions) -> float:
    """Return R² or, for classes, the same share of the Brier score (its skill score)."""
    task = rows.task
    truth = task.encode(rows.truth)
    expected = rows.probabilities if task.classes else rows.answers[:, None]
    spread = ((truth - truth.mean(axis=0)) ** 2).sum()
    return float(1 - ((truth - expected) ** 2).sum() / spread) if spread else 0.0
