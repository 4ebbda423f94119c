"""Results as short plain text."""

from collections.abc import Sequence

from steelyard.core import display
from steelyard.core.display import figure, finding_line, printable, shortened, span
from steelyard.core.messages import Lang, Phrase, counted, listed, quoted
from steelyard.core.values import Estimate
from steelyard.evaluation.results import BestThreshold, Evaluated
from steelyard.io.table import Source
from steelyard.metrics.table import MEASURES
from steelyard.report import names
from steelyard.report.method import saved_model
from steelyard.report.names import KINDS, TASKS
from steelyard.report.verdict import verdict_of
from steelyard.schema.inputs import ColumnSummary
from steelyard.scoring.result import ScoreSummary
from steelyard.training.result import FitSummary, InspectSummary

Cell = Phrase | str

_INTERVAL = Phrase("95% interval", "95% 区间")
_HEADLINE_METRICS = ("accuracy", "macro_f1", "roc_auc", "rmse", "mae", "r2")


def fit_text(fit: FitSummary, lang: Lang) -> str:
    settings = names.settings_text(fit.model.settings)
    facts: list[list[Cell]] = [
        data_line(fit.source, fit.rows),
        *_kinds(fit.columns, lang),
        [Phrase("Task", "任务"), _task(fit)],
        [Phrase("Model", "模型"), fit.model.title.say(lang) + f" ({settings})" * bool(settings)],
    ]
    blocks = _evaluation(fit, facts, (fit.metric, *_HEADLINE_METRICS), lang)
    closing = [each.comparison for each in fit.estimators if each.comparison] + [saved_model(fit)]
    return "\n\n".join([*blocks, "\n".join(printable(each.say(lang)) for each in closing)])


def score_text(result: ScoreSummary, lang: Lang) -> str:
    facts: list[list[Cell]] = [
        data_line(result.source, result.rows),
        [Phrase("Task", "任务"), _task(result)],
    ]
    shown = [name for name in result.metrics if not getattr(MEASURES[name], "is_average", False)]
    blocks = _evaluation(result, facts, (result.metric, *shown), lang)
    if result.slices:
        title = MEASURES[result.metric].title
        rows: list[list[Cell]] = [["", "", Phrase("Rows", "行数"), title, _INTERVAL]]
        for each in result.slices:
            score = each.metrics[result.metric]
            interval = span(score.low, score.high) if isinstance(score, Estimate) else ""
            rows.append([each.column, each.value, f"{each.rows:,}", figure(score.value), interval])
        blocks.append(aligned(rows, lang))
    return "\n\n".join(blocks + [_best(each).say(lang) for each in result.best_thresholds])


def _best(best: BestThreshold) -> Phrase:
    if (row := best.outcome) is None:
        return Phrase(f"No threshold gives {best.goal.en}.", f"任何阈值都达不到：{best.goal.zh}。")
    at, precision, recall = (
        display.threshold_text(row.threshold),
        figure(row.precision),
        figure(row.recall),
    )
    text = Phrase(
        f"For {best.goal.en}: threshold {at}, precision {precision}, recall {recall}.",
        f"要使{best.goal.zh}：阈值 {at}，精确率 {precision}，召回率 {recall}。",
    )
    if best.cost is not None:
        text += Phrase(
            f"It costs {figure(best.cost)} a row.", f"每行的代价为 {figure(best.cost)}。"
        )
    return text + Phrase(
        "Optimistic: it was chosen on these same rows.", "阈值是在同一批行上选出的，结果偏乐观。"
    )


def _evaluation(
    result: Evaluated, facts: Sequence[Sequence[Cell]], metrics: Sequence[str], lang: Lang
) -> list[str]:
    verdict, guesses = verdict_of(result), result.guessing.scores if result.guessing else {}
    rows: list[list[Cell]] = [
        [
            "",
            Phrase("Value", "数值"),
            _INTERVAL,
            Phrase("Guessing", "盲猜"),
            Phrase("Method", "方法"),
        ]
    ]
    undefined: dict[Phrase, list[str]] = {}
    for name in dict.fromkeys(metrics):
        score, title = result.metrics.get(name), MEASURES[name].title
        if isinstance(score, Estimate):
            guess, interval = figure(guesses.get(name), score.value), span(score.low, score.high)
            rows.append([title, figure(score.value), interval, guess, score.method])
        elif score:
            undefined.setdefault(score.reason, []).append(title.say(lang))
    opening = Phrase(f"{verdict.headline.en}.", f"{verdict.headline.zh}。") + verdict.how_good
    blocks = [aligned(facts, lang), printable(opening.say(lang)), aligned(rows, lang)]
    closing = [
        Phrase(
            f"No {', '.join(titles)}: {why.en}.", f"无法计算{'、'.join(titles)}：{why.zh}。"
        ).say(lang)
        for why, titles in undefined.items()
    ]
    closing += [finding_line(each, lang) for each in verdict.doubts]
    return blocks + ["\n".join(closing)] * bool(closing)


def inspect_text(found: InspectSummary, lang: Lang) -> str:
    facts: list[list[Cell]] = [data_line(found.source, found.rows)]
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
    warnings = [finding_line(each, lang) for each in found.findings if each.severity == "warning"]
    return "\n\n".join([aligned(facts, lang), aligned([header, *columns], lang), *warnings])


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


def data_line(source: Source, rows: int) -> list[Cell]:
    name, how = source.name, names.source_text(source)
    read = Phrase(f"{name}, {counted(rows, 'row')} ({how.en})", f"{name}，{rows:,} 行（{how.zh}）")
    return [Phrase("Data", "数据"), read]


def positive_line(positive: str | None) -> list[list[Cell]]:
    return [] if positive is None else [[Phrase("Positive class", "正类"), quoted(positive)]]


def _kinds(columns: Sequence[ColumnSummary], lang: Lang) -> list[list[Cell]]:
    groups: dict[Phrase, list[str]] = {}
    for column in sorted(columns, key=lambda each: not each.used):
        why = column.reason
        group = (
            KINDS[column.kind]
            if why is None
            else Phrase(f"not used, {why.en}", f"不使用，{why.zh}")
        )
        groups.setdefault(group, []).append(column.name)
    return [
        [
            "" if at else Phrase("Columns", "列"),
            f"{group.say(lang)}: {listed(names)}" + (f" ({len(names)})" if len(names) > 5 else ""),
        ]
        for at, (group, names) in enumerate(groups.items())
    ]


def _task(result: Evaluated | InspectSummary) -> Phrase:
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
    if isinstance(result, Evaluated) and result.threshold is not None:
        english += f", from {figure(result.threshold)} up"
        chinese += f"，阈值 {figure(result.threshold)}"
    return Phrase(english, chinese)
