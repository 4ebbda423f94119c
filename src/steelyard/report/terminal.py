"""Results as short plain text."""

from collections.abc import Sequence

from steelyard.metrics.table import METRICS
from steelyard.phrase import Lang, Phrase, counted, listed, quoted
from steelyard.report import display
from steelyard.report.display import KINDS, TASKS, figure, finding_line, printable, shortened
from steelyard.report.verdict import verdict_of
from steelyard.results.commands import ColumnSummary, FitSummary, InspectSummary, Source
from steelyard.results.values import Estimate

Cell = Phrase | str

_HEADLINE_METRICS = ("accuracy", "macro_f1", "roc_auc", "rmse", "mae", "r2")


def fit_text(fit: FitSummary, lang: Lang) -> str:
    verdict, model = verdict_of(fit), fit.model
    settings = display.settings_text(model.settings)
    facts: list[list[Cell]] = [
        [Phrase("Data", "数据"), _data(fit.source, fit.rows)],
        *_kinds(fit.columns, lang),
        [Phrase("Task", "任务"), _task(fit)],
        [Phrase("Model", "模型"), f"{model.title.say(lang)} ({settings})"],
    ]
    scores: list[list[Cell]] = [
        ["", Phrase("Test", "测试"), Phrase("95% interval", "95% 区间"), Phrase("Guessing", "盲猜")]
    ]
    for name in dict.fromkeys((fit.metric, *_HEADLINE_METRICS)):
        if isinstance(score := fit.metrics.get(name), Estimate):
            guess = figure(fit.guessing.scores[name] if fit.guessing else None, score.value)
            interval = f"{figure(score.low)} – {figure(score.high)}"
            scores.append([METRICS[name].title, figure(score.value), interval, guess])
    opening = Phrase(f"{verdict.headline.en}.", f"{verdict.headline.zh}。") + verdict.how_good
    closing = [finding_line(each, lang) for each in verdict.doubts] + [verdict.saved.say(lang)]
    return "\n\n".join(
        [
            aligned(facts, lang),
            printable(opening.say(lang)),
            aligned(scores, lang),
            "\n".join(closing),
        ]
    )


def inspect_text(found: InspectSummary, lang: Lang) -> str:
    facts: list[list[Cell]] = [[Phrase("Data", "数据"), _data(found.source, found.rows)]]
    if found.task:
        facts.append([Phrase("Task", "任务"), _task(found)])
    header: list[Cell] = [
        Phrase("Column", "列"),
        Phrase("Kind", "类型"),
        Phrase("Missing", "缺失"),
        Phrase("Distinct", "不同值"),
        Phrase("Values", "取值"),
    ]
    columns: list[list[Cell]] = [
        [
            shortened(each.name, 40),
            KINDS[each.kind],
            f"{each.missing:,}",
            f"{each.distinct:,}",
            Phrase(f"not used: {each.reason.en}", f"不使用：{each.reason.zh}")
            if each.reason
            else shortened(each.summary, 60),
        ]
        for each in found.columns
    ]
    return aligned(facts, lang) + "\n\n" + aligned([header, *columns], lang)


def aligned(rows: Sequence[Sequence[Cell]], lang: Lang) -> str:
    texts = [[printable(c.say(lang) if isinstance(c, Phrase) else c) for c in row] for row in rows]
    widths = [max(map(display.columns_wide, column)) for column in zip(*texts, strict=True)]
    return "\n".join(
        "  ".join(
            text + " " * (width - display.columns_wide(text))
            for text, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in texts
    )


def _data(source: Source, rows: int) -> Phrase:
    how = display.source_text(source)
    return Phrase(
        f"{source.name}, {counted(rows, 'row')} ({how.en})",
        f"{source.name}，{rows:,} 行（{how.zh}）",
    )


def _kinds(columns: Sequence[ColumnSummary], lang: Lang) -> list[list[Cell]]:
    groups: dict[Phrase, list[str]] = {}
    for column in sorted(columns, key=lambda each: not each.used):
        kind = KINDS[column.kind]
        group = kind if column.used else Phrase(f"not used ({kind.en})", f"不使用（{kind.zh}）")
        groups.setdefault(group, []).append(column.name)
    return [
        [
            "" if at else Phrase("Columns", "列"),
            f"{group.say(lang)}: {listed(names)}" + (f" ({len(names)})" if len(names) > 5 else ""),
        ]
        for at, (group, names) in enumerate(groups.items())
    ]


def _task(result: FitSummary | InspectSummary) -> Phrase:
    assert result.task
    assert result.target
    task, name = TASKS[result.task], quoted(result.target.name)
    english, chinese = f"{task.en} of {name}", f"{task.zh}，目标为 {name}"
    if result.positive is not None:
        english += f"; positive class {quoted(result.positive)}"
        chinese += f"；正类为 {quoted(result.positive)}"
    elif result.classes:
        english += f"; {len(result.classes)} classes"
        chinese += f"；共 {len(result.classes)} 类"
    if isinstance(result, FitSummary) and result.threshold is not None:
        english += f", from probability {figure(result.threshold)} up"
        chinese += f"，阈值 {figure(result.threshold)}"
    return Phrase(english, chinese)
