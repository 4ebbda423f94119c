"""Choosing a model on training rows alone, and training it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from time import monotonic

from msgspec import structs

from steelyard.audit.leaks import Leaks, find_leaks
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Recipe
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.model.profile import profiles_of
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.scheduler import Resources
from steelyard.search.selection import SearchResult, search
from steelyard.training.holdout import Holdout


@dataclass(frozen=True)
class Selection:
    """The training rows without their leaks, and what the search found on them."""

    leaks: Leaks
    training: Problem
    found: SearchResult


def select(problem: Problem, recipe: Recipe, resources: Resources, shares: int = 1) -> Selection:
    """Leave out the leaks and search, in one of so many equal shares of the time that is left."""
    now = monotonic()
    resources = replace(resources, deadline=now + (resources.deadline - now) / shares)
    resources.progress(Phrase("Looking for leaks", "查找泄露"), 0, 0)
    leaks = find_leaks(problem, recipe.keep, resources.threads)
    training = leaks.removed_from(problem)
    return Selection(leaks, training, search(training, recipe, resources))


def nested_predictions(holdout: Holdout, recipe: Recipe, resources: Resources) -> Predictions:
    """Predict each outer fold by a search of its own, leaving time for a last one on all rows."""
    searches_left = count(len(holdout.pairs) + 1, -1)

    def predict(problem: Problem, test: Target) -> Predictions:
        selection = select(problem, recipe, resources, next(searches_left))
        model = resources.threads.submit(selection.found.train, selection.training).result()
        return problem.predictions(model, test)

    return holdout.predictions(predict)


def train_winner(
    selection: Selection, refit_on: Problem | None, resources: Resources, *, at_once: bool
) -> tuple[Model, Model]:
    """Return the model to test and the one to save, which are the same unless it is refitted."""
    resources.progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
    final = selection.training if refit_on is None else selection.leaks.removed_from(refit_on)
    train = partial(resources.threads.submit, selection.found.train)
    saved = train(final)
    if not at_once:
        saved.result()
    tested = saved if refit_on is None else train(selection.training)
    profiles = profiles_of(final.columns, final.prepared, final.target.rows)
    with_profiles = partial(structs.replace, profiles=profiles)
    return with_profiles(tested.result()), with_profiles(saved.result())
