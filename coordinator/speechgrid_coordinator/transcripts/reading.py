"""Reading references, hypotheses, speakers and replacements. A file's name or content tells its format."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.files import read_text
from speechgrid_coordinator.transcripts import delimited, nist
from speechgrid_coordinator.transcripts.columns import IDS, SPEAKERS
from speechgrid_coordinator.transcripts.json_lines import read_json
from speechgrid_coordinator.transcripts.records import Role, Transcripts, collect
from speechgrid_shared.errors import InputError

# Byte-order marks of files that were joined, the padding of fixed-width exports, and a terminal's colours.
LITTER = re.compile(r"[\ufeff\0]|\x1b\[[\d;]*m")
NO_CONTENT = re.compile(r'[\s,;|"]*|\s*(?:;;|```).*|sep=.')
OPENING_COMMENT = re.compile(r"#(?: .*[^)])?")  # a line of trn may begin with # too, but ends with its id
TIME = r"\d*[.,]\d+"
JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
# What most lines look like in each of sclite's formats.
SHAPES = {
    ".ctm": re.compile(rf"\S+\s+\S+\s+{TIME}\s+{TIME}\s+\S+(?:\s+[-\d.]+)?$"),
    ".stm": re.compile(rf"\S+\s+\w\s+\S+\s+{TIME}\s+{TIME}(?:\s|$)"),
    ".trn": re.compile(r"(?:.*\s)?\([^()\s]+(?: -\d+)?\)$"),
}
NIST_READERS = {".ctm": nist.read_ctm, ".stm": nist.read_stm, ".trn": nist.read_trn}
REPLACEMENT_HEADERS = {("from", "to"), ("old", "new"), ("find", "replace"), ("word", "replacement")}


def read_transcripts(path: Path, role: Role, encoding: str = "utf-8") -> Transcripts:
    found = _read_folder(path, encoding) if path.is_dir() else _read_file(path, role, encoding)
    if not found.texts:
        raise InputError("holds no .txt files" if path.is_dir() else "holds no transcripts", path)
    return found


def read_speakers(path: Path, encoding: str = "utf-8") -> Transcripts:
    """Kaldi's utt2spk, or a table of the same two columns."""
    lines = _lines(_text(path, encoding))
    separator = delimited.separator_of(path, lines)
    rows = []
    for number, (name, speaker) in delimited.rows_of(path, lines, separator):
        if not speaker or (separator is None and len(speaker.split()) > 1):
            raise InputError("expected an utterance's id and one speaker", path, number)
        if not (name.lower() in IDS and speaker.lower() in SPEAKERS):
            rows.append((number, name, "", speaker))
    return collect(path, rows)


def read_replacements(path: Path, encoding: str = "utf-8") -> tuple[tuple[str, str], ...]:
    """A phrase and what to write for it on each line. A phrase alone is removed."""
    lines = _lines(_text(path, encoding))
    separator = delimited.separator_of(path, lines)
    rules: dict[str, str] = {}
    for number, (phrase, target) in delimited.rows_of(path, lines, separator):
        if not phrase or (separator is None and len(target.split()) > 1) or re.search("[-=]>", target):
            raise InputError("expected a phrase, a tab, and what to write for it", path, number)
        if not rules and separator and separator not in lines[number - 1]:
            problem = (
                f"'{phrase}' may be a title; remove it, or put {separator!r} after it to drop that phrase"
            )
            raise InputError(problem, path, number)
        if not rules and (phrase.lower(), target.lower()) in REPLACEMENT_HEADERS:
            continue
        if rules.setdefault(phrase, target) != target:
            raise InputError(f"'{phrase}' is already replaced by '{rules[phrase]}'", path, number)
    return tuple(rules.items())


def _read_file(path: Path, role: Role, encoding: str) -> Transcripts:
    text, suffix = _text(path, encoding), path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or JSON.match(text):
        return read_json(path, text, role)
    lines = _lines(text)
    if suffix not in NIST_READERS and (header := delimited.header_of(lines, role)):
        return delimited.read_headed(path, lines, header, role)
    if suffix not in (*NIST_READERS, ".tsv", ".csv"):
        sample = [line.strip() for line in delimited.sample_of(lines)]
        fits = {name: sum(map(bool, map(shape.match, sample))) for name, shape in SHAPES.items()}
        suffix = next((name for name, count in fits.items() if 2 * count > len(sample)), suffix)
    if suffix in NIST_READERS:
        return NIST_READERS[suffix](
            path, ((at, line.strip()) for at, line in enumerate(lines, 1) if line.strip())
        )
    return delimited.read_bare(path, lines)


def _read_folder(folder: Path, encoding: str) -> Transcripts:
    """Each .txt file is an utterance, named by its path. LibriSpeech's .trans.txt files list many."""
    found = Transcripts(folder)
    for path in sorted(folder.rglob("*.[tT][xX][tT]")):
        relative = path.relative_to(folder)
        if any(part.startswith(".") for part in relative.parts) or path.is_dir():
            continue
        text = _text(path, encoding)
        if path.name.endswith(".trans.txt"):
            texts = delimited.read_bare(path, _lines(text)).texts
        else:
            texts = {relative.with_suffix("").as_posix(): text}
        if twice := texts.keys() & found.texts.keys():
            raise InputError(f"the id '{min(twice)}' is in another file too", path)
        found.texts.update(texts)
    return found


def _text(path: Path, encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'") from None
    text = read_text(path, encoding)
    return LITTER.sub("", text) if any(mark in text for mark in "\ufeff\0\x1b") else text


def _lines(text: str) -> list[str]:
    """Those that hold only separators or a comment are left empty, so that each keeps its number."""
    lines = ["" if NO_CONTENT.fullmatch(line) else line for line in text.split("\n")]
    for at, line in enumerate(lines):
        if line and not OPENING_COMMENT.fullmatch(line):
            break
        lines[at] = ""
    return lines
