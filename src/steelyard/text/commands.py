"""The public functions of `steelyard.text`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, get_args

from steelyard.core.concurrency.parallel import thread_count
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Lang, Phrase, option, remedy
from steelyard.core.options.checks import PathLike, require_between
from steelyard.core.options.declaring import public
from steelyard.core.recipe import IdfForm, TermWeighting
from steelyard.core.values import no_progress
from steelyard.io.reader import Data
from steelyard.language.detection import language_named
from steelyard.language.tokenizer import Tokenizer
from steelyard.text.annotate import Annotator, TextResult, annotate
from steelyard.text.annotators import stemming, wordnet
from steelyard.text.annotators.analysis import Analysing
from steelyard.text.annotators.downloads import install_models
from steelyard.text.annotators.keywords import FEWEST_TEXTS, Corpus, with_keywords
from steelyard.text.annotators.sentiment import Sentiments
from steelyard.text.annotators.terms import TermFinder
from steelyard.text.inputs import (
    TextArgument,
    TextInput,
    analysing_for,
    as_string,
    cutter_for,
    needs,
    words_of,
)
from steelyard.text.keyword_summary import KeywordsResult, summarize_keywords
from steelyard.text.options import (
    AnalysisOptions,
    CutMode,
    CutOptions,
    KeywordMethod,
    LanguageOptions,
    ParseFormat,
    SimilarityMeasure,
    SimilarOptions,
    Stemmer,
    TagEncoder,
    TermUnit,
    TextOptions,
    WordList,
)

if TYPE_CHECKING:
    from steelyard.model.model import Model
    from steelyard.text.likeness.similarity import SimilarResult


@public
def install(*, lang: Lang = "en") -> list[str]:
    """Download the models that the extra named nlp needs, if they are missing.

    Parameters
    ----------
    lang
        The language of its messages: "en" or "zh".

    Returns
    -------
    The names of the models that were downloaded.

    Examples
    --------
    >>> steelyard.text.install()  # doctest: +SKIP
    ['en_core_web_sm', 'wordnet', 'rslp']
    """
    return install_models()


@public
def word_lists(
    texts: Iterable[str | None], *, dictionary: WordList = None, jobs: int | None = None
) -> list[list[str]]:
    """Cut texts into words quickly, as `fit` counts them: in lower case and half width.

    Parameters
    ----------
    texts
        The texts. None counts as an empty one.
    dictionary
        Your words in jieba's format, as a file or a list of its lines.

    Returns
    -------
    A list of words for each text.

    Examples
    --------
    >>> steelyard.text.word_lists(["ＡＢＣ很好吃", "Not bad"])
    [['abc', '很', '好吃'], ['not', 'bad']]
    """
    given = [texts] if isinstance(texts, str) else texts
    strings = [text if type(text) is str else as_string(text) for text in given]
    return Tokenizer(words_of(dictionary)).words(strings, thread_count(jobs))


@public
def cut(
    text: TextArgument = None,
    *,
    mode: CutMode = "precise",
    sentences: bool = False,
    ngrams: int | None = None,
    **options: Unpack[CutOptions],
) -> TextResult:
    """Cut text into words and, if asked, into sentences and n-grams.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    mode
        "accurate" cuts Chinese as `tag` and `parse` do, which is slower. "full" gives every
        dictionary word, and "search" adds the words inside long ones.
    sentences
        Also find the sentences.
    ngrams
        Also give the runs of this many words, up to 8.
    **options
        `dictionary`, `stop_words`, `language`, and the input and output.

    Returns
    -------
    A result whose `documents` have `tokens`, and whose `table` has the column `words`.

    Examples
    --------
    >>> steelyard.text.cut("这家店很好吃").documents[0].words
    ['这家', '店', '很', '好吃']
    """
    require_one_of("mode", mode, get_args(CutMode))
    require_between("ngrams", ngrams, 1, 8)
    if ngrams and mode in ("full", "search"):
        raise needs(option("ngrams"), remedy("mode", "precise"))
    cutter = replace(cutter_for(options), mode=mode, sentences=sentences, ngrams=ngrams)
    columns = ["words", *["sentences"] * sentences, *["ngrams"] * bool(ngrams)]
    source = TextInput(text, options)
    if mode != "accurate":
        return annotate("cut", cutter, columns, source)
    analysing = analysing_for("cut", options)
    annotator = partial(cutter.with_words_of, analysing)
    return annotate(
        "cut", annotator, columns, source, check_first=analysing.check, has_threads=True
    )


@public
def stem(
    text: TextArgument = None,
    *,
    stemmer: Stemmer | None = None,
    language: str | None = None,
    **options: Unpack[TextOptions],
) -> TextResult:
    """Cut words down to their stems, so that the forms of a word count as one.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    stemmer
        Default: "porter" for English, "isri" for Arabic, else "snowball".
    language
        English by default; or "arabic", or one of Snowball's languages, such as "spanish".
    **options
        The input and output.

    Returns
    -------
    A result whose tokens have a `stem`, and whose `table` has the column `stems`.

    Examples
    --------
    >>> steelyard.text.stem("driving cars")
    drive car
    """
    name = (language or "english").lower()
    name = {"en": "english", "zh": "chinese"}.get(name, name)
    stemming.stemmer_for(name, stemmer)  # refuses a wrong pair before anything is read
    code = language_named(language) if name in ("english", "chinese") else "other"
    annotator = partial(stemming.with_stems, code, name, stemmer)
    return annotate("stem", annotator, ["stems"], TextInput(text, options))


@public
def lemma(text: TextArgument = None, **options: Unpack[LanguageOptions]) -> TextResult:
    """Give each English word's dictionary form.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    **options
        `language`, and the input and output.

    Returns
    -------
    A result whose tokens have a `lemma`, and whose `table` has the column `lemmas`.

    Examples
    --------
    >>> steelyard.text.lemma("the mice drove home")
    the mouse drive home
    """
    annotator = partial(stemming.with_lemmas, language_named(options.get("language")))
    return annotate("lemma", annotator, ["lemmas"], TextInput(text, options))


@public
def tag(
    text: TextArgument = None, *, encoder: TagEncoder = "auto", **options: Unpack[AnalysisOptions]
) -> TextResult:
    """Tag each word's part of speech. English needs the extra named nlp.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    encoder
        "none" gives jieba's Chinese words and tags, which are rougher but far faster.
    **options
        `dictionary`, `language`, and the input and output.

    Returns
    -------
    A result whose tokens have the tagger's own `tag` and the universal `pos`, and whose `table`
    has the columns `tags` and `universal_tags`.

    Examples
    --------
    >>> steelyard.text.tag("我爱北京", encoder="none")
    我/r 爱/v 北京/ns
    我/PRON 爱/VERB 北京/PROPN
    """
    require_one_of("encoder", encoder, get_args(TagEncoder))
    analysing = analysing_for("tag", options, uses_encoder=encoder != "none")
    return _analysed(analysing, ["tags", "universal_tags"], TextInput(text, options))


@public
def parse(
    text: TextArgument = None,
    *,
    format: ParseFormat | None = None,
    **options: Unpack[AnalysisOptions],
) -> TextResult:
    """Find which word depends on which. English needs the extra named nlp.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    format
        How the parse is printed or written. Default: by the ending of `out`, or else "tree".
    **options
        `dictionary`, `language`, and the input and output.

    Returns
    -------
    A result whose tokens have a `head` and a `relation`, and whose `table` has `dependencies`.

    Examples
    --------
    >>> steelyard.text.parse("She sings")  # doctest: +SKIP
    sings  VERB root
    └─ She  PRON nsubj
    """
    ending = str(options.get("out")).lower().rpartition(".")[2]
    form = format or (ending if ending in get_args(ParseFormat) else "tree")
    require_one_of("format", form, get_args(ParseFormat))
    source = TextInput(text, options)
    return _analysed(
        analysing_for("parse", options), ["dependencies"], source, form.replace("tree", "text")
    )


@public
def phrases(text: TextArgument = None, **options: Unpack[AnalysisOptions]) -> TextResult:
    """Find noun phrases (NP) and verb phrases (VP). English needs the extra named nlp.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    **options
        `dictionary`, `language`, and the input and output.

    Returns
    -------
    A result whose `documents` have `phrases`; its `table` has `noun_phrases` and `verb_phrases`.

    Examples
    --------
    >>> steelyard.text.phrases("The cat has eaten.")  # doctest: +SKIP
    NP  The cat
    VP  has eaten
    """
    columns = ["noun_phrases", "verb_phrases"]
    return _analysed(analysing_for("phrases", options), columns, TextInput(text, options))


@public
def entities(text: TextArgument = None, **options: Unpack[AnalysisOptions]) -> TextResult:
    """Find people, places, organizations, dates and amounts. English needs the extra named nlp.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    **options
        `dictionary`, `language`, and the input and output.

    Returns
    -------
    A result whose `documents` and `table` have `entities`.

    Examples
    --------
    >>> steelyard.text.entities("She visited Paris in 2015.")  # doctest: +SKIP
    GPE   Paris
    DATE  2015
    """
    return _analysed(analysing_for("entities", options), ["entities"], TextInput(text, options))


@public
def define(text: TextArgument = None, **options: Unpack[TextOptions]) -> TextResult:
    """Look English words up in WordNet, which `install` downloads.

    Parameters
    ----------
    text
        A word, a text or a list of them, unless `file` is given.
    **options
        The input and output.

    Returns
    -------
    A result whose tokens have `senses`, and whose `table` has the column `definitions`.

    Examples
    --------
    >>> steelyard.text.define("ice cream").table["definitions"][0]  # doctest: +SKIP
    'ice cream: frozen dessert containing cream and sugar and flavoring'
    """
    source = TextInput(text, options)
    check = wordnet.require_english
    return annotate("define", wordnet.with_senses, ["definitions"], source, check_first=check)


@public
def sentiment(
    text: TextArgument = None,
    *,
    model: "Model | PathLike | None" = None,
    positive: str | None = None,
    **options: Unpack[LanguageOptions],
) -> TextResult:
    """Label each text pos, neg or neutral. For Chinese, an encoder is downloaded at first use.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    model
        A model that `fit` made from one column of text, or its file.
    positive
        That model's favourable class, if the names of its classes do not tell.
    **options
        `language`, and the input and output.

    Returns
    -------
    A result whose `documents` and `table` have `sentiment`. Text that was not understood has no
    label.

    Examples
    --------
    >>> steelyard.text.sentiment(["not good", "great"]).table["sentiment"].to_list()
    ['neg', 'pos']
    """
    language = language_named(options.get("language"))
    columns = ["sentiment", "sentiment_pos"]
    annotator: Annotator = (ours := Sentiments(language, options.get("jobs")))
    check = partial(ours.check, options.get("progress") or no_progress) if model is None else None
    if model is not None:
        from steelyard.model.file import as_model
        from steelyard.text.annotators.model_sentiment import ModelSentiment

        annotator = ModelSentiment.of(as_model(model), positive, language)
        columns.append("sentiment_class")
    elif positive is not None:
        raise needs(option("positive"), remedy("model"))
    return annotate("sentiment", annotator, columns, TextInput(text, options), check_first=check)


@public
def keywords(
    text: TextArgument = None,
    *,
    method: KeywordMethod = "tf-idf",
    top: int = 10,
    corpus: Data = None,
    corpus_column: str | None = None,
    summary: bool = False,
    by: str | None = None,
    **options: Unpack[CutOptions],
) -> "TextResult | KeywordsResult":
    """Find the words that each text is about, or all of them together, or one class of them.

    Parameters
    ----------
    text
        A text or a list of texts, unless `file` is given.
    method
        "tf-idf" favours words that are rare elsewhere, "textrank" those near many other words.
    top
        The most keywords to give a text, or a class.
    corpus
        A file or table of texts that shows TF-IDF which words are common. Default: the texts
        themselves if there are 20 or more, else the language at large.
    corpus_column
        The corpus's column of text.
    summary
        Give one list for all the texts together.
    by
        A column of classes. Give the keywords that set each class's rows apart from the others.
    **options
        `dictionary`, `stop_words`, `language`, and the input and output.

    Returns
    -------
    A result whose `documents` and `table` have `keywords`, the weightiest first. With
    `summary` or `by`, one whose `keywords` and `table` have a row for each keyword.

    Examples
    --------
    >>> steelyard.text.keywords("People watch the glacier melt.", top=2).table["keywords"][0]
    'glacier; melt'
    """
    require_one_of("method", method, get_args(KeywordMethod))
    require_between("top", top, 1, 10_000)
    is_for_all = summary or by is not None
    scope = option("summary" if by is None else "by")
    if method == "textrank" and (is_for_all or corpus is not None):
        raise _takes_no("TextRank", scope if is_for_all else option("corpus"))
    if by is not None and corpus is not None:
        raise _takes_no(scope, option("corpus"))
    if is_for_all and options.get("cluster") is not None:
        raise _takes_no(scope, option("cluster"))
    if is_for_all:
        options["lines"] = True  # shares of a single text would say nothing
    cutter = cutter_for(options)
    source = TextInput(text, options).repeatable()
    finder = TermFinder(cutter.dictionary, cutter.stop_words).with_phrases_of(source.texts())
    counts = None
    if corpus is not None:
        given = TextInput(None, {"file": corpus, "column": corpus_column, "lines": True})
        counts = Corpus.count(given.texts(), finder)
    if is_for_all:
        return summarize_keywords(source, finder, top, counts, by)
    if corpus is None and method == "tf-idf":
        among_themselves = Corpus.count(source.texts(), finder)
        counts = among_themselves if among_themselves.texts >= FEWEST_TEXTS else None
    annotator = partial(with_keywords, finder, cutter.language, method, top, counts)
    return annotate("keywords", annotator, ["keywords"], source)


@public
def similar(
    text: TextArgument = None,
    other: str | None = None,
    *,
    against: str | None = None,
    among: Any = None,
    among_column: str | None = None,
    among_sheet: str | None = None,
    model: Any = None,
    threshold: float | None = None,
    top: int | None = None,
    groups: float | None = None,
    measure: SimilarityMeasure = "cosine",
    terms: TermUnit = "characters",
    weighting: TermWeighting = "tf-idf",
    idf: IdfForm = "smooth",
    encoder: str | None = None,
    **options: Unpack[SimilarOptions],
) -> "SimilarResult":
    """Compare two texts, search many, group near-duplicates, or match two lists.

    Parameters
    ----------
    text
        One of two texts to compare, a query to look for in `file`, or a list that serves as rows.
    other
        The second of two texts, or a query to look for in the list.
    against
        A column whose text is compared with each row's own.
    among
        Another file, table or list, in which to find each row's best matches.
    among_column
        Its column of text. Default: the one named like `column`, or else its only text.
    among_sheet
        Its sheet, if it is a workbook.
    model
        A model of pairs, or its file. It ranks the matches, and drops those that it rejects.
    threshold
        Keep the matches that reach this probability or amount, in place of the model's own choice.
    top
        How many nearest rows to give. Default: 10, or 3 with `among`.
    groups
        Group the rows that have at least this cosine, such as 0.9, with the group's first.
    measure
        What ranks the rows: the cosine, or the Euclidean distance.
    terms
        Count "characters" (in other scripts than Chinese, runs of three letters), or "words".
    weighting
        How the counts of terms are weighted.
    idf
        The form of the inverse document frequency.
    encoder
        "auto", or an encoder's name or folder, to compare meanings in place of terms.
    **options
        `dictionary`, `stop_words`, and the input and output.

    Returns
    -------
    A result with `cosine` and `distance` for two texts. For rows it has a `table`, and `matches`
    (for a query or `against`), `groups`, or else every row's `neighbours`.

    Examples
    --------
    >>> rows = ["味道很好", "送餐太慢了", "包装不错"]
    >>> [match.row for match in steelyard.text.similar(rows, "太慢").matches]
    [2]
    """
    # Numba takes a while to load, and only this command needs it.
    from steelyard.text.likeness.similarity import OtherList, SearchSettings, compare_texts
    from steelyard.text.likeness.vectors import VectorSpace

    require_one_of("measure", measure, get_args(SimilarityMeasure))
    require_one_of("terms", terms, get_args(TermUnit))
    require_one_of("weighting", weighting, get_args(TermWeighting))
    require_one_of("idf", idf, get_args(IdfForm))
    require_between("top", top, 1, 1000)
    if options.get("cluster") is not None:
        raise _takes_no("similar", option("cluster"))
    require_between("jobs", options.get("jobs"), 1, 1024)
    cutter = cutter_for(options)
    tokenizer = Tokenizer(cutter.dictionary, tuple(sorted(cutter.stop_words)))
    space = VectorSpace(terms, weighting, idf, tokenizer, encoder)
    matching = OtherList(among, among_column, among_sheet, model, threshold)
    matching.check()
    settings = SearchSettings(space, measure, top or (10 if among is None else 3), options)
    return compare_texts(
        text, other, against, groups, None if among is None else matching, settings
    )


def _analysed(
    analysing: Analysing, columns: list[str], source: TextInput, format: str = "text"
) -> TextResult:
    return annotate(
        analysing.command,
        analysing,
        columns,
        source,
        format,
        check_first=analysing.check,
        has_threads=analysing.uses_encoder,
    )


def _takes_no(what: str, given: str) -> InputError:
    return InputError(Phrase(f"{what} takes no {given}.", f"{what} 不使用 {given}。"))
