"""Results go to standard output; progress and notes to standard error."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from steelyard.phrase import Lang, Phrase
from steelyard.report.display import finding_line, printable
from steelyard.results.values import Finding, Progress

if TYPE_CHECKING:
    from steelyard.workflows.result import Result


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr)


def tell_findings(findings: Sequence[Finding], lang: Lang) -> None:
    for finding in findings:
        tell(finding_line(finding, lang))


def show(result: "Result[Any]", as_json: bool) -> None:
    if as_json:
        write(result.to_json())
    else:
        print(result.to_text(), flush=True)


def write_csv(text: str) -> None:
    if sys.stdout.isatty():
        print("\n".join(map(printable, text.splitlines())))
    else:
        write(text.encode())


def write(content: bytes) -> None:
    """Data is UTF-8 whatever the terminal's encoding."""
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar(lang: Lang) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn())
    timers = (progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, *timers, console=Console(stderr=True), transient=True) as bar:
        tasks: dict[Phrase, progress.TaskID] = {}

        def advance(stage: Phrase, done: int, total: int) -> None:
            if stage not in tasks:
                for earlier in tasks.values():
                    bar.update(earlier, visible=False)
                tasks[stage] = bar.add_task(stage.say(lang), total=None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield advance
