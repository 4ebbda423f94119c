"""The head in NumPy against PyTorch, and the script that rebuilds it."""

from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from steelyard.language.heads.layers import HeadLayers
from steelyard.language.heads.token_states import FLAGS, TokenStates, units_of
from steelyard.text.chinese.head import Sentence, load_analysis_head

LENGTHS = np.array([5, 1, 3])
INSIDE = np.arange(5) < LENGTHS[:, None]


def test_the_bilstm_is_pytorchs():
    torch.manual_seed(0)
    x, peer = torch.randn(3, 5, 6), torch.nn.LSTM(6, 4, batch_first=True, bidirectional=True)
    arrays = {
        f"it.{'back' if 'reverse' in name else 'ahead'}.{name.removesuffix('_reverse')}": a.numpy()
        for name, a in peer.state_dict().items()
    }
    packed = pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False)
    expected = pad_packed_sequence(peer(packed)[0], batch_first=True)[0].detach().numpy()
    found = HeadLayers(arrays).bilstm("it", x.numpy(), LENGTHS)
    np.testing.assert_allclose(found[INSIDE], expected[INSIDE], atol=1e-5)


def test_the_convolution_is_pytorchs():
    torch.manual_seed(0)
    x, peer = torch.randn(3, 5, 6), torch.nn.Conv1d(6, 4, 3, padding=1).requires_grad_(False)
    arrays = {"it.weight": peer.weight.mT.reshape(4, -1).numpy(), "it.bias": peer.bias.numpy()}
    found = HeadLayers(arrays).convolution("it", x.numpy(), LENGTHS)
    for row, length, sums in zip(x, LENGTHS, found, strict=True):
        np.testing.assert_allclose(sums[:length], peer(row[:length].T).relu().T, atol=1e-5)


def test_a_rebuilt_head_gives_back_what_it_learned(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools" / "chinese_head")
    import build

    written = build.written()
    labels = build.Labels.of(written)
    examples = [example for example in written if example.nodes and example.entities]
    examples = [example for example in examples if example.text.endswith("。")][:4]
    rng = np.random.default_rng(0)
    rows = []
    for example in examples:
        count = len(units_of(example.text))
        given = {
            "states": rng.normal(size=(count, 4, 32)).astype(np.float16),
            "flags": np.zeros((count, FLAGS), np.float32),
        }
        rows.append(given | build.targets(example, labels, marks_every_type=True))
    monkeypatch.setattr(build, "_rows", dict.fromkeys(["dev", "old", "written"], rows))
    monkeypatch.setattr(build, "_EPOCHS", dict.fromkeys(build._EPOCHS, 80))
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    networks = [build.trained(name, labels, [None])[0] for name in build._EPOCHS]
    build.write_head(tmp_path / "head.safetensors", networks, labels)

    head = load_analysis_head(tmp_path / "head.safetensors")
    for example, row in zip(examples, rows, strict=True):
        units = units_of(example.text)
        states = TokenStates(
            row["states"][None].astype("f"), row["flags"][None], row["units"][None]
        )
        [found] = head.analyse([Sentence(units)], states)
        assert [word[2:] for word in found.words] == [
            (node.pos, node.tag, node.head, node.relation) for node in example.nodes
        ]
        names = [(units[a].start, units[b - 1].end, kind) for a, b, kind in found.entities]
        assert names == example.entities
