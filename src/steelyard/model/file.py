"""The model file: a zip of a JSON manifest, .npy arrays and their checksums. It holds no code."""

import hashlib
import io
import os
import zipfile
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tokenize import TokenError
from typing import Any, get_args

import msgspec
import numpy as np
from msgspec.structs import replace

from steelyard.core.errors import InputError, ModelFileError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.io.files import read_bytes
from steelyard.io.limits import MOST_BYTES
from steelyard.language.encoders.notice import notice_of
from steelyard.model.extractor import Extractor
from steelyard.model.model import Model

AnyModel = Model | Extractor

# Earlier formats are migrated on load. This one is always written, since an earlier reader would
# call any of its additions damage.
MODEL_FORMAT = 3

_MANIFEST = "manifest.json"
_CHECKSUMS = "checksums.json"
_NOTICE = "NOTICE.txt"
_LARGE = 2**20  # bytes; such an array is stored once, however often it is used
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError),
    *(KeyError, ValueError, EOFError, OSError, RuntimeError, OverflowError),
    *(SyntaxError, TokenError, TypeError),  # from an array's header
)


class _Header(msgspec.Struct):
    """What every format, past or future, begins with."""

    format: int
    steelyard: str


class _Manifest(_Header, omit_defaults=True):
    model: Model | None = None
    extractor: Extractor | None = None


def model_bytes(model: AnyModel) -> bytes:
    members: dict[str, bytes] = {}
    # Hashes and weights in 8 bits, which would take seconds to shrink by a tenth.
    dense: set[str] = set()
    large: dict[str, str] = {}  # by their digests, since encoders may share their vocabulary

    def store(array: np.ndarray) -> str:
        buffer = io.BytesIO()
        name = f"arrays/{len(members)}.npy"
        np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
        content = buffer.getvalue()
        if len(content) > _LARGE:
            name = large.setdefault(_digest(content), name)
        members[name] = content
        if array.dtype in (np.int8, np.uint64):
            dense.add(name)
        return name

    held = (model, None) if isinstance(model, Model) else (None, model)
    manifest = _Manifest(MODEL_FORMAT, version("steelyard"), *held)
    members[_MANIFEST] = msgspec.json.encode(manifest, enc_hook=store)
    if notice := notice_of(model.pretrained):
        members[_NOTICE] = notice.encode()
    members[_CHECKSUMS] = msgspec.json.encode({name: _digest(members[name]) for name in members})

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            # A ZipInfo has a fixed date, so the same model is the same bytes.
            method = zipfile.ZIP_STORED if name in dense else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), members.pop(name), method, 1)
    return buffer.getvalue()


def load(path: str | os.PathLike[str]) -> AnyModel:
    """Open a model file. Nothing in it is run, and all of it is checked.

    Parameters
    ----------
    path
        The `model.steelyard` that `fit` wrote, in this release or an earlier one.

    Returns
    -------
    Model or Extractor
        It has `.task`, `.classes`, `.inputs` and `.predict(data)`.

    Raises
    ------
    ModelFileError
        If the file is damaged, or comes from a later release.

    Examples
    --------
    >>> steelyard.fit("sample:iris", "target").save("iris-run")
    >>> steelyard.load("iris-run/model.steelyard").classes
    ('setosa', 'versicolor', 'virginica')
    """
    path = Path(path).expanduser()
    content = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read_model(archive, path.name)
    except _DAMAGE as error:
        cause = quoted(str(error), 120)
        raise ModelFileError(
            Phrase(
                f"{path.name} is damaged, or is not a Steelyard model: {cause}.",
                f"{path.name} 已损坏，或不是 Steelyard 模型：{cause}。",
            ),
            hint=Phrase(
                "Use the model file that training wrote, or copy it again.",
                "请使用训练得到的模型文件，或重新复制一份。",
            ),
        ) from error


def name_of(path: Path) -> str:
    """Every run's model has the same file name, so such a one goes by its folder's."""
    return path.absolute().parent.name if path.stem == "model" else path.stem


def as_any_model(model: AnyModel | str | os.PathLike[str]) -> AnyModel:
    return model if isinstance(model, AnyModel) else load(model)


def as_model(model: AnyModel | str | os.PathLike[str]) -> Model:
    """Load a model for work that an extractor cannot do."""
    if isinstance(loaded := as_any_model(model), Model):
        return loaded
    predict = option("command", "predict")
    raise InputError(
        Phrase(
            "This needs a model of classes or amounts, and this model extracts values from texts.",
            "此功能需要预测类别或数值的模型，而这个模型用于从文本中抽取内容。",
        ),
        Phrase(f"Use it with {predict}.", f"请用 {predict} 使用它。"),
    )


def _read_model(archive: zipfile.ZipFile, name: str) -> AnyModel:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise ValueError(f"it unpacks to more than {MOST_BYTES >> 30} GiB")
    header = msgspec.json.decode(archive.read(_MANIFEST), type=_Header)
    if header.format > MODEL_FORMAT:
        raise ModelFileError(
            Phrase(
                f"{name} has model format {header.format}, which is newer than this Steelyard "
                f"reads ({MODEL_FORMAT}).",
                f"{name} 的模型格式为 {header.format}，当前版本只能读取 {MODEL_FORMAT}。",
            ),
            hint=Phrase(
                f"Upgrade Steelyard to {quoted(header.steelyard)} or later.",
                f"请把 Steelyard 升级到 {quoted(header.steelyard)} 或更高版本。",
            ),
        )
    checksums = msgspec.json.decode(archive.read(_CHECKSUMS), type=dict[str, str])

    def checked(member: str) -> bytes:
        content = archive.read(member)
        if _digest(content) != checksums.get(member):
            raise ValueError(f"{member} fails its checksum")
        return content

    @cache
    def array(annotation: Any, member: object) -> np.ndarray:
        [scalar] = get_args(get_args(annotation)[1])
        return _read_array(checked(str(member)), np.dtype(scalar))

    manifest = checked(_MANIFEST)
    if header.format < 3:
        manifest = _migrated_to_3(manifest)
    held = msgspec.json.decode(manifest, type=_Manifest, dec_hook=array)
    if (model := held.model or held.extractor) is None:
        raise ValueError("it holds no model")
    if header.format == 1 and isinstance(model, Model):
        return replace(
            model, columns=tuple(replace(column, legacy=True) for column in model.columns)
        )
    return model


def _migrated_to_3(manifest: bytes) -> bytes:
    """Formats 1 and 2 have one untagged decision, with the keys of every task."""
    whole = msgspec.json.decode(manifest, type=dict[str, Any])
    model = msgspec.convert(whole["model"], dict[str, Any])
    old = msgspec.convert(model["decision"], dict[str, Any])
    if old.get("separator"):
        task = "multilabel"
    elif old.get("positive") is not None:
        task = "binary"
    else:
        task = "multiclass" if old.get("classes") else "regression"
    unused = (key for key, value in old.items() if value is None or value is False or value == [])
    decision = {key: old[key] for key in old.keys() - set(unused)} | {"task": task}
    if ranges := model.get("ranges"):
        ranges = model["ranges"] = msgspec.convert(ranges, dict[str, Any])
        ranges["nonconformity"] = ranges.pop("misses")
    return msgspec.json.encode(whole | {"model": model | {"decision": decision}})


def _read_array(content: bytes, expected: np.dtype[Any]) -> np.ndarray:
    """Read an array without allocating the size that its header claims, as np.load would."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.newbyteorder("=") != expected or fortran:
        raise ValueError(f"expected an array of {expected}, not {dtype}")
    values = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).astype(expected)
    if dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError("an array holds values that are not finite")
    return values


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
