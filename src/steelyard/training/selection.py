"""Choosing a model on training rows alone, and training it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from time import monotonic

from msgspec import structs

from steelyard.audit.leaks import Leaks, find_leaks
from steelyard.core.messages import Phrase
from steelyard.core.parallel import THIS_THREAD, local_threads
from steelyard.core.recipe import Recipe
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.model.ranges import Ranges
from steelyard.schema.target import Target
from steelyard.search.effort import EFFORTS
from steelyard.search.problem import Problem
from steelyard.search.ranges import learn_ranges
from steelyard.search.scheduler import Resources
from steelyard.search.selection import search
from steelyard.search.winner import SearchResult
from steelyard.training.dataset import Dataset
from steelyard.training.finishing import finished_model
from steelyard.training.holdout import Holdout
from steelyard.training.known_subjects import SubjectColumn, with_known_subjects
from steelyard.training.sureness import RowOutcomes

_MOST_SHARES = (
    4  # of the best effort's work, so that each search still has more than a standard one
)


@dataclass(frozen=True)
class Selection:
    """The training rows without their leaks, and what the search found on them."""

    leaks: Leaks
    training: Problem
    found: SearchResult


def select(
    problem: Problem, recipe: Recipe, resources: Resources, searches: int = 1, shares: int = 1
) -> Selection:
    """Leave out the leaks and search, as one of so many `searches` that share the effort.

    It takes one of so many equal `shares` of the time that is left.
    """
    now = monotonic()
    resources = replace(resources, deadline=now + (resources.deadline - now) / shares)
    resources.progress(Phrase("Looking for leaks", "查找泄露"), 0, 0)
    leaks = find_leaks(problem.unweighted, recipe.keep, resources.threads)
    training = leaks.removed_from(problem)
    share = 1 / min(searches, _MOST_SHARES) if EFFORTS[recipe.effort].nests else 1
    return Selection(leaks, training, search(training, recipe, resources, share))


def nested_predictions(
    holdout: Holdout, recipe: Recipe, resources: Resources
) -> tuple[Predictions, RowOutcomes]:
    """Predict each outer fold by a search of its own, leaving time for a last one on all rows."""
    searches_left, outcomes = count(len(holdout.pairs) + 1, -1), []

    def predict(problem: Problem, test: Target) -> Predictions:
        selection = select(
            problem, recipe, resources, len(holdout.pairs) + 1, shares := next(searches_left)
        )
        seconds = (resources.deadline - monotonic()) / shares
        model = selection.found.train(
            selection.training, resources.threads, seconds, averaging=True
        )
        model = structs.replace(model, ranges=_ranges(selection.found, recipe, resources))
        answers = problem.predictions(model, test)
        outcomes.append(RowOutcomes.of(model, selection.found, problem, test, answers))
        return answers

    return holdout.predictions(predict), RowOutcomes.joined(outcomes)


def tested_predictions(
    holdout: Holdout, selection: Selection, model: Model
) -> tuple[Predictions, RowOutcomes]:
    answers = holdout.predictions(lambda problem, test: problem.predictions(model, test))
    return answers, RowOutcomes.of(model, selection.found, holdout.whole, holdout.test, answers)


def _ranges(found: SearchResult, recipe: Recipe, resources: Resources) -> Ranges:
    is_thorough = EFFORTS[recipe.effort].runs_every_fold and monotonic() < resources.deadline
    return learn_ranges(found, resources.threads if is_thorough else None)


def train_winner(
    selection: Selection,
    refit_on: Problem | None,
    dataset: Dataset,
    subject: SubjectColumn | None,
    resources: Resources,
    *,
    at_once: bool,
    nested: bool,
) -> tuple[Model, Model]:
    """Return the model to test and the one to save, which are the same unless it is refitted."""
    resources.progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
    final = selection.training if refit_on is None else selection.leaks.removed_from(refit_on)
    members = resources.threads if at_once else THIS_THREAD
    seconds = (resources.deadline - monotonic()) / (1 if refit_on is None else 2)
    with local_threads(2 if at_once else 1) as models:
        train = partial(models.submit, selection.found.train, threads=members, seconds=seconds)
        first = train(selection.training, averaging=not nested)
        saved, tested = (first if refit_on is None else train(final)).result(), first.result()
    ranges = _ranges(selection.found, dataset.recipe, resources)
    saved = finished_model(saved, dataset, final, selection.found, ranges)
    if subject:
        saved = with_known_subjects(saved, final, subject, selection.found)
    return structs.replace(tested, profiles=saved.profiles, ranges=ranges), saved
