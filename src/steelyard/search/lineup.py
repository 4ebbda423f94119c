"""The grids that a search runs: the recipe's, or the portfolio with or without an encoder."""

from importlib.util import find_spec
from time import monotonic
from typing import NamedTuple

from steelyard.core.errors import require_extra
from steelyard.core.findings import Finding
from steelyard.core.recipe import EffortName, Grid, Recipe
from steelyard.features.pipeline import FeatureSpec
from steelyard.language.encoders.bert import Bert
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.learner import text_only
from steelyard.search.problem import Problem
from steelyard.search.running.scheduler import Resources
from steelyard.search.space.effort import EFFORTS
from steelyard.search.space.encoders import AUTO, Encoders
from steelyard.search.space.portfolio import Portfolio, Reading, portfolio_for, possible_portfolios

_WORK_A_SECOND = 0.3e9  # of a budget, on each core: half of the time, on a slower machine


class Lineup(NamedTuple):
    grids: tuple[Grid, ...]
    portfolio: Portfolio
    findings: list[Finding]


def encoders_for(problem: Problem, effort: EffortName | None, resources: Resources) -> Encoders:
    # A recipe's own candidates may need an encoder at any effort.
    most = EFFORTS[effort].encoding or EFFORTS["standard"].encoding
    in_time = (resources.deadline - monotonic()) * resources.workers.width * _WORK_A_SECOND
    workers = resources.cluster or resources.threads.width
    prepared, rows = problem.prepared, problem.learned_rows
    return Encoders(
        prepared, rows, min(most, in_time), workers, resources.progress, resources.failures
    )


def may_fine_tune(problem: Problem, recipe: Recipe) -> bool:
    """Return whether the portfolio has fine-tuning, should the encoder be had."""
    texts = FeatureSpec.of(text_only(problem.columns, {}), recipe.steps, {})
    return bool(EFFORTS[recipe.effort].fine_tuning and texts.encoders and find_spec("torch"))


def lineup(problem: Problem, recipe: Recipe, encoders: Encoders) -> Lineup:
    texts = FeatureSpec.of(text_only(problem.columns, {}), recipe.steps, {})
    findings = []
    ngrams = all(s.words != "none" or s.characters != "none" for *_, s in texts.columns)
    # The list that a fit wrote for one effort or machine stands for that of any other.
    written = (portfolio.grids for portfolio in possible_portfolios(problem))
    apart = ngrams and bool(texts.encoders)
    if recipe.candidates and recipe.candidates not in written:
        reading = Reading(bool(texts.encoders), tokens=True, apart=apart)
        return Lineup(recipe.candidates, portfolio_for(problem, recipe.effort, reading), [])

    if texts.encoders and EFFORTS[recipe.effort].fine_tuning:
        for grid in recipe.candidates or ():
            if (learner := LEARNERS[grid.learner]).is_costly:
                require_extra(*learner.needs)
    pairs = FeatureSpec.of([column for column in problem.columns if column.of], recipe.steps, {})
    can_do_without = pairs.encoder_of | (texts.encoder_of if ngrams else {})
    if optional := [name for name, encoder in can_do_without.items() if encoder == AUTO]:
        if EFFORTS[recipe.effort].encoding:
            findings = encoders.try_auto(optional)
        else:
            encoders.skip_auto(optional)
    columns = encoders.resolved(texts).columns
    used = [problem.encoder(name, s.encoder) for name, _, s in columns if s.encoder != "none"]
    tokens = may_fine_tune(problem, recipe) and all(isinstance(encoder, Bert) for encoder in used)
    portfolio = portfolio_for(problem, recipe.effort, Reading(bool(used), tokens, apart))
    return Lineup(portfolio.grids, portfolio, findings)
