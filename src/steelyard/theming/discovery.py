"""From a corpus to its themes as they are found, or as an earlier run's model files it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.values import Progress
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder
from steelyard.theming.clusters import NeighbourGraph
from steelyard.theming.corpus import FEWEST_TEXTS, ThemeCorpus
from steelyard.theming.filing import Filing
from steelyard.theming.space import joined_points, views_of

MOST_THEMES = 200
_TEXTS_A_THEME = 3  # at the least, on average
_STAGE = Phrase("Finding the themes", "归纳主题")


@dataclass(frozen=True)
class Discovery:
    filing: Filing
    themes: Ints  # of each distinct text; `filing.count` for none
    scores: Floats  # of each distinct text, for its theme
    # Neither of these can be had from a handful of texts.
    points: Floats | None  # of the sample
    stability: Floats | None


def require_enough(corpus: ThemeCorpus, count: int | None) -> None:
    texts = len(set(corpus.sample))
    if count is not None and count > (most := texts // _TEXTS_A_THEME):
        name = option("count")
        raise InputError(
            Phrase(
                f"{texts:,} different texts are too few for {count} themes.",
                f"{texts:,} 条不同的文本不足以分成 {count} 个主题。",
            ),
            Phrase(f"Give a {name} of {most} or less.", f"{name} 请不要超过 {most}。"),
        )


def encode_all(
    corpus: ThemeCorpus, encoders: Sequence[Encoder], jobs: int | None, progress: Progress
) -> None:
    embedder = partial(embed, workers=jobs, progress=progress, keep=True)
    for encoder in encoders:
        corpus.prepared.add_encoder(encoder.key, encoder, embedder)
        corpus.prepared.encode(encoder.key, np.arange(len(corpus.texts)))
    progress(_STAGE, 0, 0)


def discover(
    corpus: ThemeCorpus, encoders: Sequence[Encoder], count: int | None, seed: int
) -> Discovery:
    if not (views := views_of(corpus, encoders, seed)):
        raise _nothing_shared(corpus)
    graph = NeighbourGraph.of(joined_points(views))
    centres = graph.discriminants(graph.points, graph.clusters(count, seed))
    filing = Filing.learn(corpus, views, centres, encoders)
    scores = filing.scores(corpus.prepared, np.arange(len(corpus.texts)))
    sizes = np.bincount(scores.argmax(axis=1)[corpus.places], minlength=filing.count + 1)[:-1]
    kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    scores = scores[:, np.r_[kept, filing.count]]
    return _filed(corpus, filing.with_themes(kept), scores, graph, seed)


def refile(corpus: ThemeCorpus, filing: Filing, seed: int) -> Discovery:
    """File the texts under themes that were found before, in these texts or in others."""
    is_enough = len(corpus.sample) >= max(FEWEST_TEXTS, _TEXTS_A_THEME * filing.count)
    views = views_of(corpus, [*filing.encoders.values()], seed) if is_enough else []
    graph = NeighbourGraph.of(joined_points(views)) if views else None
    scores = filing.scores(corpus.prepared, np.arange(len(corpus.texts)))
    return _filed(corpus, filing, scores, graph, seed)


def _filed(
    corpus: ThemeCorpus, filing: Filing, scores: Floats, graph: NeighbourGraph | None, seed: int
) -> Discovery:
    themes = scores.argmax(axis=1)
    if graph is None:
        return Discovery(filing, themes, scores.max(axis=1), None, None)
    stability = graph.stability(themes[corpus.sample], filing.count, seed)
    return Discovery(filing, themes, scores.max(axis=1), graph.points, stability)


def fewer_than_asked(found: Discovery, count: int | None) -> list[Finding]:
    if count is None or (made := found.filing.count) == count:
        return []
    message = Phrase(
        f"The texts are too alike for {count} themes, so there are fewer: {made}.",
        f"这些文本太相似，分不出 {count} 个主题，因此只有 {made} 个。",
    )
    return [Finding("fewer-themes", message)]


def _nothing_shared(corpus: ThemeCorpus) -> InputError:
    name = quoted(corpus.column.name)
    return InputError(
        Phrase(
            f"The texts of {name} share too few words to be grouped by their wording.",
            f"{name} 列的文本几乎没有共同的词语，无法按用词分组。",
        ),
        Phrase("Add rows, or use an encoder.", "请增加行数，或使用编码器。"),
    )
