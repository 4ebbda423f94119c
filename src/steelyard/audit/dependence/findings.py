"""Telling the user which split was chosen, and what a random one would have shown."""

from collections.abc import Sequence

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.dependence.choice import Dependence
from steelyard.audit.dependence.groups import Grouping
from steelyard.audit.dependence.timelines import Timeline
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, listed, option, quoted, remedy
from steelyard.core.recipe import Split
from steelyard.metrics.families import Metric
from steelyard.splits.schemes import FILE_ORDER, NEAR_ROWS


def group_name(found: Dependence) -> str | None:
    """Name the groups for the JSON: by their columns, joined with a plus."""
    return ", ".join(" + ".join(each.columns) or NEAR_ROWS for each in found.groupings) or None


def time_name(found: Dependence) -> str | None:
    return (" + ".join(found.timeline.columns) or FILE_ORDER) if found.timeline else None


def _subjects(grouping: Grouping) -> Phrase:
    if not grouping.columns:
        return Phrase("rows with nearly the same values", "内容几乎相同的行")
    names = listed(grouping.columns)
    return Phrase(f"rows with the same {names}", f"{names} 相同的行")


def _order(timeline: Timeline) -> Phrase:
    if not timeline.columns:
        return Phrase("the order of the file's rows", "文件中各行的先后")
    return Phrase(listed(timeline.columns), f" {listed(timeline.columns)} ")


def side_by_side(
    found: Dependence, metric: Metric, flattered: float, honest: float | None
) -> Phrase:
    """Set the score under a random split beside the tested one."""
    easy, title = brief(flattered), metric.title
    hard = "–" if honest is None else brief(honest)
    if found.timeline:
        seen = Phrase("among days or periods that it has seen", "在见过的时段之内")
        new = (
            Phrase("later rows of new subjects", "新对象更晚的行")
            if found.groupings
            else Phrase("later rows", "更晚的行")
        )
    elif found.groupings:
        subjects = _subjects(found.groupings[0])
        seen = Phrase(f"when it has seen other {subjects.en}", f"在见过{subjects.zh}时")
        new = Phrase("new ones", "全新的对象")
    else:
        seen, new = (
            Phrase("with the made-up rows tested too", "把合成的行也算进测试时"),
            Phrase("real rows", "真实的行"),
        )
    return Phrase(
        f"{title.en} is about {easy} {seen.en}, as in a random split. For {new.en}: {hard}.",
        f"{seen.zh}，{title.zh} 约为 {easy}，随机划分测的就是这种情形。对{new.zh}：{hard}。",
    )


def check_dependence(
    found: Dependence, split: Split, *, has_test_file: bool, classifies: bool
) -> list[CheckResult]:
    """Say what was found: as notes if the split follows it, and else as warnings."""
    is_auto, is_open = split.scheme == "auto" and not has_test_file, not (split.group or split.time)
    random, auto = remedy("split", "random"), remedy("split", "auto")
    overruled = Phrase(
        "The split does not allow for that, so the score may be too good.",
        "这次划分没有考虑这一点，得分可能虚高。",
    )
    if has_test_file:
        overruled = Phrase(
            "The score holds only if the test file differs from these rows as new ones will.",
            "只有当测试文件与这些行的差别和今后的新数据一样时，得分才成立。",
        )
    elif split.scheme == "random":
        overruled += Phrase(f"Use {auto} to allow for it.", f"使用 {auto} 即可避免。")

    def finding(code: str, columns: Sequence[str], fact: Phrase, done: Phrase) -> Finding:
        if is_auto and (is_open or code == "oversampled"):
            return Finding(code, fact + done, tuple(columns))
        message = fact + overruled
        if is_auto and len(columns) == 1:
            name = "time" if code == "timeline" else "group"
            own, advice = option(name, quoted(columns[0])), Advice(name, columns[0])
            message += Phrase(f"Use {own} to allow for it.", f"使用 {own} 即可避免。", advice)
        return Finding(code, message, tuple(columns), "warning")

    subjects, timelines, made = [], [], []
    for each in found.groupings:
        rows = _subjects(each)
        fact = Phrase(
            f"The {rows.en} look like one subject's: a model that has seen some of them does much "
            "better on the rest.",
            f"{rows.zh}像是同一个对象的：见过其中一些，模型在其余的行上就好得多。",
        )
        done = Phrase(
            "They stay on one side of every split, and the score is for new subjects. If the model "
            f"will only meet these again, use {random}.",
            "它们在每次划分中都留在同一侧，得分针对的是新对象。如果模型只会用于这些已有的对象，"
            f"请使用 {random}。",
        )
        subjects.append(finding("repeated-subject", each.columns, fact, done))
    if found.timeline:
        order = _order(found.timeline)
        fact = Phrase(
            f"By {order.en}, later rows are much harder to predict from earlier ones than from "
            "their neighbours.",
            f"按{order.zh}来看，用较早的行预测较晚的行，比用前后相邻的行预测难得多。",
        )
        done = Phrase(
            "The latest rows are the test, and the score is for the future. If the model will only "
            f"fill in gaps, use {random}.",
            "因此用最晚的行做测试，得分针对的是未来。如果模型只用于填补已有时段内的空缺，请使用 "
            f"{random}。",
        )
        timelines.append(finding("timeline", found.timeline.columns, fact, done))
    if found.made is not None:
        count = int(found.made.sum())
        fact = Phrase(
            f"{count:,} rows look made by oversampling: they repeat rows of their class, or lie "
            "between two.",
            f"有 {count:,} 行像是过采样合成的：它们是同类行的重复，或恰在两个同类行之间。",
        )
        done = Phrase(
            f"They are neither trained nor tested on. If they are real, use {random}.",
            f"这些行既不参与训练，也不参与测试。如果它们是真实的，请使用 {random}。",
        )
        made.append(finding("oversampled", (), fact, done))

    def result(code: str, findings: list[Finding], could_run: bool = True) -> CheckResult:
        return (
            ran(code, findings, found.rows, found.columns)
            if found.rows and could_run
            else skipped(code)
        )

    return [
        result("repeated-subject", subjects),
        result("timeline", timelines),
        result("oversampled", made, classifies),
    ]


def recurring_categories(found: Dependence) -> list[Finding]:
    findings = []
    for each in found.recurring:
        name = quoted(each.columns[0])
        group = option("group", name)
        message = Phrase(
            f"The score is for values of {name} that the file already has; on new ones a model "
            "does "
            f"worse. If it will meet new ones, use {group}.",
            f"得分针对的是文件中已有的 {name} 取值；遇到新的取值，模型会差一些。"
            f"如果将用于新的取值，请使用 {group}。",
            Advice("group", each.columns[0]),
        )
        findings.append(Finding("recurring-category", message, each.columns))
    return findings
