"""Telling the user which split was chosen, and which others there are."""

from collections.abc import Sequence
from typing import Literal

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.dependence.choice import Dependence, Scheme
from steelyard.audit.dependence.subjects import Grouping
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, listed, option, quoted, remedy
from steelyard.metrics.families import Metric
from steelyard.splits.schemes import JOINT, NEAR_ROWS, SHARED_TEXTS

# Who decided the split: the audit, the user's option, or a test file.
Decider = Literal["audit", "random", "option", "test file"]


def group_name(scheme: Scheme) -> str | None:
    if not (groups := scheme.groups):
        return None
    return JOINT.join(groups.columns) or (SHARED_TEXTS if groups.shares_texts else NEAR_ROWS)


def time_name(scheme: Scheme) -> str | None:
    return JOINT.join(scheme.time.columns) if scheme.time else None


def advice_for(scheme: Scheme) -> Advice:
    """Return the option that asks for a split by one thing, or for the random one."""
    if scheme.time:
        return Advice("time", time_name(scheme))
    if scheme.groups:
        is_named = len(scheme.groups.columns) == 1
        return Advice("group", group_name(scheme)) if is_named else Advice("split", "auto")
    return Advice("split", "blocks" if scheme.blocks else "random")


def _asking(advice: Advice) -> str:
    value = str(advice.value)
    return option(advice.option, value if advice.option == "split" else quoted(value))


def _subject(groups: Grouping) -> Phrase:
    if groups.shares_texts and not groups.columns:
        return Phrase("text", "文本")
    if len(groups.columns) != 1:
        return Phrase("subject", "对象")
    name = quoted(groups.columns[0])
    return Phrase(name, f" {name} ")


def _tested_on(scheme: Scheme) -> Phrase:
    """Name the new rows that a split stands for."""
    if scheme.groups:
        who = _subject(scheme.groups)
        if scheme.time:
            return Phrase(f"later rows of a new {who.en}", f"新的{who.zh}更晚的行")
        return Phrase(f"a new {who.en}", f"新的{who.zh}")
    if scheme.time:
        return Phrase("later rows", "更晚的行")
    if scheme.blocks:
        return Phrase("a new block of neighbouring rows", "一整段没见过的相邻行")
    return Phrase("real rows", "真实的行")


def _seen(scheme: Scheme) -> Phrase:
    """Name the rows that a random split tests, as against this split's."""
    if scheme.time:
        return Phrase("gaps within the periods that it has seen", "已有时段内的空缺")
    if scheme.groups:
        who = _subject(scheme.groups)
        return Phrase(f"any {who.en} that it has seen", f"见过的{who.zh}")
    if scheme.blocks:
        return Phrase("rows between those that it has seen", "夹在已有各行之间的行")
    return Phrase("the made-up rows too", "连同合成的行在内的所有行")


def beside_the_headline(
    other: Scheme, chosen: Scheme, metric: Metric, score: float | None, headline: float | None
) -> Phrase:
    """State another split's score. The random split's has the headline's after it."""
    rows = _tested_on(other) if other else _seen(chosen)
    # Its option takes the place of the headline's split, so it may well score better.
    if other.groups and chosen.time:
        rows = Phrase(f"{rows.en} in the periods that it has seen", f"已有时段内{rows.zh}")
    elif other.time and chosen.groups:
        seen = _seen(chosen)
        rows = Phrase(f"{rows.en} of {seen.en}", f"{seen.zh}{rows.zh}")
    own = _tested_on(chosen)
    value, tested = ("–" if value is None else brief(value) for value in (score, headline))
    title = metric.title
    asking = _asking(advice_for(other))
    said = Phrase(
        f"For {rows.en} ({asking}), {title.en} is about {value}.",
        f"对{rows.zh.rstrip()}（{asking}），{title.zh} 约为 {value}。",
    )
    if other or headline is None:
        return said
    return said + Phrase(f"For {own.en}: {tested}.", f"对{own.zh.rstrip()}：{tested}。")


def check_dependence(
    found: Dependence, ignored: Scheme, decider: Decider, *, classifies: bool
) -> list[CheckResult]:
    """Say what was found: as notes if the split follows it, and else as warnings."""
    is_followed = decider == "audit"
    scheme = found.chosen if is_followed else ignored
    random = remedy("split", "random")
    said: dict[str, list[Finding]] = {"repeated-subject": [], "timeline": [], "row-order": []}

    def tell(code: str, part: Scheme, columns: Sequence[str], fact: Phrase, done: Phrase) -> None:
        message = fact + (done if is_followed else _overruled(part, decider))
        said[code].append(
            Finding(code, message, tuple(columns), "note" if is_followed else "warning")
        )

    if groups := scheme.groups:
        done = Phrase(
            "They stay on one side of every split, and the score is for new subjects. If the model "
            f"will only meet these again, use {random}.",
            "它们在每次划分中都留在同一侧，得分针对的是新对象。如果模型只会用于这些已有的对象，"
            f"请使用 {random}。",
        )
        fact = _of_subjects(groups)
        if groups.shares_texts and not groups.columns:
            fact = Phrase("Some texts occur in several pairs.", "有些文本出现在多个配对中。")
            done = Phrase(
                "Such pairs are tested together, and the score is for new texts. If the model will "
                f"only meet these texts again, use {random}.",
                "这些配对会放在一起测试，得分针对的是新文本。如果模型只会用于这些已有的文本，"
                f"请使用 {random}。",
            )
        tell("repeated-subject", Scheme(groups), groups.columns, fact, done)
    if time := scheme.time:
        done = Phrase(
            "The latest rows are the test, and the score is for the future. If the model will only "
            f"fill in gaps, use {random}.",
            "因此用最晚的行做测试，得分针对的是未来。如果模型只用于填补已有时段内的空缺，请使用 "
            f"{random}。",
        )
        fact = _of_time(time.columns, [column.name for column in time.series if time.is_regular])
        tell("timeline", Scheme(time=time), time.columns, fact, done)
    if scheme.blocks:
        fact = Phrase(
            "Neighbouring rows of the file are more alike than the columns explain.",
            "文件中相邻的行彼此相似，而且各列解释不了这一点。",
        )
        done = Phrase(
            "The test has whole blocks of neighbouring rows. If the order means nothing for new "
            f"rows, use {random}.",
            f"因此测试用的是一整段一整段相邻的行。如果行的先后对新数据没有意义，请使用 {random}。",
        )
        tell("row-order", Scheme(blocks=True), (), fact, done)
    for other in found.others:
        if not other.groups and decider != "option":
            said["timeline" if other.time else "row-order"].append(_other_split(other))

    def result(code: str, findings: list[Finding], could_run: bool = True) -> CheckResult:
        has_run = findings or (found.rows and could_run)
        return ran(code, findings, found.rows, found.columns) if has_run else skipped(code)

    return [
        *(result(code, findings) for code, findings in said.items()),
        result("oversampled", _oversampled(found, decider), classifies),
    ]


def _of_subjects(groups: Grouping) -> Phrase:
    rows = Phrase("nearly the same values", "内容几乎相同")
    names = listed(groups.columns)
    rows = Phrase(f"the same {names}", f"{names} 相同") if groups.columns else rows
    return Phrase(
        f"The rows with {rows.en} look like one subject's: a model that has not seen them errs "
        "alike on them.",
        f"{rows.zh}的行像是同一个对象的：没见过它们的模型，在这些行上会错得相似。",
    )


def _of_time(columns: Sequence[str], series: Sequence[str]) -> Phrase:
    time, names = listed(columns), listed(series)
    per_series = Phrase(f", for each {names}", f"，每个 {names} 各成一个序列") if series else None
    return Phrase(
        f"The rows were recorded over time, by {time}{per_series.en if per_series else ''}.",
        f"这些行是随时间（{time}）陆续记录的{per_series.zh if per_series else ''}。",
    )


def _overruled(part: Scheme, decider: Decider) -> Phrase:
    if decider == "test file":
        return Phrase(
            "The score holds only if the test file differs from these rows as new ones will.",
            "只有当测试文件与这些行的差别和今后的新数据一样时，得分才成立。",
        )
    message = Phrase(
        "The split does not allow for that, so the score may be too good.",
        "这次划分没有考虑这一点，得分可能虚高。",
    )
    advice = Advice("split", "auto") if decider == "random" else advice_for(part)
    if decider != "random" and advice.option == "split":
        return message  # which cannot be given together with the user's own option
    asking = _asking(advice)
    return message + Phrase(f"Use {asking} to allow for it.", f"使用 {asking} 即可避免。", advice)


def _oversampled(found: Dependence, decider: Decider) -> list[Finding]:
    if found.is_synthetic is None:
        return []
    count = int(found.is_synthetic.sum())
    random = remedy("split", "random")
    fact = Phrase(
        f"{count:,} rows look made by oversampling: they repeat rows of their class, or lie "
        "between two.",
        f"有 {count:,} 行像是过采样合成的：它们是同类行的重复，或恰在两个同类行之间。",
    )
    if decider in ("random", "test file"):
        return [Finding("oversampled", fact + _overruled(Scheme(), decider), (), "warning")]
    done = Phrase(
        f"They are neither trained nor tested on. If they are real, use {random}.",
        f"这些行既不参与训练，也不参与测试。如果它们是真实的，请使用 {random}。",
    )
    return [Finding("oversampled", fact + done)]


def _other_split(scheme: Scheme) -> Finding:
    advice = advice_for(scheme)
    rows = _tested_on(scheme)
    asking = _asking(advice)
    fact = Phrase("Neighbouring rows are somewhat alike.", "相邻的行有些相似。")
    if scheme.time:
        names = listed(scheme.time.columns)
        fact = Phrase(
            f"The rows were recorded over time, by {names}.", f"各行是随 {names} 记录的。"
        )
    message = Phrase(
        f"If the model is for {rows.en}, use {asking}.",
        f"如果模型将用于{rows.zh}，请使用 {asking}。",
        advice,
    )
    return Finding("other-split", fact + message, scheme.time.columns if scheme.time else ())


def recurring_categories(others: Sequence[Scheme]) -> list[Finding]:
    findings = []
    for scheme in (other for other in others if other.groups and other.groups.will_recur):
        advice = advice_for(scheme)
        name = quoted(str(advice.value))
        group = _asking(advice)
        message = Phrase(
            f"The score is for values of {name} that the file already has. If the model will meet "
            f"new ones, use {group}.",
            f"得分针对的是文件中已有的 {name} 取值。如果模型将用于新的取值，请使用 {group}。",
            advice,
        )
        findings.append(Finding("recurring-category", message, (str(advice.value),)))
    return findings
