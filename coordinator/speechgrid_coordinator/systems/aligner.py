"""Forced alignment as a stage of a plan: shards go in with transcripts, and come out with timings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from speechgrid_coordinator.cuts.cut_set import CutSet, Shard, from_summary
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames, with_rate
from speechgrid_coordinator.systems.gmm_hmm import RunningSpeechHmm
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_coordinator.systems.training import trained
from speechgrid_shared.continuous import ALIGNER_FEATURES, ALIGNER_SETTINGS, aligner_passes
from speechgrid_shared.cuts import Summary
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.recognition import Align
from speechgrid_shared.kinds.training import SystemJob, SystemSpec
from speechgrid_shared.lexicons import give_lexicon
from speechgrid_shared.plugins import ALIGNER
from speechgrid_shared.store import Store

LEAST_SPEECH = 60.0  # seconds; from less, a flat start finds no phones and its timings are noise
MOST_NAMED = 20
TRAINING_SECONDS_PER_HOUR = 5.0


class GivenModel(Input):
    """A model that no job of this run trains."""

    def __init__(self, key: str, system: SystemSpec):
        super().__init__(key)
        self.system = system


def system_of(model: Job | GivenModel) -> SystemSpec:
    if isinstance(model, GivenModel):
        return model.system
    assert isinstance(model.params, SystemJob)
    return model.params.system


def check_enough(seconds: float, remedy: str, *keys: str) -> None:
    if seconds < LEAST_SPEECH:
        cause = f"{seconds:.0f} s of transcribed speech is too little to train an aligner"
        raise SettingError(f"{cause}; {remedy}", *keys)


def alignment(
    model: Job | GivenModel,
    speech: Speech,
    seconds: float,
    label: str,
    into: Input | None = None,
    anew: bool = False,
) -> Job:
    return Job(Align(system_of(model), model, speech, into, anew), label=label, cost=seconds / 1200)


def train_aligner(
    corpora: Sequence[CutSet], dictionary: Path | None, store: Store
) -> Plan[tuple[Job, Features]]:
    """A model of all these corpora's transcripts, and its features."""
    together = replace(
        corpora[0],
        shards=[shard for corpus in corpora for shard in corpus.shards],
        own_phones=any(corpus.own_phones for corpus in corpora),
    )
    lexicon = yield from Pronunciations(corpora, dictionary, store).of_all_spoken(together)
    check_enough(together.seconds, "`coordinator align --train-on OTHER_CORPUS` learns from more", "corpus")
    features = with_rate(Features.model_validate(ALIGNER_FEATURES), *corpora)
    options = ALIGNER_SETTINGS | {"step": features.step, "window": features.window}
    system = RunningSpeechHmm(
        recogniser=ALIGNER,
        options=options,
        schedule=aligner_passes,
        seconds_per_hour=TRAINING_SECONDS_PER_HOUR,
    )
    frames = Frames(together, features, "utterances")
    return trained(system, frames, give_lexicon(store, lexicon), "aligner"), features


def aligned(
    corpus: CutSet, model: Job | GivenModel, features: Features, store: Store, *, anew: bool = False
) -> Plan[CutSet]:
    """Without `anew`, the timings that the corpus has are kept, and so are earlier verdicts."""
    frames = Frames(corpus, features, "utterances")
    jobs = {
        place: alignment(
            model, frames.speech([place]), shard.summary.seconds, f"shard {place + 1}", shard.cuts, anew
        )
        for place, shard in enumerate(corpus.shards)
        if anew or shard.summary.untimed
    }
    if jobs and (failures := (yield list(jobs.values()))):
        raise Unfinished(f"the alignment that it rests on failed: {failures[0].message}")
    shards = list(corpus.shards)
    for place, job in jobs.items():
        shards[place] = Shard(job, shards[place].audio, from_summary(Summary, job, store))
    return replace(corpus, shards=shards)


def with_word_timings(corpora: Sequence[CutSet], dictionary: Path | None, store: Store) -> Plan[list[CutSet]]:
    """One aligner learns from them all."""
    distinct = {corpus.name: corpus for corpus in corpora}
    if any(corpus.untimed for corpus in corpora):
        model, features = yield from train_aligner(list(distinct.values()), dictionary, store)
        for name, corpus in distinct.items():
            distinct[name] = yield from aligned(corpus, model, features, store)
    return [distinct[corpus.name] for corpus in corpora]


def unalignable(corpus: CutSet) -> dict[str, str]:
    """Each recording that did not align, and why."""
    return dict(sorted(pair for shard in corpus.shards for pair in shard.summary.unalignable.items()))


def timing_notes(corpus: CutSet) -> list[str]:
    count = sum(shard.summary.model_timed for shard in corpus.shards)
    note = f"The word timings of {count} recordings are model-labelled, by forced alignment."
    return [*([note] if count else []), *failure_notes(unalignable(corpus))]


def failure_notes(failed: Mapping[str, str]) -> list[str]:
    def names(cause: str) -> str:
        own = [name for name in failed if failed[name] == cause]
        return ", ".join(own[:MOST_NAMED]) + (
            f" and {len(own) - MOST_NAMED} more" if own[MOST_NAMED:] else ""
        )

    listed = "; ".join(f"{names(cause)} ({cause})" for cause in dict.fromkeys(failed.values()))
    return [f"Recordings that did not align are left out, {len(failed)} in all: {listed}."] if failed else []
