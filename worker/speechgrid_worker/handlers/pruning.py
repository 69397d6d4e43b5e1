"""The jobs that make a pattern model smaller."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from speechgrid_shared.kinds.patterns import LearnPrototypes, PrunePatterns, mask_name
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.patterns import load_database, load_decoder, load_words
from speechgrid_worker.models.lvq import train_on_words
from speechgrid_worker.models.patterns import Patterns
from speechgrid_worker.models.prototypes import prototypes
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.usefulness import FORMULAE, not_negative, survivors


def prune(job: PrunePatterns, store: Store) -> Result:
    phones = np.concatenate([store.arrays(each.key)["phones"] for each in job.patterns])
    record = np.zeros((3, len(phones)))
    for rating in job.ratings:
        record += store.arrays(rating.key)[job.record]

    masks: dict[str, np.ndarray] = {}
    for rule in job.rules:
        if rule in FORMULAE:
            kept = survivors(record, phones, rule, job.shares, job.seed)
            masks |= {mask_name(rule, share): mask for share, mask in zip(job.shares, kept, strict=True)}
        else:
            masks[mask_name(rule, 0.0)] = not_negative(record, phones, job.seed)
    formulae = [rule for rule in job.rules if rule in FORMULAE and rule != "random"]
    sizes = {"patterns": len(phones), "unused": int((record[2] == 0).sum())}
    return Result(
        masks, summary={"overlaps": [each | sizes for each in _overlaps(masks, formulae, job.shares)]}
    )


def _overlaps(
    masks: Mapping[str, np.ndarray], formulae: Sequence[str], shares: Sequence[float]
) -> Iterator[dict[str, Any]]:
    for share, (first, second) in product(shares, combinations(formulae, 2)):
        kept, also_kept = masks[mask_name(first, share)], masks[mask_name(second, share)]
        counts = {"removed": int((~kept).sum()), "removed_by_both": int((~kept & ~also_kept).sum())}
        yield {"share": share, "first": first, "second": second} | counts


def learn_prototypes(job: LearnPrototypes, store: Store) -> Result:
    patterns, projection, sources, _ = load_database(job.patterns, job.support, store)
    is_own = sources >= job.support
    members = is_own | job.with_support
    model = Patterns(*(column[members] for column in patterns))
    if not len(model.phones):  # nothing of the set aligned, which must not fail the other models' search
        return _pattern_set(model, projection)
    count = len(model.phones) - round(job.share * len(model.phones))
    random = np.random.default_rng(job.seed)
    learnt = prototypes(model, is_own[members], count, random)
    spoken, words = load_words(job.patterns[job.support :], job.decoding, store)
    projected = Sequences(spoken.frames @ projection, spoken.bounds)
    decoder = load_decoder("dtw", job.decoding, store)
    train_on_words(learnt, projected, words, decoder, len(job.decoding.phones), random)
    return _pattern_set(learnt, projection)


def _pattern_set(projected: Patterns, projection: np.ndarray) -> Result:
    """Like cut patterns, in the features' own space, so that a search takes them as one more set."""
    stored = projected._replace(vectors=projected.vectors @ np.linalg.pinv(projection))
    return Result({**stored._asdict(), "clip_count": np.array(1)})
