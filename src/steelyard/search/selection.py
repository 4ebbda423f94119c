"""The search: race the candidates, and choose one or a blend."""

from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.core.recipe import EffortName, Grid, Recipe
from steelyard.learners.baseline import GUESS
from steelyard.search.candidates import Candidate, expand_grids, group_into_runs
from steelyard.search.effort import EFFORTS
from steelyard.search.folds import FoldRunner
from steelyard.search.portfolio import portfolio_for
from steelyard.search.problem import Problem
from steelyard.search.race import Race
from steelyard.search.results import CandidateScore, LossCurve
from steelyard.search.scheduler import Resources, Scheduler, Trial, prepare_texts
from steelyard.search.validation import Validation
from steelyard.search.winner import Member, SearchResult
from steelyard.splits.schemes import validation_folds

BUDGET_REACHED = Finding(
    "budget-reached",
    Phrase(
        "The time budget ended the search early, and the best so far was kept. Another run may "
        "get further or less far.",
        "搜索因时间预算而提前结束，保留了当时最好的结果。再次运行的进度可能不同。",
    ),
)


def search(
    problem: Problem, recipe: Recipe, resources: Resources, share: float = 1
) -> SearchResult:
    """Choose among the recipe's candidates, with this share of the effort's work."""
    problem, effort = (
        problem.sample(recipe.split.search_rows, every_class=True),
        EFFORTS[recipe.effort],
    )
    portfolio = portfolio_for(problem, recipe.effort)
    # The list that a fit wrote for one effort stands for that of any other.
    written = (portfolio_for(problem, name).grids for name in get_args(EffortName))
    grids = (
        portfolio.grids
        if not recipe.candidates or recipe.candidates in written
        else recipe.candidates
    )
    candidates = expand_grids(grids, problem.task, problem.columns, recipe.steps, portfolio.grids)
    prepare_texts(problem, candidates, resources.progress)
    runs, work = group_into_runs(candidates), share * effort.work_on(problem)
    fold_runner = FoldRunner(problem, validation_folds(problem.target, recipe.split, problem.seed))
    with resources.workers.holding(fold_runner) as submit:
        race = Race(
            Scheduler(fold_runner, submit, resources), effort, work, blend=bool(recipe.blend)
        )
        race.run(runs, core=[at for at, grid in enumerate(grids) if grid in portfolio.core])
    return _choose(race, race.results(runs), grids, work, blends=bool(recipe.blend))


def _choose(
    race: Race,
    validated: dict[Candidate, Validation],
    grids: tuple[Grid, ...],
    work: float,
    *,
    blends: bool,
) -> SearchResult:
    """Blend by the loss as a rule. Without blending, the metric picks one candidate."""
    scheduler = race.scheduler
    finished = race.furthest(_contenders(validated, out_of_time=scheduler.out_of_time))
    best = max(finished, key=lambda each: finished[each].signed_score)
    weights, winner, blend = {best: 1.0}, finished[best], blends and race.validator.blend(finished)
    if blend and len(blend.shares) > 1:
        weights, winner = blend.weights, race.validator.validate(blend.raw, winner.folds)
    elif blend:
        weights, winner = dict.fromkeys(blend.shares, 1.0), finished[next(iter(blend.shares))]
    guesses = [each for each in finished if each.learner is GUESS]
    if blend and any(finished[each].loss <= winner.loss for each in guesses):
        best = max(guesses, key=lambda each: finished[each].signed_score)
        weights, winner = {best: 1.0}, finished[best]

    scores: dict[Candidate | None, CandidateScore] = {}
    for each, found in validated.items():
        summary = (finished[each] if each in weights else found).summary
        scores[each] = replace(
            summary(each.learner.name, each.learner.title, each.point),
            chosen=[each] == [*weights],
            share=blend.shares.get(each) if blend and len(weights) > 1 else None,
            sample_rows=each.rows,
        )
    if blend and len(weights) > 1:
        mixed = winner.summary("blend", Phrase("Blend", "加权融合"), _by_family(blend.shares))
        scores[None] = replace(mixed, chosen=True)
    return SearchResult(
        problem=scheduler.problem,
        grids=grids,
        members={
            each: Member(weight, finished[each], scheduler.trials[each].fold_models)
            for each, weight in weights.items()
        },
        validation=winner,
        folds=scheduler.folds,
        scores=scores,
        loss_curve=_loss_curve(validated, scheduler.trials),
        findings=_findings(race),
        work=work,
    )


def _contenders(
    validated: dict[Candidate, Validation], *, out_of_time: bool
) -> dict[Candidate, Validation]:
    """Leave out those that only had a sample, unless the search ended before it got further."""
    whole = {each: found for each, found in validated.items() if each.rows is None}
    folds = max((f.folds for each, f in whole.items() if each.learner is not GUESS), default=0)
    return whole if folds > (1 if out_of_time else 0) else validated


def _by_family(shares: Mapping[Candidate, float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for each, share in shares.items():
        totals[each.learner.name] = totals.get(each.learner.name, 0) + share
    return {name: round(totals[name], 2) for name in sorted(totals, key=lambda n: -totals[n])}


def _loss_curve(
    validated: Mapping[Candidate, Validation], trials: Mapping[Candidate, Trial]
) -> LossCurve | None:
    networks = [each for each in validated if trials[each].losses]
    best = max(networks, key=lambda c: (validated[c].folds, -validated[c].loss), default=None)
    return (
        LossCurve(best.settings, [*trials[best].losses[: best.settings["epochs"]]])
        if best
        else None
    )


def _findings(race: Race) -> list[Finding]:
    trials = race.scheduler.trials
    failures = {each.learner.title: t.failure for each, t in trials.items() if t.failure}
    findings = [candidate_failed(title, cause) for title, cause in failures.items()]
    findings += _too_costly([run[0].learner.title for run in race.too_costly])
    return findings + [BUDGET_REACHED] * race.scheduler.out_of_time


def _too_costly(titles: Sequence[Phrase]) -> list[Finding]:
    en, zh = (dict.fromkeys(each.say(lang) for each in titles) for lang in ("en", "zh"))
    message = Phrase(
        f"Some candidates might have helped, but cost more than {remedy('effort')} allows on this "
        f"table: {', '.join(en)}.",
        f"有些候选模型也许有用，但在这张表上的耗费超出了 {remedy('effort')} 的限度："
        f"{'、'.join(zh)}。",
    )
    return [Finding("effort-reached", message)] * bool(titles)


def candidate_failed(title: Phrase, cause: str) -> Finding:
    cause = quoted(cause, 200)
    message = Phrase(
        f"{title.en} failed and was left out: {cause}.", f"{title.zh} 运行失败，已略去：{cause}。"
    )
    return Finding("candidate-failed", message, severity="warning")
