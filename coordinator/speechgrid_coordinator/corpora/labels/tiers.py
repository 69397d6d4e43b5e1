"""Which tiers of a TextGrid hold whose words and phones."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from speechgrid_coordinator.corpora.labels.textgrid import Tier, read_tiers
from speechgrid_coordinator.corpora.labels.track import Track, spoken, unnamed_track, word_track
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import fold
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError


def _tier_name(kinds: str) -> re.Pattern[str]:
    """The kind alone, or with a speaker as in `anna - words` and `words@anna`."""
    return re.compile(rf'"?(?:(.*?[^\W_])[\W_]+)??(?:{kinds})(?:[\W_]+([^\W_].*))?"?', re.IGNORECASE)


WORDS = _tier_name("words?|wrd|ort(?:-mau)?|mots?|w[oö]rt(?:er)?|palabras?|s[lł]ow[oa]|wyrazy?|tokensalign")
PHONES = _tier_name("phon(?:e|eme)?s?|phn|(?<!ort-)(?<!kan-)mau|segments?|fonemy?|g[lł]oski|phonalign")
PHRASES = _tier_name("phrases?|sentences?|utterances?|transcript(?:ion)?s?|text|ortho(?:graphy)?")
NOT_SPEECH = _tier_name("syll(?:able)?s?|tones?|notes?|comments?|translation|gloss|kan")
OF_A_SPEAKER = re.compile(r" - |@|\d$")


def read_textgrid(path: Path, settings: CorpusSettings) -> list[Track]:
    tiers = read_tiers(path, settings.encoding)
    tracks = _tracks(tiers, settings, path)
    return (
        [track._replace(extent=tiers[0].extent) for track in tracks] if tiers and tiers[0].extent else tracks
    )


def _tracks(tiers: list[Tier], settings: CorpusSettings, path: Path) -> list[Track]:
    if settings.phone_tier:
        phone_tiers = {"": _joined(_named(tiers, [settings.phone_tier], path), path)[0].spans}
    else:
        phone_tiers = _by_speaker(tiers, PHONES, path)
    phones = {who: spoken(spans) for who, spans in phone_tiers.items()}
    if settings.word_tier:
        tracks = _each_a_speaker(_joined(_named(tiers, settings.word_tier, path), path), path)
    elif words := _by_speaker(tiers, WORDS, path) or _by_speaker(tiers, PHRASES, path):
        tracks = [word_track(spans, path, who) for who, spans in words.items()]
    else:
        tracks = _each_a_speaker(_unnamed(tiers, settings, path), path)
    tracks = [track._replace(phones=phones.get(track.speaker, track.phones)) for track in tracks]
    return tracks or [Track(path, who, phones=spans) for who, spans in phones.items()] or [Track(path)]


def _by_speaker(tiers: list[Tier], kind: re.Pattern[str], path: Path) -> dict[str, Sequence[Span]]:
    speakers = _speakers(tuple(tier.name for tier in tiers), kind)
    found: dict[str, Sequence[Span]] = {}
    for tier in _joined([tier for tier in tiers if tier.name in speakers], path):
        found.setdefault(speakers[tier.name], tier.spans)
    return found


@lru_cache(maxsize=256)
def _speakers(names: tuple[str, ...], kind: re.Pattern[str]) -> dict[str, str]:
    """The speaker of each tier of a kind. Beside a plain `words`, `word class` is no second speaker."""
    matches = {name: match for name in names if (match := kind.fullmatch(name[:200]))}
    speakers = {name: match[1] or match[2] or "" for name, match in matches.items()}
    if "" in speakers.values():
        return {name: who for name, who in speakers.items() if not who or OF_A_SPEAKER.search(name)}
    return speakers


def _joined(tiers: list[Tier], path: Path) -> list[Tier]:
    """Tiers of one name are one tier."""
    if len(tiers) < 2:
        return tiers
    joined: dict[str, Tier] = {}
    for tier in tiers:
        if twin := joined.get(fold(tier.name)):
            spans = sorted({*twin.spans, *tier.spans}, key=lambda span: span.start + span.end)
            if _overlap(spoken(spans)):
                raise InputError(f"has two tiers named '{tier.name}' that overlap; rename one", path)
            tier = twin._replace(spans=spans)
        joined[fold(tier.name)] = tier
    return list(joined.values())


def _overlap(spans: Iterable[Span]) -> float:
    """The seconds for which spans lie on top of earlier ones."""
    overlap, reached = 0.0, -math.inf
    for _, start, end in sorted(spans, key=lambda span: span.start):
        overlap += max(0.0, min(end, reached) - start)
        reached = max(reached, end)
    return overlap


def _named(tiers: list[Tier], names: list[str], path: Path) -> list[Tier]:
    found = [tier for tier in tiers if fold(tier.name) in map(fold, names)]
    if not found:
        raise InputError(f"has no interval tier '{names[0]}', only {_listed(tiers)}", path)
    return found


def _each_a_speaker(tiers: list[Tier], path: Path) -> list[Track]:
    if len(tiers) == 1:
        return [unnamed_track(tiers[0].spans, path)._replace(tier=tiers[0].name)]
    return [unnamed_track(tier.spans, path, tier.name) for tier in tiers]


def _unnamed(tiers: list[Tier], settings: CorpusSettings, path: Path) -> list[Tier]:
    """Tiers that take turns are speakers. Tiers that run side by side could be anything."""
    rest = [
        tier
        for tier in tiers
        if spoken(tier.spans) and fold(tier.name) != fold(settings.phone_tier or "\0")
        if not (PHONES.fullmatch(tier.name[:200]) or NOT_SPEECH.fullmatch(tier.name[:200]))
    ]
    rest = _joined(rest, path)
    spans = [span for tier in rest for span in spoken(tier.spans)]
    if len(rest) > 1 and _overlap(spans) > sum(span.end - span.start for span in spans) / 4:
        raise InputError(f"has no tier named words; set word_tier to one or more of {_listed(rest)}", path)
    return rest


def _listed(tiers: list[Tier]) -> str:
    return ", ".join(f"'{tier.name}'" for tier in tiers) or "none"
