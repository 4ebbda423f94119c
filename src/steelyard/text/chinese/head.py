"""The head's three networks, which find the edges of words, find names, and tag and parse.

tools/chinese_head trains them. Their weights have a licence of their own, in head.LICENSE.
"""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from steelyard.core.arrays import Bools, Ints
from steelyard.language.encoders.weights import Singles
from steelyard.language.heads.decoders import FORBIDDEN, LabelledSpan, SpanTags, best_trees
from steelyard.language.heads.layers import HeadLayers
from steelyard.language.heads.token_states import TokenStates, Unit
from steelyard.language.tokens import is_word

SHIPPED = Path(__file__).with_name("head.safetensors")
_PAUSES = "，。！？；、…,!?;"
FARTHEST = 20  # words; a longer arc is scored as one of this length
_Bounds = list[list[tuple[int, int]]]  # of each sentence's words, in units


class Sentence(NamedTuple):
    units: list[Unit]
    whole: Sequence[tuple[int, int]] = ()  # the runs of units that must each be one word


class ParsedWord(NamedTuple):
    first: int  # of its units
    stop: int
    pos: str
    tag: str
    head: int
    relation: str


class Analysis(NamedTuple):
    words: list[ParsedWord]
    entities: list[LabelledSpan]  # of units


@dataclass(frozen=True, eq=False)
class AnalysisHead:
    layers: HeadLayers
    entity_tags: SpanTags
    word_tags: list[tuple[str, str]]  # universal, and the treebank's own
    relations: list[str]

    def analyse(self, sentences: Sequence[Sentence], encoded: TokenStates) -> list[Analysis]:
        edges, entities = self._words_and_entities(sentences, encoded)
        bounds = [list(pairwise(np.flatnonzero(row).tolist())) for row in edges]
        lengths = np.array([len(row) for row in bounds])
        words = self._word_states(encoded, bounds, lengths)
        tags = self._tags(words, sentences, bounds)
        is_punctuation = np.array([pos == "PUNCT" for pos, _ in self.word_tags])[tags]
        heads = self._heads(words, is_punctuation, lengths)
        relations = self._relations(words, is_punctuation, heads)
        found = np.stack([tags, heads, relations], axis=2).tolist()
        return list(map(Analysis, map(self._words, bounds, found), entities))

    def _words(self, bounds: list[tuple[int, int]], found: list[list[int]]) -> list[ParsedWord]:
        words = []
        for (first, stop), (label, head, relation) in zip(
            bounds, found[: len(bounds)], strict=True
        ):
            pos, tag = self.word_tags[label]
            words.append(ParsedWord(first, stop, pos, tag, head, self.relations[relation]))
        return words

    def _words_and_entities(
        self, sentences: Sequence[Sentence], encoded: TokenStates
    ) -> tuple[Bools, list[list[LabelledSpan]]]:
        """Return whether a word's edge lies before each unit, or after the last; and the names."""
        edge_odds = np.diff(self._unit_scores("edges", encoded))[..., 0]
        edge_odds = np.pad(edge_odds, ((0, 0), (0, 1)))
        for odds, sentence in zip(edge_odds, sentences, strict=True):
            _fix_known_edges(odds, sentence)
        # A name begins and ends with a word, so it pays for any edge that it forces.
        cost = np.minimum(edge_odds, 0)[..., None]
        scores = self._unit_scores("entities", encoded)
        scores += cost[:, :-1] * self.entity_tags.among("BS")
        scores += cost[:, 1:] * self.entity_tags.among("ES")
        entities = self.entity_tags.best_spans(scores, encoded.lengths)
        edges = edge_odds > 0
        for row, spans in zip(edges, entities, strict=True):
            row[[edge for span in spans for edge in span[:2]]] = True
        return edges, entities

    def _unit_scores(self, network: str, encoded: TokenStates) -> Singles:
        layers = self.layers
        x = np.concatenate([layers.mix(f"{network}.mix", encoded.states), encoded.flags], axis=2)
        x = layers.relu(f"{network}.first", x)
        x += layers.convolution(f"{network}.near", x, encoded.lengths)
        x += layers.bilstm(f"{network}.context", x, encoded.lengths)
        return layers.linear(f"{network}.label", x)

    def _word_states(self, encoded: TokenStates, bounds: _Bounds, lengths: Ints) -> Singles:
        layers = self.layers
        longest = lengths.max()
        padded = np.array([row + [(0, 1)] * (longest - len(row)) for row in bounds])
        rows = np.arange(len(bounds))[:, None]
        first, last = (rows, padded[..., 0]), (rows, padded[..., 1] - 1)
        units = layers.mix("syntax.mix", encoded.states)
        x = np.concatenate([units[first], units[last], encoded.flags[first]], axis=2)
        x = layers.relu("syntax.first", x)
        return x + layers.bilstm("syntax.context", x, lengths)

    def _tags(self, words: Singles, sentences: Sequence[Sentence], bounds: _Bounds) -> Ints:
        scores = self.layers.linear("syntax.tag", words)
        kinds = np.array([pos if pos in ("PUNCT", "SYM") else "" for pos, _ in self.word_tags])
        wanted = np.full(scores.shape[:2], "", kinds.dtype)
        for row, sentence, spans in zip(wanted, sentences, bounds, strict=True):
            row[: len(spans)] = [_kind_of_mark(sentence.units[slice(*span)]) for span in spans]
        return np.where(wanted[..., None] == kinds, scores, FORBIDDEN).argmax(axis=2)

    def _heads(self, words: Singles, is_punctuation: Bools, lengths: Ints) -> Ints:
        """Score each arc by a biaffine product (Dozat and Manning 2017) and its length."""
        layers = self.layers
        dependents = layers.linear("syntax.biaffine", layers.relu("syntax.dependent", words))
        arcs = dependents @ layers.relu("syntax.head", words).swapaxes(1, 2)
        places = np.arange(words.shape[1])
        reach = np.clip(places - places[:, None], -FARTHEST, FARTHEST) + FARTHEST
        arcs += layers.linear("syntax.reach", words)[:, places[:, None], reach]
        return best_trees(arcs + FORBIDDEN * is_punctuation[:, None, :], lengths)

    def _relations(self, words: Singles, is_punctuation: Bools, heads: Ints) -> Ints:
        layers = self.layers
        dependents = layers.relu("syntax.child", words)
        parents = layers.relu("syntax.parent", words)[np.arange(len(words))[:, None], heads]
        places = np.arange(words.shape[1])
        side = np.sign(heads - places)[..., None].astype(np.float32)
        x = np.concatenate([dependents, parents, dependents * parents, side], axis=2)
        scores = layers.linear("syntax.relation", x)
        root, punct = self.relations.index("root"), self.relations.index("punct")
        scores[..., [root, punct]] = FORBIDDEN
        return np.select([heads == places, is_punctuation], [root, punct], scores.argmax(axis=2))


@cache
def load_analysis_head(path: Path = SHIPPED) -> AnalysisHead:
    with safe_open(path, "numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
        labels = json.loads(file.metadata()["labels"])
    return AnalysisHead(
        HeadLayers(arrays),
        SpanTags(tuple(labels["entity_types"])),
        [(pos, tag) for pos, tag in labels["word_tags"]],
        labels["relations"],
    )


def _fix_known_edges(odds: Singles, sentence: Sentence) -> None:
    """Overrule the network at spaces, commas, emoji and the ends, and by the user's dictionary."""
    count = len(sentence.units)
    odds[count:] = FORBIDDEN
    odds[[0, count]] = -FORBIDDEN
    for at, unit in enumerate(sentence.units):
        if unit.follows_space:
            odds[at] = -FORBIDDEN
        if unit.text[0] in _PAUSES or unit.is_picture or (unit.text == "." and at == count - 1):
            odds[at : at + 2] = -FORBIDDEN
    for first, stop in sentence.whole:
        odds[first + 1 : stop] = FORBIDDEN
        odds[[first, stop]] = -FORBIDDEN


def _kind_of_mark(units: Sequence[Unit]) -> str:
    """Return the universal tag of a word that has no letter or digit, which needs no network."""
    if any(is_word(unit.text) for unit in units):
        return ""
    mark = units[0].text[0]
    is_punctuation = unicodedata.category(mark)[0] == "P" and mark not in "%％‰&"
    return "PUNCT" if is_punctuation or mark in "~～" else "SYM"
