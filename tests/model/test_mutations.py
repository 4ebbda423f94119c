"""An edited model file, even with its checksums put right, predicts or gets our own error."""

import hashlib
import io
import json
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import steelyard

ROUNDS = int(os.environ.get("STEELYARD_MUTATIONS", 40))
SAVED = sorted((Path(__file__).parent.parent / "fixtures").glob("format-*/*.steelyard"))
VALUES = [None, -1, 0, 1, 7, 10**12, 10**30, 1e308, -1e308, 1e-320, "", "(", [], {}, "arrays/0.npy"]


def edit_manifest(content, rng):
    holder = manifest = json.loads(content)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if holder is manifest:
            key = "model"
        if not (isinstance(holder[key], dict | list) and holder[key]) or rng.random() < 0.05:
            break
        holder = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return json.dumps(manifest).encode()


def edit_array(content, rng):
    array, buffer = np.load(io.BytesIO(content)), io.BytesIO()
    extremes = (np.finfo if array.dtype.kind == "f" else np.iinfo)(array.dtype)
    if array.size and rng.random() < 0.6:
        array.flat[rng.randrange(array.size)] = rng.choice([extremes.min, extremes.max, 0, 99])
    else:
        shapes = [array[:-1], array[:0], array[None], array.T, array[::-1], array.ravel()]
        array = rng.choice([*shapes, array.dtype.type(1), np.empty((0, 10**12), array.dtype)])
    np.save(buffer, array)
    return buffer.getvalue()


def edited(path, rng):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice(["manifest.json", rng.choice([n for n in members if n.endswith(".npy")])])
    if rng.random() < 0.1:
        at = rng.randrange(60)
        members[name] = members[name][:at] + rng.randbytes(1) + members[name][at + 1 :]
    else:
        members[name] = (edit_array if name.endswith("npy") else edit_manifest)(members[name], rng)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member in (members | {"checksums.json": json.dumps(digests)}).items():
            archive.writestr(*member)
    return buffer.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_edits_give_sound_predictions_or_our_own_error(path, csv_file):
    rows, refused = steelyard.read(path.parent / "rows.csv").head(40), 0
    for seed in range(ROUNDS):
        model = csv_file(edited(path, random.Random(f"{path.stem}{seed}")), "model.steelyard")
        refused += 1
        with suppress(steelyard.InputError):
            found = steelyard.predict(model, rows).predictions
            refused -= 1
            assert all(c.is_finite().all() for c in found[:, rows.width :] if c.dtype.is_float())
    assert refused


def test_cut_or_flipped_bytes_never_change_a_prediction(csv_file):
    content, rows = SAVED[0].read_bytes(), steelyard.read(SAVED[0].parent / "rows.csv").head(5)
    expected, rng = steelyard.load(SAVED[0]).predict(rows), random.Random(0)
    for _ in range(4 * ROUNDS):
        at = rng.choice([rng.randrange(len(content)), len(content) - rng.randrange(1, 400)])
        damaged = content[:at] + rng.choice([b"", rng.randbytes(1) + content[at + 1 :]])
        with suppress(steelyard.ModelFileError):
            assert steelyard.load(csv_file(damaged)).predict(rows).equals(expected)
