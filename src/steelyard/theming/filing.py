"""The model that files a text under the theme whose centre is nearest, or under none.

It is an ordinary classifier with a small network. The first layer scores each theme as it was
found, and last of all "none". Later layers take the greatest score of those that share a name. So a
codebook changes only these, moves no row between themes, and can be undone.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option
from steelyard.core.recipe import Column, Steps
from steelyard.features.embeddings import Encoded
from steelyard.features.pipeline import Features
from steelyard.features.prepared import Texts
from steelyard.features.text import Terms
from steelyard.language.encoders.loading import Encoder
from steelyard.learners.predictors import Linear, Network
from steelyard.model.model import Model
from steelyard.model.pipeline import Pipeline
from steelyard.model.profile import Profile
from steelyard.tasks.binary import BinaryDecision
from steelyard.tasks.multiclass import MulticlassDecision
from steelyard.theming.corpus import ThemeCorpus
from steelyard.theming.space import SubjectView, only_terms

THEME = "theme"
_LIFT = 10.0  # keeps a score above zero, where ReLU leaves it as it is
# Of the median text's nearness to its theme; the second is for each standard deviation of oddness.
_NEAR_ENOUGH, _NEARER_IF_ODD = 0.2, 0.15
_MOST_LEFT_OVER = 0.08
_SHARPNESS = 20.0  # from nearness to logits
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class Filing:
    column: Column
    features: Features
    scorer: Linear
    encoders: dict[str, Encoder]

    @classmethod
    def learn(
        cls,
        corpus: ThemeCorpus,
        views: Sequence[SubjectView],
        centres: Floats,
        encoders: Sequence[Encoder],
    ) -> "Filing":
        """`centres` are in the joined points of the views."""
        count = len(centres)
        ends = np.cumsum([len(view.origin) for view in views])[:-1]
        length = np.linalg.norm([view.weight for view in views])
        steps = list[Encoded | Terms]()
        blocks = []
        bias = np.zeros(count + 1)
        for view, directions in zip(views, np.split(centres.T / length, ends), strict=True):
            weights, shift = view.scorer(directions)
            weights = np.column_stack([weights, view.oddness / max(len(encoders), 1)])
            bias[:count] += shift
            if isinstance(view.step, Encoded):  # scored in its own step, to keep the matrix narrow
                steps.append(structs.replace(view.step, weights=weights))
                blocks.append(np.eye(count + 1))
            else:
                steps.append(view.step)
                blocks.append(weights)
        # Only a text with some known letter, or by wording some known term, can have a theme.
        letters = _letters(corpus) if encoders or corpus.is_mixed else _any_of(views[0].step)
        lifts = np.tile([*[_LIFT] * count, 0], (letters.width, 1))
        scorer = Linear(np.vstack([*blocks, lifts]), bias)
        keyed = {encoder.key: encoder for encoder in encoders}
        return cls(corpus.column, Features((*steps, letters)), scorer, keyed)._with_floor(corpus)

    def _with_floor(self, corpus: ThemeCorpus) -> "Filing":
        """Turn the last score from a text's oddness into the nearness that a theme must beat.

        A text about several subjects is near no one centre either, but it is not odd.
        """
        scores = self.scores(corpus.prepared, corpus.sample)
        nearness = scores[:, :-1].max(axis=1) - _LIFT
        usual = float(np.median(nearness))
        slope = _NEARER_IF_ODD * usual
        margins = nearness - slope * scores[:, -1]
        floor = min(_NEAR_ENOUGH * usual, np.quantile(margins, _MOST_LEFT_OVER)) - 1e-6
        weights = self.scorer.weights * [*[1] * self.count, slope]
        return replace(self, scorer=Linear(weights, np.r_[self.scorer.bias[:-1], _LIFT + floor]))

    @classmethod
    def of(cls, model: Model) -> "Filing":
        """Return the themes of a model as they were found, whatever codebook it has now."""
        pipeline = model.pipelines[0]
        _, network = pipeline.predictors[0]
        # `fit` gives a background to every model that it trains.
        if model.target != THEME or model.background or not isinstance(network, Network):
            themes = option("command", "themes")
            raise InputError(
                Phrase(f"This model was not made by {themes}.", f"这个模型不是 {themes} 生成的。")
            )
        return cls(model.columns[0], pipeline.features, network.layers[0], model.encoders)

    @property
    def count(self) -> int:
        return len(self.scorer.bias) - 1

    @cached_property
    def ids(self) -> list[str]:
        """Each has a digest of the scorer, so that no codebook is taken for another run's."""
        digest = hashlib.sha256(self.scorer.bias.astype("<f8").tobytes()).hexdigest()[:5]
        return [f"t{digest}-{at + 1:02}" for at in range(self.count)]

    def scores(self, texts: Texts, rows: Ints) -> Floats:
        """Return each text's score for each theme, and then for none."""
        batches = np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
        prepared = {self.column.name: texts}
        return np.vstack([self.scorer.apply(self.features.apply(prepared, b)) for b in batches])

    def with_themes(self, kept: Ints) -> "Filing":
        """Keep only these themes, in this order."""
        units = np.r_[kept, self.count]
        return replace(self, scorer=Linear(self.scorer.weights[:, units], self.scorer.bias[units]))

    def model(self, classes: Sequence[str], class_of: Ints, profile: Profile) -> Model:
        """`class_of` gives the class of each theme, and then of none."""
        *hidden, last = _maxima(class_of, len(classes))
        decision: BinaryDecision | MulticlassDecision
        if len(classes) == 2:
            last = Linear(np.diff(last.weights), np.zeros(1))
            decision = BinaryDecision(tuple(classes), 0, scale=_SHARPNESS)
        else:
            decision = MulticlassDecision(tuple(classes), scale=_SHARPNESS)
        pipeline = Pipeline(self.features, ((1.0, Network((self.scorer, *hidden, last))),))
        return Model(
            THEME, (self.column,), (pipeline,), decision, (profile,), encoders=self.encoders
        )


def names_in(model: Model) -> list[str]:
    """Return the class of each theme as it was found, by showing later layers its score alone."""
    _, network = model.pipelines[0].predictors[0]
    assert isinstance(network, Network)
    later = Network(network.layers[1:])
    answers = model.decision.apply(later.apply(np.eye(later.width)[:-1])).predicted
    return [model.classes[at] for at in answers]


def _letters(corpus: ThemeCorpus) -> Terms:
    """Return a step whose features add up to 1 for a text with any of the corpus's letters."""
    steps = Steps(words="none", characters=(1, 1), weighting="binary", text_norm="l1")
    rows = np.arange(len(corpus.texts))
    step = Terms.learn(corpus.column.name, corpus.prepared, rows, "characters", steps)
    return only_terms(step, [term.isalpha() for term in step.terms(corpus.prepared)])


def _any_of(step: Encoded | Terms) -> Terms:
    """Return a step whose features add up to 1 for a text with any of these terms."""
    assert isinstance(step, Terms)
    return structs.replace(step, weights=np.ones_like(step.weights), binary=True, norm="l1")


def _maxima(class_of: Ints, classes: int) -> list[Linear]:
    """Return ReLU layers that give each class's greatest input, where no input is negative.

    Each layer halves the rivals, by max(a, b) = a + relu(b - a).
    """
    inputs = np.eye(len(class_of))
    rivals = [list(inputs[class_of == at]) for at in range(classes)]
    layers = []
    while any(len(forms) > 1 for forms in rivals):
        units = list[Floats]()
        winners = list[list[range]]()
        for forms in rivals:
            winners.append([])
            for at in range(0, len(forms), 2):
                pair = [forms[at], *(other - forms[at] for other in forms[at + 1 : at + 2])]
                winners[-1].append(range(len(units), len(units) + len(pair)))
                units += pair
        layers.append(np.column_stack(units))
        rivals = [[np.eye(len(units))[own].sum(axis=0) for own in pairs] for pairs in winners]
    layers.append(np.column_stack([forms[0] for forms in rivals]))
    return [Linear(weights, np.zeros(weights.shape[1])) for weights in layers]
