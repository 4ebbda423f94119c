"""Kinds, tasks, settings and sources, as a report names them."""

from steelyard.core.display import shortened
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import Kind, TaskName
from steelyard.io.table import Source

KINDS: dict[Kind, Phrase] = {
    "number": Phrase("number", "数值"),
    "category": Phrase("category", "类别"),
    "text": Phrase("text", "文本"),
    "date": Phrase("date", "日期"),
    "id": Phrase("id", "标识"),
    "empty": Phrase("empty", "空列"),
}
TASKS: dict[TaskName, Phrase] = {
    "binary": Phrase("binary classification", "二分类"),
    "multiclass": Phrase("multi-class classification", "多分类"),
    "regression": Phrase("regression", "回归"),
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
    return ", ".join(f"{name}={setting_text(value)}" for name, value in settings.items())


def source_text(source: Source) -> Phrase:
    english, chinese = [source.form], [_FORMS_IN_CHINESE.get(source.form, source.form)]
    if source.encoding:
        english.append(source.encoding.upper())
        chinese.append(f"{source.encoding.upper()} 编码")
    if source.separator:
        english.append(f"separated by {source.separator!r}")
        chinese.append(f"以 {source.separator!r} 分隔")
    if source.sheet:
        english.append(f"sheet {source.sheet!r}")
        chinese.append(f"工作表 {source.sheet!r}")
    return Phrase(", ".join(english), "，".join(chinese))
