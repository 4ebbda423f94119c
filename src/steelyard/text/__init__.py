"""Text analysis in Chinese and English: a function for each `steelyard text` command.

Each takes a text, a list of texts, or `file=` and maybe `column=`.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, Unpack, get_args

from steelyard.core.errors import InputError, require_one_of, speaking
from steelyard.core.messages import Phrase
from steelyard.core.options import PathLike, require_between
from steelyard.core.parallel import thread_count
from steelyard.core.recipe import IdfForm, Weighting
from steelyard.io.reader import Data
from steelyard.language.detection import language_named
from steelyard.language.tokenizer import Tokenizer
from steelyard.text.annotate import Analysis, TextResult, analyse
from steelyard.text.annotators import keywords as ranking
from steelyard.text.annotators import pipelines, stemming, tagging, wordnet
from steelyard.text.annotators.cutting import Mode
from steelyard.text.annotators.downloads import install_models
from steelyard.text.annotators.sentiment import require_encoder, with_sentiment
from steelyard.text.inputs import (
    Options,
    TextArgument,
    TextInput,
    WordList,
    as_string,
    cutter_for,
    lines_of,
)

if TYPE_CHECKING:
    from steelyard.model.model import Model
    from steelyard.text.similarity import SimilarResult


def install() -> list[str]:
    """Downloads the missing models of the extra named nlp, and names them."""
    return install_models()


def word_lists(
    texts: Iterable[str | None], *, dictionary: WordList = None, jobs: int | None = None
) -> list[list[str]]:
    """The quick way to each text's words: as `fit` counts them, in lower case and half width."""
    texts = [
        each if type(each) is str else as_string(each)
        for each in ([texts] if isinstance(texts, str) else texts)
    ]
    return Tokenizer(lines_of(dictionary)).words(texts, thread_count(jobs))


def cut(
    text: TextArgument = None,
    *,
    mode: Mode = "precise",
    dictionary: WordList = None,
    stop_words: WordList = None,
    sentences: bool = False,
    ngrams: int | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """Words with their offsets and, if asked for, sentences and n-grams."""
    with speaking(options.get("lang", "en")):
        require_one_of("mode", mode, get_args(Mode))
        require_between("ngrams", ngrams, 1, 8)
        if ngrams and mode != "precise":
            raise InputError(
                Phrase("--ngrams needs --mode precise.", "--ngrams 需要 --mode precise。")
            )
        cutter = cutter_for(language, dictionary, stop_words)
        cutter = replace(cutter, mode=mode, sentences=sentences, ngrams=ngrams)
        columns = ["words", *["sentences"] * sentences, *["ngrams"] * bool(ngrams)]
        return analyse("cut", cutter, columns, TextInput(text, options))


def stem(
    text: TextArgument = None,
    *,
    stemmer: stemming.Stemmer | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """Each word's stem. `language` may also be one of Snowball's, such as spanish, or arabic."""
    with speaking(options.get("lang", "en")):
        name = (language or "english").lower()
        name = {"en": "english", "zh": "chinese"}.get(name, name)
        stemming.stemmer_for(name, stemmer)
        is_ours = name in ("english", "chinese")
        cutter = cutter_for(language) if is_ours else replace(cutter_for(None), language="other")
        analysis = partial(stemming.with_stems, cutter, name, stemmer)
        return analyse("stem", analysis, ["stems"], TextInput(text, options))


def lemma(
    text: TextArgument = None, *, language: str | None = None, **options: Unpack[Options]
) -> TextResult:
    """Each English word's dictionary form."""
    with speaking(options.get("lang", "en")):
        analysis = partial(stemming.with_lemmas, cutter_for(language))
        return analyse("lemma", analysis, ["lemmas"], TextInput(text, options))


def tag(
    text: TextArgument = None,
    *,
    dictionary: WordList = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """Each word's part of speech: the tagger's own `tag`, and the universal `pos`."""
    with speaking(options.get("lang", "en")):
        analysis = partial(tagging.with_tags, cutter_for(language, dictionary))
        return analyse("tag", analysis, ["tags", "universal_tags"], TextInput(text, options))


def parse(
    text: TextArgument = None,
    *,
    format: Literal["tree", "svg", "conllu"] | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """Each word's `head` and `relation`. The format follows the ending of `out`, if not given."""
    with speaking(options.get("lang", "en")):
        ending = str(options.get("out")).lower().rpartition(".")[2]
        form = format or (ending if ending in ("svg", "conllu") else "tree")
        require_one_of("format", form, ("tree", "svg", "conllu"))
        analysis = partial(pipelines.analyse, "parse", language_named(language))
        source = TextInput(text, options)
        return analyse("parse", analysis, ["dependencies"], source, form.replace("tree", "text"))


def phrases(
    text: TextArgument = None, *, language: str | None = None, **options: Unpack[Options]
) -> TextResult:
    """Noun phrases (NP) and verb phrases (VP)."""
    with speaking(options.get("lang", "en")):
        analysis = partial(pipelines.analyse, "phrases", language_named(language))
        return analyse(
            "phrases", analysis, ["noun_phrases", "verb_phrases"], TextInput(text, options)
        )


def entities(
    text: TextArgument = None, *, language: str | None = None, **options: Unpack[Options]
) -> TextResult:
    """People, places, organizations, dates, amounts and other named things."""
    with speaking(options.get("lang", "en")):
        analysis = partial(pipelines.analyse, "entities", language_named(language))
        return analyse("entities", analysis, ["entities"], TextInput(text, options))


def define(text: TextArgument = None, **options: Unpack[Options]) -> TextResult:
    """Each English word's senses in WordNet, with their synonyms and hypernyms."""
    with speaking(options.get("lang", "en")):
        source, look = TextInput(text, options), wordnet.require_english
        return analyse("define", wordnet.with_senses, ["definitions"], source, first_look=look)


def sentiment(
    text: TextArgument = None,
    *,
    model: "Model | PathLike | None" = None,
    positive: str | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """pos, neg or neutral; by a `model` that `fit` made, if one is given."""
    with speaking(options.get("lang", "en")):
        analysis: Analysis = partial(with_sentiment, language_named(language))
        columns = ["sentiment", "sentiment_pos"]
        look = partial(require_encoder, language_named(language)) if model is None else None
        if model is not None:
            from steelyard.model.file import as_model
            from steelyard.text.annotators.model_sentiment import ModelSentiment

            analysis = ModelSentiment.of(as_model(model), positive, language_named(language))
            columns.append("sentiment_class")
        elif positive is not None:
            raise InputError(Phrase("--positive needs --model.", "--positive 需要 --model。"))
        return analyse("sentiment", analysis, columns, TextInput(text, options), first_look=look)


def keywords(
    text: TextArgument = None,
    *,
    method: ranking.Method = "tf-idf",
    top: int = 10,
    corpus: Data = None,
    corpus_column: str | None = None,
    dictionary: WordList = None,
    stop_words: WordList = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> TextResult:
    """TF-IDF goes by the `corpus`, else by the texts if there are many, else by common usage."""
    with speaking(options.get("lang", "en")):
        require_one_of("method", method, get_args(ranking.Method))
        require_between("top", top, 1, 10_000)
        cutter = cutter_for(language, dictionary, stop_words)
        source = TextInput(text, options).repeatable()
        given: Options = {"file": corpus, "column": corpus_column, "lines": True}
        counted = None
        if method != "tf-idf" and corpus is not None:
            raise InputError(Phrase("TextRank takes no --corpus.", "TextRank 不使用 --corpus。"))
        if method == "tf-idf":
            batches = (source if corpus is None else TextInput(None, given)).batches()
            counted = ranking.Corpus.count((texts for _, texts in batches), cutter.dictionary)
            counted = (
                counted if corpus is not None or counted.texts >= ranking.FEWEST_TEXTS else None
            )
        analysis = partial(ranking.with_keywords, cutter, method, top, counted)
        return analyse("keywords", analysis, ["keywords"], source)


def similar(
    text: TextArgument = None,
    other: str | None = None,
    *,
    against: str | None = None,
    top: int = 10,
    groups: float | None = None,
    measure: Literal["cosine", "euclidean"] = "cosine",
    terms: Literal["characters", "words"] = "characters",
    weighting: Weighting = "tf-idf",
    idf: IdfForm = "smooth",
    encoder: str | None = None,
    dictionary: WordList = None,
    stop_words: WordList = None,
    **options: Unpack[Options],
) -> "SimilarResult":
    """Two texts; or in a `file`: a query, `against` a column, `groups`, or each row's nearest."""
    from steelyard.text.similarity import Asked, liken
    from steelyard.text.vectors import VectorSpace

    with speaking(options.get("lang", "en")):
        require_one_of("measure", measure, ("cosine", "euclidean"))
        require_one_of("terms", terms, ("characters", "words"))
        require_one_of("weighting", weighting, get_args(Weighting))
        require_one_of("idf", idf, get_args(IdfForm))
        require_between("top", top, 1, 1000)
        if options.get("cluster") is not None:
            raise InputError(Phrase("similar takes no --cluster.", "similar 不使用 --cluster。"))
        require_between("jobs", options.get("jobs"), 1, 1024)
        cutter = cutter_for(None, dictionary, stop_words)
        tokenizer = Tokenizer(cutter.dictionary, tuple(sorted(cutter.stop_words)))
        space = VectorSpace(terms, weighting, idf, tokenizer, encoder)
        return liken(space, measure, Asked(text, other, against, groups, top), options)
