"""What a request may say. No field takes a path, an encoder or a cluster."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictBool, create_model

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.options.checks import CostsGiven, Kinds, MissingValues, Names, PairsGiven
from steelyard.core.options.declaring import declared
from steelyard.core.options.shared import (
    AnswerOptions,
    CellOptions,
    ColumnOptions,
    FitOptions,
    GoalOptions,
    InspectOptions,
    ReadOptions,
    TargetOptions,
    TaskOptions,
    TruthOptions,
    WeakOptions,
)
from steelyard.core.recipe import EffortName, TermWeighting
from steelyard.core.values import AnyTask, RatingTask, TimeUnit
from steelyard.labelling.given import Origin
from steelyard.metrics.raters.agreement import Level
from steelyard.server.settings import MOST_JSON_BYTES, MOST_ROWS_PREDICTED, MOST_TEXTS
from steelyard.server.storage.uploads import ID
from steelyard.text import options as text

# The lengths are far above any real use: they only bound the work that a request can ask for.
ShortString = Annotated[str, Field(max_length=1000)]
ShortStrings = Annotated[list[ShortString], Field(max_length=50_000)]
LongString = Annotated[str, Field(max_length=MOST_JSON_BYTES)]
RandomSeed = Annotated[int, Field(ge=0, lt=2**31)]
_JsonCell = LongString | StrictBool | Annotated[int, Field(strict=True)] | float | None
_Span = (
    Annotated[list[_JsonCell], Field(max_length=4)] | dict[ShortString, _JsonCell | ShortStrings]
)
JsonRow = dict[ShortString, _JsonCell | list[_Span]]
_Code = ShortString | Annotated[FiniteFloat, Field(strict=True)]
_Codes = _Code | Annotated[list[_Code], Field(max_length=100)]
UploadId = Annotated[str, Field(pattern=ID, description="From POST /v1/uploads.")]
DatasetId = Annotated[str, Field(pattern=ID, description="From POST /v1/datasets.")]
TableFormat = Literal["csv", "xlsx", "parquet", "jsonl"]
_KindsByColumn = dict[ShortString, Literal["number", "category", "text", "date", "id"]]
_Two = Annotated[list[ShortString], Field(min_length=2, max_length=2)]
_Costs = dict[Literal["fp", "fn", "tp", "tn"], FiniteFloat]
# What JSON may give for a type that Python takes in several forms.
_IN_JSON: dict[Any, Any] = {
    MissingValues: _Codes | None,
    Names: ShortStrings | None,
    Kinds: _KindsByColumn | None,
    PairsGiven: ShortString | Annotated[list[ShortString | _Two], Field(max_length=20)] | None,
    CostsGiven: _Costs | None,
    float | None: FiniteFloat | None,
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def options(self, *others: str) -> dict[str, Any]:
        """Return the fields that were given, except `others`, as a public function's keywords."""
        return self.model_dump(
            exclude_none=True, exclude={"upload", "dataset", "rows", "report", *others}
        )


def _body_of(options: Any) -> Any:
    """Return a body with a field for each of the shared options."""
    fields: dict[str, Any] = {}
    for name, (kind, about) in declared(options).items():
        string = Annotated[ShortString, Field(pattern=about.pattern)] | None
        bounded = string if kind == (str | None) else _IN_JSON.get(kind, kind)
        fields[name] = bounded, Field(None, description=about.help)
    return create_model(options.__name__, __base__=Body, **fields)


class _Reading(_body_of(ReadOptions), Body):  # type: ignore[misc]
    """For a request that reads a file."""


class _OnFile(_Reading):
    upload: UploadId | None = None
    dataset: DatasetId | None = None


class OnTable(_OnFile):
    """Takes an upload, a data set or rows."""

    rows: list[JsonRow] | None = None

    def require_one_table(self) -> None:
        if [self.upload, self.dataset, self.rows].count(None) != 2:
            raise InputError(
                Phrase(
                    "Give either upload or rows, or a dataset.",
                    "请给出 upload、rows 或 dataset 之一。",
                )
            )


class Inspect(OnTable, _body_of(InspectOptions)):  # type: ignore[misc]
    target: ShortString | ShortStrings | None = None


class Fit(_OnFile, _body_of(FitOptions)):  # type: ignore[misc]
    target: ShortString | ShortStrings
    metric: ShortString | None = None
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    effort: EffortName | None = None
    budget: Annotated[FiniteFloat, Field(gt=0)] | None = None
    mirror: Annotated[ShortString, Field(pattern=r"^https?://[\w.:\[\]/~-]+$")] | None = Field(
        None, description="Of Hugging Face, for the encoder. A server that others use takes none."
    )
    seed: RandomSeed | None = None


class WithReport(OnTable, _body_of(TargetOptions)):  # type: ignore[misc]
    report: bool = Field(False, description="Also make the HTML report, and give its address.")
    order: ShortStrings | ShortString | None = None
    seed: RandomSeed | None = None


class _Predictions(WithReport, _body_of(TruthOptions)):  # type: ignore[misc]
    score: ShortStrings | None = None
    proba: ShortStrings | None = None
    allow_unknown: bool = False
    group: ShortString | None = None


class Score(_Predictions, _body_of(GoalOptions)):  # type: ignore[misc]
    truth: ShortString | ShortStrings
    pred: ShortString | ShortStrings | None = None
    metric: ShortString | None = None
    beta: FiniteFloat | None = None
    threshold: FiniteFloat | None = None
    by: Annotated[list[ShortString], Field(max_length=10)] | None = None


class Compare(_Predictions):
    truth: ShortString | ShortStrings | None = None
    model: Annotated[list[ShortString], Field(max_length=30)] | None = Field(
        None, description="The names of models that this server has."
    )
    pred: ShortStrings | None = None
    metric: ShortStrings | None = None


class Agree(WithReport):
    item: ShortString | None = None
    rater: ShortString | None = None
    label: ShortString | None = None
    column: ShortStrings | None = None
    level: Level | None = None
    task: RatingTask | None = None


class TrueShares(OnTable):
    report: bool = Field(False, description="Also make the HTML report, and give its address.")
    model: ShortString | None = Field(None, description="The name of a model that this server has.")
    pred: ShortString | None = None
    truth: ShortString | None = None
    by: ShortString | None = None
    period: TimeUnit | None = None
    margin: FiniteFloat | None = None
    separator: ShortString | None = None


class _Answers(_body_of(AnswerOptions), Body):  # type: ignore[misc]
    """For a request that runs a model."""


class PredictRows(_body_of(CellOptions), _Answers):  # type: ignore[misc]
    rows: Annotated[list[JsonRow], Field(min_length=1, max_length=MOST_ROWS_PREDICTED)]


class PredictFile(_OnFile, _Answers):
    format: TableFormat = "csv"


class ExplainRows(PredictRows):
    report: bool = Field(False, description="Also make the page, and give its address.")


class ExplainFile(PredictFile):
    row: int | None = Field(
        None, description="Only this row, as a spreadsheet numbers it, as a page."
    )


class _OnTexts(Body):
    texts: Annotated[list[LongString], Field(min_length=1, max_length=MOST_TEXTS)]
    dictionary: Annotated[list[ShortString], Field(max_length=2000)] | None = None
    stop_words: Literal["built-in"] | ShortStrings | None = None
    top: int | None = None


class Analyse(_OnTexts):
    """Each command takes the options that it has on the command line."""

    language: ShortString | None = None
    mode: text.CutMode | None = None
    sentences: bool | None = None
    ngrams: int | None = None
    stemmer: text.Stemmer | None = None
    format: text.ParseFormat | None = None
    encoder: text.TagEncoder | None = None
    method: text.KeywordMethod | None = None
    summary: bool | None = None
    model: ShortString | None = Field(None, description="The name of a model that this server has.")
    positive: ShortString | None = None


class Similar(_OnTexts):
    """Finds each text's nearest others, those nearest to the query, near-duplicates or matches."""

    among: Annotated[list[LongString], Field(min_length=1, max_length=MOST_TEXTS)] | None = None
    model: ShortString | None = Field(None, description="The name of a model that this server has.")
    threshold: FiniteFloat | None = None
    query: LongString | None = None
    groups: FiniteFloat | None = None
    measure: text.SimilarityMeasure | None = None
    terms: text.TermUnit | None = None
    weighting: TermWeighting | None = None


class AnalyseFile(_OnFile):
    """Each command takes the options that it has on the command line."""

    column: ShortString
    format: TableFormat = "csv"
    language: ShortString | None = None
    mode: text.CutMode | None = None
    stemmer: text.Stemmer | None = None
    encoder: text.TagEncoder | None = None
    method: text.KeywordMethod | None = None
    summary: bool | None = None
    by: ShortString | None = None
    top: int | None = None
    groups: FiniteFloat | None = None
    among: Annotated[str, Field(pattern=ID)] | None = Field(
        None, description="The upload or the data set in which to find each row's matches."
    )
    among_column: ShortString | None = None
    among_sheet: ShortString | None = None
    threshold: FiniteFloat | None = None
    model: ShortString | None = Field(None, description="The name of a model that this server has.")
    positive: ShortString | None = None


class KeptUpload(Body):
    upload: UploadId


class ModelFile(KeptUpload):
    """The upload is a model.steelyard."""


class DatasetChange(Body):
    name: ShortString | None = None
    reading: _Reading | None = None


class SheetChoice(Body):
    sheet: ShortString


class FitChange(Body):
    title: Annotated[str, Field(max_length=200)]


class CompareFits(Body):
    fits: Annotated[list[ShortString], Field(min_length=2, max_length=30)]


class Suggest(_body_of(TaskOptions), _body_of(WeakOptions), _body_of(ColumnOptions), Body):  # type: ignore[misc]
    target: ShortString | ShortStrings
    count: int | None = None
    seed: RandomSeed | None = None


class Label(Body):
    target: ShortString
    row: int = Field(description="As a spreadsheet numbers it.")
    label: Annotated[str, Field(max_length=10_000)] | None = Field(
        description="An empty one skips the row, and null takes a label or a skip back."
    )
    why: Origin = Field(description="Why the row came up. Only random ones are tested on.")
    version: int = Field(
        0, ge=0, description="Of the label that this replaces; 0 if there is none."
    )
    task: AnyTask | None = Field(None, description="Kept with the column, for the next labeller.")


class Export(Body):
    target: ShortString
    format: TableFormat = "csv"
