"""Language models from files and transcripts, and pronunciations for the words that have none."""

import gzip
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from speechgrid_shared import lexicons
from speechgrid_shared.bundles import members_of
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import file_digest
from speechgrid_shared.kinds.language import (
    CompleteLexicon,
    EvaluateLanguageModel,
    LearnLetters,
    MakeLanguageModel,
    SpellOut,
    TextFile,
    Transcripts,
)
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING
from speechgrid_shared.text import is_annotation, is_pause, normalise_word, split_words
from speechgrid_worker.language.arpa import read_arpa
from speechgrid_worker.language.editing import restricted
from speechgrid_worker.language.evaluation import TELLING_LENGTH, contained, evaluate
from speechgrid_worker.language.kneser_ney import estimate
from speechgrid_worker.language.letter_to_sound import LetterToSound
from speechgrid_worker.language.letters import letters_of
from speechgrid_worker.language.ngrams import MARKERS, LanguageModel

ARPA_HEADER = re.compile(rb"\s*(?:\xef\xbb\xbf)?\\data\\\s*", re.IGNORECASE)
PREAMBLE_LINES = 1000


def make_language_model(job: MakeLanguageModel, store: Store) -> Result:
    if isinstance(job.source, TextFile) and file_digest(job.source.path) != job.source.digest:
        raise InputError("has changed since the run was submitted", job.source.path)
    if isinstance(job.source, TextFile) and _is_arpa(Path(job.source.path)):
        model = read_arpa(Path(job.source.path), _as_in_transcripts)
    elif job.order:
        model = estimate(_sentences(job.source, store), job.order, most_ngrams=job.most_ngrams)
    else:
        model = LanguageModel.word_loop({word for words in _sentences(job.source, store) for word in words})
    return Result(model.to_arrays())


def evaluate_language_model(job: EvaluateLanguageModel, store: Store) -> Result:
    """A word with no pronunciation is out of vocabulary too."""
    model = restricted(
        LanguageModel.from_arrays(store.arrays(job.model.key)), read_lexicon(store, job.lexicon)
    )
    tested = list(_sentences(Transcripts(job.test, EVERYTHING), store))
    fit, source = evaluate(model, tested), job.source
    has_text = isinstance(source, Transcripts) or not _is_arpa(Path(source.path))
    found = [tested[at] for at in contained(tested, _sentences(source, store))] if has_text else []
    summary = {
        "perplexity": fit.perplexity,
        "oov_rate": fit.out_of_vocabulary_share,
        "sentences": len(tested),
    }
    summary |= {"contained": len(found), "telling": sum(len(words) >= TELLING_LENGTH for words in found)}
    return Result(summary=summary)


def learn_letters(job: LearnLetters, store: Store) -> Result:
    return Result(LetterToSound.train(read_lexicon(store, job.lexicon)).to_arrays())


def complete_lexicon(job: CompleteLexicon, store: Store) -> Result:
    model = LetterToSound.from_arrays(store.arrays(job.letter_to_sound.key))
    lexicon = {
        word: ways or (model.pronounce(word),) for word, ways in read_lexicon(store, job.lexicon).items()
    }
    return lexicons.as_result({word: ways for word, ways in lexicon.items() if ways[0]})


def spell_out(job: SpellOut, store: Store) -> Result:
    words = set(store.arrays(job.vocabulary_of.key)["vocabulary"].tolist()).difference(MARKERS)
    return lexicons.as_result({word: (letters_of(word) if job.letters else (word,),) for word in words})


def _sentences(source: TextFile | Transcripts, store: Store) -> Iterator[Sequence[str]]:
    if isinstance(source, TextFile):
        yield from filter(None, map(split_words, _lines(Path(source.path), source.encoding)))
        return
    for shard in members_of(source.shards, store):
        table = store.table(shard.key)
        yield from (
            table["words"]
            .take(pa.array(source.subset.rows(table, store, words=False), pa.int64()))
            .to_pylist()
        )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=encoding) as file:
            yield from file
    except UnicodeError:
        raise InputError(f"is not {encoding} text; give the system its 'encoding'", path) from None
    except (OSError, EOFError, LookupError) as error:
        raise InputError(f"cannot be read: {error}", path) from None


def _is_arpa(path: Path) -> bool:
    opening = (line.encode("latin-1") for line in islice(_lines(path, "latin-1"), PREAMBLE_LINES))
    found = any(map(ARPA_HEADER.fullmatch, opening))
    if not found and {".arpa", ".lm", ".bin", ".dmp"}.intersection(
        suffix.lower() for suffix in path.suffixes
    ):
        raise InputError("has no \\data\\ line; a binary model must first be converted to ARPA text", path)
    return found


def _as_in_transcripts(word: str) -> str:
    return "" if is_annotation(word) or is_pause(word) else normalise_word(word)
