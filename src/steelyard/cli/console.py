"""Results go to standard output; progress and notes to standard error."""

import errno
import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steelyard.core.display import finding_line, printable
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Notice, Progress

if TYPE_CHECKING:
    import polars as pl

    from steelyard.core.result import Result


def prepare_streams() -> None:
    """Make any text printable, and keep Chinese readable where output is redirected."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or a pipe its code page. PowerShell expects that, so a Chinese
            # one stays; but a Western one would turn every Chinese character into an escape.
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            keeps = is_chosen or "中".encode(stream.encoding, "ignore") != b""
            stream.reconfigure(encoding=None if keeps else "utf-8", errors="backslashreplace")


def show_cursor() -> None:
    """Bring back the cursor, which a progress bar hides."""
    if sys.stderr.isatty():
        from rich.console import Console

        Console(stderr=True).show_cursor()


def keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return a command's options as the keywords of the function of the same name."""
    own = {name: value for name, value in options.items() if name not in ("json", "unpacked")}
    return own | options.get("unpacked", {})


def finish(result: "Result[Any]", as_json: bool, lang: Lang, wrote: Sequence[Path] = ()) -> None:
    """Print the result, whose text holds its warnings, and any other notes on standard error."""
    shown = "" if as_json else result.to_text()
    notes = result.findings
    notes = [
        n for n in notes if n.severity == "note" and printable(n.message.say(lang)) not in shown
    ]
    tell_findings(notes, lang)
    show(result, as_json)
    if wrote:
        files = ", ".join(map(str, wrote))
        tell(Phrase(f"Wrote {files}", f"已写出 {files}").say(lang))


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr)


def tell_findings(findings: Sequence[Finding], lang: Lang) -> None:
    for finding in findings:
        tell(finding_line(finding, lang))


def show(result: "Result[Any]", as_json: bool) -> None:
    if as_json:
        write(result.to_json())
    else:
        text = result.to_text()
        with _to_a_pipe():
            print(text, flush=True)


class RowPrinter:
    """Prints the batches of a table as one CSV."""

    batches = 0

    def __call__(self, frame: "pl.DataFrame") -> None:
        from steelyard.io.writer import csv_text

        text = csv_text(frame, header=not self.batches)
        self.batches += 1
        if sys.stdout.isatty():
            print("\n".join(map(printable, text.splitlines())))
        else:
            write(text.encode())


def standard_input(encoding: str | None) -> str | None:
    """Return piped text; or None at a keyboard, where waiting would look like a hang."""
    from steelyard.io.decoding import text_of

    if sys.stdin is None or sys.stdin.isatty():
        return None
    return text_of(io.BytesIO(sys.stdin.buffer.read()), "standard input", encoding)


def finish_table(result: "Result[Any]", as_json: bool, lang: Lang, printed_rows: bool) -> None:
    """Finish a command that makes a table, keeping standard output for any rows it printed."""
    tell_findings(result.findings, lang)
    if printed_rows:
        for line in result.to_text().splitlines():
            tell(line)
    else:
        show(result, as_json)


def write(content: bytes) -> None:
    """Write data to standard output, as UTF-8 whatever the terminal's encoding."""
    with _to_a_pipe():
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


@contextmanager
def _to_a_pipe() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
            raise BrokenPipeError from error
        raise


def _tell_notice(stage: Phrase, done: int, lang: Lang) -> None:
    if isinstance(stage, Notice) and not done:
        tell(stage.say(lang))


@contextmanager
def progress_bar(lang: Lang, *, prints_rows: bool = False) -> Iterator[Progress]:
    if not sys.stderr.isatty() or (prints_rows and sys.stdout.isatty()):
        yield lambda stage, done, total: _tell_notice(stage, done, lang)
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn())
    timers = (progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    manner: dict[str, Any] = {"transient": True, "redirect_stdout": False}
    with progress.Progress(*columns, *timers, console=Console(stderr=True), **manner) as bar:
        tasks: dict[Phrase, progress.TaskID] = {}

        def advance(stage: Phrase, done: int, total: int) -> None:
            if stage not in tasks:
                _tell_notice(stage, done, lang)
                tasks[stage] = bar.add_task(stage.say(lang), total=None)
            # A stage may come again, as encoding does for the test rows.
            for phrase, task in list(tasks.items()):
                bar.update(task, visible=phrase == stage)
            title = f"{stage.say(lang)} {done:,}" if done and not total else stage.say(lang)
            bar.update(tasks[stage], completed=done, total=total or None, description=title)

        advance(Phrase("Starting", "启动"), 0, 0)
        yield advance
