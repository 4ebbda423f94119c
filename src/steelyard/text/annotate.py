"""What every text command but `similar` does: texts in, documents or new columns out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import polars as pl
from msgspec.structs import replace

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers, in_order
from steelyard.core.concurrency.workers import workers_for
from steelyard.core.display import printable
from steelyard.core.errors import InputError
from steelyard.core.files.atomic import claimed
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted
from steelyard.core.options.checks import require_between
from steelyard.core.result import Result
from steelyard.core.values import no_progress
from steelyard.io.output import and_wrote, table_output
from steelyard.io.writer import is_table_name
from steelyard.language.document import Document
from steelyard.text.formats.documents import conllu, document_lines, table_column
from steelyard.text.formats.parse_svg import parse_svg
from steelyard.text.inputs import TextInput
from steelyard.text.result import TextSummary

Annotator: TypeAlias = Callable[[Sequence[str]], list[Document]]


@dataclass(frozen=True, repr=False)
class TextResult(Result[TextSummary]):
    command: str
    format: str
    table: pl.DataFrame | None  # unless the rows went to `out` or `each_batch`

    def to_text(self) -> str:
        found = self.summary
        if found.documents is not None and found.out is None:
            return self.written().removesuffix("\n")
        text = Phrase(f"Analysed {counted(found.rows, 'text')}.", f"已分析 {found.rows:,} 段文本。")
        return printable(and_wrote(text, found.out).say(self.lang))

    def written(self) -> str:
        """Return the documents as a text file would hold them."""
        documents = self.summary.documents or []
        if self.format in ("svg", "conllu"):
            return (parse_svg if self.format == "svg" else conllu)(documents)
        blocks = [document_lines(self.command, document, self.lang) for document in documents]
        gap = "\n" if all(len(lines) == 1 for lines in blocks) else "\n\n"
        return gap.join("\n".join(lines) for lines in blocks) + "\n"

    def _repr_html_(self) -> str:
        is_drawn = self.command == "parse" and self.summary.documents
        return parse_svg(self.summary.documents or []) if is_drawn else super()._repr_html_()


def annotate(
    command: str,
    annotator: Annotator,
    columns: list[str],
    source: TextInput,
    format: str = "text",
    *,
    check_first: Callable[[Sequence[str]], None] | None = None,
    has_threads: bool = False,
) -> TextResult:
    """Run an annotator over the texts, a batch at a time, and gather or write the results.

    `check_first` may refuse the first batch. Odd rows further down must not undo the work done.
    An annotator that `has_threads` shares out each batch itself, unless there is a cluster.
    """
    options = source.options
    require_between("jobs", options.get("jobs"), 1, 1024)
    out = options.get("out")
    progress = options.get("progress") or no_progress
    path = None if out is None else Path(out).expanduser()
    # A table gives a table. Other input gives what would be printed, unless `out` names a table.
    as_table = format == "text" and (
        source.is_table or bool(path and (is_table_name(path) or path.suffix == ".json"))
    )
    if path and format != "text" and is_table_name(path):
        raise InputError(Phrase(f"A table cannot hold {format}.", f"表格无法保存 {format}。"))
    each_batch = options.get("each_batch") if as_table else None
    keep_documents = not (as_table and (path or each_batch))
    force = options.get("force", False)
    inputs = [source.path]
    documents = list[Document]()
    shortfalls = Counter[Finding]()
    page = None
    with ExitStack() as stack:
        rows_out = out if as_table else None
        output = stack.enter_context(table_output(rows_out, each_batch, force=force, inputs=inputs))
        if path and not as_table:
            page = stack.enter_context(
                claimed(path.parent, [path.name], force=force, inputs=inputs)
            )
        workers: Workers = THIS_THREAD
        if options.get("cluster") is not None or not has_threads:
            workers = stack.enter_context(workers_for(options.get("cluster"), options.get("jobs")))
        work = partial(_annotate_batch, columns=columns, keep_documents=keep_documents)
        table, texts = next(batches := source.batches())
        if check_first:
            check_first(texts)
        batches = chain([(table, texts)], batches)
        for table, (found, added, lacking) in in_order(workers, annotator, work, batches):
            output.add(table, added)
            documents += found
            shortfalls += lacking
            progress(Phrase("Analysing", "分析"), output.rows, 0)
        summary = TextSummary(
            rows=output.rows,
            documents=documents if keep_documents else None,
            source=table.source if source.is_table else None,
            added_columns=output.added if as_table else [],
            out=None if out is None else str(out),
            findings=[*table.findings, *_counted_findings(shortfalls, output.rows)],
        )
        result = TextResult(summary, options.get("lang", "en"), command, format, output.table)
        if path and page:
            page.write({path.name: result.written().encode()})
    return result


def _annotate_batch(
    annotator: Annotator, texts: Sequence[str], *, columns: list[str], keep_documents: bool
) -> tuple[list[Document], list[pl.Series], Counter[Finding]]:
    documents = annotator(texts)
    added = [table_column(name, documents) for name in columns]
    shortfalls = Counter(filter(None, map(_shortfall, documents)))
    return documents if keep_documents else [], added, shortfalls


def _shortfall(document: Document) -> Finding | None:
    if document.sentiment and document.sentiment.reason:
        return Finding("no-sentiment", document.sentiment.reason)
    if document.caveat:
        return Finding("stand-in-model", document.caveat, severity="warning")
    return None


def _counted_findings(shortfalls: Counter[Finding], rows: int) -> Iterator[Finding]:
    for finding, count in shortfalls.items():
        texts = counted(count, "text")
        if finding.code == "stand-in-model":
            lead = Phrase(f"In {texts}:", f"在 {count:,} 段文本中：")
            yield replace(finding, message=lead + finding.message) if rows > 1 else finding
        elif rows > 1:  # a lone text's reason is its answer
            lead = Phrase(f"No label for {texts}:", f"有 {count:,} 段文本没有标签：")
            yield replace(finding, message=lead + finding.message)
