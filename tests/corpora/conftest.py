from pathlib import Path

import numpy as np
import pytest
import soundfile

from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_shared.errors import InputError


class Folder:
    """A corpus in the making, under a name with a space and accents."""

    def __init__(self, root: Path):
        self.root = root
        root.mkdir()

    def place(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def audio(self, *names, seconds=1.0, rate=8000, channels=1, **options):
        for name in names:
            noise = np.random.default_rng(list(name.encode())).integers(
                -999, 999, (int(seconds * rate), channels)
            )
            soundfile.write(self.place(name), noise.astype(np.int16), rate, **options)
        return self.root / names[0]

    def text(self, name, content, encoding="utf-8"):
        self.place(name).write_bytes(content.encode(encoding))
        return self.root / name

    def textgrid(self, name, tiers, *, long=False, encoding="utf-8"):
        """Each tier is a list of (start, end, label), or of (time, label) for a point tier."""

        def line(key, value):
            value = (
                '"' + value.replace('"', '""') + '"' if key in ("class", "name", "text", "mark") else value
            )
            return f"    {key} = {value} " if long else str(value)

        lines = [
            'File type = "ooTextFile"',
            'Object class = "TextGrid"',
            "",
            line("xmin", 0),
            line("xmax", 1),
        ]
        lines += ["tiers? <exists>" if long else "<exists>", line("size", len(tiers)), *["item []:"] * long]
        for number, (title, items) in enumerate(tiers.items(), 1):
            points = items and len(items[0]) == 2
            lines += [f"item [{number}]:"] * long
            lines += [line("class", "TextTier" if points else "IntervalTier"), line("name", title)]
            lines += [line("xmin", 0), line("xmax", 1), line("intervals: size", len(items))]
            for at, item in enumerate(items, 1):
                lines += [f"intervals [{at}]:"] * long
                lines += map(line, ("number", "mark") if points else ("xmin", "xmax", "text"), item)
        return self.text(name, "\n".join(lines) + "\n", encoding)

    def load(self, path=".", **settings):
        block = CorpusSettings.model_validate({"path": path, **settings}, context={"folder": self.root})
        return load_corpus("speech", block)

    def said(self, path=".", **settings):
        return {
            each.id: (each.speaker, " ".join(each.words)) for each in self.load(path, **settings).utterances
        }

    def only(self, path=".", **settings):
        (utterance,) = self.load(path, **settings).utterances
        return utterance

    def refusal(self, path=".", **settings):
        with pytest.raises(InputError) as caught:
            self.load(path, **settings)
        return str(caught.value).replace(f"{self.root}/", "")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "mój korpus")


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    return lambda: Folder(tmp_path_factory.mktemp("speech") / "mój korpus")


SAVINGS = {
    "clean": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(params=SAVINGS)
def resave(request):
    """Save files again in one of the ways that must make no difference."""

    def save(*files):
        for file in files:
            file.write_bytes(SAVINGS[request.param](file.read_text(encoding="utf-8")))

    return save
