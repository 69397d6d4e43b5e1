"""Audio whose path says what it holds, as in {word}_{speaker}_{take}.wav."""

import re
import unicodedata

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, Tree, stem
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import normalise_word

MOST_BLANKS = 8  # each one multiplies the ways in which a name can fail to match
BLANK = re.compile(r"(\{[^{}]*\}|\*)")


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return settings.pattern is not None


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """Without {word}, the words come from label files. Folders above the pattern's own do not matter."""
    if settings.pattern is None:
        raise InputError("the pattern layout needs a 'pattern'", settings.path)
    expression = compile_pattern(settings.pattern)
    depth = expression.pattern.count("/") - expression.pattern.count("[^/]")
    names = {file: "/".join((*file.parts[-1 - depth : -1], stem(file))) for file in tree.audio}
    matches = {file: expression.fullmatch(unicodedata.normalize("NFC", name)) for file, name in names.items()}
    if not any(matches.values()):
        example = f", such as {tree.audio[0].relative_to(tree.root)}," if tree.audio else ""
        raise InputError(f"no audio file{example} fits the pattern '{settings.pattern}'", settings.path)
    for file, match in matches.items():
        if match is None:
            yield InputError(f"does not fit the pattern '{settings.pattern}'", file)
            continue
        fields = match.groupdict()
        word = normalise_word(fields.pop("word", ""))
        yield Entry(
            file, file, speaker=fields.pop("speaker", ""), words=(word,) if word else None, fields=fields
        )


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """The suffix is left off, so that a converted copy of the corpus still fits."""
    text = unicodedata.normalize("NFC", pattern.strip()).replace("\\", "/").removeprefix("./")
    if text.lower().endswith((*AUDIO_SUFFIXES, ".*")):
        text = text.rpartition(".")[0]
    pieces = BLANK.split(text.removeprefix("**/"))
    if len(pieces) // 2 > MOST_BLANKS:
        raise InputError(f"the pattern '{pattern}' has more than {MOST_BLANKS} fields")
    expression, seen = "", set()
    for literal, blank in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        name = blank[1:-1].strip().lower()
        if "{" in literal or "}" in literal or (blank.startswith("{") and not name.isidentifier()):
            raise InputError(
                f"the pattern '{pattern}' needs a name between each pair of braces, as in {{word}}"
            )
        expression += re.escape(literal)
        if blank == "*":
            expression += "[^/]*?"
        elif name:
            expression += f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)"
            seen.add(name)
    return re.compile(expression, re.IGNORECASE)
