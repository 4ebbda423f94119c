"""Rebuilds the head that analyses Chinese. It needs PyTorch, and 15 minutes of two cores."""

import argparse
import copy
import json
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch
from conventions import modernize
from networks import Syntax, Tagger
from safetensors.numpy import save
from targets import Labels, inputs, targets
from training import scale_of, train

from examples import CFL, GSD, GSD_2016, HK, treebank, written
from steelyard.core.concurrency.parallel import local_threads
from steelyard.text.chinese.analysis import analysis_encoder
from steelyard.text.chinese.head import SHIPPED

_EPOCHS = {"syntax": 14, "entities": 10, "edges": 6}
_RATE = 2e-3
_FINISHING_EPOCHS, _FINISHING_RATE = 4, 6e-4
_REHEARSED = {"dev": 1, "written": 0.25, "old": 0.15}  # the shares in each of those epochs
_FOLDS = 5

_rows = {}  # of each corpus, in a worker


def corpora(data):
    old = treebank(data / "zh_gsdsimp-train-2016-trees.conllu.gz", GSD_2016)
    for example in old:
        modernize(example.nodes)
    dev = data / "zh_gsdsimp-ud-dev.conllu.gz"
    return {
        "dev": treebank(dev, GSD, names=data / "zh_gsdsimp-ud-dev.iob2.gz"),
        "old": old,
        "hk": treebank(data / "zh_hk-ud.conllu.gz", HK),
        "cfl": treebank(data / "zh_cfl-ud.conllu.gz", CFL),
        "written": written(),
    }


def encoded(examples, labels, marks_every_type):
    with local_threads(None) as threads:
        given = threads.map(partial(inputs, analysis_encoder()), examples)
        wanted = (targets(e, labels, marks_every_type=marks_every_type) for e in examples)
        return [row | answers for row, answers in zip(given, wanted, strict=True)]


def new_network(name, labels):
    scale = scale_of(_rows["old"])
    if name == "syntax":
        return Syntax(scale, labels)
    if name == "edges":
        return Tagger(scale, name, 2, dropout=0.1)
    return Tagger(scale, name, len(labels.entity_tags.names), dropout=0.25)


def trained(name, labels, folds):
    """Return a network's arrays for each fold that is left out, where None leaves out nothing.

    It learns from all but the development set first. That set alone is truly in today's
    conventions, so the training ends on it.
    """
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)
    target = "tags" if name == "syntax" else name
    rows = {corpus: [r for r in found if r[target].any()] for corpus, found in _rows.items()}
    network = new_network(name, labels)
    first = [row for corpus, found in rows.items() if corpus != "dev" for row in found]
    train(network, [first] * _EPOCHS[name], _RATE, _RATE / 20)
    arrays = []
    for fold in folds:
        rows["dev"] = [row for at, row in enumerate(_rows["dev"]) if at % _FOLDS != fold]
        finished = copy.deepcopy(network)
        train(finished, [rehearsal(rows) for _ in range(_FINISHING_EPOCHS)], _FINISHING_RATE, 0)
        found = finished.arrays().items()
        arrays.append({f"{name}.{part}": array.detach().half().numpy() for part, array in found})
    return arrays


def rehearsal(rows):
    return [
        row
        for corpus, share in _REHEARSED.items()
        for row in random.sample(rows[corpus], round(share * len(rows[corpus])))
    ]


def write_head(path, networks, labels):
    described = {
        "entity_types": labels.entity_tags.types,
        "word_tags": labels.word_tags,
        "relations": labels.relations,
    }
    notes = {
        "labels": json.dumps(described),
        "licence": SHIPPED.with_suffix(".LICENSE").read_text("utf-8"),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save({name: a for arrays in networks for name, a in arrays.items()}, notes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the treebanks")
    parser.add_argument("--folds", type=Path, help="a folder for the heads of a cross-validation")
    arguments = parser.parse_args()
    paths = {None: SHIPPED}
    if arguments.folds:
        paths |= {fold: arguments.folds / f"{fold}.safetensors" for fold in range(_FOLDS)}

    examples = corpora(arguments.data)
    labels = Labels.of([example for found in examples.values() for example in found])
    rows = {name: encoded(found, labels, name == "written") for name, found in examples.items()}
    # Forked, the workers share the states, which take 1.6 GB.
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork"), _rows.update, [rows]) as pool:
        networks = list(pool.map(partial(trained, labels=labels, folds=list(paths)), _EPOCHS))
    for path, *arrays in zip(paths.values(), *networks, strict=True):
        write_head(path, arrays, labels)


if __name__ == "__main__":
    main()
