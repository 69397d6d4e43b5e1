"""The errors table: a row for each utterance, from its reference and a system's hypothesis.

| column | holds |
|---|---|
| recording, speaker | the utterance's id and its speaker |
| words, substitutions, deletions, insertions | sclite's counts |
| characters, character_substitutions, ... | the same for characters, by plain edit distance |
| number_errors | the word errors where one side has digits and the other has only words |
| no_hypothesis | whether the system gave nothing for it, not even an empty text |
| reference, hypothesis | the words that were scored |
| edits | each word error: how many reference words precede it, and the words `said` and `heard`, or "" |
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Levenshtein

from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.alignment import DELETION, INSERTION, SUBSTITUTION, Edits, Sequences, align
from speechgrid_shared.scoring.markup import Text
from speechgrid_shared.scoring.normaliser import Normaliser

KINDS = ("substitutions", "deletions", "insertions")
MOST_WORDS, MOST_MARKED_WORDS = 50_000, 20_000  # in one utterance: memory can grow with the square
EDIT = pa.struct([("at", pa.int32()), ("said", pa.string()), ("heard", pa.string())])


class Reference:
    """What was said, normalised once for all the systems that are scored against it."""

    def __init__(
        self,
        recordings: Sequence[str],
        speakers: Sequence[str],
        texts: Sequence[Text],
        normaliser: Normaliser,
    ):
        self.recordings, self.texts, self.normaliser = recordings, texts, normaliser
        self._names = {
            "recording": pa.array(recordings, pa.string()),
            "speaker": pa.array(speakers, pa.string()),
        }
        self._said = _Words.of([normaliser(text) if isinstance(text, str) else "" for text in texts])
        self._encoded = self._said.flat.dictionary_encode()

    def errors(self, hypotheses: Sequence[Text | None]) -> pa.Table:
        """`hypotheses` are in the order of the recordings. None is a missing one: its words are deleted."""
        marked = [
            row
            for row, (said, heard) in enumerate(zip(self.texts, hypotheses, strict=True))
            if isinstance(said, tuple) or isinstance(heard, tuple)
        ]
        columns = self._plain([text if isinstance(text, str) else "" for text in hypotheses])
        if marked:
            order = np.arange(len(hypotheses))
            order[marked] = len(hypotheses) + np.arange(len(marked))
            columns = pa.concat_tables([columns, self._marked(marked, hypotheses)]).take(order)
        missing = pa.array([text is None for text in hypotheses], pa.bool_())
        return pa.table(
            {**self._names, "no_hypothesis": missing, **dict(zip(columns.column_names, columns, strict=True))}
        )

    def _plain(self, hypotheses: list[str]) -> pa.Table:
        said, heard = self._said, _Words.of(list(map(self.normaliser, hypotheses)))
        for row in np.flatnonzero(np.maximum(said.lengths, heard.lengths) > MOST_WORDS).tolist():
            raise _too_long(self.recordings[row], MOST_WORDS)
        heard_codes = pc.index_in(heard.flat, self._encoded.dictionary).fill_null(-1)
        edits = align(
            Sequences(self._encoded.indices.to_numpy(), said.starts, said.lengths),
            Sequences(heard_codes.to_numpy(), heard.starts, heard.lengths),
        )
        return _table(said, heard, edits, _character_counts(said.texts, heard.texts, self.normaliser))

    def _marked(self, rows: list[int], hypotheses: Sequence[Text | None]) -> pa.Table:
        from speechgrid_shared.scoring.networks import align_networks, network

        references, outputs, spoken, written, edits = [], [], [], [], []
        for member, row in enumerate(rows):
            sides = [self.texts[row], hypotheses[row] or ""]
            networks = [
                network((side,) if isinstance(side, str) else side, self.normaliser) for side in sides
            ]
            if max(map(len, networks)) > MOST_MARKED_WORDS:
                raise _too_long(self.recordings[row], MOST_MARKED_WORDS)
            pairs = align_networks(*networks)
            said: list[str] = []
            heard: list[str] = []
            for pair in pairs:
                if pair.forgiven:  # sclite counts it as a correct word, whichever side has it
                    said.append(f"({pair.said or pair.heard})")
                    continue
                if pair.said != pair.heard:
                    kind = DELETION if not pair.heard else SUBSTITUTION if pair.said else INSERTION
                    edits.append((member, kind, len(said), len(heard)))
                said += pair.said.split()
                heard += pair.heard.split()
            references.append(" ".join(said))
            outputs.append(" ".join(heard))
            spoken.append(" ".join(pair.said or pair.heard for pair in pairs if pair.said or pair.forgiven))
            written.append(" ".join(pair.heard or pair.said for pair in pairs if pair.heard or pair.forgiven))
        found = Edits(*np.array(edits, np.int64).reshape(-1, 4).T)
        characters = _character_counts(spoken, written, self.normaliser)
        return _table(_Words.of(references), _Words.of(outputs), found, characters)


class _Words(NamedTuple):
    texts: list[str]
    column: pa.Array  # the same texts
    flat: pa.Array  # all their words
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, texts: list[str]) -> "_Words":
        column = pa.array(texts, pa.string())
        # An empty text splits into one empty word, which the lengths leave out.
        lists = pc.split_pattern(column, " ")
        offsets = lists.offsets.to_numpy().astype(np.int64)
        lengths = np.where(pc.binary_length(column).to_numpy() > 0, np.diff(offsets), 0)
        return cls(texts, column, lists.values, offsets[:-1], lengths)

    def at(self, rows: np.ndarray, places: np.ndarray, absent: np.ndarray) -> pa.Array:
        return self.flat.take(pa.array(self.starts[rows] + places, mask=absent)).fill_null("")


def _too_long(recording: str, most: int) -> InputError:
    return InputError(f"'{recording}' has more than {most:,} words, the limit for one utterance; split it")


def _table(said: _Words, heard: _Words, edits: Edits, characters: dict[str, np.ndarray]) -> pa.Table:
    count = len(said.texts)
    by_kind = np.bincount(edits.row * len(KINDS) + edits.kind, minlength=count * len(KINDS))
    by_kind = by_kind.reshape(count, len(KINDS))
    wrong_said = said.at(edits.row, edits.said, edits.kind == INSERTION)
    wrong_heard = heard.at(edits.row, edits.heard, edits.kind == DELETION)
    listed = pa.StructArray.from_arrays([edits.said.astype(np.int32), wrong_said, wrong_heard], type=EDIT)
    offsets = np.append(0, np.cumsum(by_kind.sum(axis=1))).astype(np.int32)
    of_numbers = _in_numbers(edits, wrong_said, wrong_heard)
    return pa.table(
        {
            "words": said.lengths,
            **dict(zip(KINDS, by_kind.T, strict=True)),
            **characters,
            "number_errors": np.bincount(edits.row[of_numbers], minlength=count),
            "reference": said.column,
            "hypothesis": heard.column,
            "edits": pa.ListArray.from_arrays(offsets, listed),
        }
    )


def _in_numbers(edits: Edits, said: pa.Array, heard: pa.Array) -> np.ndarray:
    """Which edits lie in an unbroken run that has digits on one side only, and words on both."""
    follows = edits.said + (edits.kind != INSERTION)
    begins_run = np.ones(len(edits.row), bool)
    begins_run[1:] = (edits.row[1:] != edits.row[:-1]) | (edits.said[1:] != follows[:-1])
    run = np.cumsum(begins_run) - 1

    def in_run(flags: np.ndarray) -> np.ndarray:
        return np.bincount(run, flags)[run] > 0

    digits_said, digits_heard = (
        in_run(np.asarray(pc.match_substring_regex(side, "[0-9]"))) for side in (said, heard)
    )
    return (digits_said != digits_heard) & in_run(edits.kind == SUBSTITUTION)


def _character_counts(said: list[str], heard: list[str], normaliser: Normaliser) -> dict[str, np.ndarray]:
    said, heard = list(map(normaliser.spelling, said)), list(map(normaliser.spelling, heard))
    errors, substitutions = np.zeros((2, len(said)), np.int64)
    for row, (reference, hypothesis) in enumerate(zip(said, heard, strict=True)):
        if reference != hypothesis:
            edits = Levenshtein.editops(reference, hypothesis, score_hint=64).as_list()
            errors[row] = len(edits)
            substitutions[row] = [edit[0] for edit in edits].count("replace")
    characters, written = (np.fromiter(map(len, side), np.int64) for side in (said, heard))
    deletions = (errors - substitutions + characters - written) // 2
    return {
        "characters": characters,
        "character_substitutions": substitutions,
        "character_deletions": deletions,
        "character_insertions": errors - substitutions - deletions,
    }
