"""The metrics of spans. Each is a share of some counts, or for F1 a function of one."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.metrics.families import Measure


class SpanCount(IntEnum):
    MARKED = 0
    PREDICTED = 1
    EXACT = 2
    OVERLAPPING = 3


@dataclass(frozen=True, kw_only=True)
class SpanMetric(Measure):
    hits: SpanCount
    among: SpanCount | None  # None for F1

    def proportion(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return the hits and the trials. F1's trials are the spans on either side."""
        hits = counts[..., self.hits]
        if self.among is not None:
            return hits, counts[..., self.among]
        return hits, counts[..., SpanCount.MARKED] + counts[..., SpanCount.PREDICTED] - hits

    def of_share(self, share: Any) -> Any:
        return share if self.among is not None else 2 * share / (1 + share)


def _metrics(prefix: str, title: Phrase, hits: SpanCount, how: Phrase) -> list[SpanMetric]:
    return [
        SpanMetric(
            name=f"{prefix}_f1",
            title=Phrase(f"{title.en} F1", f"{title.zh} F1"),
            meaning=Phrase(
                f"The balance of precision and recall, where a value counts {how.en}.",
                f"精确率与召回率的平衡；{how.zh}算对。",
            ),
            undefined_when=Phrase("no value is marked or found", "没有标注也没有找到任何值"),
            hits=hits,
            among=None,
        ),
        SpanMetric(
            name=f"{prefix}_precision",
            title=Phrase(f"{title.en} precision", f"{title.zh}精确率"),
            meaning=Phrase(
                "The share of the found values that are right.", "找到的值中正确的比例。"
            ),
            undefined_when=Phrase("no value was found", "没有找到任何值"),
            hits=hits,
            among=SpanCount.PREDICTED,
        ),
        SpanMetric(
            name=f"{prefix}_recall",
            title=Phrase(f"{title.en} recall", f"{title.zh}召回率"),
            meaning=Phrase(
                "The share of the marked values that are found.", "标注的值中被找到的比例。"
            ),
            undefined_when=Phrase("no value is marked", "没有标注任何值"),
            hits=hits,
            among=SpanCount.MARKED,
        ),
    ]


_EXACT = Phrase("only if its field and both its ends are right", "字段和起止位置都正确才")
_OVERLAPPING = Phrase("if it overlaps a marked one of its field", "与同一字段的标注有重叠就")
SPAN_METRICS = {
    metric.name: metric
    for metric in (
        *_metrics("span", Phrase("Span", "片段"), SpanCount.EXACT, _EXACT),
        *_metrics("overlap", Phrase("Overlap", "重叠"), SpanCount.OVERLAPPING, _OVERLAPPING),
    )
}
