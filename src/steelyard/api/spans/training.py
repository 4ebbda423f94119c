"""`fit` of an extractor."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steelyard.api.reported import RunResult
from steelyard.api.spans.measuring import SpanResult
from steelyard.core.concurrency.parallel import local_threads, one_blas_thread
from steelyard.core.concurrency.workers import workers_for
from steelyard.core.files.atomic import claimed
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import PathLike
from steelyard.core.values import Progress
from steelyard.extraction.fit import ExtractionJob, fit_extractor
from steelyard.extraction.results import ExtractionSummary
from steelyard.model.extractor import Extractor
from steelyard.training.result import RUN_FILES


@dataclass(frozen=True, repr=False)
class ExtractionResult(SpanResult[ExtractionSummary], RunResult[ExtractionSummary]):
    """What `fit` returns for marked texts."""

    model: Extractor


def fit_spans(
    job: ExtractionJob,
    *,
    out: PathLike | None,
    force: bool,
    sources: Sequence[Path | None],
    jobs: int | None,
    cluster: Any,
    lang: Lang,
    progress: Progress,
) -> ExtractionResult:
    with ExitStack() as stack:
        outputs = None
        if out is not None:
            claim = claimed(Path(out).expanduser(), RUN_FILES, force=force, inputs=sources)
            outputs = stack.enter_context(claim)
        threads = stack.enter_context(local_threads(jobs))
        workers = threads if cluster is None else stack.enter_context(workers_for(cluster, jobs))
        stack.enter_context(one_blas_thread())
        run = fit_extractor(job, threads, workers, progress)
        result = ExtractionResult(**run._asdict(), lang=lang, inputs=sources, resumed=0)
        if outputs:
            progress(Phrase("Writing the report", "生成报告"), 0, 0)
            outputs.write(result.files())
        return result
