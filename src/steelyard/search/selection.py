"""The search: race the candidates, and choose one or a blend."""

import dataclasses
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.core.recipe import Grid, Recipe
from steelyard.learners.baseline import GUESS
from steelyard.search.late_member import with_late_member
from steelyard.search.lineup import encoders_for, lineup
from steelyard.search.nesting import blind_choices
from steelyard.search.problem import Problem
from steelyard.search.race import Race
from steelyard.search.results import CandidateScore, LossCurve
from steelyard.search.running.folds import FoldRunner
from steelyard.search.running.scheduler import Resources, Scheduler, Trial, prepare_texts
from steelyard.search.space.candidates import Candidate, expand_grids, group_into_runs
from steelyard.search.space.effort import EFFORTS
from steelyard.search.space.encoders import Encoders
from steelyard.search.validation import Validation, blend_summary
from steelyard.search.winner import Member, SearchResult
from steelyard.splits.schemes import validation_folds
from steelyard.splits.stratified import Fold

BUDGET_REACHED = Finding(
    "budget-reached",
    Phrase(
        "The time budget ended the search early, and the best so far was kept. Another run may "
        "get further or less far.",
        "搜索因时间预算而提前结束，保留了当时最好的结果。再次运行的进度可能不同。",
    ),
)
_MOST_WEAK_ROWS = 5000  # in a search; its few labelled rows could not tell what more would add
_WORK_AN_ENCODING = 0.25  # what the members may spend on embeddings that took so long to make


def search(
    problem: Problem,
    recipe: Recipe,
    resources: Resources,
    share: float = 1,
    tests: list[Fold] | None = None,
) -> SearchResult:
    """Choose among the recipe's candidates, with this share of the effort's work.

    Folds that are also the `tests` each get a model that was chosen without them.
    """
    effort = EFFORTS[recipe.effort]
    encoders = encoders_for(problem, recipe.effort, resources)
    if problem.weak:
        problem = dataclasses.replace(problem, weak=problem.weak.sample(_MOST_WEAK_ROWS))
    problem = problem.sample(recipe.split.search_rows, every_class=True)
    problem = dataclasses.replace(problem, long_fit=resources.long_fit)
    grids, portfolio, notes = lineup(problem, recipe, encoders)
    candidates = expand_grids(
        grids, problem.task, problem.columns, recipe.steps, portfolio.grids, encoders.resolved
    )
    prepare_texts(problem, candidates)
    work = share * (effort.work_on(problem) + _WORK_AN_ENCODING * encoders.work)
    runs = group_into_runs(candidates)
    blends = bool(recipe.blend)
    late = [run for run in runs if run[0].raced and run[0].learner.is_costly and blends]
    runs = [run for run in runs if run not in late] or [late.pop()]
    folds = tests or validation_folds(problem.target, recipe.split, problem.seed)
    fold_runner = FoldRunner(problem, folds)
    with resources.workers.holding(fold_runner) as submit:
        race = Race(Scheduler(fold_runner, submit, resources), effort, work, blend=blends)
        race.run(runs, core=[at for at, grid in enumerate(grids) if grid in portfolio.core])
        validated = race.results(runs)
        found = _choose(race, validated, grids, work, encoders, blends=blends)
        # Fine-tuning is tried only where the encoder as it is has helped.
        for run in late if any(member.spec.encoders for member in found.members) else ():
            if race.scheduler.work(run[0]) > effort.fine_tuning:
                race.too_costly.append(run)
            else:
                found = with_late_member(found, race, run)
                validated = race.best_of([run]) or validated
    curve = _loss_curve(validated, race.scheduler.trials)
    if goal := recipe.goal:  # only now, since the candidates are ranked at their own best
        own = dataclasses.replace(found.validation, goal=goal)
        notes = notes + own.for_goal[1]
        found = dataclasses.replace(found, validation=own)
    blind = blind_choices(found, race, blends=blends) if tests else ()
    findings = notes + _findings(race)
    return dataclasses.replace(found, loss_curve=curve, findings=findings, blind=blind)


def _choose(
    race: Race,
    validated: dict[Candidate, Validation],
    grids: tuple[Grid, ...],
    work: float,
    encoders: Encoders,
    *,
    blends: bool,
) -> SearchResult:
    scheduler = race.scheduler
    finished = race.furthest(_contenders(validated, out_of_time=scheduler.out_of_time))
    weights, shares, winner = race.validator.choose(finished, blends=blends)
    scores: dict[Candidate | None, CandidateScore] = {}
    for candidate, found in validated.items():
        summary = (finished[candidate] if candidate in weights else found).summary
        scores[candidate] = replace(
            summary(candidate.learner.name, candidate.learner.title, candidate.point),
            chosen=[candidate] == [*weights],
            share=shares.get(candidate),
            sample_rows=candidate.rows,
        )
    if shares:
        scores[None] = blend_summary(winner, shares)
    return SearchResult(
        problem=scheduler.problem,
        grids=grids,
        members={
            member: Member(weight, finished[member], scheduler.trials[member].fold_models)
            for member, weight in weights.items()
        },
        validation=winner,
        folds=scheduler.folds,
        scores=scores,
        loss_curve=None,
        findings=[],
        work=work,
        encoders=encoders,
    )


def _contenders(
    validated: dict[Candidate, Validation], *, out_of_time: bool
) -> dict[Candidate, Validation]:
    """Leave out those that only had a sample, unless the search ended before it got further."""
    whole = {candidate: found for candidate, found in validated.items() if candidate.rows is None}
    folds = max(
        (f.folds for candidate, f in whole.items() if candidate.learner is not GUESS), default=0
    )
    return whole if folds > (1 if out_of_time else 0) else validated


def _loss_curve(
    validated: Mapping[Candidate, Validation], trials: Mapping[Candidate, Trial]
) -> LossCurve | None:
    networks = [candidate for candidate in validated if trials[candidate].losses]
    best = max(networks, key=lambda c: (validated[c].folds, -validated[c].loss), default=None)
    return (
        LossCurve(best.settings, [*trials[best].losses[: best.settings["epochs"]]])
        if best
        else None
    )


def _findings(race: Race) -> list[Finding]:
    trials = race.scheduler.trials
    failures = {candidate.learner.title: t.failure for candidate, t in trials.items() if t.failure}
    findings = [candidate_failed(title, cause) for title, cause in failures.items()]
    findings += _too_costly([run[0].learner.title for run in race.too_costly])
    return findings + [BUDGET_REACHED] * race.scheduler.out_of_time


def _too_costly(titles: Sequence[Phrase]) -> list[Finding]:
    en, zh = (dict.fromkeys(title.say(lang) for title in titles) for lang in ("en", "zh"))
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
