"""`coordinator align`."""

from pathlib import Path
from tempfile import TemporaryDirectory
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
    EncodingOption,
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
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Use this saved aligner, and train none.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Keep the aligner in this model file.")] = None,
    dictionary: DictionaryOption = None,
    encoding: EncodingOption = None,
    pattern: PatternOption = None,
    layout: LayoutOption = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Leave out bad recordings and count them.")] = False,
    force: Annotated[
        bool, Option("--force", help="Write over label files in DIR, and a saved aligner.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    workers: WorkersOption = None,
) -> None:
    """Place a corpus's words and phones in time, from its transcripts.

    Without --model, the aligner is trained on the spot. Recordings that will not align are listed.
    """
    from speechgrid_coordinator.corpora.export import write_alignments
    from speechgrid_coordinator.corpora.settings import from_options
    from speechgrid_coordinator.grid import Options, Unfinished, run_plans
    from speechgrid_coordinator.models.aligning import align_corpus
    from speechgrid_coordinator.models.file import check_free, read_model, write_model
    from speechgrid_coordinator.submit import check_writable
    from speechgrid_coordinator.systems.aligner import unalignable
    from speechgrid_shared.store import Store

    check_writable(out, ())
    labels = (file for file in out.rglob("*") if file.suffix.lower() in (".textgrid", ".ctm"))
    if not force and (existing := next(labels, None)):
        raise InputError("may hold corrections; choose another --out, or give --force", existing)
    if model and (train_on or save):
        raise InputError("--model trains nothing, so it goes with neither --train-on nor --save")
    if save:
        check_free(save, force=force)
    saved = read_model(model) if model else None
    if saved and saved.card.task != "alignment":
        raise InputError(
            f"is a model for {saved.card.task}; `coordinator align --save` makes an aligner", model
        )

    common = {"skip_bad": skip_bad, "sa_sentences": True, "encoding": encoding}
    corpora = {str(corpus): from_options(path=corpus, pattern=pattern, layout=layout, **common)}
    corpora |= {str(path): from_options(path=path, **common) for path in train_on or () if path != corpus}
    with TemporaryDirectory() as scratch:
        opened = Store(scratch if saved and not broker else store)  # a saved aligner leaves nothing to keep
        plan = align_corpus(corpora, dictionary and dictionary.absolute(), saved, opened)
        options = Options(title="align", broker=broker, workers=workers)
        result = run_plans({"align": plan}, opened, options).results["align"]
        if isinstance(result, Unfinished):
            raise InputError(str(result))
        aligned, failed = result.corpus, unalignable(result.corpus)
        write_alignments(aligned.read(opened, phones=True), out, failed)
    for name, cause in failed.items():
        print(f"{name} did not align: {cause}")
    skipped = f"; {aligned.left_out} bad recordings were left out" if aligned.left_out else ""
    print(f"{aligned.size - len(failed)} recordings aligned into {out}; {len(failed)} did not{skipped}.")
    if save:
        write_model(result.aligner, save, force=force)
        print(f"Wrote the aligner to {save}.")
