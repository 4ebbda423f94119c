"""The labelled sentences that the head learns from, all in one form."""

import gzip
import re
from dataclasses import dataclass, field
from pathlib import Path

GSD, GSD_2016, HK, CFL = range(4)  # whose conventions a tree follows
WRITTEN = Path(__file__).with_name("sentences.txt")
_MARKED = re.compile(r"\[([^\[\]]+)\]\(([A-Z_]+)\)")
_WORD = re.compile(r"\d+:(.+)/([A-Z]+)/([A-Z]+)/(\d+)/([a-z:]+)")


@dataclass(eq=False)
class Node:
    text: str
    pos: str
    tag: str | None
    place: int
    head: int  # a root's is its own place
    relation: str
    entity: str = "O"  # in IOB2


@dataclass(eq=False)
class Example:
    text: str
    nodes: list[Node] = field(default_factory=list)
    entities: list[tuple[int, int, str]] | None = None
    conventions: int = GSD

    @property
    def bounds(self):
        """Each word's start and end in the text."""
        found = [(0, 0)]
        for node in self.nodes:
            start = self.text.index(node.text, found[-1][1])
            found.append((start, start + len(node.text)))
        return found[1:]


def blocks(path):
    """Yield each sentence's text, and its words' fields."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for block in file.read().strip().split("\n\n"):
            lines = block.split("\n")
            text = next(line[9:] for line in lines if line.startswith("# text = "))
            yield text, [row for line in lines if (row := line.split("\t"))[0].isdigit()]


def treebank(path, conventions, names=None):
    """Read CoNLL-U. Names are in its last column, or in the IOB2 file `names`."""
    examples = [
        Example(text, [*map(_node, rows)], None, conventions) for text, rows in blocks(path)
    ]
    if names:
        for example, (_, rows) in zip(examples, blocks(names), strict=True):
            for node, row in zip(example.nodes, rows, strict=True):
                node.entity = row[2]
    for example in examples:
        example.entities = _entities(example) if conventions in (GSD, GSD_2016) else None
    return examples


def _node(row):
    place, text, _, pos, tag, _, head, relation, _, other = row
    entity = re.search(r"NER=([\w-]+)", other)
    tag = "PU" if pos == "PUNCT" else None if tag == "_" else tag
    head = int(head) or int(place)
    return Node(text, pos, tag, int(place) - 1, head - 1, relation, entity[1] if entity else "O")


def _entities(example):
    found = []
    for node, (start, end) in zip(example.nodes, example.bounds, strict=True):
        if node.entity.startswith("I-") and found:
            start = found.pop()[0]
        if node.entity != "O":
            found.append((start, end, node.entity[2:]))
    return found


def written():
    """Read the model-labelled sentences. The file's first lines give its format."""
    examples = []
    for line in WRITTEN.read_text("utf-8").splitlines():
        if line.startswith("\t"):
            for place, item in enumerate(line.split()):
                text, pos, tag, head, relation = _WORD.fullmatch(item).groups()
                head = int(head) - 1 if int(head) else place
                examples[-1].nodes.append(Node(text, pos, tag, place, head, relation))
        elif line and not line.startswith("# "):
            entities = []
            for marked in _MARKED.finditer(line):
                start = len(_MARKED.sub(r"\1", line[: marked.start()]))
                entities.append((start, start + len(marked[1]), marked[2]))
            examples.append(Example(_MARKED.sub(r"\1", line), [], entities))
    return examples
