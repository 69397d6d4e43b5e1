"""What a split deals out: utterances, or their words where the rule tells words apart."""

from collections.abc import Collection, Iterator, Sequence

import msgspec

from speechgrid_coordinator.corpora.listing import without_garbage_collection
from speechgrid_coordinator.cuts.packing import packed_result, read_packed
from speechgrid_shared.cut_table import PHONES, as_table, cuts_of
from speechgrid_shared.cuts import Cut
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.corpora import ListItems
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING


class Item(msgspec.Struct, eq=False, array_like=True, gc=False):
    shard: int
    id: str
    speaker: str
    sound: str
    channel: int | None
    start: float
    end: float
    fields: dict[str, str]
    words: tuple[str, ...]  # those of its words that are tested; an item with none can still train
    seconds: float  # of those words
    longest: float  # of any one of them
    counted: int


@without_garbage_collection()
def list_items(job: ListItems, store: Store) -> Result:
    vocabulary, items = None if job.words is None else set(job.words), list[Item]()
    for number, shard in enumerate(job.shards, job.first):
        table = store.table(shard.key, without=PHONES)
        cuts = list(cuts_of(table))
        if job.by_word:
            cuts = [word for cut in cuts for word in _word_cuts(cut, vocabulary or ())]
        if job.within != EVERYTHING:
            rows = job.within.rows(as_table(cuts) if job.by_word else table, store, words=job.by_word)
            cuts = [cuts[row] for row in rows]
        items += (_item(number, cut, vocabulary, job.counted) for cut in cuts)
    return packed_result(items)


def read_items(lists: Sequence[Input], store: Store) -> list[Item]:
    return [item for listed in lists for item in read_packed(listed, list[Item], store)]


def _item(shard: int, cut: Cut, vocabulary: Collection[str] | None, counted: Sequence[str]) -> Item:
    if vocabulary is None:
        words, lengths = ["" for _ in cut.words[:1]], [cut.seconds]
    else:
        spans = [span for span in _spans(cut) if span[0] in vocabulary]
        words, lengths = [word for word, *_ in spans], [end - start for _, start, end in spans]
    place = cut.sound, cut.channel, cut.start, cut.end
    amounts = sum(lengths), max(lengths, default=0), sum(map(cut.words.count, counted))
    return Item(shard, cut.id, cut.speaker, *place, dict(cut.fields), tuple(words), *amounts)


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
