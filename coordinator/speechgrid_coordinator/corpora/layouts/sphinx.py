"""CMU Sphinx: etc/NAME.fileids lists the audio under wav/, and etc/NAME.transcription its words."""

import re
from collections import defaultdict, deque
from pathlib import Path, PurePosixPath

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import without_variant

NAMED = re.compile(r"(.*)\(([^()]+)\)")


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(tree.ending(".fileids"))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    audio = Tree(tree.root.parent) if tree.root.name.lower() == "etc" else tree
    for file in tree.ending(".fileids"):
        yield from _part(file, file.with_suffix(".transcription"), audio, settings.encoding)


def _part(fileids: Path, transcription: Path, tree: Tree, encoding: str) -> Entries:
    # A transcript names its file without the folder, so namesakes are told apart by their order.
    texts: dict[str, deque[tuple[int, str]]] = defaultdict(deque)
    for number, line in read_lines(transcription, encoding):
        if match := NAMED.fullmatch(line):
            words = " ".join(map(without_variant, match[1].split()))
            texts[fold(match[2].strip().rpartition("/")[2])].append((number, words))
        else:
            yield InputError("does not end with its recording's name in brackets", transcription, number)
    fields = {"part": fileids.stem.rpartition("_")[2].lower()}
    for number, line in read_lines(fileids, encoding):
        name = PurePosixPath(line.replace("\\", "/"))
        entry = Entry(
            tree.locate(str(name), fileids), fileids, number, speaker=name.parent.name, fields=fields
        )
        if waiting := texts[fold(name.name)]:
            yield transcribed(entry, waiting.popleft()[1])
        else:
            yield entry._replace(
                fault=InputError(f"'{name}' is not in {transcription.name}", fileids, number)
            )
    for name_left, left in texts.items():
        for number, _ in left:
            yield InputError(f"'{name_left}' is not in {fileids.name}", transcription, number)
