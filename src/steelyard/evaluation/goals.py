"""What a user asks of a threshold: the lowest cost, or a precision or a recall to reach."""

import re
from collections.abc import Mapping
from math import isfinite
from typing import Any

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.options.checks import require_share
from steelyard.core.options.shared import GoalOptions
from steelyard.core.recipe import OUTCOMES, Costs, Goal
from steelyard.core.tasks import Task
from steelyard.evaluation import thresholds
from steelyard.evaluation.thresholds import ThresholdGoal


def goal_of(options: GoalOptions) -> Goal:
    cost = options.get("cost")
    costs = None if cost is None else _costs(cost)
    shares: dict[str, Any] = {key: value for key, value in options.items() if key != "cost"}
    return Goal(costs, **{key: require_share(key, value) for key, value in shares.items()})


def threshold_goals(goal: Goal) -> list[ThresholdGoal]:
    goals = [] if goal.cost is None else [thresholds.cheapest(goal.cost)]
    floors = (
        (thresholds.with_precision, goal.min_precision),
        (thresholds.with_recall, goal.min_recall),
    )
    return goals + [make(least) for make, least in floors if least is not None]


def _costs(given: str | Mapping[str, float]) -> Costs:
    try:
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else (part.split("=") for part in re.split("[,，;；、]", given))
        )
        stated = [(outcome.strip().lower(), float(cost)) for outcome, cost in pairs]
        costs = dict(stated) if len(dict(stated)) == len(stated) else {}
    except (ValueError, TypeError, AttributeError):
        costs = {}
    if not costs or not costs.keys() <= set(OUTCOMES) or not all(map(isfinite, costs.values())):
        raise InputError(
            Phrase(
                f"Cannot read the costs {quoted(str(given))}.",
                f"无法理解代价 {quoted(str(given))}。",
            ),
            hint=Phrase(
                "Write each once, as fp=1,fn=5; tp and tn may be added.",
                "请写成 fp=1,fn=5；还可加上 tp 和 tn。",
            ),
        )
    return costs


def regrets(costs: Mapping[str, float]) -> tuple[float, float]:
    """Return what a false alarm and a miss each cost beyond the right answer."""
    fp, fn, tp, tn = (costs.get(outcome, 0.0) for outcome in OUTCOMES)
    return fp - tn, fn - tp


def require_one_threshold(goal: Goal, task: Task) -> None:
    """Refuse a goal that no one threshold of a model can serve."""
    first, *others = (
        option(key) for key in goal.__struct_fields__ if getattr(goal, key) is not None
    )
    if others:
        raise InputError(
            Phrase(
                f"{first} and {others[0]} cannot be used together: a model has one threshold.",
                f"{first} 和 {others[0]} 不能同时使用：一个模型只有一个阈值。",
            )
        )
    if task.positive is None:
        raise InputError(
            Phrase(f"{first} needs a target with two classes.", f"{first} 只适用于二分类目标。"),
            hint=Phrase("Leave it out.", "请去掉这个选项。"),
        )
    if goal.cost is not None and not all(
        0 < regret < 1e300 for regret in regrets(_costs(goal.cost))
    ):
        raise InputError(
            Phrase(
                "With these costs one answer is always the cheaper, so no model is needed.",
                "按这些代价，总有一种回答始终更划算，用不着模型。",
            ),
            hint=Phrase(
                "Give both mistakes a cost above the right answer's, as in fp=1,fn=5.",
                "两种错误的代价都应高于判对的代价，如 fp=1,fn=5。",
            ),
        )
