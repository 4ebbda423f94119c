"""Choosing an extractor's encoders, by the texts' language and the work that they would take."""

from collections.abc import Sequence

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.recipe import Recipe
from steelyard.core.values import Progress
from steelyard.language.detection import language_of_all
from steelyard.language.encoders.bert import Bert, work_a_token
from steelyard.language.encoders.catalog import EXTRACTION_CHOICES, LAYERS
from steelyard.language.encoders.loading import load_encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.search.space.effort import EFFORTS
from steelyard.search.space.encoders import AUTO, not_loaded, too_much_text

_LONGEST_PIECE = 1000  # characters, which is no more tokens than `tokens_about` counts of a text


def allowed(work: float, recipe: Recipe) -> float:
    """Encoding and the search may each take up to half of a budget."""
    return min(work, recipe.budget * 1e9 / 2) if recipe.budget else work


def encoders_for(
    texts: Sequence[str], column: str, recipe: Recipe, progress: Progress
) -> tuple[list[Bert], list[Finding]]:
    name = recipe.steps.encoder
    if name not in (AUTO, "none"):
        return [_named(name, progress)], []
    most = allowed(EFFORTS[recipe.effort].encoding, recipe)
    if name == "none" or not most:
        return [], []
    first, second = EXTRACTION_CHOICES[language_of_all(texts)]
    step = _LONGEST_PIECE
    tokens = tokens_about(
        [text[at : at + step] for text in texts for at in range(0, len(text), step)]
    )
    plans = [[(first, LAYERS), (second, LAYERS)]] * (recipe.effort == "best")
    plans += [[(first, LAYERS)], [(first, LAYERS // 2)]]
    affordable = (p for p in plans if tokens * sum(work_a_token(e.width, n) for e, n in p) <= most)
    if (plan := next(affordable, None)) is None:
        return [], [too_much_text((column,))]
    encoders = []
    for published, layers in plan:
        try:
            encoders.append(_named(published.name, progress).with_layers(layers))
        except InputError as error:
            return encoders, [] if encoders else [not_loaded(error, published.name, (column,))]
    return encoders, []


def _named(name: str, progress: Progress) -> Bert:
    if isinstance(encoder := load_encoder(name, progress), Bert):
        return encoder
    flag = option("encoder")
    raise InputError(
        Phrase(
            f"Extraction needs a BERT or a RoBERTa, and {quoted(name)} is neither.",
            f"抽取需要 BERT 或 RoBERTa 结构的编码器，而 {quoted(name)} 不是。",
        ),
        Phrase(f"Leave out {flag}, or name another.", f"请去掉 {flag}，或换一个。"),
    )
