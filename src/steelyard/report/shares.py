"""Shares, as a page and as terminal text."""

import numpy as np

from steelyard.core.display import finding_line, percent, printable, shortened
from steelyard.core.messages import Lang, Phrase, counted, quoted
from steelyard.quantification.result import Share, ShareChange, SharesSummary
from steelyard.report.charts.drawing import Chart
from steelyard.report.page import render
from steelyard.report.terminal import INTERVAL, TextRow, aligned, data_line

_MOST_CHANGES = 8
_MOST_CLASSES_SLICED = 5  # in the terminal
_SHARE = Phrase("Share", "占比")
_COUNTED = Phrase("As predicted", "预测的占比")
_NO_CHANGE = Phrase(
    "No change from one to the next is more than luck.", "相邻各期之间的变化都没有超出偶然的范围。"
)
_NO_DIFFERENCE = Phrase(
    "None differs from the rest by more than luck.", "各组与其余各组的差别都没有超出偶然的范围。"
)
_METHODS = {
    "counted": Phrase("The predictions were only counted.", "只是对预测值做了计数。"),
    "adjusted": Phrase(
        "The shares are corrected for the predictions' known mistakes. That holds while each "
        "class's rows stay alike, however the mix of classes changes.",
        "占比已按预测的已知错误做了校正。只要每个类别的行本身没有变化，无论各类别的比例如何变化，校正都成立。",
    ),
    "checked": Phrase(
        "The shares are corrected by the rows that people checked.",
        "占比已按人工核对的行做了校正。",
    ),
}


def ends(share: Share) -> str:
    return f"{percent(share.low)} – {percent(share.high)}"


def _method(found: SharesSummary) -> Phrase:
    overall = found.overall[0].method
    text = _METHODS[overall]
    if overall == "checked" and any(share.method == "adjusted" for share in found.shares):
        text += Phrase(
            "Where a slice has few of them, its predictions are taken to err as all the others do.",
            "某一组中核对过的行很少时，假定它的预测与其余各组错得一样。",
        )
    return text


def _to_check(found: SharesSummary) -> Phrase:
    margin = f"{100 * found.margin:g}"
    if found.more_to_check is None:
        return Phrase(
            f"These rows are too few for a margin of {margin} points, even if all are checked.",
            f"即使全部人工核对，这些行也不足以使误差缩小到 {margin} 个百分点以内。",
        )
    if not (rows := found.more_to_check):
        return Phrase(
            f"Each overall share is known to within {margin} points.",
            f"总体的各项占比，误差都在 {margin} 个百分点以内。",
        )
    noun, again = ("more row", "再") if found.checked else ("row", "")
    return Phrase(
        f"For a margin of {margin} points, check about {counted(rows, noun)}, drawn at random.",
        f"要使误差不超过 {margin} 个百分点，请{again}随机核对约 {rows:,} 行。",
    )


def _said(change: ShareChange, *, is_ordered: bool) -> Phrase:
    label, by = quoted(change.label), quoted(change.by)
    before = Phrase("the rest", "其余各组")
    if change.before is not None:
        before = Phrase(quoted(change.before), quoted(change.before))
    low, high = sorted(100 * np.sign(change.value) * end for end in (change.low, change.high))
    size = f"{100 * abs(change.value):.1f}"
    points = Phrase(
        f"{size} points ({low:.1f} to {high:.1f})", f"{size} 个百分点（{low:.1f} 到 {high:.1f}）"
    )
    is_up = change.value > 0
    if is_ordered:
        way = Phrase("rose", "上升") if is_up else Phrase("fell", "下降")
        return Phrase(
            f"From {before:en} to {by}, {label} {way:en} by {points:en}.",
            f"从 {before:zh} 到 {by}，{label} {way:zh}了 {points:zh}。",
        )
    way = Phrase("higher", "高") if is_up else Phrase("lower", "低")
    return Phrase(
        f"{label} is {points:en} {way:en} for {by} than for {before:en}.",
        f"{label} 在 {by} 比在 {before:zh} {way:zh} {points:zh}。",
    )


def changes_in_words(found: SharesSummary) -> list[Phrase]:
    """Return the changes that are more than luck: the latest, or else the largest."""
    if not found.changes:
        return []
    clear = [
        change for change in found.changes if change.beyond_chance and change.label in found.shown
    ]
    if not clear:
        return [_NO_CHANGE if found.is_ordered else _NO_DIFFERENCE]
    ranked = (
        clear[::-1] if found.is_ordered else sorted(clear, key=lambda change: -abs(change.value))
    )
    said = [_said(change, is_ordered=found.is_ordered) for change in ranked[:_MOST_CHANGES]]
    if more := len(clear) - len(said):
        return [
            *said,
            Phrase(
                f"The same goes for {counted(more, 'other')}.",
                f"另有 {more:,} 项变化也超出了偶然的范围。",
            ),
        ]
    return [
        *said,
        Phrase("Any other difference may be luck.", "其他差别都可能是偶然。"),
    ]


def ranked(found: SharesSummary) -> list[Share]:
    return sorted(found.overall, key=lambda share: -share.value)


def sliced(found: SharesSummary) -> dict[str, dict[str, Share]]:
    """Return the shares by slice and then by class."""
    table: dict[str, dict[str, Share]] = {}
    for share in found.shares:
        if share.by is not None:
            table.setdefault(share.by, {})[share.label] = share
    return table


def shares_text(found: SharesSummary, lang: Lang) -> str:
    facts = [data_line(found.source, found.rows)]
    if found.checked:
        facts.append(
            [
                Phrase("Checked", "已核对"),
                Phrase(counted(found.checked, "row"), f"{found.checked:,} 行"),
            ]
        )
    overall: list[TextRow] = [["", _SHARE, INTERVAL, _COUNTED]]
    overall += [
        [shortened(share.label, 40), percent(share.value), ends(share), percent(share.counted)]
        for share in ranked(found)
    ]
    blocks = [aligned(facts, lang), aligned(overall, lang)]
    if found.by is not None:
        labels = found.shown[:_MOST_CLASSES_SLICED]
        rows: list[TextRow] = [
            [found.by, Phrase("Rows", "行数"), *(shortened(label, 26) for label in labels)]
        ]
        for by, own in sliced(found).items():
            cells = (f"{percent(own[label].value)} ({ends(own[label])})" for label in labels)
            rows.append([shortened(by, 30), f"{own[labels[0]].rows:,}", *cells])
        blocks.append(aligned(rows, lang))
    said = [*changes_in_words(found), _method(found), _to_check(found)]
    closing = [printable(phrase.say(lang)) for phrase in said]
    closing += [finding_line(f, lang) for f in found.findings if f.severity == "warning"]
    return "\n\n".join([*blocks, "\n".join(closing)])


def shares_page(found: SharesSummary, charts: dict[str, Chart], lang: Lang) -> str:
    return render(
        "shares.html",
        lang,
        result=found,
        charts=charts,
        overall=ranked(found),
        lead=next(share for share in found.overall if share.label == found.shown[0]),
        sliced=sliced(found),
        changes=changes_in_words(found),
        how=_method(found),
        to_check=_to_check(found),
        ends=ends,
    )
