"""`coordinator score`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from speechgrid_coordinator.commands import DEFAULT_OUT, OutOption


def score(
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="What was said: a file or a folder.")],
    hypotheses: Annotated[
        list[Path],
        Argument(metavar="HYPOTHESES...", help="Each system's output, which is named after its file."),
    ],
    out: OutOption = DEFAULT_OUT / "score",
    normalise: Annotated[
        Literal["basic", "english", "none"],
        Option(
            help="basic drops case and punctuation, english is Whisper's, and none scores as sclite does."
        ),
    ] = "basic",
    replace: Annotated[
        Path | None, Option(metavar="FILE", help="Phrases to rewrite on both sides: old, a tab, and new.")
    ] = None,
    case_sensitive: Annotated[
        bool, Option("--case-sensitive", help="Count a wrong case as an error.")
    ] = False,
    utt2spk: Annotated[
        Path | None,
        Option(metavar="FILE", help="Each id's speaker. By default the reference's, or the id's first part."),
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The files' encoding, such as latin-1.")] = "utf-8",
) -> None:
    """Give the word error rates of systems' outputs, with intervals and paired tests.

    Files may be Kaldi text, TSV, CSV, JSON lines, trn, STM or CTM, or folders of .txt files.
    """
    from rich.console import Console

    from speechgrid_coordinator.report import terminal
    from speechgrid_coordinator.report.page import REPORT
    from speechgrid_coordinator.score import score_systems, system_names, write_scores
    from speechgrid_coordinator.transcripts.reading import read_replacements, read_speakers, read_transcripts
    from speechgrid_shared.scoring.normaliser import Normaliser

    normaliser = Normaliser(
        normalise, read_replacements(replace, encoding) if replace else (), case_sensitive
    )
    said = read_transcripts(reference, "reference", encoding)
    files = dict(zip(system_names(hypotheses), hypotheses, strict=True))
    systems = {name: read_transcripts(path, "hypothesis", encoding) for name, path in files.items()}
    findings = score_systems(said, systems, normaliser, read_speakers(utt2spk, encoding) if utt2spk else None)
    moved = write_scores(
        findings, out, {"reference": reference, "hypotheses": files, "normaliser": normaliser}
    )

    console = Console()
    terminal.show(console, reference.name, findings)
    terminal.point_to(console, out / REPORT, moved)
