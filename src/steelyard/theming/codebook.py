"""themes.csv: a row for each theme as it was found, whose `name` the user may change or clear."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, quoted, remedy
from steelyard.io.cells import as_text, tidy
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, loosely
from steelyard.model.model import Model
from steelyard.theming.filing import Filing, names_in

CODEBOOK = "themes.csv"
NO_THEME = Phrase("(no theme)", "(无主题)")


@dataclass(frozen=True)
class Codebook:
    table: Table
    is_given: bool = True  # or else it is only what a model follows already

    @classmethod
    def read(cls, data: Data) -> "Codebook":
        table = read_table(data, {}, expected=["id", "name"])
        if not (table.has("id") and table.has("name")):
            where = table.source.name
            raise InputError(
                Phrase(
                    f"{where} is no codebook, since it lacks the column 'id' or 'name'.",
                    f"{where} 不是编码表：缺少 'id' 或 'name' 列。",
                ),
                Phrase(f"Give the edited {CODEBOOK}.", f"请给出编辑过的 {CODEBOOK}。"),
            )
        return cls(table)

    @classmethod
    def of(cls, model: Model) -> "Codebook":
        """Return the codebook that a model of themes follows."""
        cells = pl.DataFrame({"id": Filing.of(model).ids, "name": names_in(model)})
        return cls(read_table(cells, {}), is_given=False)

    def names_for(self, ids: Sequence[str]) -> list[str | None]:
        """Return each theme's name, or None if it is dropped, as by deleting its row."""
        table = self.table
        keys = tidy(table.column(table.find("id"))).str.to_lowercase()
        cells = as_text(table.column(table.find("name"))).fill_null("")
        is_code_page = not (table.source.encoding or "utf").lower().startswith("utf")
        given = dict[str, str | None]()
        spellings: dict[str, str | None] = dict.fromkeys(
            map(_spelling, ["", NO_THEME.en, NO_THEME.zh])
        )
        for row, key, cell in zip(table.row_numbers.tolist(), keys, cells, strict=True):
            name = " ".join(cell.split())
            if key is None and not name:
                continue
            if key not in ids or key in given:
                raise self._bad_id(row, key, is_repeated=key in given)
            if "\ufffd" in name or ("?" if is_code_page else "??") in name:
                raise self._garbled(row, name)
            given[key] = spellings.setdefault(_spelling(name), name)
        if not any(given.values()):
            where = table.source.name
            raise InputError(
                Phrase(f"{where} drops every theme.", f"{where} 删掉了所有主题。"),
                Phrase("Leave a name in at least one row.", "请至少在一行中保留名称。"),
            )
        return [given.get(key) for key in ids]

    def findings(self, ids: Sequence[str]) -> list[Finding]:
        """Say what it changes, and whether its names may have been misread."""
        findings = [_changes_made(self.names_for(ids), ids)]
        if any(finding.code == "encoding-guessed" for finding in self.table.findings):
            where = self.table.source.name
            message = Phrase(
                f"The encoding of {where} was guessed. If the names look wrong, save it as CSV "
                "UTF-8 or as a workbook.",
                f"{where} 的编码是推测的。如果名称显示不对，请另存为 CSV UTF-8 或 Excel 工作簿。",
            )
            findings.append(Finding("encoding-guessed", message, severity="warning"))
        return findings

    def _at(self, row: int) -> Phrase:
        where = self.table.source.name
        return Phrase(f"Row {row} of {where}", f"{where} 第 {row} 行")

    def _bad_id(self, row: int, key: str | None, *, is_repeated: bool) -> InputError:
        at = self._at(row)
        if key is None or is_repeated:
            return InputError(
                Phrase(f"{at:en} has no id of its own.", f"{at:zh}没有自己的 id。"),
                Phrase(
                    "Themes can be renamed, merged and dropped, but not added or split. For finer "
                    f"ones, find them again with a higher {remedy('count')}.",
                    "主题可以改名、合并和删除，但不能新增或拆分。"
                    f"如需更细的主题，请用更大的 {remedy('count')} 重新归纳。",
                ),
            )
        model = remedy("model")
        return InputError(
            Phrase(
                f"{at:en} has the id {quoted(key)}, which is none of this model's themes.",
                f"{at:zh}的 id 是 {quoted(key)}，而该模型没有这个主题。",
            ),
            Phrase(
                f"Leave the ids as they were, and give the {model} of the same run.",
                f"请不要改动 id，并用 {model} 给出同一次运行的模型。",
            ),
        )

    def _garbled(self, row: int, name: str) -> InputError:
        """Excel saves what a code page lacks as question marks, which would merge such themes."""
        at = self._at(row)
        return InputError(
            Phrase(
                f"{at:en} has the name {quoted(name)}, whose characters were lost in saving.",
                f"{at:zh}的名称是 {quoted(name)}，其中的字符在保存时丢失了。",
            ),
            Phrase(
                "Type it again, and save as CSV UTF-8 or as a workbook.",
                "请重新输入，并另存为 CSV UTF-8 或 Excel 工作簿。",
            ),
        )


def _spelling(name: str) -> str:
    return loosely(name).replace(" ", "")


def grouped(names: Sequence[str | None], sizes: Ints) -> tuple[list[str], Ints]:
    """Return the distinct names, largest first, and the place of each theme and then of none."""
    totals = dict.fromkeys(filter(None, names), 0)
    for name, size in zip(names, sizes, strict=False):
        if name:
            totals[name] += size
    order = sorted(totals, key=lambda name: -totals[name])
    return order, np.array([order.index(name) if name else len(order) for name in [*names, None]])


def _changes_made(names: Sequence[str | None], ids: Sequence[str]) -> Finding:
    kept = [*filter(None, names)]
    dropped = [key for key, name in zip(ids, names, strict=True) if not name]
    message = Phrase(
        f"The codebook makes {len(set(kept))} of the {len(ids)} themes that were found.",
        f"编码表把归纳出的 {len(ids)} 个主题整理成了 {len(set(kept))} 个。",
    )
    if merged := [*dict.fromkeys(name for name in kept if kept.count(name) > 1)]:
        message += Phrase(f"Merged: {listed(merged)}.", f"合并而成：{listed(merged)}。")
    if dropped:
        message += Phrase(f"Dropped: {listed(dropped)}.", f"已删除：{listed(dropped)}。")
    return Finding("codebook-applied", message)


def digest_of_codebook(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def require_unedited(folder: Path, *, has_codebook: bool) -> None:
    """Refuse to replace a codebook that is not as the report beside it says it was written.

    A run that applied one holds the user's work too, and gives way only to another such run.
    """
    path = folder / CODEBOOK
    if not path.is_file():
        return
    with suppress(OSError, ValueError, LookupError, TypeError):
        report = json.loads((folder / "report.json").read_bytes())
        is_as_written = report["codebook_sha256"] == digest_of_codebook(path.read_bytes())
        if is_as_written and (has_codebook or report["codebook"] is None):
            return
    codebook, out = remedy("codebook"), remedy("out")
    raise InputError(
        Phrase(
            f"{path} has been edited, so it is not replaced.",
            f"{path} 已被编辑过，因此不会覆盖它。",
        ),
        Phrase(
            f"Apply it with {codebook}, choose another {out}, or delete it.",
            f"请用 {codebook} 应用它、换一个 {out}，或者先删除它。",
        ),
    )
