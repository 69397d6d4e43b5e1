"""A job is a pure function of its parameters, its inputs and its audio, and is named by their hash."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from shared.kinds import KINDS


class AudioFile(NamedTuple):
    digest: str  # of the file's bytes
    path: str  # absolute, on the coordinator's machine; no part of a job's identity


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
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]
