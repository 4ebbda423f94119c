"""What the networks are given for a sentence, and what they should answer."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from examples import GSD, GSD_2016
from steelyard.language.heads.decoders import SpanTags
from steelyard.language.heads.token_states import token_states, units_of

_AMOUNTS = ("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "ORDINAL", "CARDINAL")
_THINGS = ("PRODUCT", "WORK_OF_ART", "EVENT")
# The treebank knows three types, and leaves all else unmarked.
_OF_THE_TREEBANK = {"PER": ("PERSON",), "ORG": ("ORG",), "LOC": ("GPE", "LOC", "FAC")}
_AS_IN_GSD = {"obl:tmod": "nmod:tmod", "acl": "acl:relcl"}
_FEWEST = 10  # uses of a label, below which it is a slip of the annotators


@dataclass(frozen=True)
class Labels:
    entity_tags: SpanTags
    word_tags: list[tuple[str, str]]
    relations: list[str]

    @classmethod
    def of(cls, examples):
        nodes = [node for e in examples if e.conventions in (GSD, GSD_2016) for node in e.nodes]
        tags = Counter((node.pos, node.tag) for node in nodes)
        relations = Counter(node.relation for node in nodes)
        names = [kind for kinds in _OF_THE_TREEBANK.values() for kind in kinds]
        return cls(
            SpanTags((*names, *_THINGS, *_AMOUNTS)),
            sorted(tag for tag, count in tags.items() if count >= _FEWEST),
            sorted(name for name, count in relations.items() if count >= _FEWEST),
        )


def inputs(encoder, example):
    encoded = token_states(encoder, [units_of(example.text)])
    return {"states": encoded.states[0].astype(np.float16), "flags": encoded.flags[0]}


def targets(example, labels, *, marks_every_type):
    """Most are masks of the labels that are allowed. Where none is, nothing is learned."""
    units = units_of(example.text)
    starts = np.array([unit.start for unit in units])
    bounds = np.array(example.bounds, int).reshape(-1, 2)
    is_edge = np.isin(starts, bounds[:, 0])
    # HK and CFL cut words more coarsely.
    cuts_as_gsd = bool(example.nodes) and example.conventions in (GSD, GSD_2016)
    return {
        "units": np.array(len(units)),
        "edges": np.stack([~is_edge, is_edge], axis=1) & cuts_as_gsd,
        "entities": _entity_tags(example, starts, labels.entity_tags, marks_every_type),
        "conventions": np.array(example.conventions),
        "words": np.array(len(example.nodes)),
        "first": starts.searchsorted(bounds[:, 0], "right") - 1,
        "last": starts.searchsorted(bounds[:, 1]) - 1,
        "heads": np.array([node.head for node in example.nodes], int),
        "tags": _rows([_word_tags(node, labels) for node in example.nodes], labels.word_tags),
        "relations": _rows([_relations(node, labels) for node in example.nodes], labels.relations),
    }


def _rows(allowed, labels):
    return np.array([[label in row for label in labels] for row in allowed]).reshape(
        -1, len(labels)
    )


def _word_tags(node, labels):
    if (node.pos, node.tag) in labels.word_tags:
        return [(node.pos, node.tag)]
    return [(pos, tag) for pos, tag in labels.word_tags if pos == node.pos]


def _relations(node, labels):
    name = node.relation if node.tag else _AS_IN_GSD.get(node.relation, node.relation)
    return [name if name in labels.relations else name.partition(":")[0]]


def _entity_tags(example, starts, tags, marks_every_type):
    if example.entities is None:
        return _rows([[]] * len(starts), tags.names)
    unmarked = () if marks_every_type else (*_THINGS, *_AMOUNTS)
    allowed = [["O", *(f"{part}-{kind}" for kind in unmarked for part in "BIES")]] * len(starts)
    for start, end, kind in example.entities:
        first, stop = starts.searchsorted([start, end])
        kinds = (kind,) if marks_every_type else _OF_THE_TREEBANK[kind]
        parts = "S" if stop - first == 1 else "B" + "I" * (stop - first - 2) + "E"
        for place, part in zip(range(first, stop), parts, strict=False):
            allowed[place] = [f"{part}-{kind}" for kind in kinds]
    return _rows(allowed, tags.names)
