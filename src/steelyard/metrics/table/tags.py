"""The metrics that only sets of tags have."""

from steelyard.core.messages import Phrase
from steelyard.metrics import labels, losses
from steelyard.metrics.families import LabelMetric, LossMetric, Metric

TAGS: list[Metric] = [
    LabelMetric(
        name="exact_match",
        title=Phrase("Exact match", "完全匹配率"),
        meaning=Phrase(
            "The share of rows that get all their tags and no other.",
            "标签不多不少、完全正确的行所占的比例。",
        ),
        scopes=frozenset({"multilabel"}),
        formula=labels.exact_match,
        share_of=labels.tagged_rows,
    ),
    LossMetric(
        name="hamming_loss",
        title=Phrase("Hamming loss", "汉明损失"),
        meaning=Phrase(
            "The share of all yes-or-no calls, one for each row and tag, that are wrong; lower is "
            "better.",
            "对每一行的每个标签各作一次判断，其中判错的比例；越低越好。",
        ),
        scopes=frozenset({"multilabel"}),
        bounds=(0, 1),
        loss=losses.hamming,
    ),
]

# All that suit tags, in the order of a report.
OF_TAGS = (
    *("micro_f1", "macro_f1", "exact_match", "hamming_loss", "micro_precision", "micro_recall"),
    *("roc_auc", "average_precision", "log_loss", "brier"),
)
AVERAGES_OF_TAGS = (
    *("macro_precision", "macro_recall", "weighted_precision", "weighted_recall", "weighted_f1"),
)
