"""The head's networks in PyTorch. steelyard/text/chinese/head.py runs the same in NumPy."""

import torch
from torch import nn
from torch.nn import functional

from steelyard.language.heads.token_states import FLAGS
from steelyard.text.chinese.head import FARTHEST

_CONVENTIONS = 4
_MIX_SPEED = 5  # lets the shares of the depths learn faster than the other weights
_TAGS_WEIGHT = 2  # in the loss, beside 1 each for heads and relations


def partial_loss(scores, allowed):
    """Cross-entropy where the truth is only known to be one of the allowed labels."""
    known = allowed.any(-1)
    scores = scores[known]
    return (scores.logsumexp(-1) - scores.masked_fill(~allowed[known], -1e9).logsumexp(-1)).sum()


class Mix(nn.Module):
    """A weighted sum of the encoder's depths, each number standardized."""

    def __init__(self, mean, deviation):
        super().__init__()
        self.mean, self.deviation = mean, deviation
        self.shares = nn.Parameter(torch.zeros_like(mean))

    def arrays(self):
        weight = (_MIX_SPEED * self.shares).softmax(0) / self.deviation
        return {"weight": weight, "bias": -(weight * self.mean).sum(0)}

    def forward(self, states):
        arrays = self.arrays()
        return (states * arrays["weight"]).sum(-2) + arrays["bias"]


class BiLstm(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.ahead = nn.LSTM(width, width // 2, batch_first=True)
        self.back = nn.LSTM(width, width // 2, batch_first=True)

    def forward(self, x, lengths):
        flipped = torch.arange(len(x))[:, None], lengths[:, None] - 1 - torch.arange(x.shape[1])
        return torch.cat([self.ahead(x)[0], self.back(x[flipped])[0][flipped]], -1)


class Network(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.drop = nn.Dropout(dropout)

    def arrays(self):
        arrays = {name: array for name, array in self.state_dict().items() if "mix" not in name}
        return arrays | {f"mix.{name}": array for name, array in self.mix.arrays().items()}


class Tagger(Network):
    """Gives each unit one of some labels, which are the batch's `target`."""

    def __init__(self, scale, target, labels, dropout, width=192):
        super().__init__(dropout)
        self.target = target
        self.mix = Mix(*scale)
        self.first = nn.Linear(scale[0].shape[1] + FLAGS, width)
        self.near = nn.Linear(3 * width, width)
        self.context = BiLstm(width)
        self.label = nn.Linear(width, labels)

    def loss(self, batch):
        drop = self.drop
        inside = torch.arange(batch["states"].shape[1]) < batch["units"][:, None]
        x = self.first(torch.cat([drop(self.mix(batch["states"])), batch["flags"]], -1)).relu()
        framed = functional.pad(drop(x) * inside[..., None], (0, 0, 1, 1))
        x = x + self.near(torch.cat([framed[:, :-2], framed[:, 1:-1], framed[:, 2:]], -1)).relu()
        x = x + self.context(drop(x), batch["units"])
        return partial_loss(self.label(drop(x)), batch[self.target])


class Syntax(Network):
    """Each word's tags, head and relation."""

    def __init__(self, scale, labels, width=384, arc_width=256, label_width=128, dropout=0.33):
        super().__init__(dropout)
        self.mix = Mix(*scale)
        self.first = nn.Linear(2 * scale[0].shape[1] + FLAGS, width)
        # Today's GSD, the first, adds nothing, so this need not be shipped.
        self.conventions = nn.Embedding(_CONVENTIONS, width, padding_idx=0)
        nn.init.zeros_(self.conventions.weight)
        self.context = BiLstm(width)
        self.tag = nn.Linear(width, len(labels.word_tags))
        self.dependent = nn.Linear(width, arc_width)
        self.head = nn.Linear(width, arc_width)
        self.biaffine = nn.Linear(arc_width, arc_width)
        nn.init.zeros_(self.biaffine.weight)
        self.reach = nn.Linear(width, 2 * FARTHEST + 1)
        self.child = nn.Linear(width, label_width)
        self.parent = nn.Linear(width, label_width)
        self.relation = nn.Linear(3 * label_width + 1, len(labels.relations))

    def arrays(self):
        return {name: a for name, a in super().arrays().items() if "conventions" not in name}

    def loss(self, batch):
        drop = self.drop
        rows = torch.arange(len(batch["states"]))[:, None]
        first, last = (rows, batch["first"]), (rows, batch["last"])
        units = self.mix(batch["states"])
        x = torch.cat([drop(units[first]), drop(units[last]), batch["flags"][first]], -1)
        x = drop((self.first(x) + self.conventions(batch["conventions"])[:, None]).relu())
        words = drop(x + self.context(x, batch["words"]))

        places = torch.arange(words.shape[1])
        inside = places < batch["words"][:, None]
        dependents = self.biaffine(drop(self.dependent(words).relu()))
        arcs = dependents @ drop(self.head(words).relu()).mT
        reach = (places - places[:, None]).clip(-FARTHEST, FARTHEST) + FARTHEST
        arcs = arcs + self.reach(words)[:, places[:, None], reach]
        arcs = arcs.masked_fill(~inside[:, None], -1e9)

        heads = batch["heads"]
        children = self.child(words).relu()
        parents = self.parent(words).relu()[rows, heads]
        side = (heads - places).sign()[..., None]
        relations = self.relation(torch.cat([children, parents, children * parents, side], -1))
        return (
            _TAGS_WEIGHT * partial_loss(self.tag(words), batch["tags"])
            + functional.cross_entropy(arcs[inside], heads[inside], reduction="sum")
            + partial_loss(relations, batch["relations"])
        )
