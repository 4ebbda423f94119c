"""The text commands."""

from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Unpack

import msgspec
from typer import Argument, Option, Typer

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.cli.repeats import StrictCommand
from steelyard.core.errors import speaking
from steelyard.core.messages import Phrase
from steelyard.core.recipe import IdfForm, TermWeighting
from steelyard.core.values import JSON_FORMAT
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
)

app = Typer(help="Analyse Chinese and English text.", no_args_is_help=False)

_PANELS = dict.fromkeys(("file", "column", "lines", "out"), "Input and output")
_CALLBACKS = ("each_batch", "progress")  # which the command line passes itself
_JSON = Parameter("json", Parameter.KEYWORD_ONLY, default=False, annotation=shared.JsonOption)

_Text = Annotated[str | None, Argument(metavar="TEXT", help="Default: standard input.")]


def _command(declared: Callable[..., None]) -> None:
    """Add a command that calls the function of the same name in `steelyard.text`."""

    def run(json: bool, **options: Any) -> None:
        name = declared.__name__
        lang = options["lang"]
        if options["text"] is None and options["file"] is None:
            options["lines"] |= name == "similar"
            with speaking(lang):
                options["text"] = console.standard_input(options["encoding"])
        printer = None if options["out"] or json else console.RowPrinter()
        with console.progress_bar(lang, prints_rows=bool(printer)) as progress:
            result = getattr(steelyard.text, name)(**options, each_batch=printer, progress=progress)
        console.finish_table(result, json, lang, bool(printer and printer.batches))

    parameters = [*shared.parameters_of(declared, _PANELS), _JSON]
    parameters = [parameter for parameter in parameters if parameter.name not in _CALLBACKS]
    add = app.command(declared.__name__, cls=StrictCommand, help=declared.__doc__)
    add(shared.with_parameters(run, parameters))


@_command
def cut(
    text: _Text = None,
    mode: Annotated[
        CutMode,
        Option(
            help="accurate: Chinese as tag cuts it, slowly. full: every dictionary word. "
            "search: also the words inside long ones."
        ),
    ] = "precise",
    sentences: Annotated[bool, Option("--sentences", help="Also find the sentences.")] = False,
    ngrams: Annotated[int | None, Option(metavar="N", help="Give runs of N words.")] = None,
    **options: Unpack[CutOptions],
) -> None:
    """Cut text into words, sentences or n-grams."""


@_command
def stem(
    text: _Text = None,
    stemmer: Annotated[
        Stemmer | None,
        Option(help="Default: porter for English, isri for Arabic, else snowball."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="NAME", help="Such as spanish. Default: English.")
    ] = None,
    **options: Unpack[TextOptions],
) -> None:
    """Cut words down to their stems: driving -> drive."""


@_command
def lemma(text: _Text = None, **options: Unpack[LanguageOptions]) -> None:
    """Give English words' dictionary forms: drove -> drive."""


@_command
def tag(
    text: _Text = None,
    encoder: Annotated[
        TagEncoder, Option(help="none: jieba's Chinese tags, which are rougher but far faster.")
    ] = "auto",
    **options: Unpack[AnalysisOptions],
) -> None:
    """Tag parts of speech. English needs the extra nlp."""


@_command
def parse(
    text: _Text = None,
    format: Annotated[
        ParseFormat | None, Option(help="Default: by --out's ending, or tree.")
    ] = None,
    **options: Unpack[AnalysisOptions],
) -> None:
    """Find which word depends on which. English needs the extra nlp."""


@_command
def phrases(text: _Text = None, **options: Unpack[AnalysisOptions]) -> None:
    """Find noun and verb phrases. English needs the extra nlp."""


@_command
def entities(text: _Text = None, **options: Unpack[AnalysisOptions]) -> None:
    """Find people, places, organizations and dates. English needs the extra nlp."""


@_command
def sentiment(
    text: _Text = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model that fit wrote.")] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="That model's favourable class.")
    ] = None,
    **options: Unpack[LanguageOptions],
) -> None:
    """Say pos, neg or neutral. For Chinese, an encoder is downloaded at first use."""


@_command
def keywords(
    text: _Text = None,
    method: Annotated[KeywordMethod, Option(help="How words rank.")] = "tf-idf",
    top: Annotated[int, Option(metavar="K", help="How many to give.")] = 10,
    corpus: Annotated[
        str | None, Option(metavar="F", help="Texts that show which words are common.")
    ] = None,
    corpus_column: Annotated[str | None, Option(metavar="COL", help="The corpus's text.")] = None,
    summary: Annotated[bool, Option("--summary", help="One list for all the texts.")] = False,
    by: Annotated[
        str | None, Option(metavar="COL", help="The words that set each of its classes apart.")
    ] = None,
    **options: Unpack[CutOptions],
) -> None:
    """Find the words that a text, a whole column or one class is about."""


@_command
def similar(
    text: Annotated[str | None, Argument(metavar="TEXT", help="With --file, a query.")] = None,
    other: Annotated[str | None, Argument(metavar="OTHER", help="A second text.")] = None,
    against: Annotated[
        str | None, Option(metavar="COL", help="Compare each row's text with this column's.")
    ] = None,
    among: Annotated[
        str | None, Option(metavar="FILE", help="Find each row's best matches in this file.")
    ] = None,
    among_column: Annotated[
        str | None, Option(metavar="COL", help="That file's column of text.")
    ] = None,
    among_sheet: Annotated[str | None, Option(metavar="NAME", help="That file's sheet.")] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model of pairs, which ranks the matches.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="Keep the matches that reach this.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="K", help="How many rows to give. Default: 10, or 3 matches.")
    ] = None,
    groups: Annotated[
        float | None, Option(metavar="COSINE", help="Group near-duplicates; try 0.9.")
    ] = None,
    measure: Annotated[SimilarityMeasure, Option(help="What ranks rows.")] = "cosine",
    terms: Annotated[TermUnit, Option(help="What is counted.")] = "characters",
    weighting: Annotated[TermWeighting, Option(help="How terms are weighted.")] = "tf-idf",
    idf: Annotated[IdfForm, Option(help="The form of the IDF.")] = "smooth",
    encoder: Annotated[
        str | None,
        Option(metavar="auto|NAME", help="Compare meanings, by a pretrained encoder."),
    ] = None,
    **options: Unpack[SimilarOptions],
) -> None:
    """Compare two texts, search a file, group near-duplicates, or match two lists."""


@_command
def define(text: _Text = None, **options: Unpack[TextOptions]) -> None:
    """Look English words up in WordNet. Needs its data: steelyard text install."""


@app.command(cls=StrictCommand)
def install(lang: shared.LanguageOption = "en", json: shared.JsonOption = False) -> None:
    """Download the models that the extra nlp uses."""
    with console.progress_bar(lang):
        names = steelyard.text.install(lang=lang)
    if json:
        console.write(msgspec.json.encode({"format": JSON_FORMAT, "installed": names}) + b"\n")
    else:
        print(Phrase("The models are installed.", "模型已安装。").say(lang))
