"""The hypotheses table: what a system heard in each cut."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import pyarrow as pa

from speechgrid_shared.scoring.markup import Text


class Word(NamedTuple):
    """A word that a system heard. Its times are seconds from the start of the samples that it was given."""

    text: str
    start: float | None = None
    end: float | None = None
    confidence: float | None = None


def hypotheses_table(
    heard: Mapping[str, Sequence[Word]], unadapted: Mapping[str, Sequence[Word]] | None = None
) -> pa.Table:
    """Both are by the cut's id."""
    columns = {"id": pa.array(list(heard), pa.string())}
    columns["words"] = _lists([[word.text for word in words] for words in heard.values()], pa.string())
    for name in ("start", "end", "confidence"):
        values = [[getattr(word, name) for word in words] for words in heard.values()]
        columns[f"{name}s"] = _lists(values, pa.float32())
    if unadapted is not None:
        columns["words_unadapted"] = _lists(
            [[word.text for word in unadapted[id]] for id in heard], pa.string()
        )
    return pa.table(columns)


def outside_table(texts: Mapping[str, Text]) -> pa.Table:
    """An outside system's texts may have sclite's markup, so they are kept as JSON."""
    encoded = [msgspec.json.encode(text).decode() for text in texts.values()]
    return pa.table({"id": pa.array(list(texts), pa.string()), "text": pa.array(encoded, pa.string())})


def texts_in(table: pa.Table, *, adapted: bool = True) -> dict[str, Text]:
    if "text" in table.column_names:
        decoder = msgspec.json.Decoder(Text)
        texts = [decoder.decode(text) for text in table["text"].to_pylist()]
    else:
        texts = [" ".join(words) for words in table["words" if adapted else "words_unadapted"].to_pylist()]
    return dict(zip(table["id"].to_pylist(), texts, strict=True))


def _lists(values: Sequence[Sequence[object]], kind: pa.DataType) -> pa.Array:
    return pa.array(values, pa.list_(kind))
