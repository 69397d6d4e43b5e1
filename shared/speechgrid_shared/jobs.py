"""A job is a pure function of its parameters, its inputs and its audio, and is named by their hash."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import msgspec

P = TypeVar("P", bound="Params")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    """As `digest`, without holding the file in memory."""
    with Path(path).open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stamp_of(path: str | Path) -> str:
    """It changes whenever the file's bytes do. Take it before the digest."""
    status = Path(path).stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class AudioFile(NamedTuple):
    digest: str  # of the file's bytes
    path: str  # absolute, on the coordinator's machine; no part of a job's identity
    stamp: str = ""  # its size and time of change when it was digested


class Input:
    """A result in the store, as a parameter of a job. It is a `Job`'s, or was given with `Store.give`."""

    __slots__ = ("key",)

    def __init__(self, key: str):
        self.key = key


class AudioList(Input):
    """A given table of `AudioFile`s. It only says where they lie, so it is no part of a job's identity."""

    __slots__ = ()


class Needs(msgspec.Struct, frozen=True):
    """What a worker must have to take a job."""

    memory: float = 1.0  # gigabytes
    gpu: bool = False
    packages: tuple[tuple[str, str], ...] = ()  # name and release of each plugin and optional library
    local: bool = False  # it reads the user's own files, so it runs on the coordinator's machine


class Params(msgspec.Struct, frozen=True, kw_only=True):
    """One subclass for each kind of job. Its handler is `handler(params, store) -> Result`."""

    kind: ClassVar[str]
    version: ClassVar[int]  # raise it when the same parameters and inputs would give another result
    handler: ClassVar[str]  # "module:function", so that the coordinator can name it without importing it
    libraries: ClassVar[tuple[str, ...]] = ()  # those whose release may change the result
    planning: ClassVar[bool] = False  # quick, and needed to know the other jobs: it waits for no worker
    forwards: ClassVar[bool] = False  # its result lists its inputs, so whoever reads it reads them too

    def needs(self) -> Needs:
        return Needs()


class Job(Input):
    """Parameters with their key, and what the scheduler and the dashboard want to know of them."""

    __slots__ = ("audio", "cost", "given", "inputs", "label", "needs", "params", "scratch", "stage")

    def __init__(
        self, params: Params, *, stage: str = "", label: str = "", cost: float = 1.0, scratch: bool = False
    ):
        """`cost` is rough seconds on one core. A `scratch` result is removed once its readers have ended."""
        self.params, self.stage, self.label = params, stage or params.kind, label
        self.cost, self.scratch = cost, scratch
        named: dict[str, Input] = {}

        def identity(source: Input) -> str:
            named[source.key] = source
            return "" if isinstance(source, AudioList) else source.key

        needs, releases = params.needs(), [release_of(library) for library in params.libraries]
        packages = {*needs.packages, *zip(params.libraries, releases, strict=True)}
        self.needs = msgspec.structs.replace(needs, packages=tuple(sorted(packages)))
        whole = [params.kind, params.version, releases, needs.packages, params]
        super().__init__(digest(msgspec.json.encode(whole, enc_hook=identity, order="deterministic")))
        self.inputs = [source for source in named.values() if isinstance(source, Job)]
        self.given = [source for source in named.values() if not isinstance(source, Job)]
        self.audio = [source for source in self.given if isinstance(source, AudioList)]

    @property
    def kind(self) -> str:
        return self.params.kind


release_of: Callable[[str], str] = cache(version)


def encoded(params: Params) -> bytes:
    """As JSON, in which an input is its key."""
    return msgspec.json.encode(params, enc_hook=lambda source: source.key)


def decoded(kind: type[P], content: bytes | str) -> P:
    return msgspec.json.decode(content, type=kind, dec_hook=_input)


def _input(kind: Any, key: str) -> Input:
    return kind(key)
