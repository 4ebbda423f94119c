"""A member that is too costly to cross-validate. It joins a finished blend, on one fold's rows."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from steelyard.core.arrays import Floats
from steelyard.search.ensemble import row_losses
from steelyard.search.problem import Problem
from steelyard.search.race import Race
from steelyard.search.space.candidates import Run
from steelyard.search.validation import blend_summary
from steelyard.search.winner import LateMember, Member, SearchResult
from steelyard.tasks.catalog import behaviour_of

_SHARES = np.linspace(0, 0.95, 20)
# A fine-tuned encoder usually deserves about this share. A few dozen rows can show otherwise.
_USUAL_SHARE, _SPREAD = 0.45, 0.25
_LEAST_SHARE = 0.2  # a smaller one is not worth a second encoder


def _share(rows: Problem, theirs: Floats, ours: Floats) -> float:
    """Return the likeliest share, given both sides' calibrated scores."""
    mixes = ((1 - share) * theirs + share * ours for share in _SHARES)
    losses = np.array([row_losses(rows.target, mix).sum() for mix in mixes])
    losses = behaviour_of(rows.task).negative_log_likelihood(losses, len(rows))
    share = _SHARES[np.argmin(losses + ((_SHARES - _USUAL_SHARE) / _SPREAD) ** 2 / 2)]
    return round(float(share), 2) if share >= _LEAST_SHARE else 0.0


def with_late_member(found: SearchResult, race: Race, run: Run) -> SearchResult:
    """Train it on the first fold, and weigh it against the winner on the validation rows."""
    race.scheduler.run([run], range(1))
    if not (validated := race.best_of([run])):  # it failed, or there was no time
        return found
    [(candidate, own)] = validated.items()
    ours, theirs = own.calibration, found.validation.calibration
    winners = theirs.calibrate(found.validation.raw[: len(own.raw)])
    share = _share(own.problem, winners, ours.calibrate(own.raw))
    score = own.summary(candidate.learner.name, candidate.learner.title, candidate.point)
    listed = found.scores | {candidate: score}
    if not share:
        return replace(found, scores=listed)
    # In the winner's raw units, so that its calibration and threshold hold for the two.
    weight, shift = (
        share * value / theirs.scale for value in (ours.scale, ours.shift - theirs.shift)
    )
    member = Member(weight, own, race.scheduler.trials[candidate].fold_models)
    shares = {member: (1 - share) * (found.scores[member].share or 1) for member in found.members}
    shares[candidate] = share
    listed |= {c: structs.replace(listed[c], share=shares[c], chosen=False) for c in shares}
    listed[None] = blend_summary(found.validation, shares)
    return replace(found, scores=listed, late=LateMember(candidate, member, share, shift))
