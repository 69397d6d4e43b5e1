"""A job is a pure function of its parameters, its inputs and its audio, and is named by their hash."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds import KINDS


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class AudioFile(NamedTuple):
    digest: str  # of the file's bytes
    path: str  # absolute, on the coordinator's machine; no part of a job's identity

    def read(self) -> bytes:
        """The very bytes that were digested."""
        try:
            content = Path(self.path).read_bytes()
        except OSError as error:
            raise AudioUnavailable(f"cannot be read: {error.strerror}", self.path) from None
        if digest(content) != self.digest:
            raise AudioUnavailable("has changed since the run was submitted", self.path)
        return content


class AudioUnavailable(InputError):
    """This machine does not have the audio that a job's key names."""


@dataclass(frozen=True, eq=False)
class Job:
    kind: str
    params: Mapping[str, Any] = field(default_factory=dict)  # plain JSON
    inputs: Mapping[str, Sequence["Job"]] = field(default_factory=dict)
    audio: Sequence[AudioFile] = ()
    # For the scheduler and the dashboard alone:
    stage: str = ""
    label: str = ""
    cost: float = 1.0  # rough seconds on one core

    def __post_init__(self) -> None:
        _ = self.key  # now, while the inputs' keys are known, so that long chains never recurse

    @cached_property
    def key(self) -> str:
        identity = [
            self.kind,
            KINDS[self.kind].version,
            self.params,
            {name: [job.key for job in jobs] for name, jobs in self.inputs.items()},
            [file.digest for file in self.audio],
        ]
        return digest(json.dumps(identity, sort_keys=True).encode())
