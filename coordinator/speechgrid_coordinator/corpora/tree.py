"""The files of a corpus, listed once."""

import glob
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path

from speechgrid_shared.errors import InputError

# In order of preference among copies.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".wv1", ".aiff", ".aif", ".aifc", ".au", ".caf", ".w64", ".rf64"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".mka", ".webm", ".mp4", ".mkv", ".mov"),
)
STRAY = (".", "~$", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def fold(name: str) -> str:
    """A name as it is compared: file systems differ in letter case and in how they store accents."""
    return unicodedata.normalize("NFC", name).lower()


def stem(path: Path) -> str:
    """The name without its suffix, or without both in a converted copy such as SA1.WAV.wav."""
    return _stem(path.name)


@lru_cache(maxsize=1 << 17)  # every step of a listing asks again
def _stem(name: str) -> str:
    name = unicodedata.normalize("NFC", name.rpartition(".")[0] or name)
    return name.rpartition(".")[0] if name.lower().endswith(AUDIO_SUFFIXES) else name


class Tree:
    """Every file under a folder, or the one file that was named, with its labels or its audio."""

    def __init__(self, path: Path, files: Iterable[Path] | None = None):
        self.root = path if path.is_dir() else path.parent
        self.chosen = None if path.is_dir() else path
        self.dead_links: list[Path] = []
        if files is None:
            files = _with_namesakes(path) if self.chosen else _walk(path, (), self.dead_links)
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            self._by_suffix[file.suffix.lower()].append(file)

    @cached_property
    def folder(self) -> "Tree":
        """Where to look for a dictionary or a table: for a named file, among the files beside it."""
        return Tree(self.root, sorted(self.root.glob("[!.]*.*"))) if self.chosen else self

    def ending(self, *suffixes: str) -> list[Path]:
        return [file for suffix in suffixes for file in self._by_suffix.get(suffix, ())]

    def named(self, *names: str) -> list[Path]:
        """The files with any of these lower-case names, the shallowest first."""
        files = self.ending(*dict.fromkeys(Path(name).suffix for name in names))
        return sorted(
            (file for file in files if file.name.lower() in names), key=lambda file: len(file.parts)
        )

    def folders(self, file: Path) -> tuple[str, ...]:
        """The names of the folders that lead from the root to a file."""
        return file.parts[len(self.root.parts) : -1]

    @cached_property
    def audio(self) -> list[Path]:
        """One file for each recording, however many formats it is kept in."""
        copies: dict[tuple[tuple[str, ...], str], Path] = {}
        for file in self.ending(*AUDIO_SUFFIXES):
            name = stem(file)
            if name.count(".") < file.name.count(".") - 1:
                copies[file.parts[:-1], name] = file  # converted, perhaps as the original will not decode
            else:
                copies.setdefault((file.parts[:-1], name), file)
        return sorted(copies.values(), key=str)

    @cached_property
    def _audio_by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in (Tree(self.root) if self.chosen else self).audio:
            found[fold(stem(file))].append(file)
        return found

    def locate(self, name: str, listed_in: Path) -> Path:
        """The audio that a manifest names. If there is none, the place where it should have been."""
        named = Path(name.replace("\\", "/").replace("\0", ""))
        # Toolkits run from a folder above their manifests.
        for folder in listed_in.parents[:4]:
            if os.access(folder / named, os.F_OK):
                return (folder / named).resolve() if ".." in named.parts else folder / named
        # Or the corpus was moved or converted. A namesake in another speaker's folder will not do.
        wanted = [fold(part) for part in reversed(named.parts[:-1])]
        key = fold(stem(named) if named.suffix.lower() in AUDIO_SUFFIXES else named.name)
        found = [
            file
            for file in self._audio_by_stem.get(key, ())
            if all(fold(a) == b for a, b in zip(reversed(self.folders(file)), wanted, strict=False))
        ]
        return found[0] if len(found) == 1 else listed_in.parent / named


def _with_namesakes(file: Path) -> list[Path]:
    return sorted({file, *file.parent.glob(f"{glob.escape(file.stem)}.*")})


def _walk(folder: Path, above: tuple[Path, ...], dead_links: list[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if any(outer.is_relative_to(real) for outer in above):
        return  # a link that leads back up
    try:
        with os.scandir(folder) as listing:
            items = sorted(
                (item for item in listing if not item.name.startswith(STRAY)), key=attrgetter("name")
            )
    except OSError as error:
        raise InputError(f"cannot be listed: {error.strerror}", folder) from None
    for item in items:
        path = folder / item.name
        if item.is_symlink() and not os.access(path, os.F_OK):
            dead_links.append(path)
        elif item.is_dir():
            yield from _walk(path, (*above, real), dead_links)
            continue
        yield path
