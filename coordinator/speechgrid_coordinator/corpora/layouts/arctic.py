"""CMU ARCTIC and other Festvox voices: wav/ beside etc/txt.done.data, which holds the prompts."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold, stem
from speechgrid_shared.errors import InputError

PROMPT = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
VOICE = re.compile(r"cmu_us_([a-z]+)_arctic", re.IGNORECASE)
SEXES = dict.fromkeys(("awb", "bdl", "jmk", "ksp", "rms"), "m") | dict.fromkeys(("clb", "slt"), "f")


def _prompt_files(tree: Tree) -> list[Path]:
    return tree.named("txt.done.data") or tree.named("cmuarctic.data", "arctic.data")


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_prompt_files(tree) and tree.audio)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """A prompt that was not recorded is no fault: few of the voices read them all."""
    for file in _prompt_files(tree):
        prompts = {}
        for number, line in read_lines(file, settings.encoding):
            if match := PROMPT.fullmatch(line):
                prompts[fold(match[1])] = number, match[2].replace('\\"', '"')
            else:
                yield InputError('expected a prompt such as ( arctic_a0001 "Some words." )', file, number)
        voice = file.parent.parent if file.parent.name.lower() == "etc" else file.parent
        own = [audio for audio in tree.audio if audio.is_relative_to(voice)]
        # orig/ holds the same speech again, with a laryngograph on its second channel.
        for audio in [each for each in own if each.parent.name.lower() == "wav"] or own:
            named = VOICE.search("/".join(audio.parts[-3:-1]))
            speaker = named[1].lower() if named else ""
            entry = Entry(audio, audio, speaker=speaker, fields={"sex": SEXES.get(speaker, "")})
            if prompt := prompts.get(fold(stem(audio))):
                entry = transcribed(entry._replace(source=file, line=prompt[0]), prompt[1])
            yield entry
