"""What a split deals out: utterances, or their words where the rule tells words apart."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from speechgrid_shared.bundles import members_of
from speechgrid_shared.cut_table import PHONES, as_table, cuts_of
from speechgrid_shared.cuts import Cut
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.corpora import Split
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    shard: int
    id: str
    speaker: str
    sound: str
    channel: int | None
    start: float
    end: float
    fields: Mapping[str, str]
    words: tuple[str, ...]  # those of its words that are tested; an item with none can still train
    seconds: float  # of those words
    longest: float  # of any one of them
    counted: int


def read_items(job: Split, shards: Input, within: Subset, store: Store, *, by_word: bool) -> Iterator[Item]:
    vocabulary = None if job.words is None else {word: word for word in job.words}  # one string for each word
    for number, shard in enumerate(members_of(shards, store)):
        table = store.table(shard.key, without=PHONES)
        if by_word:
            assert vocabulary is not None
            cuts = [word for cut in cuts_of(table) for word in _word_cuts(cut, vocabulary)]
            rows = within.rows(as_table(cuts), store, words=True) if within != Subset() else range(len(cuts))
        else:
            cuts, rows = list(cuts_of(table)), within.rows(table, store, words=False)
        yield from (_item(number, cuts[row], vocabulary, job.counted) for row in rows)


def _item(shard: int, cut: Cut, vocabulary: Mapping[str, str] | None, counted: Sequence[str]) -> Item:
    if vocabulary is None:
        words, lengths = ["" for _ in cut.words[:1]], [cut.seconds]
    else:
        spans = [span for span in _spans(cut) if span[0] in vocabulary]
        words, lengths = [vocabulary[word] for word, *_ in spans], [end - start for _, start, end in spans]
    place = cut.sound, cut.channel, cut.start, cut.end
    amounts = sum(lengths), max(lengths, default=0), sum(map(cut.words.count, counted))
    return Item(shard, cut.id, cut.speaker, *place, cut.fields, tuple(words), *amounts)


def _word_cuts(cut: Cut, vocabulary: Collection[str]) -> Iterator[Cut]:
    return (cut.part(start, end, [word]) for word, start, end in _spans(cut) if word in vocabulary)


def _spans(cut: Cut) -> Sequence[tuple[str, float, float]]:
    """Words that are yet to be aligned are spread evenly, so that a split can be checked before that work."""
    if cut.word_spans or cut.unalignable:
        return cut.word_spans
    if len(cut.words) == 1:
        return [(cut.words[0], cut.start, cut.end)]
    step = cut.seconds / max(1, len(cut.words))
    return [(word, cut.start + at * step, cut.start + (at + 1) * step) for at, word in enumerate(cut.words)]
