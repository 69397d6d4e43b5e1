"""Lexicons in the store, where jobs name them by key."""

from collections.abc import Mapping
from functools import lru_cache

from speechgrid_shared.jobs import Input
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

Pronunciation = tuple[str, ...]
Lexicon = Mapping[str, tuple[Pronunciation, ...]]  # the usual pronunciation first


def as_result(lexicon: Lexicon) -> Result:
    import pyarrow as pa

    words = sorted(lexicon)
    ways = pa.array([lexicon[word] for word in words], pa.list_(pa.list_(pa.string())))
    return Result(table={"word": pa.array(words, pa.string()), "pronunciations": ways})


def give_lexicon(store: Store, lexicon: Lexicon) -> Input:
    return store.give(as_result(lexicon))


def read_lexicon(store: Store, lexicon: Input | None) -> Lexicon:
    return _read(store.url, lexicon.key) if lexicon else {}


def phones_of(lexicon: Lexicon) -> list[str]:
    return sorted({phone for ways in lexicon.values() for way in ways for phone in way})


@lru_cache(maxsize=4)
def _read(store: str, key: str) -> Lexicon:
    columns = Store(store).table(key).to_pydict()
    entries = zip(columns["word"], columns["pronunciations"], strict=True)
    return {word: tuple(map(tuple, ways)) for word, ways in entries}
