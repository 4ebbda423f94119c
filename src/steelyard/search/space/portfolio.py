"""The default candidates, in the order that the scheduler takes them.

The table's kinds of column decide which members apply. Its size rules none out: each member's work
is counted, and `race` spends the effort.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np

from steelyard.core.recipe import EffortName, Grid, Steps
from steelyard.core.tasks import Multilabel
from steelyard.features.pipeline import FeatureSpec
from steelyard.features.prepared import Categories
from steelyard.learners.catalog import LEARNERS
from steelyard.schema.history import WINDOWS
from steelyard.search.problem import Problem

_ROUNDS = [25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500, 2200, 3000]
_EPOCHS = [2, 4, 8, 16, 32, 64, 128]
_FEWEST_USERS = 30  # labels; fewer are as well served by one-hot features
_MOST_FEATURES_A_SPLIT = 20  # a forest gains little from trying more, and they are its whole cost
_FOREST_MEGABYTES = 100
_THRESHOLDS = 6000  # of all the columns together
_FEWEST_BINS = 24
_ROWS_TUNED_ON = 5500  # over all the epochs; an encoder needs some 150 steps, and soon overfits
_NO_TEXT = {"text": False}  # the linear members and LightGBM read it; the others are slow on it


class Portfolio(NamedTuple):
    core: tuple[Grid, ...]  # one of each family that may be the only good one, so always tried
    extras: tuple[Grid, ...]  # tried while there is work to spare

    @property
    def grids(self) -> tuple[Grid, ...]:
        return self.core + self.extras


class Reading(NamedTuple):
    """What the members may read of the texts."""

    embeddings: bool = False
    tokens: bool = False  # for fine-tuning
    # Whether the steps ask for an encoder, which the members that read n-grams are to do without.
    apart: bool = False


def portfolio_for(problem: Problem, effort: EffortName | None, reading: Reading) -> Portfolio:
    return next(_portfolios(problem, effort, [reading]))


def possible_portfolios(problem: Problem) -> Iterator[Portfolio]:
    """Yield those of every effort, with and without an encoder and the extra `deep`."""
    has_text = any(column.kind == "text" for column in problem.columns)
    readings = [Reading(*flags) for flags in product({False, has_text}, repeat=3)]
    for effort in get_args(EffortName):
        yield from _portfolios(problem, effort, readings)


def _portfolios(
    problem: Problem, effort: EffortName | None, readings: Iterable[Reading]
) -> Iterator[Portfolio]:
    """Yield one for each reading. The table is measured once for them all."""
    table = _Members(problem)
    is_quick = effort == "quick"
    more = () if is_quick else (*table.standard(), *(table.best() if effort == "best" else ()))
    plain = tuple(table.core(is_quick)), more
    for reading in readings:
        core, extras = (
            tuple(map(table.on_ngrams, grids)) if reading.apart else grids for grids in plain
        )
        if reading.embeddings:
            core += tuple(table.on_embeddings())
            extras += (table.fine_tuned(),) * (reading.tokens and effort == "best")
        yield Portfolio(tuple(map(_listed, core)), tuple(map(_listed, extras)))


def bins_for(problem: Problem, most: int) -> int:
    """A wide table's time goes into its thresholds, and more of them would only fit more noise."""
    return int(np.clip(_THRESHOLDS / problem.breadth, _FEWEST_BINS, most))


def _listed(grid: Grid) -> Grid:
    """Put every value in a list, so that the grid is the same when read back from a recipe."""
    axes = {
        key: values if isinstance(values, list) else [values] for key, values in grid.grid.items()
    }
    return Grid(grid.learner, axes)


def _boosted(rounds: int, **settings: Any) -> Grid:
    return Grid("lightgbm", {**settings, "rounds": [count for count in _ROUNDS if count <= rounds]})


def _network(epochs: list[int], **settings: Any) -> Grid:
    return Grid("network", {**settings, "patience": 0, "epochs": epochs})


class _Members:
    def __init__(self, problem: Problem) -> None:
        kinds = [column.kind for column in problem.columns]
        self.problem, self.is_amount = problem, not problem.task.classes
        self.has_text, self.has_others = "text" in kinds, set(kinds) != {"text"}
        self.has_numbers = bool({"number", "date", "pair"} & {*kinds})
        self.has_tags = isinstance(problem.task, Multilabel)
        self.plain = _NO_TEXT if self.has_text else {}
        # Among few columns, a tree must see most of them to find how they act together.
        share = round(float(np.clip(4 / problem.breadth, 0.4, 1)), 2)
        self.share = share if self.has_others else 0.2
        # Small trees generalize best, but more rows can fill more leaves.
        self.leaves = int(np.clip(len(problem.learned_rows) ** 0.5 / 6, 6, 48))
        self.bins = bins_for(problem, 127)
        # With more classes, each one's tree has fewer rows to learn from, and must move faster.
        self.pace = round(problem.task.outputs**0.3, 1)

    def core(self, is_quick: bool) -> Iterator[Grid]:
        """The simplest come first, and so win ties."""
        yield Grid("guess", {"answer": ["mean", "median"]} if self.is_amount else {})
        yield from self._naive_forecasts()
        simplest, *others = self._linear(is_quick)
        yield from (*self._with_links(simplest), *others)
        if not self.has_others:
            return
        if self.has_numbers:
            strengths = [0.1, 1.0] if is_quick else [0.01, 0.03, 0.1, 0.3, 1.0, 10.0]
            yield from self._with_links(Grid("additive", {"C": strengths}))
        rounds, rate = (450, 0.12) if is_quick else (1500, 0.05)
        share = self.share if self.has_text else max(self.share, 0.8)
        yield self._trees(rounds, self.leaves, rate, feature_share=share)
        lighter = {"passes": 1, "centres": 1000} if is_quick else {}
        yield Grid("kernel_ridge", {"alpha": [0.01, 0.2, 2.0], **lighter, **self.plain})
        yield self._forest(40 if is_quick else 100)

    def standard(self) -> Iterator[Grid]:
        if not self.has_others:
            yield _boosted(300, leaves=15, feature_share=self.share, bins=31)
            return
        yield from self._for_ratings()
        yield _network(_EPOCHS[:-1], **self.plain)
        yield self._random_trees(1000, 16, 0.05, pairs=7)
        yield Grid("rbf_svm", {"C": [1.0, 3.0], "gamma": 0.3, **self.plain})
        yield self._trees(700, 4 * self.leaves, 0.07, leaf_rows=10, row_share=0.8, **self.plain)

    def best(self) -> Iterator[Grid]:
        if self.has_text:
            lengths = {"words": [[1, 3]], "characters": [[2, 5]]}
            yield Grid(
                self._linear(is_quick=True)[0].learner, self._linear(False)[0].grid | lengths
            )
            yield _network(_EPOCHS[:4], layers=[[64]], dropout=0.3, learning_rate=0.003)
        if not self.has_others:
            return
        wide = {"layers": [[128, 128, 128]], **self.plain}
        yield Grid(
            "kernel_ridge", {"alpha": [0.003, 0.1, 1.0], "scale": "rank", "passes": 1, **self.plain}
        )
        yield self._trees(3000, 4, 0.04, pairs=5, row_share=0.8, **self.plain)
        yield _network(_EPOCHS, **wide, learning_rate=0.004, waves=6, pieces=0, dropout=0.2)
        yield Grid(
            "kernel_ridge", {"alpha": [0.01, 0.2, 2.0], "passes": 0, "centres": 4000, **self.plain}
        )
        yield Grid("rbf_svm", {"C": [1.0, 3.0, 10.0], "gamma": 1.5, **self.plain})

    def on_ngrams(self, grid: Grid) -> Grid:
        """Keep a member that reads text from the encoder."""
        learner = LEARNERS[grid.learner]
        settings = learner.defaults | {key: values[0] for key, values in _listed(grid).grid.items()}
        if any(read.kind == "text" for read in learner.reads(self.problem.columns, settings)):
            return Grid(grid.learner, grid.grid | {"encoder": "none"})
        return grid

    def on_embeddings(self) -> Iterator[Grid]:
        alphas = [0.02, 0.1, 0.5, 2.5]
        yield Grid("cosine_kernel", {"alpha": alphas})
        yield Grid("cosine_kernel", {"alpha": alphas, "embedding": "layers"})
        if self.has_others:
            scores = {"words": "none", "characters": "none", "embedding": "scores"}
            scores["select"] = "none"  # which is meant for the terms
            linear = self._dense_linear()
            yield Grid(linear.learner, linear.grid | scores)
            yield self._trees(700, self.leaves, 0.05, **scores)

    def fine_tuned(self) -> Grid:
        epochs = int(np.clip(round(_ROWS_TUNED_ON / len(self.problem.learned_rows)), 2, 10))
        return Grid("fine_tuned", {"epochs": epochs, "patience": 0})

    def _with_links(self, grid: Grid) -> list[Grid]:
        on_logs = Grid(grid.learner, grid.grid | {"link": "log"})
        return [grid, on_logs] if self.problem.target.is_like_a_price else [grid]

    def _dense_linear(self) -> Grid:
        if self.is_amount:
            return Grid("ridge", {"alpha": [0.1, 3.0, 30.0, 300.0, 3000.0]})
        return Grid("logistic", {"C": [0.001, 0.01, 0.1, 1.0, 10.0]})

    def _linear(self, is_quick: bool) -> list[Grid]:
        if not self.has_text:
            return [self._dense_linear()]
        # Other columns may be only noise beside the text, so some members do without them.
        alone = {"others": False} if self.has_others else {}
        if self.is_amount:
            alphas = {"alpha": [0.3, 1.0, 3.0, 10.0]}
            return [Grid("ridge", alphas), *[Grid("ridge", alphas | alone)] * self.has_others]
        strengths = [0.1, 0.3] if is_quick else [0.03, 0.1, 0.3, 1.0]
        smoothing = [0.1] if is_quick else [0.03, 0.1, 0.3]
        svms = [Grid("linear_svm", {"C": strengths}), Grid("nb_svm", {"C": strengths, **alone})]
        if self.has_tags:  # naive Bayes's odds grow with a text's length, so no threshold suits all
            return svms
        return [*svms, Grid("naive_bayes", {"alpha": smoothing, "form": "complement", **alone})]

    def _trees(self, rounds: int, leaves: int, rate: float, **more: Any) -> Grid:
        rate = round(rate * self.pace, 3)
        settings = {"feature_share": self.share, "bins": self.bins, "categories": "native"} | more
        return _boosted(rounds // round(self.pace), leaves=leaves, learning_rate=rate, **settings)

    def _random_trees(self, rounds: int, leaves: int, rate: float, **more: Any) -> Grid:
        settings = {"extra_trees": True, "feature_share": 0.4, "categories": "one-of-k"}
        settings["bins"] = min(self.bins, 63)
        return self._trees(rounds, leaves, rate, **settings | more | self.plain)

    def _forest(self, trees: int) -> Grid:
        others = [column for column in self.problem.columns if column.kind != "text"]
        width = self.problem.size(FeatureSpec.of(others, Steps(), {})).width
        share = min(self.share, max(_MOST_FEATURES_A_SPLIT, width**0.5) / max(width, 1))
        settings = {
            "trees": trees,
            "feature_share": round(share, 3),
            "megabytes": _FOREST_MEGABYTES,
        }
        return Grid("forest", settings | self.plain)

    def _naive_forecasts(self) -> Iterator[Grid]:
        """Repeat each series' past, if the columns that tell the time are among the inputs."""
        usable = {column.name for column in self.problem.columns if column.kind != "text"}
        if (timeline := self.problem.target.timeline) and usable >= {*timeline.time}:
            series = [name for name in timeline.series if name in usable]
            columns = {"time": [[*timeline.time]], "series": [series]}
            yield Grid("history", columns | {"window": [*WINDOWS]})
            if timeline.cycles:
                yield Grid("history", columns | {"cycle": [*timeline.cycles]})

    def _for_ratings(self) -> Iterator[Grid]:
        """Take the two columns with the most labels that each recur for users and items."""
        problem = self.problem
        counts = {
            name: len(np.unique(labels.codes[problem.target.rows]))
            for name, labels in problem.prepared.items()
            if isinstance(labels, Categories)
        }
        recurring = [name for name in counts if _FEWEST_USERS < counts[name] < len(problem) / 4]
        if self.is_amount and len(recurring) >= 2:
            user, item, *_ = sorted(recurring, key=lambda name: (-counts[name], name))
            yield Grid("factors", {"user": user, "item": item})
