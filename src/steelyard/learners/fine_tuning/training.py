"""AdamW on a `TunableBert`, which can stop early, and go on after a kill.

A batch is cut into parts by its texts alone. Each part's gradient is worked out on one thread, and
they are added in order, so the number of cores changes no result.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pickle import UnpicklingError
from time import monotonic
from typing import Any

import numpy as np
import torch

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import Threads, in_order, local_threads
from steelyard.core.messages import Phrase
from steelyard.language.encoders.vocabulary import Tokens
from steelyard.learners.fine_tuning.network import TunableBert
from steelyard.learners.neural.training import FEWEST_ROWS_TO_WATCH, loss_and_slopes
from steelyard.learners.training_set import TrainingSet

_STAGE = Phrase("Fine-tuning the encoder", "微调编码器")
_HEAD_PACE = 100  # times the encoder's learning rate
_WARM_SHARE = 0.1  # of the steps, over which the rate rises; then it falls to zero
_DECAY = 0.01
_LONGEST_GRADIENT = 1.0
_BATCHES_SORTED = 8  # at a time, by length: little is padded, and batches still vary
_PARTS = 4  # of a batch, and so the most cores that are of use
_TOKENS_A_PART = 1000  # their states take under a gigabyte
_SECONDS_BETWEEN_SAVES = 120  # a save may write a gigabyte


@dataclass
class _State:
    """With the parameters and the optimizer's moments, all that is needed to go on."""

    losses: list[float] = field(default_factory=list)  # of each step
    judged: list[float] = field(default_factory=list)  # on the rows set aside, after each epoch
    best: list[torch.Tensor] = field(default_factory=list)
    is_done: bool = False


class Tuning:
    def __init__(
        self,
        network: TunableBert,
        texts: Sequence[Tokens],
        wanted: np.ndarray,
        rows: TrainingSet,
        path: Path | None,
    ) -> None:
        self._network = network
        self._texts = texts
        self._wanted = wanted
        self._rows = rows
        self._lengths = np.array([len(text) + 2 for text in texts])
        self._path = path
        self._state = _State()
        self._saved_at = monotonic()
        groups = [{"params": network.body}, {"params": network.head}]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=_DECAY, fused=True)

    def run(self, learning_rate: float, epochs: int, batch_rows: int, patience: int) -> list[float]:
        """Train the network, and return the mean loss of each epoch."""
        rows = self._rows
        rng = np.random.default_rng(self._rows.seed)
        watches = patience and len(self._texts) >= FEWEST_ROWS_TO_WATCH
        aside, taught = np.split(rng.permutation(len(self._texts)), [len(self._texts) // 10])
        taught = taught if watches else np.r_[aside, taught]
        batches = [batch for _ in range(epochs) for batch in self._batches(taught, batch_rows, rng)]
        steps = len(batches) // epochs
        state = self._resume()
        cores = rows.long_fit.cores if self._network.device == "cpu" else 1
        with local_threads(min(cores, _PARTS)) as threads:
            while not state.is_done and not rows.deadline.stops():
                done = len(state.losses)
                rows.long_fit.progress(_STAGE, done, len(batches))
                along = (done + 0.5) / len(batches)
                pace = min(along / _WARM_SHARE, (1 - along) / (1 - _WARM_SHARE))
                state.losses.append(self._step(batches[done], pace * learning_rate, threads))
                if watches and len(state.losses) % steps == 0:
                    self._judge(aside, threads)
                stale = len(state.judged) - 1 - np.argmin(state.judged) if state.judged else 0
                state.is_done = len(state.losses) == len(batches) or bool(0 < patience <= stale)
                if state.is_done or monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save()
        self._set(state.best)
        starts = range(0, len(state.losses), steps)
        return [float(np.mean(state.losses[at : at + steps])) for at in starts]

    def _batches(self, taught: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
        order = rng.permutation(taught)
        batches = list[Ints]()
        for start in range(0, len(order), size * _BATCHES_SORTED):
            some = order[start : start + size * _BATCHES_SORTED]
            some = some[np.argsort(self._lengths[some], kind="stable")]
            batches += np.array_split(some, -(-len(some) // size))
        return [batches[at] for at in rng.permutation(len(batches))]

    def _parts(self, batch: Ints) -> Iterator[tuple[float, tuple[Ints, int]]]:
        """Yield each part's share of the rows, with its rows and its place."""
        count = -(-len(batch) * int(self._lengths[batch].max()) // _TOKENS_A_PART)
        count = max(count, _PARTS) if self._network.device == "cpu" else -(-count // _PARTS)
        for at, part in enumerate(np.array_split(batch, min(count, len(batch)))):
            yield len(part) / len(batch), (part, at)

    def _loss(self, part: Ints, seed: int | None) -> tuple[torch.Tensor, float, np.ndarray]:
        torch.set_num_threads(1)
        scores = self._network.scores([self._texts[at] for at in part], seed)
        plain = scores.detach().cpu().numpy()
        weights = self._rows.row_weights[part]
        return scores, *loss_and_slopes(plain, self._wanted[part], self._rows.task, weights)

    def _gradients(self, task: tuple[Ints, int]) -> tuple[float, Sequence[torch.Tensor]]:
        seeds = np.random.SeedSequence([self._rows.seed, len(self._state.losses), task[1]])
        scores, loss, slopes = self._loss(task[0], int(seeds.generate_state(1)[0]))
        return loss, torch.autograd.grad(
            scores, self._network.parameters, torch.as_tensor(slopes).to(scores)
        )

    def _step(self, batch: Ints, rate: float, threads: Threads) -> float:
        torch.set_num_threads(1)
        parameters = self._network.parameters
        total = 0.0
        for share, (loss, gradients) in in_order(
            threads, self, Tuning._gradients, self._parts(batch)
        ):
            total += share * loss
            for parameter, part in zip(parameters, gradients, strict=True):
                parameter.grad = (
                    part * share
                    if parameter.grad is None
                    else parameter.grad.add_(part, alpha=share)
                )
        if not np.isfinite(total):
            raise ValueError("the encoder diverged; try a lower learning_rate")
        torch.nn.utils.clip_grad_norm_(self._network.body, _LONGEST_GRADIENT)
        for group, pace in zip(self._optimizer.param_groups, (1, _HEAD_PACE), strict=True):
            group["lr"] = rate * pace
        self._optimizer.step()
        self._optimizer.zero_grad()
        return total

    def _judge(self, aside: Ints, threads: Threads) -> None:
        def loss(_: Any, task: tuple[Ints, int]) -> float:
            with torch.no_grad():
                return self._loss(task[0], None)[1]

        state = self._state
        parts = self._parts(aside[np.argsort(self._lengths[aside])])
        state.judged.append(
            sum(share * part_loss for share, part_loss in in_order(threads, None, loss, parts))
        )
        if state.judged[-1] == min(state.judged):
            state.best = [parameter.detach().clone() for parameter in self._network.parameters]

    def _set(self, values: Sequence[torch.Tensor]) -> None:
        for parameter, value in zip(self._network.parameters, values, strict=False):
            parameter.data.copy_(value)

    def _save(self) -> None:
        if self._path is None:
            return
        saved = {
            "state": vars(self._state),
            "parameters": [parameter.detach() for parameter in self._network.parameters],
            "optimizer": None if self._state.is_done else self._optimizer.state_dict(),
        }
        partial = self._path.with_suffix(".partial")
        with suppress(OSError, RuntimeError):  # a full disk costs only the chance to resume
            self._path.parent.mkdir(exist_ok=True)
            torch.save(saved, partial)
            partial.replace(self._path)
        with suppress(OSError):
            partial.unlink()
        self._saved_at = monotonic()

    def _resume(self) -> _State:
        with suppress(OSError, RuntimeError, EOFError, UnpicklingError):
            if self._path is not None:
                saved = torch.load(self._path, self._network.device, weights_only=True)
                self._state = _State(**saved["state"])
                self._set(saved["parameters"])
                if saved["optimizer"]:
                    self._optimizer.load_state_dict(saved["optimizer"])
        return self._state
