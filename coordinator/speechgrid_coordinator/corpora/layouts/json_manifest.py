"""A manifest with a JSON object for each utterance: NeMo's, or the metadata.jsonl of a Hugging Face folder."""

from pathlib import Path
from typing import Any

from speechgrid_coordinator.corpora.entry import Entries
from speechgrid_coordinator.corpora.json_lists import lists_with_key, read_objects
from speechgrid_coordinator.corpora.layouts.manifest import COLUMNS, entry_of, part_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree


def _manifests(tree: Tree) -> list[Path]:
    folders = [file for file in lists_with_key(tree, "file_name") if file.name.lower() == "metadata.jsonl"]
    files = lists_with_key(tree, "audio_filepath") or folders
    return [file for file in files if tree.chosen in (None, file)]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_manifests(tree))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    files = _manifests(tree)
    for file in files:
        rows = [(line, _cells(item)) for line, item in read_objects(file, settings.encoding)]
        columns = {name for _, cells in rows for name in cells}
        for line, cells in rows:
            yield entry_of(part_of(file, files) | cells, columns, file, line, tree)


def _cells(item: dict[str, Any]) -> dict[str, str]:
    plain = {
        key.lower(): str(value).strip() for key, value in item.items() if isinstance(value, str | int | float)
    }
    cells = {key: value for key, value in plain.items() if value}
    for ours, spellings in COLUMNS.items():
        if theirs := next((name for name in (ours, *spellings) if name in cells), None):
            cells[ours] = cells.pop(theirs)
    return cells
