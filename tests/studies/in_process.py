"""Plans and their jobs run in this process, so that a test can look at every job and result."""

from collections import Counter
from pkgutil import resolve_name

from speechgrid_coordinator import submit
from speechgrid_coordinator.cuts.cut_set import CutSet, give_shards
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.grid import Failure
from speechgrid_shared.cuts import Cut, Span
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile, decoded, digest, encoded

SENTENCE = ("the", "cat", "and", "the", "rabbit", "of", "a", "zzyzq", "and", "the", "garden")


def utterance(speaker, take, words=SENTENCE, sound=None):
    """A second for each word, of audio that does not exist."""
    name = f"{speaker}-{take}"
    spans = tuple(Span(word, place, place + 1) for place, word in enumerate(words))
    fields = {"take": str(take), "sex": "fm"[int(speaker[1:]) % 2]}
    audio = AudioFile(digest(name.encode()), f"/{name}.wav")
    return Cut(name, speaker, audio, 16000, 0, len(words), words, spans, fields=fields, sound=sound or name)


def utterances(speakers=10, takes=6):
    return [utterance(f"s{speaker}", take) for speaker in range(speakers) for take in range(takes)]


def cut_set(cuts, store, **more):
    words = Counter(word for cut in cuts for word in cut.words)
    sexes = {cut.speaker: cut.fields["sex"] for cut in cuts}
    return CutSet("c", give_shards(cuts, store), 16000, words, sexes, ["sex", "take"], **more)


def below(*jobs):
    """These jobs and all that they rest on, inputs first."""
    found, unvisited = {}, list(reversed(jobs))
    while unvisited:
        job = unvisited[-1]
        if waiting := [source for source in job.inputs if source.key not in found]:
            unvisited += reversed(waiting)
        else:
            found[unvisited.pop().key] = job
    return list(found.values())


def run_jobs(jobs, store):
    failures = []
    for job in below(*jobs):
        if not store.has(job.key) and all(store.has(source.key) for source in job.inputs):
            params = decoded(type(job.params), encoded(job.params))
            try:
                store.put(job.key, resolve_name(params.handler)(params, store), 0.0)
            except InputError as error:
                failures.append(Failure(job.key, job.stage, job.label, str(error), True, ""))
    return failures


def first_work(plan, store):
    """Run the planning jobs, and give the first wave of others."""
    wave = next(plan)
    while all(job.params.planning for job in below(*wave)):
        wave = plan.send(run_jobs(wave, store))
    return wave


def finish(plan, store):
    """What the plan returns, and every job behind it."""
    jobs, failures = [], None
    try:
        while True:
            wave = plan.send(failures)
            jobs += wave
            failures = run_jobs(wave, store)
    except StopIteration as stop:
        return stop.value, below(*jobs)


def run_study(study, store, **corpora):
    file = load({"corpora": corpora, "experiments": {"study": study}})
    return finish(submit.plans(file, store)["study"], store)
