"""`coordinator init`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from speechgrid_coordinator.commands.inspect import (
    AlignmentsOption,
    CorpusArgument,
    DictionaryOption,
    EncodingOption,
    LayoutOption,
    PatternOption,
    WordTierOption,
)
from speechgrid_shared.errors import InputError


def init(
    corpus: CorpusArgument,
    file: Annotated[Path, Option("--file", "-o", dir_okay=False, help="The file to write.")] = Path(
        "experiments.yaml"
    ),
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    alignments: AlignmentsOption = None,
    pattern: PatternOption = None,
    layout: LayoutOption = None,
    dictionary: DictionaryOption = None,
    encoding: EncodingOption = None,
    word_tier: WordTierOption = None,
) -> None:
    """Write an experiment file that suits a corpus and runs as it is."""
    from speechgrid_coordinator.corpora.overview import look_over
    from speechgrid_coordinator.experiment_file.starter import starter_file

    overview = look_over(
        path=corpus,
        alignments=alignments,
        pattern=pattern,
        layout=layout,
        dictionary=dictionary,
        encoding=encoding,
        word_tier=word_tier,
    )
    text = starter_file(overview, file.parent.resolve())
    try:
        with file.open("w" if force else "x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError(
            "exists already; name another with --file, or replace it with --force", file
        ) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file) from None
    if overview.guessed:
        print(f'The pattern "{overview.settings.pattern}" is a guess from the file names: check it.')
    if problems := overview.survey.problems:
        print(f"The file leaves out bad recordings ({len(problems)}), which `coordinator inspect` lists.")
    print(f"Wrote {file}. Run it with: coordinator submit {shlex.quote(str(file))}")
