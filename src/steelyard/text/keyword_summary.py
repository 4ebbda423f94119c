"""The keywords of a whole column, and those that set one class's rows apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, repeat

import numpy as np
import polars as pl
import scipy
from scipy.special import rel_entr

from steelyard.core.arrays import Floats, Ints
from steelyard.core.display import printable
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, counted, option, quoted, remedy
from steelyard.core.result import Result
from steelyard.core.values import no_progress
from steelyard.io.cells import as_text
from steelyard.io.output import and_wrote, table_output
from steelyard.io.table import Table
from steelyard.schema.labels import joined_spellings, numbered
from steelyard.text.annotators.keywords import Corpus, general_idf
from steelyard.text.annotators.terms import TermFinder
from steelyard.text.inputs import TextInput, needs
from steelyard.text.result import CommonKeyword, KeywordsSummary

_MOST_CLASSES = 500
_FALSE_ALARMS = 0.05  # the chance that any keyword is beyond chance where the classes are alike
_COLUMNS = {"keyword": pl.String, "rows": pl.Int64, "share": pl.Float64, "weight": pl.Float64}
_OF_CLASSES = {"label": pl.String, "share_elsewhere": pl.Float64, "beyond_chance": pl.Boolean}


@dataclass(frozen=True, repr=False)
class KeywordsResult(Result[KeywordsSummary]):
    table: pl.DataFrame | None

    def to_text(self) -> str:
        found = self.summary
        if found.keywords and found.out is None:
            return "\n".join(map(printable, self._lines()))
        text = Phrase(
            f"Found {counted(len(found.keywords), 'keyword')} in {counted(found.rows, 'text')}.",
            f"在 {found.rows:,} 段文本中找到 {len(found.keywords):,} 个关键词。",
        )
        return printable(and_wrote(text, found.out).say(self.lang))

    def _lines(self) -> Iterator[str]:
        for label, keywords in groupby(self.summary.keywords, lambda keyword: keyword.label):
            if label is not None:
                yield label
            for keyword in keywords:
                remark = Phrase("", "")
                if (elsewhere := keyword.share_elsewhere) is not None:
                    doubt = (
                        ("", "") if keyword.beyond_chance else ("; may be chance", "；可能是偶然")
                    )
                    remark = Phrase(
                        f"  ({elsewhere:.1%} elsewhere{doubt[0]})",
                        f"（其他行 {elsewhere:.1%}{doubt[1]}）",
                    )
                yield f"{keyword.share:6.1%}  {keyword.text}{remark.say(self.lang)}"


def summarize_keywords(
    source: TextInput, finder: TermFinder, top: int, corpus: Corpus | None, by: str | None
) -> KeywordsResult:
    options = source.options
    out = options.get("out")
    progress = options.get("progress") or no_progress
    with table_output(out, force=options.get("force", False), inputs=[source.path]) as output:
        classes = defaultdict[str | None, Corpus](Corpus)
        done = 0
        labels = repeat(None) if by is None else iter(_classes(source, by))
        for table, texts in source.batches():
            for forms, label in zip(finder.forms(texts), labels, strict=False):
                classes[label].add(forms)
            findings = list(table.findings)
            read_from = table.source
            progress(Phrase("Counting words", "统计词语"), done := done + len(texts), 0)
        if by is None:
            keywords = _of_all(classes[None], corpus, top)
        else:
            named = {name: classes[name] for name in sorted(filter(None, classes))}
            keywords = list(_by_class(named, top))
        rows = _as_table(keywords, has_classes=by is not None)
        output.add(Table(rows, read_from, np.arange(len(rows))), [])
    summary = KeywordsSummary(
        rows=done,
        keywords=keywords,
        source=read_from if source.is_table else None,
        added_columns=rows.columns,
        out=None if out is None else str(out),
        findings=findings,
    )
    return KeywordsResult(summary, options.get("lang", "en"), output.table)


def _classes(source: TextInput, by: str) -> list[str | None]:
    """Return each row's class, with stray spellings joined."""
    if not source.is_table:
        raise needs(option("by"), remedy("file"))
    cells = pl.concat(as_text(table.column(table.find(by))) for table, _ in source.batches())
    labels, codes = joined_spellings(*numbered(cells))
    if not 2 <= len(labels) <= _MOST_CLASSES:
        raise InputError(
            Phrase(
                f"{option('by')} needs from 2 to {_MOST_CLASSES} classes, "
                f"but {quoted(by)} has {len(labels):,}.",
                f"{option('by')} 需要 2 到 {_MOST_CLASSES} 个类别，"
                f"但 {quoted(by)} 列有 {len(labels):,} 个。",
            )
        )
    return [labels[code] if code >= 0 else None for code in codes.tolist()]


def _of_all(column: Corpus, corpus: Corpus | None, top: int) -> list[CommonKeyword]:
    """Weigh a term's share of the rows by its rarity elsewhere."""
    rows_with, size = column.texts_with, column.texts
    idf = corpus.idf if corpus else general_idf
    weights = {form: rows / size * idf(form) for form, rows in rows_with.items()}
    best = sorted(weights, key=lambda form: (-weights[form], form))[:top]
    return [CommonKeyword(_shown(f), rows_with[f], rows_with[f] / size, weights[f]) for f in best]


def _by_class(classes: Mapping[str, Corpus], top: int) -> Iterator[CommonKeyword]:
    overall = Counter[str]()
    for rows in classes.values():
        overall.update(rows.texts_with)
    total = sum(rows.texts for rows in classes.values())
    tests = len(overall) * len(classes)  # for Bonferroni's bound
    for label, rows in classes.items():
        counts, size = rows.texts_with, rows.texts
        forms = sorted(counts)
        here = np.array([counts[form] for form in forms])
        elsewhere = np.array([overall[form] for form in forms]) - here
        others = total - size
        weights = log_likelihood_ratios(here, size, elsewhere, others)
        commoner = np.flatnonzero(here / size > elsewhere / others)
        best = commoner[np.argsort(-weights[commoner], kind="stable")][:top]
        # Fisher's exact test, since G² is far from chi-squared where a term is in few rows.
        chances = scipy.stats.hypergeom.sf(here[best] - 1, total, (here + elsewhere)[best], size)
        for at, chance in zip(best, chances, strict=True):
            yield CommonKeyword(
                _shown(forms[at]),
                int(here[at]),
                float(here[at] / size),
                float(weights[at]),
                label,
                share_elsewhere=float(elsewhere[at] / others),
                beyond_chance=bool(chance < _FALSE_ALARMS / tests),
            )


def log_likelihood_ratios(here: Ints, size: int, elsewhere: Ints, others: int) -> Floats:
    """Return Dunning's (1993) G² for the rows that have each term, here against elsewhere."""
    share = (here + elsewhere) / (size + others)

    def divergence(rows: Ints, total: int) -> Floats:
        return rel_entr(rows, total * share) + rel_entr(total - rows, total * (1 - share))

    return 2 * (divergence(here, size) + divergence(elsewhere, others))


def _shown(form: str) -> str:
    """A dictionary's phrase is one token, with underscores."""
    return form.replace("_", " ")


def _as_table(keywords: list[CommonKeyword], *, has_classes: bool) -> pl.DataFrame:
    rows = [
        (k.text, k.rows, k.share, k.weight, k.label, k.share_elsewhere, k.beyond_chance)
        for k in keywords
    ]
    table = pl.DataFrame(rows, _COLUMNS | _OF_CLASSES, orient="row")
    if not has_classes:
        return table.select(*_COLUMNS)
    return table.select(
        "label", "keyword", "rows", "share", "share_elsewhere", "weight", "beyond_chance"
    )
