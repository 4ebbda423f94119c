"""From the themes as they were found, and any codebook, to the result, its tables and its model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.display import percent
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase, counted, remedy
from steelyard.io.table import free_names
from steelyard.io.writer import table_bytes
from steelyard.model.model import Model
from steelyard.model.profile import Profile
from steelyard.schema.columns import ColumnReader
from steelyard.splits.slices import Slices
from steelyard.theming.breakdown import break_down
from steelyard.theming.codebook import (
    CODEBOOK,
    NO_THEME,
    Codebook,
    digest_of_codebook,
    grouped,
)
from steelyard.theming.corpus import ThemeCorpus
from steelyard.theming.discovery import Discovery
from steelyard.theming.encoders import by_wording_alone
from steelyard.theming.filing import THEME
from steelyard.theming.naming import JOINT, Contrast, name_of_theme, telling_phrases
from steelyard.theming.portraits import MoodReader, moods_of, positions_of, quotes_of
from steelyard.theming.result import LOOSE, LeftOver, Theme, ThemesSummary

_MANY_LEFT_OVER = 0.1


@dataclass(frozen=True)
class TextReaders:
    """What `text` knows of words and moods, which this package may not import."""

    terms: Callable[[Sequence[str]], list[set[str]]]
    contrast: Contrast
    moods: MoodReader


@dataclass(frozen=True)
class ThemeRun:
    reader: ColumnReader
    corpus: ThemeCorpus
    found: Discovery
    readers: TextReaders
    seed: int

    def summarize(
        self, codebook: Codebook | None, slices: Slices | None, lang: Lang
    ) -> tuple[ThemesSummary, pl.DataFrame, pl.DataFrame, Model]:
        """Return the summary, the rows with their themes, the codebook to write, and the model."""
        corpus, filing, table = self.corpus, self.found.filing, self.reader.table
        terms = self.readers.terms(corpus.sampled_texts)
        sizes = self._sizes(self.found.themes, filing.count)
        names, entries = self._entries(terms, sizes, codebook)
        order, class_of = grouped(names, sizes)
        filed = class_of[self.found.themes]
        classes = [*order, NO_THEME.say(lang)]
        themes = self._themes(order, class_of, terms)
        rest = int(self._sizes(filed, len(order))[-1])
        quotes = self._quotes(filed, len(order))
        left_over = LeftOver(classes[-1], rest, rest / self._total, quotes, rest - int(sizes[-1]))
        [added] = free_names([THEME], table.cells.columns)
        of_rows = filed[corpus.places]
        summary = ThemesSummary(
            source=table.source,
            rows=len(table),
            blank=len(table) - self._total,
            column=corpus.column.name,
            theme_column=added,
            encoders=[encoder.name for encoder in filing.encoders.values()],
            themes=themes,
            left_over=left_over,
            breakdown=break_down(slices, order, of_rows, corpus.has_text) if slices else None,
            codebook=codebook.table.source.name if codebook and codebook.is_given else None,
            codebook_sha256=digest_of_codebook(table_bytes(entries, Path(CODEBOOK))),
            findings=[
                *self.reader.all_findings,
                *(codebook.findings(filing.ids) if codebook and codebook.is_given else []),
                *([] if filing.encoders else [by_wording_alone(corpus)]),
                *_doubts(themes, left_over, self._total, added),
            ],
        )
        column = pl.Series(added, classes).gather(of_rows).set(pl.Series(~corpus.has_text), None)
        rows = table.cells.hstack([column])
        profile = Profile.learn(filing.column.name, corpus.prepared, corpus.places)
        return summary, rows, entries, filing.model(classes, class_of, profile)

    @property
    def _total(self) -> int:
        return int(self.corpus.has_text.sum())

    def _sizes(self, filed: Ints, count: int) -> Ints:
        """Count the rows of each theme, and then those left over."""
        return np.bincount(filed[self.corpus.places[self.corpus.has_text]], minlength=count + 1)

    def _quotes(self, filed: Ints, theme: int) -> list[str]:
        members = np.flatnonzero(filed == theme)
        ranked = members[np.argsort(-self.found.scores[members].round(6), kind="stable")]
        return quotes_of(self.corpus.texts, ranked, is_mixed=self.corpus.is_mixed)

    def _entries(
        self, terms: Sequence[set[str]], sizes: Ints, codebook: Codebook | None
    ) -> tuple[list[str | None], pl.DataFrame]:
        """Return the name of each theme as it was found, and the table of them to edit."""
        found, corpus = self.found, self.corpus
        count = found.filing.count
        phrases = telling_phrases(terms, found.themes[corpus.sample], count, self.readers.contrast)
        quotes = ["".join(self._quotes(found.themes, at)[:1]) for at in range(count)]
        suggested = [
            name_of_theme(own, quote, is_mixed=corpus.is_mixed)
            for own, quote in zip(phrases, quotes, strict=True)
        ]
        # Names that differ only in case would be merged when the codebook is read.
        names: list[str | None] = [*free_names([name.lower() for name in suggested], [])]
        if codebook:
            names = codebook.names_for(found.filing.ids)
        columns = {
            "id": found.filing.ids,
            "name": names,
            "rows": sizes[:-1],
            "share": (sizes[:-1] / self._total).round(3),
            "stability": [None] * count if found.stability is None else found.stability.round(2),
            "phrases": [JOINT.join(phrase.text for phrase in own) for own in phrases],
            "quote": quotes,
        }
        return names, pl.DataFrame(columns)

    def _themes(
        self, names: Sequence[str], class_of: Ints, terms: Sequence[set[str]]
    ) -> list[Theme]:
        found, corpus, count = self.found, self.corpus, len(names)
        filed = class_of[found.themes]
        sampled = filed[corpus.sample]
        sizes = self._sizes(found.themes, found.filing.count)
        phrases = telling_phrases(terms, sampled, count, self.readers.contrast)
        moods = moods_of(corpus, filed, count, self.readers.moods, self.seed)
        positions = {}
        if found.points is not None:
            has_theme = sampled < count
            positions = positions_of(found.points[has_theme], sampled[has_theme], self.seed)
        themes = []
        for at, name in enumerate(names):
            parts = np.flatnonzero(class_of == at)
            rows = int(sizes[parts].sum())
            stability = None
            if rows and found.stability is not None:
                stability = round(float(found.stability[parts] @ sizes[parts]) / rows, 3)
            theme = Theme(
                name=name,
                ids=[found.filing.ids[part] for part in parts],
                rows=rows,
                share=rows / self._total,
                phrases=[phrase.text for phrase in phrases[at]],
                quotes=self._quotes(filed, at),
                stability=stability,
                mood=moods[at],
                position=positions.get(at),
            )
            themes.append(theme)
        return themes


def _doubts(
    themes: Sequence[Theme], left_over: LeftOver, total: int, added: str
) -> Iterator[Finding]:
    loose = [theme for theme in themes if theme.stability is not None and theme.stability < LOOSE]
    if (share := sum(theme.share for theme in loose)) > 0.5:
        count = remedy("count")
        message = Phrase(
            f"{percent(share)} of the texts are in loose themes, which other rows would have "
            f"divided in another way. Read their quotes first, or try a lower {count}.",
            f"{percent(share)} 的文本属于松散的主题，换一批数据就会分得不一样。"
            f"请先读引文再下结论，或试试更小的 {count}。",
        )
        yield Finding("loose-themes", message, severity="warning")
    if (unfit := left_over.rows - left_over.dropped) > _MANY_LEFT_OVER * total:
        message = Phrase(
            f"{counted(unfit, 'text')} of {total:,} fit no theme. They have no words, or are "
            "about something else.",
            f"{total:,} 条文本中有 {unfit:,} 条不属于任何主题：它们没有文字，或者说的是别的事。",
        )
        yield Finding("many-left-over", message, severity="warning")
    if added != THEME:
        message = Phrase(
            f"The table has a column '{THEME}' already, so the new one is '{added}'.",
            f"表中已有 '{THEME}' 列，因此新的一列叫 '{added}'。",
        )
        yield Finding("theme-column-renamed", message, (added,))
