"""The rows that a model may learn from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
from msgspec import structs
from scipy import sparse

from steelyard.core.arrays import Ints
from steelyard.core.recipe import Column, sides_beside
from steelyard.core.tasks import Task
from steelyard.features.anchors import anchors
from steelyard.features.categories import OneHot
from steelyard.features.embeddings import Tokenized
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import Categories, Prepared, TextPairs, Texts, with_masks
from steelyard.features.text import Terms
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.loading import Encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.learners.learner import Size
from steelyard.learners.predictors import dense
from steelyard.learners.training_set import LongFit, TrainingSet
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.weak import WeakRows, apart

_FEWEST_OF_A_CLASS = 20  # in a sample, so that each of five folds has four
_FEWEST_GROUPS = 20  # in a sample, so that each of five folds has four
# The most features that are not zero for one cell. A category may be target encoded too.
ENTRIES = {"number": 1, "category": 2, "date": 7, "pair": 49}
ENTRIES_A_CHARACTER = 3.5  # three n-grams of characters start at each, and some of words
_TEXTS_MEASURED = 1000


@dataclass(frozen=True)
class Problem:
    """Prepared columns, a target and a metric. Folds and parts are positions in `target.rows`."""

    columns: tuple[Column, ...]
    prepared: Mapping[str, Prepared]
    target: Target
    metric: Metric
    seed: int
    long_fit: LongFit = field(default_factory=LongFit)
    weak: WeakRows | None = None  # which every model also learns from

    def __len__(self) -> int:
        return len(self.target.rows)

    @property
    def weak_rows(self) -> int:
        return len(self.weak.rows.rows) if self.weak else 0

    @property
    def learned_rows(self) -> Ints:
        """The table's rows that its models read, the weak ones included."""
        return np.r_[self.target.rows, self.weak.rows.rows] if self.weak else self.target.rows

    @property
    def with_weak_apart(self) -> "Problem":
        """The same with only people's labels to split, validate and test."""
        target, weak = apart(self.target)
        return replace(self, target=target, weak=weak)

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def breadth(self) -> int:
        """The number of columns, in which a pair counts as its measures."""
        return sum(ENTRIES["pair"] if column.of else 1 for column in self.columns)

    def take(self, part: Ints) -> "Problem":
        return replace(self, target=self.target.take(part))

    def without(self, names: Collection[str]) -> "Problem":
        """Leave these columns out, and any pair that reads one of them."""
        gone = {*names}
        columns = tuple(c for c in self.columns if gone.isdisjoint((c.name, *c.sources)))
        prepared = {column.name: self.prepared[column.name] for column in columns}
        return replace(self, columns=columns, prepared=prepared)

    def masked(self, masks: Mapping[str, tuple[str, ...]]) -> "Problem":
        """Take these phrases out of these columns, here and in any model that is trained."""

        def masked(column: Column) -> Column:
            added = (phrase for name in column.sources for phrase in masks.get(name, ()))
            return structs.replace(column, mask=(*column.mask, *added))

        columns = tuple(map(masked, self.columns))
        return replace(self, columns=columns, prepared=with_masks(columns, self.prepared))

    @property
    def with_sides(self) -> "Problem":
        """The same with each pair's two columns as inputs too."""
        sides = dict[str, Texts]()
        for column in (column for column in self.columns if column.of):
            pairs = cast("TextPairs", self.prepared[column.name])
            texts = pairs.sides(np.arange(len(pairs.first)))
            sides |= dict(zip(column.sources, map(Texts, texts), strict=True))
        columns = (*self.columns, *sides_beside(self.columns))
        return replace(self, columns=columns, prepared={**sides, **self.prepared})

    @property
    def unweighted(self) -> "Problem":
        """The same with rows that all count alike, as the audit's tests take them to."""
        return replace(self, target=replace(self.target, weights=None), weak=None)

    @property
    def by_wording(self) -> "Problem":
        """The same with no column's own encoder, for the audit's quick models."""
        columns = (
            structs.replace(c, steps={}) if "encoder" in c.steps else c for c in self.columns
        )
        return replace(self, columns=tuple(columns))

    def sample(self, most: int, *, every_class: bool = False) -> "Problem":
        """Draw whole groups, or whole families of copies; of large ones, a share of each."""
        if self.weak and self.weak_rows > most:
            return replace(self, weak=self.weak.sample(most)).sample(most, every_class=every_class)
        if len(self) <= most:
            return self
        target = self.target
        kept = np.zeros(len(self), dtype=bool)
        kept[_drawn(target.units, most, self.seed)] = True
        if every_class:
            class_rows = self.task.class_rows(target.values[kept])
            for rare in np.flatnonzero(class_rows < _FEWEST_OF_A_CLASS).tolist():
                kept[np.flatnonzero(self.task.holds(target.values, rare))[:_FEWEST_OF_A_CLASS]] = (
                    True
                )
        return self.take(np.flatnonzero(kept))

    def size(self, spec: FeatureSpec) -> Size:
        """Estimate the feature matrix's size without building it."""
        numbers = labels = categories = terms = row_terms = encoding = 0.0
        rows = self.learned_rows  # the other rows, which may be the test's, must sway no choice
        count = len(rows)
        for name, kind, steps in spec.columns:
            prepared = self.prepared[name]
            if isinstance(prepared, Texts):
                some = [prepared.texts[at] for at in rows[:: len(rows) // _TEXTS_MEASURED + 1]]
                if steps.words != "none" or steps.characters != "none":
                    own = ENTRIES_A_CHARACTER * sum(map(len, some)) / len(some)
                    # About one n-gram in five is new.
                    terms += min(own * count / 5, steps.max_terms)
                    row_terms += own
                if steps.encoder != "none":
                    encoder = prepared.encoder(steps.encoder)
                    (depths, width) = encoder.shape
                    outputs = self.task.outputs
                    widths = {"layers": depths * width, "scores": outputs, "tokens": 0}
                    numbers += widths.get(steps.embedding, width)
                    encoding += encoder.work_a_token * tokens_about(some) / len(some)
            elif isinstance(prepared, Categories):
                labels += int((np.bincount(prepared.codes[rows]) > 1).sum())
                categories += 1
                numbers += self.task.outputs * (steps.encode != "one-of-k")
            elif kind == "pair":
                numbers += ENTRIES["pair"]
            elif kind == "date":
                numbers, labels, categories = numbers + 5, labels + 12 + 7, categories + 2
            else:
                numbers += 1
        return Size(
            count, self.task.outputs, numbers, labels, categories, terms, row_terms, encoding
        )

    def training_set(
        self, spec: FeatureSpec, *, augmented: bool = True
    ) -> tuple[Features, TrainingSet]:
        """Return the steps and the rows, which any weak rows and any `anchors` follow."""
        target = self.weak.beside(self.target) if self.weak and augmented else self.target
        features, matrix = Features.learn(spec, self.prepared, target, self.seed)
        if augmented and (added := anchors(features, self.prepared, target)):
            places, more = added
            target = target.take(np.r_[: len(target.rows), places])
            is_dense = isinstance(matrix, np.ndarray)
            matrix = (
                np.vstack([matrix, dense(more)])
                if is_dense
                else sparse.vstack([matrix, more], "csr")
            )
        origins = features.origins
        steps = list(enumerate(features.steps))
        is_text = np.isin(origins, [at for at, step in steps if isinstance(step, Terms)])
        categories = {
            step.column: np.flatnonzero(origins == at)
            for at, step in steps
            if isinstance(step, OneHot)
        }
        return features, TrainingSet(
            matrix,
            target.values,
            self.task,
            is_text,
            self.seed,
            categories,
            features.zeros,
            encoder=self._encoder_of_tokens(spec, features),
            long_fit=self.long_fit,
            weights=target.relative_weights,
            firsts=features.firsts,
            dates=[name for name, kind, _ in spec.columns if kind == "date"],
        )

    def encoder(self, column: str, key: str) -> Encoder:
        return cast("Texts | TextPairs", self.prepared[column]).encoder(key)

    def _encoder_of_tokens(self, spec: FeatureSpec, features: Features) -> Bert | None:
        if features.after or not all(isinstance(step, Tokenized) for step in features.steps):
            return None
        [key] = spec.encoders
        return cast("Bert", self.encoder(features.steps[0].column, key))

    def predictions(self, model: Model, tested: Target) -> Predictions:
        """Return a model's answers for any of the prepared rows, beside their truth."""
        return model.apply(self.prepared, tested.rows).against(tested, self.seed)


def _drawn(units: Ints, most: int, seed: int) -> Ints:
    """Return the places of `most` rows, which come from enough units to be split by them."""
    rng = np.random.default_rng(seed)
    order = np.argsort(rng.random(int(units.max()) + 1)[units], kind="stable")
    starts = np.r_[0, np.flatnonzero(np.diff(units[order])) + 1, len(units)][: _FEWEST_GROUPS + 1]
    if starts[-1] <= most:
        return order[:most]
    # Each unit's rows are spread evenly from 0 to 1, so that the smallest too has one at 0.
    turns = np.concatenate([rng.permutation(size) / size for size in np.diff(starts)])
    return order[np.argsort(turns, kind="stable")[:most]]
