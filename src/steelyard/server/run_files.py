"""What a fit leaves for the page besides its usual files: reports in both languages, and doubts."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from steelyard.core.files.atomic import write_files
from steelyard.core.messages import Lang, spelled_for
from steelyard.core.page_words import FIELDS, on_the_page
from steelyard.server.operations import finding_form
from steelyard.training.result import FitSummary

if TYPE_CHECKING:
    from steelyard.api.spans.training import ExtractionResult
    from steelyard.api.training import FitResult

_FOLDER = "page"
_OLD_OPTION = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")


def write_for_the_page(result: "FitResult | ExtractionResult", folder: Path) -> dict[str, Any]:
    """Write the files, and return the score as the list of fits shows it."""
    files = {}
    summary = result.summary
    for lang in get_args(Lang):
        own = result if lang == result.lang else replace(result, lang=lang)
        with spelled_for("page"):
            files[f"report-{lang}.html"] = own.to_html().encode()
            findings = [finding_form(finding, lang) for finding in summary.findings]
        for advised in findings:
            if advised["code"] == "near-perfect" and result.importance:
                advised["advice"] = [{"option": "drop", "value": [result.importance[0].name]}]
        files[f"findings-{lang}.json"] = json.dumps(findings).encode()
    write_files(folder / _FOLDER, files, force=True)
    form: dict[str, Any] = result.to_dict()
    metric, random = form["metric"], form.get("random_split")
    beside = {"random_split": random["metrics"][metric]["value"]} if random else {}
    is_table = isinstance(summary, FitSummary)
    warnings = [finding for finding in summary.findings if finding.severity == "warning"]
    return {
        "metric": metric,
        **form["metrics"][metric],
        **beside,
        "task": summary.task,
        "labelled": summary.rows - result.target.missing if is_table else summary.model.rows,
        "warnings": len(warnings),
        "leaky": is_table and result.is_leaky,
        "flattered": is_table and result.is_flattered,
    }


def report_for_the_page(folder: Path, lang: Lang) -> bytes:
    """A fit of 0.1.0 has its report in one language only, and that names options."""
    if (path := folder / _FOLDER / f"report-{lang}.html").is_file():
        return path.read_bytes()
    page = (folder / "report.html").read_text("utf-8")
    head, mark, body = page.partition("</style>")
    return (
        head + mark + without_options(body, "zh" if '<html lang="zh' in head else "en")
    ).encode()


def findings_for_the_page(folder: Path, lang: Lang) -> list[dict[str, Any]]:
    if (path := folder / _FOLDER / f"findings-{lang}.json").is_file():
        return json.loads(path.read_bytes())
    if not (path := folder / "report.json").is_file():
        return []
    old = json.loads(path.read_bytes())["findings"]
    return [
        finding | {"message": without_options(finding["message"], lang), "advice": []}
        for finding in old
    ]


def without_options(message: str, lang: Lang) -> str:
    """Name the page's fields in a message that was stored as the command line says it."""

    def field(found: re.Match[str]) -> str:
        name = found[1].replace("-", "_")
        return on_the_page(name, "", lang) if name in FIELDS else found[0]

    return _OLD_OPTION.sub(field, message)
