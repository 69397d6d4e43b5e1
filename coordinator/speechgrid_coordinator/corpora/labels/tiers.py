"""Which tiers of a TextGrid hold whose words and phones."""

import re
from collections.abc import Sequence
from pathlib import Path

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.labels.textgrid import Tier, read_tiers
from speechgrid_coordinator.corpora.labels.track import Track, as_words, spoken, unnamed_track
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import fold
from speechgrid_shared.errors import InputError


def _tier_name(kinds: str) -> re.Pattern[str]:
    """The kind alone, or with a speaker as in `anna - words` and `words@anna`."""
    return re.compile(rf'"?(?:(.*?[^\W_])[\W_]+)??(?:{kinds})(?:[\W_]+([^\W_].*))?"?', re.IGNORECASE)


WORDS = _tier_name("words?|wrd|ort(?:-mau)?|mots?|w[oö]rt(?:er)?|palabras?|s[lł]ow[oa]|wyrazy?|tokensalign")
PHONES = _tier_name("phon(?:e|eme)?s?|phn|(?<!ort-)(?<!kan-)mau|segments?|fonemy?|g[lł]oski|phonalign")
PHRASES = _tier_name("phrases?|sentences?|utterances?|transcript(?:ion)?s?|text|ortho(?:graphy)?")
NOT_SPEECH = _tier_name("syll(?:able)?s?|tones?|notes?|comments?|translation|gloss|kan")


def read_textgrid(path: Path, settings: CorpusSettings) -> list[Track]:
    tiers = read_tiers(path)
    phones = {who: spoken(spans) for who, spans in _by_speaker(tiers, PHONES).items()}
    if settings.phone_tier:
        phones = {"": spoken(_named(tiers, [settings.phone_tier], path)[0].spans)}
    if settings.word_tier:
        words = _each_a_speaker(_named(tiers, settings.word_tier, path))
    elif words := _by_speaker(tiers, WORDS):
        return [Track(path, who, as_words(spans), phones.get(who, ())) for who, spans in words.items()]
    else:
        words = _by_speaker(tiers, PHRASES) or _unnamed(tiers, settings, path)
    tracks = [unnamed_track(spans, path, who) for who, spans in words.items()]
    tracks = [track._replace(phones=phones.get(track.speaker, track.phones)) for track in tracks]
    return tracks or [Track(path, who, phones=spans) for who, spans in phones.items()] or [Track(path)]


def _by_speaker(tiers: list[Tier], kind: re.Pattern[str]) -> dict[str, Sequence[Span]]:
    found: dict[str, Sequence[Span]] = {}
    for name, spans in tiers:
        if match := kind.fullmatch(name[:200]):
            found.setdefault(match[1] or match[2] or "", spans)
    # Beside a tier named plainly `words`, one named `word class` is no second speaker.
    return {"": found[""]} if "" in found else found


def _named(tiers: list[Tier], names: list[str], path: Path) -> list[Tier]:
    found = [tier for tier in tiers if fold(tier.name) in map(fold, names)]
    if not found:
        raise InputError(f"has no interval tier '{names[0]}', only {_listed(tiers)}", path)
    return found


def _each_a_speaker(tiers: list[Tier]) -> dict[str, Sequence[Span]]:
    return {"": tiers[0].spans} if len(tiers) == 1 else dict(tiers)


def _unnamed(tiers: list[Tier], settings: CorpusSettings, path: Path) -> dict[str, Sequence[Span]]:
    """Tiers that take turns are speakers. Tiers that run side by side could be anything."""
    rest = [
        Tier(name, spoken(spans))
        for name, spans in tiers
        if spoken(spans) and fold(name) != fold(settings.phone_tier or "\0")
        if not (PHONES.fullmatch(name[:200]) or NOT_SPEECH.fullmatch(name[:200]))
    ]
    total = overlap = reached = 0.0
    for _, start, end in sorted((span for tier in rest for span in tier.spans), key=lambda span: span.start):
        total += end - start
        overlap += max(0.0, min(end, reached) - start)
        reached = max(reached, end)
    if len(dict(rest)) < len(rest):
        raise InputError(f"has no tier named words, and its tiers share a name: {_listed(rest)}", path)
    if len(rest) > 1 and overlap > total / 4:
        raise InputError(f"has no tier named words; set word_tier to one or more of {_listed(rest)}", path)
    return _each_a_speaker(rest)


def _listed(tiers: list[Tier]) -> str:
    return ", ".join(f"'{tier.name}'" for tier in tiers) or "none"
