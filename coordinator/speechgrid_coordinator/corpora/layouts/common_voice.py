"""Mozilla's Common Voice: clips/ beside a TSV file for each split."""

from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tables import Row, headings, read_table
from speechgrid_coordinator.corpora.tree import Tree

# validated.tsv repeats the other three. Unvalidated clips are read only if their file is the corpus's path.
SPLITS = ("train.tsv", "dev.tsv", "test.tsv", "validated.tsv")
REQUIRED = ("client_id", "path", "sentence")
KEPT = ("client_id", "age", "gender", "accent", "accents", "variant", "locale", "segment")
SPEAKER_DIGITS = 16  # of the 128 in a client's id


def _tables(tree: Tree, encoding: str) -> list[Path]:
    files = tree.ending(".tsv") if tree.chosen else [file for name in SPLITS for file in tree.named(name)]
    return [file for file in files if headings(file, {}, REQUIRED, encoding)]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_tables(tree, settings.encoding))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    seen = set()
    for file in _tables(tree, settings.encoding):
        for row in read_table(file, {}, REQUIRED, settings.encoding):
            if not isinstance(row, Row):
                yield row
            elif row.cells["path"] not in seen:
                line, cells = row
                seen.add(cells["path"])
                fields = {name: cells[name] for name in KEPT if name in cells} | {"split": file.stem.lower()}
                audio = tree.locate(f"clips/{cells['path']}", file)
                speaker = cells["client_id"][:SPEAKER_DIGITS]
                yield transcribed(Entry(audio, file, line, speaker=speaker, fields=fields), cells["sentence"])
