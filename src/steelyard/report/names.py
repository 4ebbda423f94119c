"""Kinds, tasks, settings and sources, as a report presents them."""

from typing import NamedTuple

from steelyard.core.display import shortened
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import AnyTask, Kind
from steelyard.io.table import Source


class TaskLayout(NamedTuple):
    title: Phrase
    plain_metric: str  # the one that the verdict puts into words
    section: str  # the template of its charts
    hidden_charts: tuple[str, ...] = ()
    has_two_sides: bool = False  # whether a word pulls just one way or the other


KINDS: dict[Kind, Phrase] = {
    "number": Phrase("number", "数值"),
    "category": Phrase("category", "类别"),
    "text": Phrase("text", "文本"),
    "date": Phrase("date", "日期"),
    "id": Phrase("id", "标识"),
    "empty": Phrase("empty", "空列"),
    "pair": Phrase("pair", "配对"),
}
TASKS: dict[AnyTask, TaskLayout] = {
    "binary": TaskLayout(
        Phrase("binary classification", "二分类"), "accuracy", "classes.html", has_two_sides=True
    ),
    "multiclass": TaskLayout(
        Phrase("multi-class classification", "多分类"), "accuracy", "classes.html"
    ),
    "multilabel": TaskLayout(
        Phrase("multi-label classification", "多标签分类"),
        "exact_match",
        "tags.html",
        hidden_charts=("confusion", "roc"),  # most rows lack a tag, so ROC curves all look good
    ),
    "regression": TaskLayout(
        Phrase("regression", "回归"), "mae", "regression.html", has_two_sides=True
    ),
    "extraction": TaskLayout(Phrase("extraction", "信息抽取"), "span_f1", "spans.html"),
}
_FORMS_IN_CHINESE = {
    "delimited text": "分隔文本",
    "workbook": "工作簿",
    "sample": "示例数据",
    "data frame": "数据框",
}


def setting_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return shortened(f"[{', '.join(map(setting_text, value))}]", 30)
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings_text(settings: Settings) -> str:
    said = (setting for setting in settings.items() if setting != ("encoder", "none"))
    return ", ".join(f"{name}={setting_text(value)}" for name, value in said)


def source_text(source: Source) -> Phrase:
    parts = [(source.form, _FORMS_IN_CHINESE.get(source.form, source.form))]
    if source.encoding:
        parts.append((source.encoding.upper(), f"{source.encoding.upper()} 编码"))
    if source.separator:
        parts.append((f"separated by {source.separator!r}", f"以 {source.separator!r} 分隔"))
    if source.sheet:
        parts.append((f"sheet {source.sheet!r}", f"工作表 {source.sheet!r}"))
    return Phrase(", ".join(en for en, _ in parts), "，".join(zh for _, zh in parts))
