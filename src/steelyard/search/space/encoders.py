"""Choosing each text column's encoder, by its language and by the work that it would take."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import Workers
from steelyard.core.errors import InputError, MissingPartError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, option
from steelyard.core.values import Progress
from steelyard.features.pipeline import FeatureSpec
from steelyard.features.prepared import Prepared, TextPairs, Texts
from steelyard.language.detection import language_of_all
from steelyard.language.encoders.bert import Bert, work_a_token
from steelyard.language.encoders.catalog import CHOICES, PAIR_CHOICES, Published
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.language.encoders.vocabulary import tokens_about

AUTO = "auto"
UNAVAILABLE = "encoder-unavailable"


@dataclass
class Encoders:
    """The encoders that a recipe names, loaded when they are first needed."""

    prepared: Mapping[str, Prepared]
    rows: Ints  # the training rows, which alone may sway a choice
    most_work: float  # for encoding those with `auto`
    workers: Workers | int | None
    progress: Progress
    failures: dict[str, InputError] = field(default_factory=dict)  # by the encoders' names
    _keys: dict[tuple[str, str], str] = field(default_factory=dict)  # by column and name
    _work: dict[tuple[str, str], float] = field(default_factory=dict)  # by column and key

    @property
    def work(self) -> float:
        """The work of encoding the training rows with all that have been loaded."""
        return sum(self._work.values())

    def try_auto(self, columns: Collection[str]) -> list[Finding]:
        """Load `auto` for these columns, or else make it `none` and say why."""
        self.skip_auto(columns)
        plan, work = self._plan(columns)
        if work > self.most_work:
            return [too_much_text(tuple(columns))]
        try:
            self._load_auto(plan)
        except InputError as error:
            return [not_loaded(error, [*self.failures][-1], tuple(columns))]
        return []

    def skip_auto(self, columns: Iterable[str]) -> None:
        self._keys |= {(column, AUTO): "none" for column in columns}

    def resolved(self, spec: FeatureSpec) -> FeatureSpec:
        """Return the steps with each encoder's key in place of its name."""
        named = spec.encoder_of
        missing = {c: name for c, name in named.items() if (c, name) not in self._keys}
        if automatic := [column for column, name in missing.items() if name == AUTO]:
            self._load_auto(self._plan(automatic)[0])
        for column in missing.keys() - automatic:
            self._add(column, named[column], load_encoder(named[column], self.progress))
        keys = {c: key for c, name in named.items() if (key := self._keys[c, name]) != "none"}
        if keys and spec.whole.embedding == "tokens":
            # One encoder is fine-tuned on all the columns: that of the one with the most text.
            main = max(keys, key=lambda column: self._work[column, keys[column]])
            keys = dict.fromkeys(keys, keys[main])
            for column in keys:
                self._texts(column).add_encoder(keys[main], self._texts(main).encoder(keys[main]))
        columns = (
            (column, kind, replace(steps, encoder=keys.get(column, "none")))
            for column, kind, steps in spec.columns
        )
        return replace(spec, columns=tuple(columns)) if named else spec

    def _texts(self, column: str) -> Texts | TextPairs:
        texts = self.prepared[column]
        assert isinstance(texts, Texts | TextPairs)
        return texts

    def _distinct(self, column: str) -> list[str]:
        return self._texts(column).distinct(self.rows)

    def _plan(self, columns: Iterable[str]) -> tuple[dict[str, tuple[Published, int]], float]:
        """Return the best encoders that the work allows, or else the lightest, and their work."""
        texts = {column: self._distinct(column) for column in columns}
        choices = {
            column: PAIR_CHOICES if isinstance(self._texts(column), TextPairs) else CHOICES
            for column in texts
        }
        ladders = {column: choices[column][language_of_all(texts[column])] for column in texts}
        tokens = {column: tokens_about(texts[column]) for column in texts}
        for rung in range(max(map(len, ladders.values()))):
            plan = {
                column: ladder[min(rung, len(ladder) - 1)] for column, ladder in ladders.items()
            }
            work = sum(tokens[c] * work_a_token(e.width, layers) for c, (e, layers) in plan.items())
            if work <= self.most_work:
                break
        return plan, work

    def _load_auto(self, plan: Mapping[str, tuple[Published, int]]) -> None:
        loaded = {}
        for published, layers in dict.fromkeys(plan.values()):
            if published.name in self.failures:
                raise self.failures[published.name]
            try:
                encoder = load_encoder(published.name, self.progress)
            except InputError as error:
                self.failures[published.name] = error
                raise
            assert isinstance(encoder, Bert)
            loaded[published, layers] = encoder.with_layers(layers)
        for column, choice in plan.items():
            self._add(column, AUTO, loaded[choice])

    def _add(self, column: str, name: str, encoder: Encoder) -> None:
        embedder = partial(embed, workers=self.workers, progress=self.progress, keep=True)
        self._texts(column).add_encoder(encoder.key, encoder, embedder)
        self._keys[column, name] = encoder.key
        tokens = tokens_about(self._distinct(column))
        self._work[column, encoder.key] = tokens * encoder.work_a_token


def too_much_text(columns: tuple[str, ...]) -> Finding:
    effort, budget, named = option("effort"), option("budget"), option("encoder")
    message = Phrase(
        f"Encoding this much text would take more than {effort} or {budget} allows, so only its "
        f"wording was used, and not its meaning. A model that you name with {named} has no limit.",
        f"对这么多文本编码会超出 {effort} 或 {budget} 的限度，因此只用了字面特征，没有用到其含义。"
        f"用 {named} 指名的模型不受此限。",
    )
    return Finding("encoder-too-costly", message, columns)


def not_loaded(error: InputError, name: str, columns: tuple[str, ...]) -> Finding:
    folder = option("encoder", "FOLDER")
    lost = Phrase(
        "Only the text's wording was used, and not its meaning, so the model is probably worse "
        "than it could be.",
        "只用了文本的字面特征，没有用到其含义，因此模型多半达不到应有的水平。",
    )
    copy = Phrase(
        f"Or copy the encoder's files from another machine, and give {folder}.",
        f"也可以从别的机器复制编码器的文件，再用 {folder} 指定。",
        Advice("encoder", name),
    )
    said = lost + error.in_full
    return Finding(
        UNAVAILABLE, said if isinstance(error, MissingPartError) else said + copy, columns
    )
