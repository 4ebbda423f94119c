"""The options that the text commands share. The command line loads this, so it imports little."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from steelyard.core.messages import Lang
from steelyard.core.options.checks import PathLike
from steelyard.core.options.declaring import About
from steelyard.core.options.shared import FileOptions
from steelyard.core.values import Progress

WordList: TypeAlias = PathLike | Sequence[str] | None
CutMode = Literal["precise", "accurate", "full", "search"]
TagEncoder = Literal["auto", "none"]
Stemmer = Literal["porter", "lancaster", "snowball", "isri", "rslp"]
ParseFormat = Literal["tree", "svg", "conllu"]
KeywordMethod = Literal["tf-idf", "textrank"]
SimilarityMeasure = Literal["cosine", "euclidean"]
TermUnit = Literal["characters", "words"]


class _InputAndOutput(TypedDict, total=False):
    file: Annotated[Any, About("A text file, a table or a folder.", "F")]
    column: Annotated[str | None, About("The table's column of text.", "COL")]
    lines: Annotated[bool, About("Each line is a text of its own.", default=False)]
    out: Annotated[PathLike | None, About("Where to write. Default: print or return.", "FILE")]


class TextOptions(_InputAndOutput, FileOptions, total=False):
    """The options of every text command."""

    jobs: Annotated[int | None, About("Cores to use; changes no result. Default: all.", "N")]
    cluster: Annotated[Any, About("Work on a Dask cluster, or on a `local` one.", "ADDRESS")]
    force: Annotated[bool, About("Replace earlier output.", default=False)]
    lang: Annotated[Lang, About("The language of reports and messages.", default="en")]
    each_batch: Annotated[
        Callable[[Any], None] | None,
        About("Called with each batch of a table's rows, which the result then does not keep."),
    ]
    progress: Annotated[
        Progress | None, About("Called with a stage, the steps done and the steps in all (or 0).")
    ]


class _Dictionary(TypedDict, total=False):
    dictionary: Annotated[WordList, About("Your words, in jieba's format.", "FILE")]


class _StopWords(TypedDict, total=False):
    stop_words: Annotated[
        WordList, About("Words to leave out, one a line, or the `built-in` list.", "FILE|built-in")
    ]


class _Language(TypedDict, total=False):
    language: Annotated[
        str | None, About("The text's language, en or zh. Default: detected for each.", "en|zh")
    ]


class LanguageOptions(_Language, TextOptions):
    """For a command that treats Chinese and English differently."""


class AnalysisOptions(_Dictionary, LanguageOptions):
    """For one that also takes the user's dictionary."""


class CutOptions(_Dictionary, _StopWords, LanguageOptions):
    """For one that also leaves out stop words."""


class SimilarOptions(_Dictionary, _StopWords, TextOptions):
    """For one that counts terms alike in every language."""
