"""What is said of the cells that were not read just as they stand."""

from typing import Literal

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.core.recipe import Column
from steelyard.io.tally import Tally

Remark = Literal[
    "stray-cells",
    "none-words",
    "values-at-limit",
    "minutes-and-seconds",
    "date-serials",
    "time-zones",
    "zeros-restored",
]

_FEWEST_TO_REFUSE = 5  # fewer unreadable cells may be slips, however short the column
_MISSING = Phrase("Such cells count as missing.", "它们按缺失值处理。")
# What the cells are, and what was done with them.
_WORDS: dict[Remark, tuple[Phrase, Phrase]] = {
    "none-words": (Phrase("with a word in place of a value", "写的是文字而不是值"), _MISSING),
    "values-at-limit": (
        Phrase("beyond a limit", "超出了界限"),
        Phrase("Each is read as its limit.", "它们按界限值读取。"),
    ),
    "minutes-and-seconds": (
        Phrase("with no hour, beside times that have one", "没有小时，而同列的其他时间有"),
        Phrase("They are read as minutes and seconds.", "它们按分和秒读取。"),
    ),
    "date-serials": (
        Phrase("with a number in place of a date", "写的是数字而不是日期"),
        Phrase("Each is read as Excel's count of days.", "它们按 Excel 的日期序列号读取。"),
    ),
    "time-zones": (
        Phrase("in another time zone", "属于其他时区"),
        Phrase("They are converted to the column's usual one.", "已换算为该列通常的时区。"),
    ),
    "zeros-restored": (
        Phrase("with other leading zeros than the model's codes", "的前导零与模型中的代码不同"),
        Phrase("They are matched to those codes.", "已对应到这些代码。"),
    ),
}


def finding_of(remark: Remark, column: Column, rows: Tally, example: str) -> Finding:
    what, treatment = _WORDS.get(remark) or (_no_value(column), _MISSING)
    return Finding(remark, _cells(column, rows, example, what) + treatment, (column.name,))


def require_few_strays(column: Column, rows: Tally, example: str, parsed: int) -> None:
    if rows.count >= max(_FEWEST_TO_REFUSE, parsed):
        what = _what(column)
        hint = Phrase(f"The column must hold {what:en}s.", f"这一列必须是{what:zh}。")
        raise InputError(_cells(column, rows, example, _no_value(column)), hint)


def several_choices(name: str, separator: str) -> Finding:
    message = Phrase(
        f"Column {quoted(name)} lists several choices in a cell, parted by {quoted(separator)}. "
        "Each choice counts on its own.",
        f"{quoted(name)} 列的单元格中列有多个选项，以 {quoted(separator)} 分隔。各选项分别计入。",
    )
    return Finding("several-choices", message, (name,))


def mixed_units(name: str, unit: str) -> Finding:
    message = Phrase(
        f"Column {quoted(name)} is read in {quoted(unit)}. Bare numbers are taken to be in "
        "that unit, and other units are converted.",
        f"{quoted(name)} 列以 {quoted(unit)} 为单位读取：没有单位的数字按此单位计，其余已换算。",
    )
    return Finding("mixed-units", message, (name,))


def _what(column: Column) -> Phrase:
    return Phrase("number", "数字") if column.kind == "number" else Phrase("date", "日期")


def _no_value(column: Column) -> Phrase:
    return Phrase(f"with no {_what(column):en}", f"不是{_what(column):zh}")


def _cells(column: Column, rows: Tally, example: str, what: Phrase) -> Phrase:
    name, shown = quoted(column.name), quoted(example)
    return Phrase(
        f"Column {name} has {counted(rows.count, 'cell')} {what:en}, such as {shown} "
        f"(row {rows.where}).",
        f"{name} 列有 {rows.count:,} 个单元格{what:zh}，例如 {shown}（第 {rows.where} 行）。",
    )
