"""What a split by the user's own groups or times leaves of the dependence that the audit found."""

from dataclasses import replace

import numpy as np

from steelyard.audit.dependence.choice import Dependence
from steelyard.splits.stratified import Fold

_FEW = 0.1  # of the test rows, which is too few to flatter the score much


def unheeded(found: Dependence, test: Fold) -> Dependence:
    """Keep the subjects that the test has seen, and the timeline unless it is on later rows."""
    training, tested = test.training, test.validation
    groupings = [
        each
        for each in found.groupings
        if np.isin(each.groups[tested], each.groups[training]).mean() > _FEW
    ]
    timeline = found.timeline
    if timeline:
        late = np.quantile(timeline.times[training], 1 - _FEW)
        timeline = timeline if np.mean(timeline.times[tested] < late) > _FEW else None
    return replace(found, groupings=groupings, timeline=timeline, recurring=())
