"""Choosing a model and training it, and the models that predict the test rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from msgspec import structs

from steelyard.audit.leaks import Leaks, find_leaks
from steelyard.core.concurrency.parallel import THIS_THREAD, local_threads
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Recipe
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.ranges import learn_ranges
from steelyard.search.running.scheduler import Resources
from steelyard.search.selection import search
from steelyard.search.space.effort import EFFORTS
from steelyard.search.trends import with_trends
from steelyard.search.winner import Blind, SearchResult
from steelyard.training.coverage import RowOutcomes
from steelyard.training.finishing import finished_model
from steelyard.training.holdout import SEARCHES_TO_TEST_ALL, Holdout
from steelyard.training.known_subjects import SubjectColumn, with_known_subjects
from steelyard.training.setup.dataset import Dataset

_MOST_SHARES = 4  # of the best effort's work, so that each search has more than a standard one


@dataclass(frozen=True)
class Selection:
    """The training rows without their leaks, and what the search found on them."""

    leaks: Leaks
    training: Problem
    found: SearchResult


def select(holdout: Holdout, recipe: Recipe, resources: Resources) -> Selection:
    """Choose the model to be saved, and leave the test its share of the time."""
    shares = SEARCHES_TO_TEST_ALL if holdout.shared_folds else holdout.searches
    return _select(holdout, holdout.searched, recipe, resources, shares)


def _select(
    holdout: Holdout, problem: Problem, recipe: Recipe, resources: Resources, shares: float
) -> Selection:
    """Leave out the leaks and search, in one of so many `shares` of the time that is left."""
    now = monotonic()
    resources = replace(resources, deadline=now + (resources.deadline - now) / shares)
    resources.progress(Phrase("Looking for leaks", "查找泄露"), 0, 0)
    leaks = find_leaks(problem.unweighted, recipe.keep, resources.threads)
    training = leaks.removed_from(problem)
    work = 1 / min(holdout.searches, _MOST_SHARES) if recipe.effort == "best" else 1
    found = search(training, recipe, resources, work, holdout.shared_folds)
    return Selection(leaks, training, found)


def tested_predictions(
    holdout: Holdout, selection: Selection, winner: Model, recipe: Recipe, resources: Resources
) -> tuple[Predictions, RowOutcomes]:
    """Predict each test row by a model that was chosen and trained without it."""
    models = _blind_models(holdout, selection, winner, recipe, resources)
    outcomes = []
    # Trees for the ranges are slow to try, and matter only if the saved model has them.
    has_trees = winner.ranges and winner.ranges.spread and winner.ranges.spread.trees

    def predict(training: Problem, test: Target) -> Predictions:
        model, validation = next(models)
        if model.ranges is None:
            ranges = learn_ranges(validation, training, resources.threads if has_trees else None)
            model = with_trends(model, ranges, training, blends=bool(recipe.blend))
        answers = training.predictions(model, test)
        outcomes.append(RowOutcomes.of(model, validation, training, test, answers))
        return answers

    return holdout.predictions(predict), RowOutcomes.joined(outcomes)


def _blind_models(
    holdout: Holdout, selection: Selection, winner: Model, recipe: Recipe, resources: Resources
) -> Iterator[Blind]:
    """Yield, for each outer fold, a model that was chosen and trained without its test rows."""
    for done, fold in enumerate(holdout.folds):
        if fold.training is holdout.searched:
            yield Blind(winner, selection.found.validation)
        elif fold.shared is not None:
            yield selection.found.blind[fold.shared]
        else:
            left = len(holdout.folds) - done
            inner = _select(holdout, fold.training, recipe, resources, left)
            seconds = (resources.deadline - monotonic()) / left
            model = inner.found.train(inner.training, resources.threads, seconds, averaging=True)
            yield Blind(model, inner.found.validation)


def train_winner(
    selection: Selection,
    refit_on: Problem | None,
    dataset: Dataset,
    subject: SubjectColumn | None,
    resources: Resources,
    *,
    at_once: bool,
    averaging: bool,
) -> tuple[Model, Model]:
    """Return the model to test and the one to save, which are the same unless it is refitted."""
    resources.progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
    final = selection.training if refit_on is None else selection.leaks.removed_from(refit_on)
    members = resources.threads if at_once else THIS_THREAD
    seconds = (resources.deadline - monotonic()) / (1 if refit_on is None else 2)
    with local_threads(2 if at_once else 1) as models:
        train = partial(models.submit, selection.found.train, threads=members, seconds=seconds)
        first = train(selection.training, averaging=averaging)
        saved = (first if refit_on is None else train(final)).result()
        tested = first.result()
    is_thorough = EFFORTS[dataset.recipe.effort].runs_every_fold
    threads = resources.threads if is_thorough and monotonic() < resources.deadline else None
    ranges = learn_ranges(selection.found.validation, selection.found.problem, threads)
    extended = partial(with_trends, ranges=ranges, blends=bool(dataset.recipe.blend))
    tested = extended(tested, training=selection.training)
    saved = tested if refit_on is None else extended(saved, training=final)
    saved = finished_model(saved, dataset, final, selection.found)
    if subject:
        saved = with_known_subjects(saved, final, subject, selection.found)
    return structs.replace(tested, profiles=saved.profiles), saved
