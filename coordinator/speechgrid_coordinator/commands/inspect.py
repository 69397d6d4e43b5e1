"""`coordinator inspect`, and the options with which it and `init` take a corpus."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

CorpusArgument = Annotated[
    Path, Argument(metavar="CORPUS", help="The corpus's folder, or its manifest file.")
]
AlignmentsOption = Annotated[
    Path | None, Option(metavar="PATH", help="TextGrid, CTM or HTK labels kept outside the corpus.")
]
PatternOption = Annotated[
    str | None, Option(help='How file names give the fields, such as "{word}_{speaker}_{take}.wav".')
]
LayoutOption = Annotated[str | None, Option(metavar="NAME", help="By default recognised from the files.")]
DictionaryOption = Annotated[
    Path | None, Option(metavar="FILE", help="Pronunciations. By default the corpus's own, then CMUdict.")
]
EncodingOption = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of text files, such as latin-1. By default UTF-8.")
]
WordTierOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The TextGrid tier of the words. Repeat it for each speaker."),
]


def inspect(
    corpus: CorpusArgument,
    alignments: AlignmentsOption = None,
    pattern: PatternOption = None,
    layout: LayoutOption = None,
    dictionary: DictionaryOption = None,
    encoding: EncodingOption = None,
    word_tier: WordTierOption = None,
) -> None:
    """Describe a corpus and list every problem in it.

    The exit status is 2 if there is any.
    """
    from speechgrid_coordinator.corpora.overview import describe, look_over

    overview = look_over(
        path=corpus,
        alignments=alignments,
        pattern=pattern,
        layout=layout,
        dictionary=dictionary,
        encoding=encoding,
        word_tier=word_tier,
    )
    print(describe(overview))
    if overview.problems:
        raise Exit(2)
