"""What a corpus holds, in the few lines that `coordinator inspect` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from speechgrid_coordinator.corpora.dictionary import lexicon_of, read_dictionary
from speechgrid_coordinator.corpora.layouts import NeedsPattern
from speechgrid_coordinator.corpora.loading import Survey, survey
from speechgrid_coordinator.corpora.phones import is_arpabet
from speechgrid_coordinator.corpora.settings import CorpusSettings, from_options
from speechgrid_shared.cuts import LONGEST_ALIGNED, Cut, between
from speechgrid_shared.errors import InputError
from speechgrid_shared.lexicons import Lexicon

ONE_SPEAKER = ' (if there are more, give each a folder, or a pattern such as "{speaker}_*.wav")'
MOST_LISTED = 12
MOST_MISSING = 40


class Overview(NamedTuple):
    settings: CorpusSettings
    guessed: bool  # whether the pattern is ours
    survey: Survey
    words: Counter[str]
    lexicon: Lexicon
    missing: Counter[str]  # the words that have no pronunciation

    @property
    def problems(self) -> list[InputError]:
        """The bad recordings, what was passed over, and what a study would refuse."""
        overlong = [
            InputError(
                f"'{each.id}' lasts {each.seconds:.0f} s and has no word timings, "
                f"but only {LONGEST_ALIGNED:.0f} s can be aligned; cut it up",
                each.audio.path,
            )
            for each in self.survey.utterances
            if each.seconds > LONGEST_ALIGNED and not each.word_spans
        ]
        return [*self.survey.problems, *self.survey.passed_over, *overlong]


def look_over(**options: Any) -> Overview:
    """The options are a corpus's settings as the command line gave them."""
    settings = from_options(**options)
    guessed = False
    try:
        found = survey(settings, digests=False)
    except NeedsPattern as guess:
        settings, guessed = settings.model_copy(update={"pattern": guess.pattern}), True
        found = survey(settings, digests=False)
    words = Counter(word for utterance in found.utterances for word in utterance.words)
    dictionaries = [read_dictionary(found.dictionary, settings.encoding)] if found.dictionary else []
    known = lexicon_of(words, dictionaries, _heard(found.utterances))
    return Overview(
        settings, guessed, found, words, known, Counter({w: n for w, n in words.items() if w not in known})
    )


def _heard(utterances: Sequence[Cut]) -> Lexicon:
    """A run learns pronunciations from phone timings outside ARPAbet, so their words are not missing."""
    if is_arpabet({span.label for each in utterances for span in each.phone_spans}):
        return {}
    return {
        word: (tuple(span.label for span in phones),)
        for each in utterances
        for word, start, end in each.word_spans
        if (phones := between(each.phone_spans, start, end))
    }


def describe(overview: Overview) -> str:
    found = overview.survey
    facts = {"layout": found.layout}
    if overview.settings.pattern:
        facts["pattern"] = overview.settings.pattern + " (a guess from the file names)" * overview.guessed
    if found.utterances:
        facts |= _speech(found.utterances, found.rate) | _words(overview)
    if found.unused:
        facts["unused audio"] = (
            f"files left out by the layout: {len(found.unused):,}, such as {found.unused[0]}"
        )
    problems = overview.problems
    facts["problems"] = str(len(problems) or "none")
    lines = [f"{name:<16}{value}" for name, value in facts.items()]
    lines += [f"  {problem}" for problem in dict.fromkeys(map(str, problems))]
    return "\n".join(map(_printable, lines))


def _printable(line: str) -> str:
    """A label or a file name must not be able to steer the terminal."""
    return line if line.isprintable() else "".join(each if each.isprintable() else "?" for each in line)


def _speech(utterances: Sequence[Cut], rate: int) -> dict[str, str]:
    rates = {utterance.audio.path: f"{utterance.rate} Hz" for utterance in utterances}
    seconds = sum(utterance.seconds for utterance in utterances)
    sexes = {utterance.speaker: utterance.fields.get("sex") for utterance in utterances}
    by_sex = Counter(filter(None, sexes.values()))
    fields: dict[str, set[str]] = defaultdict(set)
    for utterance in utterances:
        for name, value in utterance.fields.items():
            fields[name].add(value)
    timed = sum(bool(utterance.word_spans) for utterance in utterances)
    with_phones = sum(bool(utterance.phone_spans) for utterance in utterances)
    return {
        "utterances": f"{len(utterances):,} in {len(rates):,} audio files",
        "hours": f"{seconds / 3600:.2f} ({seconds / 60:,.1f} minutes)",
        "rates": _counted(Counter(rates.values())),
        "rate used": f"{rate} Hz",
        "speakers": f"{len(sexes):,}: {_listed(sexes)}" + ONE_SPEAKER * (len(sexes) == 1),
        **({"sex": _counted(by_sex)} if by_sex else {}),
        "fields": ", ".join(f"{name} ({len(values):,})" for name, values in sorted(fields.items())) or "none",
        "timings": f"words in {timed:,} utterances, phones in {with_phones:,}",
    }


def _words(overview: Overview) -> dict[str, str]:
    words, missing = overview.words, overview.missing
    return {
        "words": f"{words.total():,}, of which {len(words):,} differ",
        "frequent words": _counted(words),
        "dictionary": str(overview.survey.dictionary or "none of its own"),
        "missing words": f"{len(missing):,}: {_counted(missing, MOST_MISSING)}" if missing else "none",
    }


def _counted(counts: Counter[str], most: int = MOST_LISTED) -> str:
    return _listed((f"{name} ({count:,})" for name, count in counts.most_common()), most)


def _listed(names: Iterable[str], most: int = MOST_LISTED) -> str:
    names = list(names)
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)
