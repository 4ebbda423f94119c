"""The text commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

import msgspec
from typer import Argument, Option, Typer

import steelyard
from steelyard.cli import console
from steelyard.cli import options as shared
from steelyard.core.errors import speaking
from steelyard.core.keywords import FileOptions
from steelyard.core.messages import Phrase
from steelyard.core.recipe import IdfForm, Weighting
from steelyard.core.values import JSON_FORMAT

app = Typer(help="Analyse Chinese and English text.", no_args_is_help=False)

_INPUT = "Input and output"

Text = Annotated[str | None, Argument(metavar="TEXT", help="Default: standard input.")]
Language = Annotated[str | None, Option(metavar="en|zh", help="Default: detected for each text.")]
Dictionary = Annotated[Path | None, Option(metavar="FILE", help="Your words, in jieba's format.")]
StopWords = Annotated[
    str | None, Option(metavar="FILE|built-in", help="Words to leave out, one a line.")
]


def _shared(
    file: Annotated[
        str | None,
        Option(metavar="F", help="A text file, a table or a folder.", rich_help_panel=_INPUT),
    ] = None,
    column: Annotated[
        str | None,
        Option(metavar="COL", help="The table's column of text.", rich_help_panel=_INPUT),
    ] = None,
    lines: Annotated[
        bool, Option("--lines", help="Each line is a text of its own.", rich_help_panel=_INPUT)
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Default: print.", rich_help_panel=_INPUT)
    ] = None,
    jobs: shared.Jobs = None,
    cluster: shared.Cluster = None,
    force: shared.Force = False,
    lang: shared.Language = "en",
    json: shared.Json = False,
    **reading: Unpack[FileOptions],
) -> None:
    """The options of every text command."""


def _command(declared: Callable[..., None]) -> None:
    """Runs the function of `steelyard.text` by that name, with its own and the shared options."""

    def run(json: bool, **options: Any) -> None:
        name, lang = declared.__name__, options["lang"]
        if options["text"] is None and options["file"] is None:
            options["lines"] |= name == "similar"
            with speaking(lang):
                options["text"] = console.standard_input(options["encoding"])
        printer = None if options["out"] or json else console.RowPrinter()
        with console.progress_bar(lang, prints_rows=bool(printer)) as progress:
            result = getattr(steelyard.text, name)(**options, each_batch=printer, progress=progress)
        console.finish_table(result, json, lang, bool(printer and printer.batches))

    parameters = [*shared.parameters_of(declared), *shared.parameters_of(_shared)]
    app.command(declared.__name__, help=declared.__doc__)(shared.with_parameters(run, parameters))


@_command
def cut(
    text: Text = None,
    mode: Annotated[
        Literal["precise", "full", "search"],
        Option(help="full: every dictionary word. search: also the words inside long ones."),
    ] = "precise",
    sentences: Annotated[bool, Option("--sentences", help="Also find the sentences.")] = False,
    ngrams: Annotated[int | None, Option(metavar="N", help="Give runs of N words.")] = None,
    dictionary: Dictionary = None,
    stop_words: StopWords = None,
    language: Language = None,
) -> None:
    """Cut text into words, sentences or n-grams."""


@_command
def stem(
    text: Text = None,
    stemmer: Annotated[
        Literal["porter", "lancaster", "snowball", "isri", "rslp"] | None,
        Option(help="Default: porter for English, isri for Arabic, else snowball."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="NAME", help="Such as spanish. Default: English.")
    ] = None,
) -> None:
    """Cut words down to their stems: driving -> drive."""


@_command
def lemma(text: Text = None, language: Language = None) -> None:
    """Give English words' dictionary forms: drove -> drive."""


@_command
def tag(text: Text = None, dictionary: Dictionary = None, language: Language = None) -> None:
    """Tag parts of speech. English needs the extra nlp."""


@_command
def parse(
    text: Text = None,
    format: Annotated[
        Literal["tree", "svg", "conllu"] | None, Option(help="Default: by --out's ending, or tree.")
    ] = None,
    language: Language = None,
) -> None:
    """Find which word depends on which. Needs the extra nlp."""


@_command
def phrases(text: Text = None, language: Language = None) -> None:
    """Find noun and verb phrases. Needs the extra nlp."""


@_command
def entities(text: Text = None, language: Language = None) -> None:
    """Find people, places, organizations and dates. Needs the extra nlp."""


@_command
def sentiment(
    text: Text = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model that fit wrote.")] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="That model's favourable class.")
    ] = None,
    language: Language = None,
) -> None:
    """Say pos, neg or neutral. Chinese needs the extra deep, or --model."""


@_command
def keywords(
    text: Text = None,
    method: Annotated[Literal["tf-idf", "textrank"], Option(help="How words rank.")] = "tf-idf",
    top: Annotated[int, Option(metavar="K", help="How many to give.")] = 10,
    corpus: Annotated[
        str | None, Option(metavar="F", help="Texts that show which words are common.")
    ] = None,
    corpus_column: Annotated[str | None, Option(metavar="COL", help="The corpus's text.")] = None,
    dictionary: Dictionary = None,
    stop_words: StopWords = None,
    language: Language = None,
) -> None:
    """Find the words that a text is about."""


@_command
def similar(
    text: Annotated[str | None, Argument(metavar="TEXT", help="With --file, a query.")] = None,
    other: Annotated[str | None, Argument(metavar="OTHER", help="A second text.")] = None,
    against: Annotated[
        str | None, Option(metavar="COL", help="Compare each row's text with this column's.")
    ] = None,
    top: Annotated[int, Option(metavar="K", help="How many nearest rows to give.")] = 10,
    groups: Annotated[
        float | None, Option(metavar="COSINE", help="Group near-duplicates; try 0.9.")
    ] = None,
    measure: Annotated[Literal["cosine", "euclidean"], Option(help="What ranks rows.")] = "cosine",
    terms: Annotated[
        Literal["characters", "words"], Option(help="What is counted.")
    ] = "characters",
    weighting: Annotated[Weighting, Option(help="How terms are weighted.")] = "tf-idf",
    idf: Annotated[IdfForm, Option(help="The form of the IDF.")] = "smooth",
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="Compare meanings, by a sentence-transformers model."),
    ] = None,
    dictionary: Dictionary = None,
    stop_words: StopWords = None,
) -> None:
    """Compare two texts, search a file, or find each row's nearest or its near-duplicates."""


@_command
def define(text: Text = None) -> None:
    """Look English words up in WordNet. Needs its data: steelyard text install."""


@app.command()
def install(lang: shared.Language = "en", json: shared.Json = False) -> None:
    """Download the models that the extra nlp uses."""
    with speaking(lang), console.progress_bar(lang):
        names = steelyard.text.install()
    if json:
        console.write(msgspec.json.encode({"format": JSON_FORMAT, "installed": names}) + b"\n")
    else:
        print(Phrase("The models are installed.", "模型已安装。").say(lang))
