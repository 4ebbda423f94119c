"""`steelyard charts`."""

from pathlib import Path

from steelyard.core.display import printable
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.files.atomic import write_files
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import PathLike
from steelyard.core.options.declaring import public
from steelyard.core.result import Result
from steelyard.core.values import Value
from steelyard.io.files import read_bytes
from steelyard.report.charts.export import png_of
from steelyard.report.page import charts_in


class ExportSummary(Value, frozen=True):
    files: list[str]


class ExportResult(Result[ExportSummary]):
    def to_text(self) -> str:
        return "\n".join(map(printable, self.summary.files))


@public
def charts(
    report: PathLike,
    *,
    format: str = "svg",
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
) -> ExportResult:
    """Write each chart of a report as an image.

    Parameters
    ----------
    report
        A report.html, or the folder that holds it.
    format
        "svg" or "png".
    out
        The folder to write into. Default: one named charts, beside the report.

    Returns
    -------
    ExportResult
        `.files` lists the images' paths.

    Examples
    --------
    >>> steelyard.fit("sample:iris", "target").save("charted-run")
    >>> any(name.endswith("confusion.svg") for name in steelyard.charts("charted-run").files)
    True
    """
    require_one_of("format", format, ("svg", "png"))
    path = Path(report).expanduser()
    path = path / "report.html" if path.is_dir() else path
    found = charts_in(read_bytes(path).decode(errors="replace"))
    if not found:
        raise InputError(
            Phrase(f"{path} has no Steelyard charts.", f"{path} 中没有 Steelyard 的图表。"),
            hint=Phrase("Give a report.html or its folder.", "请给出 report.html 或其文件夹。"),
        )
    folder = path.parent / "charts" if out is None else Path(out).expanduser()
    files = {
        f"{name}.{format}": png_of(svg) if format == "png" else svg.encode()
        for name, svg in found.items()
    }
    write_files(folder, files, force=force)
    return ExportResult(ExportSummary([str(folder / name) for name in files]), lang)
