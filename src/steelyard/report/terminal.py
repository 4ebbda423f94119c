"""Results as short plain text."""

from collections.abc import Sequence

from steelyard.core import display
from steelyard.core.display import columns_wide, figure, finding_line, printable, shortened, span
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase, counted, listed, quoted
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.baseline import FromThePast
from steelyard.evaluation.results import BestThreshold, Evaluated
from steelyard.io.table import Source
from steelyard.metrics.table import MEASURES, metrics_for
from steelyard.report import coverage, doubts, verdict
from steelyard.report.method import encoder_name, fair_test, saved_model
from steelyard.report.names import KINDS, TASKS, settings_text, source_text
from steelyard.schema.inputs import ColumnSummary, PairSummary
from steelyard.scoring.result import ScoredColumns, ScoreSummary
from steelyard.training.result import FitSummary, InspectSummary

TextRow = list[Phrase | str]

VALUE, INTERVAL = Phrase("Value", "数值"), Phrase("95% interval", "95% 区间")
METHOD = Phrase("Method", "方法")
_HEADLINE_METRICS = (
    "accuracy",
    "macro_f1",
    "exact_match",
    "hamming_loss",
    "roc_auc",
    "rmse",
    "mae",
    "r2",
)


def fit_text(fit: FitSummary, lang: Lang) -> str:
    settings = settings_text(fit.model.settings)
    model = fit.model.title.say(lang) + f" ({settings})" * bool(settings)
    facts = [data_line(fit.source, fit.rows), *_kinds(fit.columns, lang)]
    facts += [*map(_pair_line, fit.pairs), _task_line(fit)]
    if fit.weight:
        name = quoted(fit.weight)
        weighted = Phrase(
            f"{name}; every share below is one of weight", f"{name}；以下各比例均按权重计算"
        )
        facts.append([Phrase("Weights", "权重"), weighted])
    facts.append([Phrase("Model", "模型"), model])
    facts += [
        [Phrase("Encoder", "编码器"), encoder_name(encoder)] for encoder in fit.model.encoders
    ]
    blocks = _evaluation(fit, facts, (fit.metric, *_HEADLINE_METRICS), lang)
    closing = [coverage.of_threshold(fit), coverage.of_ranges(fit), fair_test(fit.split)]
    closing += [*(estimator.comparison for estimator in fit.estimators), saved_model(fit)]
    return "\n\n".join(
        [*blocks, "\n".join(printable(phrase.say(lang)) for phrase in closing if phrase)]
    )


def score_text(result: ScoreSummary, lang: Lang) -> str:
    facts = [data_line(result.source, result.rows), scored_line(result.scored_columns)]
    facts.append(_task_line(result))
    shown = [name for name in result.metrics if not getattr(MEASURES[name], "is_average", False)]
    shown = list(metrics_for("multilabel")) if result.task == "multilabel" else shown
    blocks = _evaluation(result, facts, (result.metric, *shown), lang)
    if result.slices:
        rows: list[TextRow] = [
            ["", "", Phrase("Rows", "行数"), MEASURES[result.metric].title, INTERVAL]
        ]
        rows += [
            [part.column, part.value, f"{part.rows:,}", *score_cells(part.metrics[result.metric])]
            for part in result.slices
        ]
        blocks.append(aligned(rows, lang))
    return "\n\n".join(
        blocks + [_best(threshold).say(lang) for threshold in result.best_thresholds]
    )


def _best(best: BestThreshold) -> Phrase:
    if (row := best.outcome) is None:
        return Phrase(f"No threshold gives {best.goal:en}.", f"任何阈值都达不到：{best.goal:zh}。")
    at = display.threshold_text(row.threshold)
    precision, recall = figure(row.precision), figure(row.recall)
    text = Phrase(
        f"For {best.goal:en}: threshold {at}, precision {precision}, recall {recall}.",
        f"要使{best.goal:zh}：阈值 {at}，精确率 {precision}，召回率 {recall}。",
    )
    if best.cost is not None:
        cost = figure(best.cost)
        text += Phrase(f"It costs {cost} a row.", f"每行的代价为 {cost}。")
    return text + Phrase(
        "Optimistic: it was chosen on these same rows.", "阈值是在同一批行上选出的，结果偏乐观。"
    )


def _evaluation(
    result: Evaluated, facts: list[TextRow], metrics: Sequence[str], lang: Lang
) -> list[str]:
    """Return the paragraphs that `fit` and `score` share: facts, verdict, metrics and doubts."""
    guesses = result.guessing.scores if result.guessing else {}
    rows: list[TextRow] = [["", VALUE, INTERVAL, Phrase("Guessing", "盲猜"), METHOD]]
    undefined: dict[Phrase, list[str]] = {}
    for name in dict.fromkeys(metrics):
        score = result.metrics.get(name)
        title = MEASURES[name].title
        if isinstance(score, Estimate):
            guess = figure(guesses.get(name), score.value)
            rows.append([title, *score_cells(score), guess, score.method])
        elif score:
            undefined.setdefault(score.reason, []).append(title.say(lang))
    headline, _ = verdict.headline(result)
    opening = Phrase(f"{headline.en}.", f"{headline.zh}。") + verdict.how_good(result)
    said = [opening, verdict.without_encoder(result), verdict.new_classes(result)]
    said.append(verdict.weak_labels(result))
    said += verdict.beside(result)
    # Which guess it was matters when it is not beaten, or is not the usual sort.
    if (best := result.guessing) and (not best.beaten or isinstance(best.strategy, FromThePast)):
        said.append(verdict.against_guessing(result))
    lines = "\n".join(printable(phrase.say(lang)) for phrase in said if phrase)
    blocks = [aligned(facts, lang), lines, aligned(rows, lang)]
    reasons = [
        Phrase(f"No {', '.join(titles)}: {why:en}.", f"无法计算{'、'.join(titles)}：{why:zh}。")
        for why, titles in undefined.items()
    ]
    closing = [reason.say(lang) for reason in reasons]
    closing += [finding_line(finding, lang) for finding in doubts.raised(result)]
    if verdict.beside(result):
        # These say why the split is not random, and how to ask for one that is.
        chosen = [finding for finding in result.findings if doubts.is_allowed_for(finding)]
        closing += [finding_line(finding, lang) for finding in chosen]
    if unmade := doubts.not_checked(result):
        closing.append(unmade.say(lang))
    return blocks + ["\n".join(closing)] * bool(closing)


def inspect_text(found: InspectSummary, lang: Lang) -> str:
    facts = [data_line(found.source, found.rows), *([_task_line(found)] if found.task else [])]
    rows: list[TextRow] = [[Phrase("Column", "列"), Phrase("Kind", "类型")]]
    rows[0] += [Phrase("Missing", "缺失"), Phrase("Distinct", "不同值"), Phrase("Values", "取值")]
    for column in found.columns:
        unused = column.reason and Phrase(
            f"not used: {column.reason:en}", f"不使用：{column.reason:zh}"
        )
        name = shortened(column.name, 40)
        values = unused or shortened(column.summary, 60)
        rows.append(
            [name, KINDS[column.kind], f"{column.missing:,}", f"{column.distinct:,}", values]
        )
    blocks = [aligned(facts, lang), aligned(rows, lang)]
    return "\n\n".join(blocks + [finding_line(finding, lang) for finding in found.findings])


def aligned(rows: Sequence[TextRow], lang: Lang) -> str:
    """Lay rows out in columns, in which a Chinese character takes two places."""
    texts = [[printable(c.say(lang) if isinstance(c, Phrase) else c) for c in row] for row in rows]
    widths = [max(map(columns_wide, column)) for column in zip(*texts, strict=True)]
    padded = (
        [text + " " * (width - columns_wide(text)) for text, width in zip(row, widths, strict=True)]
        for row in texts
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def score_cells(score: Estimate | Undefined) -> list[str]:
    return [figure(score.value), span(score.low, score.high) if isinstance(score, Estimate) else ""]


def warning_lines(findings: Sequence[Finding], lang: Lang) -> list[str]:
    return [finding_line(finding, lang) for finding in findings if finding.severity == "warning"]


def data_line(source: Source, rows: int) -> TextRow:
    name = source.name
    how = source_text(source)
    read = Phrase(f"{name}, {counted(rows, 'row')} ({how.en})", f"{name}，{rows:,} 行（{how.zh}）")
    return [Phrase("Data", "数据"), read]


def scored_line(columns: ScoredColumns) -> TextRow:
    return [Phrase("Scored", "评估的列"), verdict.scored(columns)]


def _kinds(columns: Sequence[ColumnSummary], lang: Lang) -> list[TextRow]:
    groups: dict[Phrase, list[str]] = {}
    for column in sorted(columns, key=lambda column: not column.used):
        why = column.reason
        group = Phrase(f"not used, {why:en}", f"不使用，{why:zh}") if why else KINDS[column.kind]
        groups.setdefault(group, []).append(column.name)
    lines = [
        f"{group.say(lang)}: {listed(names)}" + (f" ({len(names)})" if len(names) > 5 else "")
        for group, names in groups.items()
    ]
    return [["" if at else Phrase("Columns", "列"), line] for at, line in enumerate(lines)]


def _pair_line(pair: PairSummary) -> TextRow:
    first, second = map(quoted, pair.columns)
    order = Phrase("in either order", "不分先后")
    if pair.ordered:
        order = Phrase("and each is also read alone", "两列也各自单独读取")
    said = Phrase(f"{first} with {second}, {order:en}", f"{first} 与 {second}，{order:zh}")
    return [Phrase("Compared", "比较"), said]


def _task_line(result: Evaluated | InspectSummary) -> TextRow:
    assert result.task
    assert result.target
    task = TASKS[result.task].title
    name = quoted(result.target.name)
    english, chinese = f"{task.en} of {name}", f"{task.zh}，目标为 {name}"
    if result.positive is not None:
        english += f"; positive class {quoted(result.positive)}"
        chinese += f"；正类为 {quoted(result.positive)}"
    elif result.classes and result.task == "multilabel":
        english += f"; {len(result.classes)} tags"
        chinese += f"；共 {len(result.classes)} 种标签"
    elif result.classes and result.task == "extraction":
        english += f"; {counted(len(result.classes), 'field')}"
        chinese += f"；共 {len(result.classes)} 个字段"
    elif result.classes:
        english += f"; {len(result.classes)} classes"
        chinese += f"；共 {len(result.classes)} 类"
    if isinstance(result, Evaluated) and result.threshold is not None:
        english += f", from {figure(result.threshold)} up"
        chinese += f"，阈值 {figure(result.threshold)}"
    return [Phrase("Task", "任务"), Phrase(english, chinese)]
