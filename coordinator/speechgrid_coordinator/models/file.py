"""The model file: a zip archive of JSON and .npy files, each under the archive's own checksum.

model.json      the format, the card, and the names of each part's arrays
lexicon.json    each word's pronunciations
PART/NAME.npy   the arrays of the model, and of any language model, embedding weights and projection
"""

import io
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import msgspec
import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.lexicons import Lexicon, Pronunciation
from speechgrid_shared.results import Arrays

FORMAT = 1
INDEX, LEXICON = "model.json", "lexicon.json"
# What zipfile, zlib, msgspec and NumPy raise for bytes that are not those that were written.
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError, msgspec.DecodeError)

Task = Literal["recognition", "transcription", "gibberish", "alignment"]


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """What a model is, and where it came from."""

    task: Task
    system: str
    features: dict[str, Any]  # the `features` block, with all that the corpus decided
    settings: dict[str, Any] = {}  # the system's; for transcription, those of its search
    vocabulary: list[str] = []  # of a model of isolated words
    packages: dict[str, str] = {}  # the release of each plugin that it uses, when it was exported
    labels: dict[str, str | int | float | bool] = {}  # which of its experiment's models it is
    origin: dict[str, Any] = {}


@dataclass(frozen=True)
class ModelFile:
    card: Card
    lexicon: Lexicon
    parts: Mapping[str, Arrays]


class _Format(msgspec.Struct):
    """All that every format promises of its index."""

    format: int


class _Index(_Format):
    card: Card
    arrays: dict[str, list[str]]  # by part


def write_model(model: ModelFile, path: Path, *, force: bool = False) -> None:
    """The file appears whole or not at all, and equal models give equal bytes."""
    check_free(path, force=force)
    index = _Index(FORMAT, model.card, {part: list(arrays) for part, arrays in model.parts.items()})
    with _replacing(path) as partial, ZipFile(partial, "w") as archive:
        archive.writestr(ZipInfo(INDEX), msgspec.json.format(msgspec.json.encode(index)), ZIP_DEFLATED)
        archive.writestr(ZipInfo(LEXICON), msgspec.json.encode(dict(model.lexicon)), ZIP_DEFLATED)
        for part, arrays in model.parts.items():
            for name, array in arrays.items():
                np.save(content := io.BytesIO(), array, allow_pickle=False)
                archive.writestr(ZipInfo(f"{part}/{name}.npy"), content.getbuffer(), ZIP_DEFLATED)


def check_free(path: Path, *, force: bool) -> None:
    """Call it before long work too."""
    if path.is_dir():
        raise InputError("is a folder; name the file to write", path)
    if not force and os.path.lexists(path):
        raise InputError("exists already; name another file, or use force (--force) to replace it", path)
    if not path.parent.is_dir():
        raise InputError("cannot be written, since its folder does not exist", path)


def read_model(path: Path) -> ModelFile:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    try:
        with stream, ZipFile(stream) as archive:
            return _contents(archive, path)
    except DAMAGE:
        raise InputError("is damaged, or is not a speechgrid model; copy or export it again", path) from None


def _contents(archive: ZipFile, path: Path) -> ModelFile:
    text = archive.read(INDEX)
    if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
        cause = f"has format {found}, from a later release, and this one reads up to {FORMAT}"
        raise InputError(f"{cause}; upgrade speechgrid", path)
    index = msgspec.json.decode(text, type=_Index)
    lexicon = msgspec.json.decode(archive.read(LEXICON), type=dict[str, tuple[Pronunciation, ...]])

    def array(part: str, name: str) -> np.ndarray:
        return np.lib.format.read_array(io.BytesIO(archive.read(f"{part}/{name}.npy")), allow_pickle=False)

    parts = {part: {name: array(part, name) for name in names} for part, names in index.arrays.items()}
    return ModelFile(index.card, lexicon, parts)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
