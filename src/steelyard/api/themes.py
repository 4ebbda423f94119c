"""`steelyard themes`."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from steelyard.api.reported import Reported
from steelyard.core.concurrency.parallel import one_blas_thread
from steelyard.core.errors import InputError, speaking
from steelyard.core.files.atomic import Outputs, claimed
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase, option, remedy
from steelyard.core.options.checks import PathLike, require_between, require_seed
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import ReadOptions
from steelyard.core.values import Progress, TimeUnit, no_progress
from steelyard.io.reader import Data, path_of
from steelyard.io.writer import table_bytes
from steelyard.language.detection import has_chinese
from steelyard.language.document import Polarity
from steelyard.language.encoders.catalog import PUBLISHED
from steelyard.language.encoders.loading import Encoder
from steelyard.model.file import as_model, model_bytes
from steelyard.model.model import Model
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.themes import theme_charts
from steelyard.report.themes import themes_page, themes_text
from steelyard.schema.columns import ColumnReader
from steelyard.splits.slices import slices_of
from steelyard.text.annotators.sentiment import Sentiments
from steelyard.text.annotators.terms import TermFinder
from steelyard.text.inputs import needs, text_column_of
from steelyard.text.keyword_summary import log_likelihood_ratios
from steelyard.theming.codebook import CODEBOOK, Codebook, require_unedited
from steelyard.theming.corpus import FEWEST_TEXTS, ThemeCorpus
from steelyard.theming.discovery import (
    MOST_THEMES,
    discover,
    encode_all,
    fewer_than_asked,
    refile,
    require_enough,
)
from steelyard.theming.encoders import choose_encoders
from steelyard.theming.filing import Filing
from steelyard.theming.result import ThemesSummary
from steelyard.theming.summary import TextReaders, ThemeRun
from steelyard.training.setup.config import default_encoder

_MODEL = "model.steelyard"
_NO_CHINESE_MOOD = Phrase(
    "The mood of Chinese texts needs the Chinese encoder, so it was not read.",
    "判断中文文本的情绪需要中文编码器，因此没有判断。",
)


@dataclass(frozen=True, repr=False)
class ThemesResult(Reported[ThemesSummary]):
    table: pl.DataFrame  # the input, and each row's theme
    entries: pl.DataFrame  # the codebook
    model: Model
    applied: Path | None  # the user's own codebook

    @property
    def _has_codebook(self) -> bool:
        return self.summary.codebook is not None

    def draw(self) -> dict[str, Chart]:
        return theme_charts(self.summary)

    def to_text(self) -> str:
        return themes_text(self.summary, self.lang)

    def to_html(self) -> str:
        return themes_page(self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        tables = {"rows.csv": self.table, CODEBOOK: self.entries}
        written = {name: table_bytes(table, Path(name)) for name, table in tables.items()}
        return super().files() | written | {_MODEL: model_bytes(self.model)}

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the report, the tables and the model. An edited themes.csv is never replaced.

        Parameters
        ----------
        out
            The folder, which is made if need be.
        force
            Replace files that exist already.
        """
        folder = Path(out).expanduser()
        with speaking(self.lang):
            names = _names_to_write(folder, self.applied, has_codebook=self._has_codebook)
            with claimed(folder, names, force=force, inputs=self.inputs) as outputs:
                self._write(outputs, names)

    def _write(self, outputs: Outputs, names: Sequence[str]) -> None:
        files = self.files()
        if CODEBOOK in names:  # which may have been edited during a long run
            require_unedited(outputs.folder, has_codebook=self._has_codebook)
        outputs.write({name: files[name] for name in names})


@public
def themes(
    data: Data,
    *,
    column: str | None = None,
    count: int | None = None,
    by: str | None = None,
    period: TimeUnit | None = None,
    codebook: Data | None = None,
    model: Model | PathLike | None = None,
    encoder: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress | None = None,
    **reading: Unpack[ReadOptions],
) -> ThemesResult:
    """Group a column of texts by subject, with no labels.

    With a `codebook` or a `model`, no themes are looked for: the rows are filed under those of an
    earlier run.

    Parameters
    ----------
    data
        A file, a folder of parts or a data frame.
    column
        The column of texts. Default: the only one.
    count
        The number of themes. Default: as many as stand apart, up to 40.
    by
        A column of dates or categories to break the themes down by.
    period
        With dates: "day", "week", "month", "quarter" or "year". Default: by the number of rows.
    codebook
        An edited themes.csv, or a table with its `id` and `name`. Themes of one name are merged,
        and one with no name is dropped.
    model
        The model of an earlier run. Default: the one beside the codebook.
    encoder
        "auto" (the default), "none" to go by wording alone, or a pretrained model's name or folder.
    out
        A folder for the report, rows.csv, themes.csv and model.steelyard.
    **reading
        How to read the table: encoding, sheet, decimal and dates.

    Returns
    -------
    ThemesResult
        Its `themes` each have a `name`, `share`, `phrases`, `quotes`, `stability` and `mood`.
        `table` is the input with each row's `theme`, `entries` is the codebook to edit, and `model`
        files new rows. It also has `left_over`, `breakdown` and `findings`.

    Examples
    --------
    >>> found = steelyard.themes("sample:comments", count=7, encoder="none")
    >>> len(found.themes), found.table.columns[-1]
    (7, 'theme')
    """
    require_between("count", count, 2, MOST_THEMES)
    if period is not None and by is None:
        raise needs(option("period"), remedy("by"))
    seed, progress = require_seed(seed), progress or no_progress
    edited = None if codebook is None else Codebook.read(codebook)
    applied = path_of(codebook)
    earlier = None
    if edited or model is not None:
        _refuse_given(count=count, encoder=encoder)
        earlier = as_model(_beside(applied) if model is None else model)
        edited = edited or Codebook.of(earlier)
        edited.names_for(Filing.of(earlier).ids)  # a refusal now costs nothing
    inputs = [path_of(data), applied]
    with ExitStack() as stack:
        if out is not None:
            folder = Path(out).expanduser()
            names = _names_to_write(folder, applied, has_codebook=codebook is not None)
            outputs = stack.enter_context(claimed(folder, names, force=force, inputs=inputs))
        reader = ColumnReader.open(data, reading, [*filter(None, [column, by])])
        slices = None if by is None else slices_of(reader, by, period)
        name = text_column_of(reader.table, column, earlier.inputs if earlier else ())
        corpus = ThemeCorpus.read(reader, name, seed, 1 if earlier else FEWEST_TEXTS)
        require_enough(corpus, count)
        if earlier:
            encoders = [*earlier.encoders.values()]
        else:
            encoders, missing = choose_encoders(corpus, encoder or default_encoder(), progress)
            reader.findings.extend(missing)
        encode_all(corpus, encoders, jobs, progress)
        moods = partial(_moods, reader, Sentiments(None, jobs, keep=True), encoders, progress)
        readers = TextReaders(_terms, log_likelihood_ratios, moods)
        with one_blas_thread():
            if earlier:
                found = refile(corpus, Filing.of(earlier), seed)
            else:
                found = discover(corpus, encoders, count, seed)
                reader.findings.extend(fewer_than_asked(found, count))
            run = ThemeRun(reader, corpus, found, readers, seed)
            summary, table, entries, filer = run.summarize(edited, slices, lang)
        result = ThemesResult(summary, lang, inputs, table, entries, filer, applied)
        if out is not None:
            result._write(outputs, names)
    return result


def _names_to_write(folder: Path, applied: Path | None, *, has_codebook: bool) -> list[str]:
    """A codebook that is applied in its own folder stays just as the user saved it."""
    names = ["report.html", "report.json", "rows.csv", _MODEL]
    own = folder / CODEBOOK
    if applied and applied.exists() and own.exists() and own.samefile(applied):
        return names
    require_unedited(folder, has_codebook=has_codebook)
    return [*names, CODEBOOK]


def _refuse_given(**options: object) -> None:
    for name in (option(name) for name, value in options.items() if value is not None):
        raise InputError(
            Phrase(
                f"{name} is for finding themes, and cannot change those of an earlier run.",
                f"{name} 用于归纳主题，不能改变之前得到的主题。",
            )
        )


def _beside(codebook: Path | None) -> Path:
    if codebook and (path := codebook.with_name(_MODEL)).is_file():
        return path
    model = remedy("model")
    raise InputError(
        Phrase(
            f"A codebook needs the {_MODEL} that was written with it.",
            f"编码表需要与它一同生成的 {_MODEL}。",
        ),
        Phrase(
            f"Keep the two in one folder, or give {model}.",
            f"请把两者放在同一个文件夹中，或给出 {model}。",
        ),
    )


def _terms(texts: Sequence[str]) -> list[set[str]]:
    return TermFinder().with_phrases_of([texts]).forms(texts)


def _moods(
    reader: ColumnReader,
    sentiments: Sentiments,
    encoders: Sequence[Encoder],
    progress: Progress,
    texts: Sequence[str],
) -> list[Polarity | None]:
    """Whoever chose no encoder, or one of their own, is not made to download the Chinese one."""
    if not any(encoder.name in PUBLISHED for encoder in encoders):
        sentiments.failure = InputError(_NO_CHINESE_MOOD)
    with suppress(InputError):
        sentiments.check(progress, texts)
    found = [document.sentiment for document in sentiments(texts)]
    if sentiments.failure and any(map(has_chinese, texts)):
        reader.note(Finding("mood-unread", _NO_CHINESE_MOOD))
    return [sentiment.label if sentiment else None for sentiment in found]
