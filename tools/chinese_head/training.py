"""Trains a network on sentences whose states are already computed."""

import random

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

_UNITS_A_BATCH = 700
_WARM_UP = 0.05  # of the steps


def batches(rows):
    """Return batches of sentences of like length, in a random order."""
    found = [[]]
    for row in sorted(rows, key=lambda row: row["units"] * random.uniform(0.85, 1.15)):
        if len(found[-1]) * row["units"] > _UNITS_A_BATCH:
            found.append([])
        found[-1].append(row)
    return random.sample(found, len(found))


def padded(rows):
    batch = {}
    for name in rows[0]:
        tensors = [torch.from_numpy(row[name]) for row in rows]
        batch[name] = pad_sequence(tensors, True) if tensors[0].ndim else torch.stack(tensors)
    return batch | {"states": batch["states"].float()}


def train(network, epochs, rate, last_rate):
    """`epochs` lists each epoch's sentences. The rate falls in a straight line."""
    steps = [batch for rows in epochs for batch in batches(rows)]
    rates = np.interp(np.linspace(0, 1, len(steps)), [0, _WARM_UP, 1], [0, rate, last_rate])
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=0.2, fused=True
    )
    for rows, step_rate in zip(steps, rates, strict=True):
        optimizer.param_groups[0]["lr"] = step_rate
        optimizer.zero_grad()
        (network.loss(padded(rows)) / _UNITS_A_BATCH).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()


def scale_of(rows):
    """Return the mean and the deviation of each number of the states."""
    states = torch.from_numpy(np.concatenate([row["states"] for row in rows[::10]])).float()
    return states.mean(0), states.std(0)
