"""The one table of metrics, read by the search, the reports, the docs' test and the tests."""

import numpy as np

from steelyard.metrics import association, labels, losses, ranking
from steelyard.metrics.families import (
    AreaUnderRoc,
    AssociationMetric,
    LabelMetric,
    LossMetric,
    Metric,
    RankingMetric,
    Scope,
    WidestGap,
)
from steelyard.phrase import Phrase

_CLASSES = frozenset[Scope]({"binary", "multiclass", "ordered"})
_NUMBERS = frozenset[Scope]({"regression"})
_CONSTANT = Phrase("the truth or the prediction never varies", "真实值或预测值没有变化")

_TABLE: list[Metric] = [
    LabelMetric(
        name="accuracy",
        title=Phrase("Accuracy", "准确率"),
        meaning=Phrase(
            "The share of rows that get the right class.", "类别判断正确的行所占的比例。"
        ),
        scopes=_CLASSES,
        formula=labels.accuracy,
        share_of=labels.accuracy_rows,
    ),
    LabelMetric(
        name="balanced_accuracy",
        title=Phrase("Balanced accuracy", "平衡准确率"),
        meaning=Phrase(
            "The share of each class that is recognized, averaged so that rare classes count "
            "as much as common ones.",
            "各类别被认出的比例的平均值，少见类别与常见类别同等重要。",
        ),
        scopes=_CLASSES,
        formula=labels.balanced_accuracy,
    ),
    LabelMetric(
        name="precision",
        title=Phrase("Precision", "精确率"),
        meaning=Phrase(
            "Of the rows predicted to be in a class, the share that really are.",
            "被判为某类的行中，确实属于该类的比例。",
        ),
        scopes=_CLASSES,
        formula=labels.precision,
        share_of=labels.precision_rows,
        undefined_when=Phrase("no row is predicted positive", "没有任何行被判为正类"),
    ),
    LabelMetric(
        name="recall",
        title=Phrase("Recall", "召回率"),
        meaning=Phrase(
            "Of the rows that really are in a class, the share that the model finds.",
            "确实属于某类的行中，被模型找出的比例。",
        ),
        scopes=_CLASSES,
        formula=labels.recall,
        share_of=labels.recall_rows,
    ),
    LabelMetric(
        name="f1",
        title=Phrase("F1", "F1"),
        meaning=Phrase(
            "Precision and recall in one figure, which is high only when both are.",
            "精确率与召回率的综合，两者都高时它才高。",
        ),
        scopes=_CLASSES,
        formula=labels.f1,
    ),
    LabelMetric(
        name="macro_f1",
        title=Phrase("Macro F1", "宏平均 F1"),
        meaning=Phrase(
            "How well each class is found without false alarms, averaged with equal weight "
            "for every class; 1 is perfect.",
            "衡量每个类别是否找得全、判得准，再对各类别等权平均；1 为满分。",
        ),
        scopes=_CLASSES,
        formula=labels.macro_f1,
    ),
    LabelMetric(
        name="weighted_f1",
        title=Phrase("Weighted F1", "加权 F1"),
        meaning=Phrase(
            "Each class's F1, averaged by how common the class is.", "各类别的 F1 按行数加权平均。"
        ),
        scopes=_CLASSES,
        formula=labels.weighted_f1,
    ),
    LabelMetric(
        name="mcc",
        title=Phrase("Matthews correlation", "马修斯相关系数"),
        meaning=Phrase(
            "The correlation between predicted and true classes: 0 is chance and 1 is perfect.",
            "预测类别与真实类别的相关程度：0 相当于盲猜，1 为完全正确。",
        ),
        scopes=_CLASSES,
        bounds=(-1, 1),
        formula=labels.mcc,
    ),
    LabelMetric(
        name="cohen_kappa",
        title=Phrase("Cohen's kappa", "Cohen kappa 系数"),
        meaning=Phrase(
            "Agreement with the truth beyond what luck gives: 0 is chance and 1 is perfect.",
            "扣除运气成分后与真实类别的一致程度：0 相当于盲猜，1 为完全一致。",
        ),
        scopes=_CLASSES,
        bounds=(-1, 1),
        formula=labels.cohen_kappa,
    ),
    AssociationMetric(
        name="quadratic_kappa",
        title=Phrase("Quadratic kappa", "二次加权 kappa"),
        meaning=Phrase(
            "Kappa for ordered classes, in which a near miss costs less than a wide one.",
            "用于有序类别的 kappa，差得越远扣分越多。",
        ),
        scopes=frozenset({"ordered"}),
        formula=association.quadratic_kappa,
    ),
    AreaUnderRoc(
        name="roc_auc",
        title=Phrase("ROC AUC", "ROC AUC"),
        meaning=Phrase(
            "How often a row of a class is ranked above a row outside it: 0.5 is chance.",
            "属于某类的行排在不属于该类的行之前的概率：0.5 相当于盲猜。",
        ),
        scopes=_CLASSES,
        formula=ranking.roc_auc,
    ),
    RankingMetric(
        name="average_precision",
        title=Phrase("Average precision", "平均精确率"),
        meaning=Phrase(
            "Precision averaged over every level of recall; chance is the class's share of rows.",
            "各召回水平下精确率的平均值；盲猜时等于该类别所占的比例。",
        ),
        scopes=_CLASSES,
        formula=ranking.average_precision,
    ),
    WidestGap(
        name="ks",
        title=Phrase("KS", "KS 值"),
        meaning=Phrase(
            "The widest gap that any threshold opens between the two classes: 0 is none.",
            "任一阈值能把两个类别拉开的最大差距：0 表示毫无区分。",
        ),
        scopes=frozenset({"binary"}),
        formula=ranking.ks,
    ),
    LossMetric(
        name="log_loss",
        title=Phrase("Log loss", "对数损失"),
        meaning=Phrase(
            "A penalty on the probabilities that is harsh on confident mistakes; lower is better.",
            "对预测概率的罚分，越自信的错误罚得越重；越低越好。",
        ),
        scopes=_CLASSES,
        loss=losses.log_loss,
    ),
    LossMetric(
        name="brier",
        title=Phrase("Brier score", "Brier 分数"),
        meaning=Phrase(
            "The mean squared gap between the probabilities and what happened; lower is better.",
            "预测概率与实际结果之差的平方的平均值；越低越好。",
        ),
        scopes=_CLASSES,
        bounds=(0, 2),
        loss=losses.brier,
    ),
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
        scopes=_NUMBERS,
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
            "How nearly predictions and true values lie on a straight line; 1 is exactly.",
            "预测值与真实值接近直线关系的程度；1 为完全成直线。",
        ),
        scopes=_NUMBERS,
        formula=association.pearson,
        undefined_when=_CONSTANT,
    ),
    AssociationMetric(
        name="spearman",
        title=Phrase("Spearman correlation", "斯皮尔曼相关系数"),
        meaning=Phrase(
            "How well the predictions put the rows in the right order; 1 is exactly.",
            "预测值给出的排序与真实排序的吻合程度；1 为完全一致。",
        ),
        scopes=_NUMBERS,
        formula=association.spearman,
        undefined_when=_CONSTANT,
    ),
]

METRICS = {metric.name: metric for metric in _TABLE}


def metrics_for(scope: Scope) -> dict[str, Metric]:
    return {name: metric for name, metric in METRICS.items() if scope in metric.scopes}
