"""The metrics of classes."""

from dataclasses import replace
from functools import partial

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.metrics import labels, losses, ranking
from steelyard.metrics.families import (
    ONE_CATEGORY,
    AreaUnderRoc,
    LabelMetric,
    LossMetric,
    Metric,
    RankingMetric,
    WidestGap,
)

_STANDARD: list[Metric] = [
    LabelMetric(
        name="accuracy",
        title=Phrase("Accuracy", "准确率"),
        meaning=Phrase(
            "The share of rows that get the right class.", "类别判断正确的行所占的比例。"
        ),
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
        formula=labels.balanced_accuracy,
    ),
    LabelMetric(
        name="precision",
        title=Phrase("Precision", "精确率"),
        meaning=Phrase(
            "Of the rows predicted to be in a class, the share that really are.",
            "被判为某类的行中，确实属于该类的比例。",
        ),
        formula=partial(labels.headline, labels.class_precision),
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
        formula=partial(labels.headline, labels.class_recall),
        share_of=labels.recall_rows,
    ),
    LabelMetric(
        name="f1",
        title=Phrase("F1", "F1"),
        meaning=Phrase(
            "Precision and recall in one figure, which is high only when both are.",
            "精确率与召回率的综合，两者都高时它才高。",
        ),
        formula=partial(labels.headline, labels.class_f),
    ),
    LabelMetric(
        name="macro_f1",
        title=Phrase("Macro F1", "宏平均 F1"),
        meaning=Phrase(
            "How well each class is found without false alarms, averaged with equal weight "
            "for every class; 1 is perfect.",
            "衡量每个类别是否找得全、判得准，再对各类别等权平均；1 为满分。",
        ),
        formula=partial(labels.macro, labels.class_f),
        pooled=partial(labels.micro, labels.class_f),
    ),
    LabelMetric(
        name="weighted_f1",
        title=Phrase("Weighted F1", "加权 F1"),
        meaning=Phrase(
            "Each class's F1, averaged by how common the class is.", "各类别的 F1 按行数加权平均。"
        ),
        formula=partial(labels.weighted, labels.class_f),
    ),
    LabelMetric(
        name="mcc",
        title=Phrase("Matthews correlation", "马修斯相关系数"),
        meaning=Phrase(
            "The correlation between predicted and true classes: 0 is chance and 1 is perfect.",
            "预测类别与真实类别的相关程度：0 相当于盲猜，1 为完全正确。",
        ),
        bounds=(-1, 1),
        formula=labels.mcc,
    ),
    LabelMetric(
        name="cohen_kappa",
        title=Phrase("Cohen's kappa", "Cohen kappa 系数"),
        meaning=Phrase(
            "Agreement beyond what luck gives: 0 is chance and 1 is perfect.",
            "扣除运气成分后的一致程度：0 相当于盲猜，1 为完全一致。",
        ),
        bounds=(-1, 1),
        formula=labels.cohen_kappa,
        undefined_when=ONE_CATEGORY,
    ),
    LabelMetric(
        name="linear_kappa",
        title=Phrase("Linear kappa", "线性加权 kappa"),
        meaning=Phrase(
            "Kappa for ordered classes, in which a miss costs as much as its distance.",
            "用于有序类别的 kappa，按相差的距离扣分。",
        ),
        scopes=frozenset({"ordered"}),
        bounds=(-1, 1),
        formula=partial(labels.weighted_kappa, 1),
        undefined_when=ONE_CATEGORY,
    ),
    LabelMetric(
        name="quadratic_kappa",
        title=Phrase("Quadratic kappa", "二次加权 kappa"),
        meaning=Phrase(
            "Kappa for ordered classes, in which a miss costs the square of its distance.",
            "用于有序类别的 kappa，按相差距离的平方扣分。",
        ),
        scopes=frozenset({"ordered"}),
        bounds=(-1, 1),
        formula=partial(labels.weighted_kappa, 2),
        undefined_when=ONE_CATEGORY,
    ),
    AreaUnderRoc(
        name="roc_auc",
        title=Phrase("ROC AUC", "ROC AUC"),
        meaning=Phrase(
            "How often a row of a class is ranked above a row outside it: 0.5 is chance.",
            "属于某类的行排在不属于该类的行之前的概率：0.5 相当于盲猜。",
        ),
        formula=ranking.roc_auc,
    ),
    RankingMetric(
        name="hand_till_auc",
        title=Phrase("Hand-Till AUC", "Hand-Till AUC"),
        meaning=Phrase(
            "The AUC of each pair of classes, averaged, so that class sizes do not matter.",
            "每两个类别之间的 AUC 的平均值，不受类别大小的影响。",
        ),
        scopes=frozenset({"multiclass", "ordered"}),
        formula=ranking.roc_auc,
        balanced=True,
    ),
    RankingMetric(
        name="average_precision",
        title=Phrase("Average precision", "平均精确率"),
        meaning=Phrase(
            "Precision averaged over every level of recall; chance is the class's share of rows.",
            "各召回水平下精确率的平均值；盲猜时等于该类别所占的比例。",
        ),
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
        loss=losses.log_loss,
        of_probabilities=True,
    ),
    LossMetric(
        name="brier",
        title=Phrase("Brier score", "Brier 分数"),
        meaning=Phrase(
            "The mean squared gap between the probabilities and what happened; lower is better.",
            "预测概率与实际结果之差的平方的平均值；越低越好。",
        ),
        bounds=(0, 2),
        loss=losses.brier,
        of_probabilities=True,
    ),
]

_AVERAGES = {
    "micro": (Phrase("Micro", "微平均"), Phrase("over all rows together", "把所有行合在一起计算")),
    "macro": (Phrase("Macro", "宏平均"), Phrase("with every class equal", "各类别等权平均")),
    "weighted": (Phrase("Weighted", "加权"), Phrase("by each class's rows", "按各类别的行数加权")),
}


def _averages(name: str, title: Phrase, by_class: labels.ByClass) -> list[Metric]:
    formulas = {"micro": labels.micro, "macro": labels.macro, "weighted": labels.weighted}
    return [
        LabelMetric(
            name=f"{kind}_{name}",
            title=Phrase(f"{word.en} {title.en}", f"{word.zh}{title.zh}"),
            meaning=Phrase(
                f"The classes' {title.en}, averaged {how.en}.", f"{title.zh}，{how.zh}。"
            ),
            is_average=True,
            formula=partial(formulas[kind], by_class),
            share_of=labels.accuracy_rows if kind == "micro" else None,
        )
        for kind, (word, how) in _AVERAGES.items()
    ]


def f_metrics(beta: float) -> dict[str, Metric]:
    """Return F-beta and its averages."""
    if not (isinstance(beta, int | float) and 0 < beta < 1e6):
        raise InputError(Phrase("beta must be a number above 0.", "beta 必须是大于 0 的数。"))
    title = Phrase("F-beta", "F-beta")
    by_class = partial(labels.class_f, beta=beta)
    plain = LabelMetric(
        name="f_beta",
        title=title,
        meaning=Phrase(
            "Like F1, with recall counting beta times as much as precision.",
            "与 F1 类似，但召回率的分量是精确率的 beta 倍。",
        ),
        formula=partial(labels.headline, by_class),
    )
    return {metric.name: metric for metric in (plain, *_averages("f_beta", title, by_class))}


CLASSIFICATION = [
    *_STANDARD,
    *_averages("precision", Phrase("precision", "精确率"), labels.class_precision),
    *_averages("recall", Phrase("recall", "召回率"), labels.class_recall),
    replace(
        _averages("f1", Phrase("F1", " F1"), labels.class_f)[0],
        meaning=Phrase(
            "How well the labels are found without false alarms, with all of them counted "
            "together; 1 is perfect.",
            "把所有标签合在一起，衡量是否找得全、判得准；1 为满分。",
        ),
    ),
]
