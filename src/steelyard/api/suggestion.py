"""`steelyard.suggest`."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Unpack

import polars as pl
from msgspec import structs

from steelyard.core.concurrency.parallel import training_threads
from steelyard.core.display import printable
from steelyard.core.files.atomic import claimed
from steelyard.core.messages import Lang, Phrase, counted, option, quoted
from steelyard.core.options.checks import Names, PathLike, require_between
from steelyard.core.options.declaring import picked, public
from steelyard.core.options.shared import ReadOptions, SuggestOptions
from steelyard.core.recipe import Recipe
from steelyard.core.result import Result
from steelyard.core.values import Progress, no_progress
from steelyard.extraction.reading.examples import Examples
from steelyard.extraction.reading.opening import asks_for_extraction, open_examples
from steelyard.extraction.reading.sheets import field_columns, without_targets
from steelyard.extraction.suggestion import suggest_texts
from steelyard.io.output import and_wrote
from steelyard.io.reader import Data, path_of, read_table
from steelyard.io.writer import output_form, table_bytes
from steelyard.labelling.corrections import LabelSources, label_sources
from steelyard.labelling.sheet import REASONS, Suggestions
from steelyard.tasks.reading.tags import NO_TAG
from steelyard.training.commands.suggestion import MOST_SUGGESTED, suggest_rows
from steelyard.training.result import SuggestSummary
from steelyard.training.setup.config import default_encoder, resolve_recipe
from steelyard.training.setup.dataset import read_dataset


@dataclass(frozen=True, repr=False)
class SuggestResult(Result[SuggestSummary]):
    suggestions: Suggestions

    @cached_property
    def table(self) -> pl.DataFrame:
        return self.suggestions.to_sheet(self.lang)

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"suggestions": self.suggestions.to_dicts(self.lang)}

    def to_text(self) -> str:
        found = self.summary
        name = quoted(self.summary.target)
        flag = option("labels")
        kinds = [(REASONS[why], rows) for why, rows in found.suggested.items() if rows]
        count = len(self.suggestions.numbers)
        labelled = f"{found.labelled:,}"
        rows = f"{found.rows:,}"
        opening = Phrase(
            f"{labelled} of {rows} rows have a label. Suggested {counted(count, 'more row')}:",
            f"{rows} 行中有 {labelled} 行已有标签。建议再标注 {count:,} 行：",
        )
        lines = [opening, *(Phrase(f"{n:>6,}  {why.en}", f"{n:>6,}  {why.zh}") for why, n in kinds)]
        how = Phrase(
            f"Fill in the column {name}, and give the sheet to fit or suggest with {flag}.",
            f"请填写 {name} 列，再用 {flag} 把这份表交给 fit 或 suggest。",
        )
        if found.task == "extraction":
            how = Phrase(
                "Correct the guesses in the fields' columns, put an x under 'checked' in each row "
                f"that you have read, and give the sheet to fit or suggest with {flag}.",
                "请改正各字段列中的猜测，在看过的每一行的 checked 列填上 x，"
                f"再用 {flag} 把这份表交给 fit 或 suggest。",
            )
        if mark := found.separator:
            how += Phrase(
                f"Put {mark!r} between tags, and write {NO_TAG} for a row that has none.",
                f"多个标签之间用 {mark!r} 分隔；没有标签的行请写 {NO_TAG}。",
            )
        return "\n".join(
            printable(phrase.say(self.lang)) for phrase in [*lines, and_wrote(how, found.out)]
        )


@public
def suggest(
    data: Data,
    target: Names,
    *,
    count: int = 100,
    out: PathLike | None = None,
    labels: LabelSources = None,
    encoder: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **options: Unpack[SuggestOptions],
) -> SuggestResult:
    """Choose the rows that are most worth labelling next.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        The column of labels, which is blank where a row has none yet; or one for each field.
    count
        The number of rows to suggest.
    out
        A file to write the sheet to. An .xlsx has a drop-down of the classes.
    labels, task, separator, drop, keep, kind, encoder
        As in `fit`.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    SuggestResult
        `.table` has `row`, the rows' cells with an empty target, `suggested` and `why`. For
        extraction it has the guesses in a column for each field, and `checked`.

    Examples
    --------
    >>> flowers = steelyard.read("sample:iris").drop("target")
    >>> steelyard.suggest(flowers, "species", count=20).table.columns[-3:]
    ['species', 'suggested', 'why']
    """
    require_between("count", count, 1, MOST_SUGGESTED)
    path = None if out is None else Path(out).expanduser()
    sheets = label_sources(labels)
    recipe = resolve_recipe(
        None, usual_encoder=default_encoder(), target=target, encoder=encoder, seed=seed, **options
    )
    with ExitStack() as stack:
        if path is not None:
            output_form(path)
            inputs = [path_of(source) for source in (data, *sheets)]
            outputs = stack.enter_context(
                claimed(path.parent, [path.name], force=force, inputs=inputs)
            )
        progress(Phrase("Reading", "读取"), 0, 0)
        table = read_table(data, picked(options, ReadOptions), expected=recipe.targets)
        choices = dict[str, list[str]]()
        if asks_for_extraction(table, recipe, options, sheets):
            examples = open_examples(table, recipe, options, sheets, allow_unlabelled=True)
            suggestions, summary = _of_texts(examples, recipe, int(count), jobs, progress)
            table = without_targets(table, examples.targets)
        else:
            dataset = read_dataset(table, recipe, options, sheets, allow_unlabelled=True)
            suggestions, summary = suggest_rows(dataset, int(count), jobs, progress)
            table = dataset.table
            choices[summary.target] = [
                *(summary.classes or ()),
                *[NO_TAG] * bool(summary.separator),
            ]
        if path is not None:
            sheet = suggestions.to_sheet(lang)
            content = table_bytes(sheet, path, table.untyped, choices, table.percentages)
            outputs.write({path.name: content})
    return SuggestResult(
        structs.replace(summary, out=None if out is None else str(out)), lang, suggestions
    )


def _of_texts(
    examples: Examples, recipe: Recipe, count: int, jobs: int | None, progress: Progress
) -> tuple[Suggestions, SuggestSummary]:
    with training_threads(jobs) as threads:
        suggestions, findings = suggest_texts(examples, recipe, count, threads, progress)
    summary = SuggestSummary(
        task="extraction",
        target=", ".join(examples.targets),
        classes=list(field_columns(examples)),
        separator=None,
        multiple=None,
        rows=len(examples.table),
        labelled=len(examples.rows),
        suggested={why: suggestions.reasons.count(why) for why in REASONS},
        source=examples.table.source,
        out=None,
        findings=findings + [f for f in examples.findings if f.code != "unmarked-rows"],
    )
    return suggestions, summary
