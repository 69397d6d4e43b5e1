"""The commented experiment file that `coordinator init` writes for a corpus."""

import json
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from speechgrid_coordinator.corpora.loading import refuse_bad
from speechgrid_coordinator.corpora.overview import Overview
from speechgrid_coordinator.corpora.selection import field_names, field_value
from speechgrid_coordinator.systems.aligner import LEAST_SPEECH
from speechgrid_shared.cuts import LONGEST_ALIGNED, Cut
from speechgrid_shared.errors import InputError

ENOUGH_EXAMPLES = 10  # of a word, to train on some and test on others
MIXTURES = (1, 2, 5, 15, 25, 35)
WORDS_A_GAUSSIAN = 10  # a mixture count is tried only if each task has this many words for each
LEAST_TARGET = 120.0  # seconds of one speaker, to adapt on some and test on the rest
LEAST_PHONES = 4  # in a word that the training-data study tests
ROLES = ("train", "dev", "test")
HELD_OUT_EVERY, MOST_HELD_OUT = 5, 40  # speakers or recordings that a transcription experiment tests
LEAST_RECORDINGS = 5  # to train on some, and choose the language model's weight on the others
WHISPER = "whisper: {model: openai/whisper-tiny}  # a download, which needs the extra `pretrained`"


def starter_file(overview: Overview, folder: Path) -> str:
    """`folder` is where the file will lie."""
    name = re.sub(r"[\W_]+", "-", overview.settings.path.stem.lower()).strip("-") or "corpus"
    _check_size(overview, name)
    isolated = overview.words.total() < 1.2 * len(overview.survey.utterances)
    division = None if isolated else _division(overview.survey.utterances)
    studies = [_transcription(name, division)] if division else []
    if obstacle := _obstacle_to_aligning(overview):
        if not division:
            raise InputError(obstacle, overview.settings.path)
        studies.append(iter([f"  # No study of single words is proposed: the corpus {obstacle}."]))
    else:
        if not isolated and _frequent(overview) >= 6:  # four for a task, and two as its gibberish
            studies.append(_gibberish(overview, name))
        studies.append(_recognition(overview, name, isolated))
    if not isolated and not division:
        studies.append(_pretrained_alone(name))
    lines = [
        "# Run this with `coordinator submit`. Paths are relative to this file.",
        "corpora:",
        *_corpus(overview, name, folder),
        "",
        "experiments:",
        *(line for study in studies for line in (*study, "")),
        *([] if isolated else _training_data(overview, name)),
    ]
    return "\n".join(lines).rstrip() + "\n"


def _check_size(overview: Overview, name: str) -> None:
    utterances, path = overview.survey.utterances, overview.settings.path
    if not utterances:
        refuse_bad(name, overview.settings, overview.survey.problems, usable=0)
    if len(utterances) < 3 or len(overview.words) < 2:
        raise InputError("is too small for a study, which needs three recordings and two words", path)


def _obstacle_to_aligning(overview: Overview) -> str:
    """Empty if the words' places are known, or can be found."""
    utterances = overview.survey.utterances
    untimed = any(each.needs_aligning for each in utterances)
    if untimed and _mostly_unknown(overview):
        examples = ", ".join(_quoted(word) for word, _ in overview.missing.most_common(3))
        return f"needs aligning, but most of its words have no pronunciation ({examples}); give --dictionary"
    if untimed and (seconds := _alignable_seconds(utterances)) < LEAST_SPEECH:
        problem = f"needs aligning, but {seconds:.0f} s of speech is too little to train an aligner"
        return f"{problem}; `coordinator align --train-on OTHER_CORPUS` learns from more"
    return ""


def _mostly_unknown(overview: Overview) -> bool:
    return 2 * overview.missing.total() > overview.words.total()


def _alignable_seconds(utterances: Iterable[Cut]) -> float:
    return sum(each.seconds for each in utterances if each.seconds <= LONGEST_ALIGNED)


def _frequent(overview: Overview) -> int:
    return sum(count >= ENOUGH_EXAMPLES for count in overview.words.values())


def _quoted(text: object) -> str:
    """JSON's strings are YAML's too."""
    return json.dumps(str(text), ensure_ascii=not str(text).isprintable())


def _relative(path: Path, folder: Path) -> str:
    """Relative if the two are near, and so likely to move together."""
    relative = os.path.relpath(path, folder)
    return _quoted(path if relative.startswith("../../../") else relative)


def _corpus(overview: Overview, name: str, folder: Path) -> Iterator[str]:
    settings, found = overview.settings, overview.survey
    speakers = sorted({utterance.speaker for utterance in found.utterances})
    minutes = sum(utterance.seconds for utterance in found.utterances) / 60
    size = f"utterances: {len(found.utterances):,}; speakers: {len(speakers):,}; minutes: {minutes:,.0f}"
    yield f"  # Layout: {found.layout}; {size}"
    yield f"  {name}:"
    for key in ("path", "alignments", "dictionary"):
        if path := getattr(settings, key):
            yield f"    {key}: {_relative(path, folder)}"
    if settings.pattern:
        remark = "  # a guess from the file names" if overview.guessed else ""
        yield f"    pattern: {_quoted(settings.pattern)}{remark}"
    if settings.layout:
        yield f"    layout: {settings.layout}"
    if settings.encoding != "utf-8":
        yield f"    encoding: {_quoted(settings.encoding)}"
    if settings.word_tier:
        yield f"    word_tier: [{', '.join(map(_quoted, settings.word_tier))}]"
    if found.problems:
        yield f"    skip_bad: true  # leaves out {len(found.problems):,}, which `coordinator inspect` lists"
    yield f"    # `include` and `exclude` can filter on {', '.join(field_names(found.utterances))}."


def _division(utterances: Sequence[Cut]) -> dict[str, str] | None:
    """The filter of each role in a transcription experiment. None if too little would be left to train on."""
    if any(each.seconds > LONGEST_ALIGNED for each in utterances):
        return None
    for field in ("part", "split"):
        parts = {role: [each for each in utterances if each.fields.get(field) == role] for role in ROLES}
        if parts["test"] and _can_train(parts["train"], [*parts["dev"], *parts["test"]]):
            return {role: f"include: {{{field}: {role}}}" for role in ROLES if parts[role]}
    for field in ("speaker", "recording"):
        values = sorted({str(field_value(each, field)) for each in utterances})
        tested = values[:: -max(HELD_OUT_EVERY, math.ceil(len(values) / MOST_HELD_OUT))][::-1]
        test = [each for each in utterances if field_value(each, field) in tested]
        if _can_train([each for each in utterances if field_value(each, field) not in tested], test):
            listed = f"{{{field}: [{', '.join(map(_quoted, tested))}]}}"
            return {"train": f"exclude: {listed}", "test": f"include: {listed}"}
    return None


def _can_train(train: Iterable[Cut], held_out: Iterable[Cut]) -> bool:
    """Copies count once, and not at all if one is held out."""
    taken = {(each.sound, each.start) for each in held_out}
    own = {place: each for each in train if (place := (each.sound, each.start)) not in taken}
    return len(own) >= LEAST_RECORDINGS and _alignable_seconds(own.values()) >= LEAST_SPEECH


def _transcription(name: str, division: Mapping[str, str]) -> Iterator[str]:
    yield "  # What is the word error rate of a recogniser that is trained here?"
    yield "  word-error-rate:"
    yield "    kind: transcription"
    yield from (f"    {role}: {{corpus: {name}, {chosen}}}" for role, chosen in division.items())
    yield "    systems:  # another recogniser's output joins them as NAME: {hypotheses: FILE}"
    yield "      phone-hmm: {recogniser: phone-hmm}  # with a trigram of the training transcripts"
    yield f"      # {WHISPER}"


def _pretrained_alone(name: str) -> Iterator[str]:
    yield "  # What is the word error rate of a pretrained model?"
    yield "  # word-error-rate:"
    yield "  #   kind: transcription"
    yield f"  #   test: {name}"
    yield "  #   systems:"
    yield f"  #     {WHISPER}"


def _gibberish(overview: Overview, name: str) -> Iterator[str]:
    ranked = overview.words.most_common(4)
    most = (ranked[0][1] + ranked[1][1]) // WORDS_A_GAUSSIAN
    yield "  # Does a model of the commonest words score them above other words?"
    yield "  common-words:"
    yield "    kind: gibberish"
    yield f"    corpus: {name}"
    yield "    tasks:  # each a list of words, or a block such as {most_frequent: 3}"
    for title, size in (("Top Two", 2), ("Top Four", 4)):
        words = [word for word, _ in ranked[:size]]
        listed = f"[{', '.join(map(_quoted, words))}]"
        if overview.missing.keys() & words:  # the states cannot be counted from the phones
            listed = f"{{words: {listed}, states: {3 * len(set(''.join(words)))}}}"
        yield f"      {title}: {listed}"
    mixtures = [count for count in MIXTURES if count <= max(most, 1)][-4:]
    yield f"    mixtures: {mixtures}  # Gaussians per state"


def _recognition(overview: Overview, name: str, isolated: bool) -> Iterator[str]:
    utterances = overview.survey.utterances
    speakers = len({utterance.speaker for utterance in utterances})
    size = len(overview.words) if isolated else min(max(_frequent(overview), 2), 20)
    vocabulary = {word for word, _ in overview.words.most_common(size)}
    usable = [each for each in utterances if not vocabulary.isdisjoint(each.words)]
    parts = Counter((field, each.fields.get(field)) for each in usable for field in ("part", "split"))
    official = [field for field in ("part", "split") if parts[field, "test"] and parts[field, "train"]]
    yield "  # How often is each word recognised?"
    yield "  recognition:"
    yield "    kind: recognition"
    yield f"    corpus: {name}"
    if not isolated:
        yield f"    most_frequent: {size}  # the vocabulary; or list it under `words`"
    if official:
        yield f"    split: {{test: {{{official[0]}: test}}}}  # the corpus's own test set"
    elif isolated and 2 <= speakers <= 10:
        yield "    split: leave-one-speaker-out  # or {folds: 2}"
    else:
        unit = "speaker" if speakers > 1 else "recording"
        yield f"    # Without a `split`, there are up to five folds by {unit}."
    yield "    recogniser: word-hmm  # or phone-hmm, dtw, or a list of them to compare"


def _training_data(overview: Overview, name: str) -> Iterator[str]:
    """Commented out, since it takes longer. It is left out if the corpus could not run it."""
    utterances = overview.survey.utterances
    speech = defaultdict(list)
    for utterance in utterances:
        speech[utterance.speaker].append(utterance)
    target = max(speech, key=lambda speaker: _alignable_seconds(speech[speaker]))
    own = speech.pop(target)
    sounds = {each.sound for each in own}
    others = [theirs for theirs in speech.values() if sounds.isdisjoint(each.sound for each in theirs)]
    support = _support_sizes(others)
    held_out = len(own) - len(own) // 4
    words = (word for each in own[held_out:] for word in each.words)
    testable = sum(
        len(overview.lexicon[word][0]) >= LEAST_PHONES for word in words if word in overview.lexicon
    )
    free = _alignable_seconds(own[:held_out])
    overlong = any(each.seconds > LONGEST_ALIGNED for each in utterances)
    if (
        overlong
        or _mostly_unknown(overview)
        or not (support and testable)
        or _alignable_seconds(own) < LEAST_TARGET
    ):
        return
    yield "  # How much do other speakers, and a speaker's own speech, help to recognise that speaker?"
    yield "  # training-data:"
    yield "  #   kind: training-data"
    yield f"  #   support: {{corpus: {name}, speakers: {support}}}"
    yield "  #   target:"
    yield f"  #     corpus: {name}"
    yield f"  #     speakers: [{_quoted(target)}]"
    yield f"  #     adaptation: {{small: {math.ceil(free / 3)}s, large: {math.ceil(free * 2 / 3)}s}}"
    yield f"  #     test: {min(500, testable)}  # words held out"


def _support_sizes(speakers: Sequence[Sequence[Cut]]) -> list[int]:
    """About a third of the speakers, and all. Whoever is drawn, they must say enough to train an aligner."""
    least_said = accumulate(sorted(map(_alignable_seconds, speakers)))
    enough = [count for count, seconds in enumerate(least_said, 1) if seconds >= LEAST_SPEECH]
    return sorted({max(enough[0], len(speakers) // 3), len(speakers)}) if enough else []
