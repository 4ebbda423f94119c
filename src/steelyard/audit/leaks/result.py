"""What the search for leaks found, and how it is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.audit.leaks.labels import Written
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, brief, listed, option, quoted
from steelyard.metrics.families import Metric
from steelyard.search.problem import Problem

_TASK = option("task", "extraction")
_OR_EXTRACT = Phrase(
    f"To find those words in new texts instead, add {_TASK}.",
    f"如果是想从新的文本中找出这些词，请加上 {_TASK}。",
)


@dataclass(frozen=True)
class Leaks:
    """What the search for leaks found. With no `rows`, it did not run."""

    rows: int = 0
    columns: Sequence[str] = ()
    left_out: Sequence[str] = ()
    suspects: Sequence[str] = ()  # they stay in
    kept: Sequence[str] = ()  # leaks that the user asked for
    masked: Mapping[str, Written] = field(default_factory=dict)
    # For a column left out, those that it gave the target away with. They stay in.
    partners: Mapping[str, Sequence[str]] = field(default_factory=dict)
    suspect_pairs: Sequence[Sequence[str]] = ()

    @property
    def were_removed(self) -> bool:
        return bool(self.left_out or self.masked)

    def removed_from(self, problem: Problem) -> Problem:
        masks = {name: written.phrases for name, written in self.masked.items()}
        return problem.without(self.left_out).masked(masks)

    def check_suspects(self) -> CheckResult:
        if len(self.columns) < 2:
            return skipped("possible-leak")
        names = listed(self.suspects)
        drop = option("drop")
        each_of, it = Phrase("", ""), Phrase("that", "它")
        if len(self.suspects) > 1:
            each_of, it = Phrase("each of ", "中的任何一列"), Phrase("one", "某一列")
        message = Phrase(
            f"The answer is nearly given by {each_of.en}{names} alone. "
            f"If {it.en} is known only once "
            f"the answer is, leave it out ({drop}).",
            f"仅凭 {names} {each_of.zh}就几乎能得出答案。如果{it.zh}要等答案揭晓后才能得知，"
            f"请将其去除（{drop}）。",
            Advice("drop", tuple(self.suspects)),
        )
        findings = _warn("possible-leak", message, self.suspects)
        for pair in self.suspect_pairs:
            first, second = map(quoted, pair)
            message = Phrase(
                f"Comparing {first} with {second} nearly gives a class away. If either is known "
                f"only once the answer is, leave it out ({drop}).",
                f"比较 {first} 和 {second} 就几乎能认出某个类别。如果其中一列要等答案揭晓后才能"
                f"得知，请将其去除（{drop}）。",
                *(Advice("drop", (name,)) for name in pair),
            )
            findings += _warn("possible-leak", message, pair)
        return self._result("possible-leak", findings)

    def check_leaks(
        self, metric: Metric, using: float | None, without: float | None
    ) -> CheckResult:
        """Report them with the scores of a model that uses the leaks and of one that does not."""
        columns = listed(self.left_out, 8)
        title = metric.title
        keep = option("keep")
        high, true = ("–" if value is None else brief(value) for value in (using, without))
        scores = Phrase(
            f"{title.en} is {high} with and {true} without. If that is truly known in advance, "
            f"put it back ({keep}).",
            f"使用时{title.zh} 为 {high}，不使用时为 {true}。如果它确实是事先已知的，"
            f"可以恢复使用（{keep}）。",
        )
        together = self._together()
        left_out = Phrase(
            f"Left out {columns} for giving the target away: {scores:en}{together:en}",
            f"{columns} 泄露了答案，已去除：{scores:zh}{together:zh}",
            Advice("keep", tuple(self.left_out)),
        )
        findings = _warn("leak", left_out, self.left_out)
        for name, written in self.masked.items():
            labels = listed(written.labels)
            message = Phrase(
                f"Column {quoted(name)} spells out the answer. Masked {labels} in it, as "
                f"predictions will too, and kept the other words: {scores:en}",
                f"{quoted(name)} 列的文字里写出了答案。已遮去其中的 {labels}（预测时也会如此），"
                f"其余文字保留：{scores:zh}",
                Advice("keep", (name,)),
            )
            findings += _warn("leak", message + _OR_EXTRACT, [name])
        kept = Phrase(
            f"Kept {listed(self.kept)} on request. The score holds only if that is known "
            "in advance.",
            f"已按要求保留 {listed(self.kept)}。只有当它能事先得知时，得分才成立。",
        )
        return self._result("leak", findings + _warn("leak", kept, self.kept))

    def forecast(self) -> list[Finding]:
        """Say what a fit would do about them."""
        names = listed(self.left_out, 8)
        together = self._together()
        message = Phrase(
            f"Training would leave out {names} for giving the target away.{together:en}",
            f"{names} 泄露了答案，训练时会将其去除。{together:zh}",
            Advice("keep", tuple(self.left_out)),
        )
        findings = [*self.check_suspects().findings, *_warn("leak", message, self.left_out)]
        for name, written in self.masked.items():
            labels = listed(written.labels)
            message = Phrase(
                f"Column {quoted(name)} spells out the answer. Training would mask {labels} in it.",
                f"{quoted(name)} 列的文字里写出了答案，训练时会遮去其中的 {labels}。",
                Advice("keep", (name,)),
            )
            findings += _warn("leak", message, [name])
        return findings

    def _together(self) -> Phrase:
        sets = [(quoted(name), listed(others)) for name, others in self.partners.items()]
        return Phrase(
            "".join(
                f" {a} gives it together with {b}, which the model still uses." for a, b in sets
            ),
            "".join(f"{a} 与 {b} 合起来就能得出答案，模型仍使用后者。" for a, b in sets),
        )

    def _result(self, code: str, findings: list[Finding]) -> CheckResult:
        return ran(code, findings, self.rows, self.columns) if self.rows else skipped(code)


def _warn(code: str, message: Phrase, columns: Sequence[str]) -> list[Finding]:
    return [Finding(code, message, tuple(columns), "warning")] if columns else []
