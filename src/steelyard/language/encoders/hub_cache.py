"""Hugging Face's cache of downloads, and beside each file the digest that it arrived with."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from steelyard.language.encoders.folders import content_digest

SHA256 = re.compile("[0-9a-f]{64}")

_VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json"),
    *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
)


def cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _storage(name: str) -> Path:
    return cache_folder() / f"models--{name.replace('/', '--')}"


@dataclass(frozen=True)
class HubFile:
    name: str  # of the model
    commit: str
    file: str
    digest: str | None = None  # its SHA-256, if that is pinned

    @property
    def path(self) -> Path:
        return _storage(self.name) / "snapshots" / self.commit / self.file

    @property
    def _record(self) -> Path:
        """Holds the file's digest. It is empty if the hub has no such file."""
        return _storage(self.name) / "steelyard" / self.commit / self.file

    @property
    def part(self) -> Path:
        return self._record.with_name(f"{self._record.name}.part")

    @property
    def is_absent(self) -> bool:
        """Whether the hub has said that there is no such file, to us or to its own client."""
        with suppress(OSError):
            theirs = _storage(self.name) / ".no_exist" / self.commit / self.file
            return not self.path.exists() and (theirs.exists() or not self._record.read_text())
        return False

    def is_intact(self) -> bool:
        # With no home folder, ~ would be taken for a name in the working folder.
        with suppress(OSError):
            if self.path.parts[0] != "~" and self.path.is_file():
                expected = self.digest or self._recorded_digest()
                return not expected or content_digest(self.path).hex() == expected
        return False

    def _recorded_digest(self) -> str:
        if self.path.is_symlink():  # the hub's client names a large file after its digest
            blob = self.path.readlink().name
            return blob if SHA256.fullmatch(blob) else ""
        return self._record.read_text() if self._record.exists() else ""

    def keep(self, arrived: Path, digest: str) -> None:
        if self.path.is_symlink():  # to a damaged copy, which would stay for good
            self.path.resolve().unlink(missing_ok=True)
        self._write_record(digest)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        arrived.replace(self.path)

    def mark_absent(self) -> None:
        self._write_record("")

    def _write_record(self, digest: str) -> None:
        self._record.parent.mkdir(parents=True, exist_ok=True)
        self._record.write_text(digest)


def set_newest(name: str, commit: str) -> None:
    (refs := _storage(name) / "refs").mkdir(parents=True, exist_ok=True)
    (refs / "main").write_text(commit)


def cached_commit(name: str, commit: str | None = None) -> str | None:
    """Return the commit of the copy in the cache, unless that is only a part of the model."""
    from huggingface_hub import constants

    try:
        commit = commit or (_storage(name) / "refs" / "main").read_text()
        config, modules = (
            HubFile(name, commit, filename) for filename in ("config.json", "modules.json")
        )
        if not config.is_intact():
            return None
        # Without either of these a model loads in silence, and gives other vectors.
        has_words = any(HubFile(name, commit, file).path.is_file() for file in _VOCABULARIES)
        has_modules = modules.path.is_file() or modules.is_absent or _is_plain(config.path)
    except (ValueError, OSError):  # a damaged cache, or one that this user may not read
        return None
    return commit if (has_words and has_modules) or constants.HF_HUB_OFFLINE else None


def _is_plain(config: Path) -> bool:
    """Return whether a model still has its head, as a BertForMaskedLM does, and so no modules."""
    return any(
        "For" in architecture
        for architecture in json.loads(config.read_bytes()).get("architectures") or ()
    )
