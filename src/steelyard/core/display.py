"""Numbers and users' text, made fit to show."""

import math
import re
import unicodedata
from decimal import ROUND_FLOOR, Context

from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Finding, Kind, Task
from steelyard.training.result import Settings, Source

KINDS: dict[Kind, Phrase] = {
    "number": Phrase("number", "数值"),
    "category": Phrase("category", "类别"),
    "text": Phrase("text", "文本"),
    "date": Phrase("date", "日期"),
    "id": Phrase("id", "标识"),
    "empty": Phrase("empty", "空列"),
}
TASKS: dict[Task, Phrase] = {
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
# These would steer a terminal, reorder the text around them, or make an SVG invalid.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, with control characters spelled out."""
    line = re.sub(r"[\t\n\r]+", " ", text)
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], line)


def columns_wide(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def shortened(text: str, columns: int) -> str:
    text = printable(text)
    if columns_wide(text) <= columns:
        return text
    text = text[:columns]
    while columns_wide(text) >= columns:
        text = text[:-1]
    return text + "…"


def figure(value: float | None, like: float | None = None) -> str:
    """Three decimals near 1 and about four digits further out, or as many as `like` gets."""
    if value is None:
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    size = abs(like or value)
    if size >= 1e13 or 0 < size < 1e-5:
        return f"{value:.2e}"
    if 0 < size < 0.01:
        return f"{value:z.{1 - math.floor(math.log10(size))}f}"
    return f"{value:z,.{0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3}f}"


def span(low: float, high: float) -> str:
    # A dash between negative numbers would read as one more sign.
    return f"{figure(low)} {'…' if low < 0 else '–'} {figure(high)}"


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else f"{p:.2g}" if p < 0.01 else f"{p:.3f}"


def threshold_text(threshold: float) -> str:
    """Rounded down, so that typing it in still admits the row that set it."""
    return f"{float(Context(6, ROUND_FLOOR).create_decimal(repr(threshold))):.6g}"


def count_text(rows: float) -> str:
    """Weighted rows need not be whole."""
    return str(rows) if isinstance(rows, int) else f"{rows:.0f}" if rows >= 100 else f"{rows:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}"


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


def finding_line(finding: Finding, lang: Lang) -> str:
    label = (
        Phrase("Warning:", "注意：") if finding.severity == "warning" else Phrase("Note:", "说明：")
    )
    return printable((label + finding.message).say(lang))
