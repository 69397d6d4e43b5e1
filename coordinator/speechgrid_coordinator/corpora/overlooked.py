"""What lies in a corpus and takes no part in it, though it looks as if it should."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.sources import OF_ONE, Finder, label_stems
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, Tree, fold, stem
from speechgrid_shared.errors import InputError

NO_TRANSCRIPT = re.compile(
    r".*(read_?me|licen[cs]e|copying|citation|changelog|notes|source|dic|lexicon|speaker|list|\.trans)\w*",
    re.IGNORECASE,
)


def overlooked(
    tree: Tree, entries: Collection[Entry], labels: Finder, unused: Collection[Path]
) -> Iterator[InputError]:
    """`unused` is the audio that the layout leaves out, whose labels are not missed."""
    for link in tree.dead_links:
        if link.suffix.lower() not in AUDIO_SUFFIXES or link in unused:  # else it is a bad recording
            yield InputError(f"is a link to {link.readlink()}, which does not exist", link)
    for file in _without_audio(tree, entries, labels, unused):
        yield InputError("has no audio of the same name", file)
    for file, names in labels.unclaimed(entries).items() if not tree.chosen else ():
        yield InputError(
            f"names recordings that the corpus lacks ({len(names):,}), such as '{names[0]}'", file
        )


def _without_audio(
    tree: Tree, entries: Collection[Entry], labels: Finder, unused: Collection[Path]
) -> list[Path]:
    """Label files and transcripts that lie as deep as others of their kind, which do have audio."""
    used = {file.path for files in labels.files.values() for file in files}
    used |= {entry.transcript or entry.source for entry in entries if entry.line is None}
    left = [file for file in tree.ending(*OF_ONE, ".wrd") if file not in used]
    if not left:
        return []
    kinds = {(file.suffix.lower(), len(file.parts)) for file in used}
    owned = {_place(file) for file in (*used, *(entry.audio for entry in entries))}
    excused = {fold(stem(file)) for file in unused}
    return [
        file
        for file in left
        if (file.suffix.lower(), len(file.parts)) in kinds
        and _place(file) not in owned
        and excused.isdisjoint(map(fold, label_stems(file)))
        and not (file.suffix.lower() == ".txt" and NO_TRANSCRIPT.fullmatch(file.stem))
    ]


def _place(file: Path) -> tuple[str, ...]:
    """The same for a.wav, for a.original.txt, and for a copy of either in a parallel tree."""
    return *file.parts[-2:-1], re.sub(r"\.[^\W\d]+$", "", fold(stem(file)))
