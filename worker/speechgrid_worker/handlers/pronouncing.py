"""Phone timings outside ARPAbet are a dictionary too, and the only one that is sure to share their phones."""

from collections import Counter, defaultdict

from speechgrid_shared import lexicons
from speechgrid_shared.bundles import members_of
from speechgrid_shared.cut_table import as_table, cuts_of
from speechgrid_shared.cuts import between
from speechgrid_shared.kinds.corpora import Pronounce
from speechgrid_shared.lexicons import Pronunciation
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

MOST_PRONUNCIATIONS = 3


def pronounce(job: Pronounce, store: Store) -> Result:
    heard: dict[str, Counter[Pronunciation]] = defaultdict(Counter)
    for shard in members_of(job.shards, store):
        table = store.table(shard.key)
        utterances = list(cuts_of(table, phones=True))
        words = [(cut, word) for cut in utterances for word in cut.divided("words") if cut.word_spans]
        for row in job.subset.rows(as_table([word for _, word in words]), store, words=True):
            cut, word = words[row]
            if phones := tuple(span.label for span in between(cut.phone_spans, word.start, word.end)):
                heard[word.words[0]][phones] += 1
    return lexicons.as_result(
        {word: tuple(way for way, _ in ways.most_common(MOST_PRONUNCIATIONS)) for word, ways in heard.items()}
    )
