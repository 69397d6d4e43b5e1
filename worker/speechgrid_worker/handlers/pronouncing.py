"""From phone timings to pronunciations, and from words to phones."""

from collections import Counter, defaultdict

from speechgrid_shared import lexicons
from speechgrid_shared.bundles import members_of
from speechgrid_shared.cut_table import as_table, cuts_of
from speechgrid_shared.cuts import between
from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.corpora import Pronounce
from speechgrid_shared.kinds.language import AsPhones
from speechgrid_shared.lexicons import Pronunciation, read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

MOST_PRONUNCIATIONS = 3


def pronounce(job: Pronounce, store: Store) -> Result:
    """Timings outside ARPAbet are a dictionary too, and the only one that is sure to share their phones."""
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


def as_phones(job: AsPhones, store: Store) -> Result:
    lexicon, cuts = read_lexicon(store, job.lexicon), []
    for cut in cuts_of(store.table(job.cuts.key), phones=True):
        if not cut.phone_spans and (unknown := [word for word in cut.words if word not in lexicon]):
            raise InputError(f"'{unknown[0]}' in {cut.id} has no pronunciation; add it to a 'dictionary'")
        phones = [span.label for span in cut.phone_spans] or [
            p for word in cut.words for p in lexicon[word][0]
        ]
        cuts.append(cut.part(cut.start, cut.end, phones))
    counts = Counter(phone for cut in cuts for phone in cut.words)
    return Result(table=as_table(cuts), summary={"phones": counts})
