"""For phone error rates: corpora whose words are phones."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_coordinator.systems.lexicons import speller_for
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.language import AsPhones
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING


def in_phones(corpus: CutSet, dictionary: Path | None, store: Store) -> Plan[CutSet]:
    lexicon = None
    if not corpus.phone_timed:
        speller = yield from speller_for(corpus, EVERYTHING, dictionary, "dictionary", store)
        lexicon = speller.lexicon_of(corpus.words)
    jobs = [Job(AsPhones(shard.cuts, lexicon), label=corpus.name, cost=0.05) for shard in corpus.shards]
    if failures := (yield jobs):
        raise Unfinished(f"the corpus's phones are not known: {failures[0].message}")
    phones: Counter[str] = Counter()
    for job in jobs:
        phones.update(store.summary(job.key)["phones"])
    shards = [shard._replace(cuts=job) for shard, job in zip(corpus.shards, jobs, strict=True)]
    return replace(corpus, shards=shards, words=phones)


def phone_notes(test: CutSet) -> list[str]:
    if test.phone_timed:
        return ["The reference phones are those of the corpus's timings, without pauses."]
    return [
        "Where the corpus has no phone timings, the reference phones are each word's first pronunciation."
    ]
