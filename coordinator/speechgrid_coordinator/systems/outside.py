"""A system that ran elsewhere, and left its output in a file."""

from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.settings import ExistingPath
from speechgrid_coordinator.systems.transcriber import Bench, Hypotheses, Transcribed, Transcriber
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import new_nonce
from speechgrid_shared.kinds.transcription import MatchHypotheses


class OutsideOutput(Transcriber):
    """The output of a system that ran elsewhere."""

    hypotheses: ExistingPath
    """A file of hypotheses in any format that `coordinator score` reads, or a folder of .txt files."""
    encoding: str = "utf-8"
    """The encoding of that file."""

    listens = False

    def transcribe(self, name: str, bench: Bench) -> Plan[Transcribed]:
        shards = [(shard.cuts, shard.audio.key) for shard in bench.test.shards]
        params = MatchHypotheses(str(self.hypotheses), self.encoding, shards, bench.test.whole, new_nonce())
        job = Job(params, label=name)
        if failures := (yield [job]):
            raise InputError(failures[0].message)
        found = bench.store.summary(job.key)
        tables = [Hypotheses([place], Input(key)) for place, key in enumerate(found["tables"])]
        return Transcribed(tables, remarks=[f"{name}: {note}" for note in found["notes"]])
