"""LibriSpeech: speaker/chapter/ folders, each with its audio and one .trans.txt."""

from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold, stem


def _transcripts(tree: Tree) -> list[Path]:
    return [file for file in tree.ending(".txt") if file.name.lower().endswith(".trans.txt")]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_transcripts(tree) and tree.audio)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    speakers = readers(tree, settings.encoding)
    unlisted = {(file.parts[:-1], fold(stem(file))): file for file in tree.audio}

    def entry(audio: Path, source: Path, line: int | None) -> Entry:
        speaker, chapter, *_ = [*stem(audio).split("-"), ""]
        return Entry(
            audio, source, line, speaker=speaker, fields={"chapter": chapter, **speakers.get(speaker, {})}
        )

    for file in _transcripts(tree):
        for number, line in read_lines(file, settings.encoding):
            name, text = [*line.split(maxsplit=1), ""][:2]
            audio = unlisted.pop((file.parts[:-1], fold(name)), None) or tree.locate(name, file)
            unlisted.pop((audio.parts[:-1], fold(name)), None)
            yield transcribed(entry(audio, file, number), text)
    for audio in unlisted.values():
        yield entry(audio, audio, None)


def readers(tree: Tree, encoding: str) -> dict[str, dict[str, str]]:
    """SPEAKERS.TXT lies above the folders of the subsets, so often above the corpus's path."""
    above = [folder / name for folder in tree.root.parents[:3] for name in ("SPEAKERS.TXT", "SPEAKERS.txt")]
    found = {}
    for file in [*tree.named("speakers.txt"), *filter(Path.is_file, above), *tree.named("speakers.tsv")][:1]:
        for _, line in read_lines(file, encoding):
            cells = [cell.strip() for cell in line.split("|" if "|" in line else "\t")]
            if len(cells) >= 3 and cells[1] in ("F", "M"):
                found[cells[0]] = {"sex": cells[1], "subset": cells[2]}
    return found
