"""Every task's behaviour, and the decisions that a model file may hold."""

from collections.abc import Callable
from typing import Any

from steelyard.core.tasks import Task
from steelyard.core.values import TaskName
from steelyard.tasks.behaviour import Behaviour
from steelyard.tasks.binary import BinaryBehaviour, BinaryDecision
from steelyard.tasks.multiclass import MulticlassBehaviour, MulticlassDecision
from steelyard.tasks.multilabel import MultilabelBehaviour, MultilabelDecision
from steelyard.tasks.regression import RegressionBehaviour, RegressionDecision

AnyDecision = BinaryDecision | MulticlassDecision | MultilabelDecision | RegressionDecision

_BEHAVIOURS: dict[TaskName, Callable[[Any], Behaviour[Task]]] = {
    "binary": BinaryBehaviour,
    "multiclass": MulticlassBehaviour,
    "multilabel": MultilabelBehaviour,
    "regression": RegressionBehaviour,
}


def behaviour_of(task: Task) -> Behaviour[Task]:
    return _BEHAVIOURS[task.name](task)
