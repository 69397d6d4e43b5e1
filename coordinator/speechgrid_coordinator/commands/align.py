"""`coordinator align`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from speechgrid_coordinator.commands import (
    DEFAULT_OUT,
    DEFAULT_STORE,
    BrokerOption,
    StoreOption,
    WorkersOption,
)
from speechgrid_coordinator.commands.inspect import (
    CorpusArgument,
    DictionaryOption,
    LayoutOption,
    PatternOption,
)
from speechgrid_shared.errors import InputError


def align(
    corpus: CorpusArgument,
    out: Annotated[
        Path, Option(file_okay=False, metavar="DIR", help="The folder for the TextGrid and CTM files.")
    ] = DEFAULT_OUT / "alignments",
    train_on: Annotated[
        list[Path] | None, Option(metavar="CORPUS", help="Learn from this corpus too. May be repeated.")
    ] = None,
    dictionary: DictionaryOption = None,
    pattern: PatternOption = None,
    layout: LayoutOption = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Leave out bad recordings and count them.")] = False,
    force: Annotated[bool, Option("--force", help="Write over the label files that are in DIR.")] = False,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    workers: WorkersOption = None,
) -> None:
    """Place a corpus's words and phones in time, from its transcripts.

    The aligner is trained on the spot. Recordings that will not align are listed and counted.
    """
    from speechgrid_coordinator.corpora.export import write_alignments
    from speechgrid_coordinator.corpora.loading import load_corpus
    from speechgrid_coordinator.corpora.settings import from_options
    from speechgrid_coordinator.errand import run_errand
    from speechgrid_coordinator.grid import Options
    from speechgrid_coordinator.studies import aligning
    from speechgrid_coordinator.submit import check_writable
    from speechgrid_shared.store import Store

    check_writable(out, ())
    labels = (file for file in out.rglob("*") if file.suffix.lower() in (".textgrid", ".ctm"))
    if not force and (existing := next(labels, None)):
        raise InputError("may hold corrections; choose another --out, or give --force", existing)

    common = {"skip_bad": skip_bad, "sa_sentences": True}
    own = load_corpus(corpus.name, from_options(path=corpus, pattern=pattern, layout=layout, **common))
    corpora = [own, *(load_corpus(path.name, from_options(path=path, **common)) for path in train_on or ())]
    opened, options = Store(store), Options(title="align", broker=broker, workers=workers)
    aligned = run_errand(aligning.align(own.utterances, corpora, dictionary, opened), opened, options)
    write_alignments(aligned.utterances, out)
    for name, cause in aligned.failed.items():
        print(f"{name} did not align: {cause}")
    skipped = f"; {own.left_out} bad recordings were left out" if own.left_out else ""
    print(f"{len(aligned.utterances)} recordings aligned into {out}; {len(aligned.failed)} did not{skipped}.")
