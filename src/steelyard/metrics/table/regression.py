"""The metrics of numbers."""

import numpy as np

from steelyard.core.messages import Phrase
from steelyard.core.tasks import Scope
from steelyard.metrics import association, losses
from steelyard.metrics.families import AssociationMetric, LossMetric, Metric

_NUMBERS = frozenset[Scope]({"regression"})

REGRESSION: list[Metric] = [
    LossMetric(
        name="mae",
        title=Phrase("MAE", "平均绝对误差"),
        meaning=Phrase(
            "The average size of a miss, in the target's own units; lower is better.",
            "预测值平均偏离多少，单位与目标相同；越低越好。",
        ),
        scopes=frozenset({"regression", "ordered"}),
        loss=losses.absolute_error,
    ),
    LossMetric(
        name="mse",
        title=Phrase("MSE", "均方误差"),
        meaning=Phrase(
            "The average squared miss; lower is better.", "误差平方的平均值；越低越好。"
        ),
        scopes=_NUMBERS,
        loss=losses.squared_error,
    ),
    LossMetric(
        name="rmse",
        title=Phrase("RMSE", "均方根误差"),
        meaning=Phrase(
            "The typical miss in the target's own units, with large misses counting more; "
            "lower is better.",
            "典型的误差大小，单位与目标相同，大误差的分量更重；越低越好。",
        ),
        scopes=_NUMBERS,
        loss=losses.squared_error,
        power=0.5,
    ),
    AssociationMetric(
        name="r2",
        title=Phrase("R²", "决定系数 R²"),
        meaning=Phrase(
            "The share of the target's variation that the model explains: 0 is none, 1 is all.",
            "目标的变化中能被模型解释的比例：0 为毫无解释力，1 为完全解释。",
        ),
        bounds=(-np.inf, 1),
        formula=association.r2,
        undefined_when=Phrase("the truth never varies", "真实值没有变化"),
    ),
    LossMetric(
        name="mape",
        title=Phrase("MAPE", "平均绝对百分比误差"),
        meaning=Phrase(
            "The average miss as a share of the true value (0.1 is 10%); lower is better.",
            "误差占真实值的平均比例（0.1 即 10%）；越低越好。",
        ),
        scopes=_NUMBERS,
        loss=losses.relative_error,
        undefined_when=Phrase("the truth contains zeros", "真实值中含有 0"),
    ),
    AssociationMetric(
        name="pearson",
        title=Phrase("Pearson correlation", "皮尔逊相关系数"),
        meaning=Phrase(
            "How nearly the two series of values lie on a straight line; 1 is exactly.",
            "两组数值接近直线关系的程度；1 为完全成直线。",
        ),
        formula=association.correlation,
    ),
    AssociationMetric(
        name="spearman",
        title=Phrase("Spearman correlation", "斯皮尔曼相关系数"),
        meaning=Phrase(
            "How nearly the two series put the rows in the same order; 1 is exactly.",
            "两组数值给出的排序的吻合程度；1 为完全一致。",
        ),
        formula=association.correlation,
        of_ranks=True,
    ),
    AssociationMetric(
        name="concordance",
        title=Phrase("Lin's concordance", "林氏一致性相关系数"),
        meaning=Phrase(
            "How nearly the two series are equal; unlike a correlation, an offset lowers it.",
            "两组数值彼此相等的程度；与相关系数不同，整体偏移会使它降低。",
        ),
        scopes=frozenset(),
        formula=association.concordance,
    ),
]
