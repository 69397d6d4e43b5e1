"""Cuts as the Parquet tables of the store. A file is named by its digest, so a corpus may be moved."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa

from speechgrid_shared.cuts import Cut, Span, Summary
from speechgrid_shared.jobs import AudioFile
from speechgrid_shared.results import Result

FIELD = "field:"  # before the name of each of the corpus's own fields
PHONES = ("phones", "phone_starts", "phone_ends")  # the columns that outweigh the rest

_TEXTS, _TIMES = pa.list_(pa.string()), pa.list_(pa.float64())
_PLAIN = {
    "id": pa.string(),
    "speaker": pa.string(),
    "rate": pa.int32(),
    "start": pa.float64(),
    "end": pa.float64(),
    "channel": pa.int16(),
    "sound": pa.string(),
    "text": pa.string(),
    "unalignable": pa.string(),
    "model_timed": pa.bool_(),
}


def as_table(cuts: Sequence[Cut]) -> pa.Table:
    columns = {name: pa.array([getattr(cut, name) for cut in cuts], kind) for name, kind in _PLAIN.items()}
    columns["file"] = pa.array([cut.audio.digest for cut in cuts], pa.string())
    columns["words"] = pa.array([cut.words for cut in cuts], _TEXTS)
    columns["confidences"] = pa.array([cut.confidences for cut in cuts], _TIMES)
    columns["phones"] = pa.array([[span.label for span in cut.phone_spans] for cut in cuts], _TEXTS)
    for tier in ("word", "phone"):
        spans = [getattr(cut, f"{tier}_spans") for cut in cuts]
        columns[f"{tier}_starts"] = pa.array([[span.start for span in own] for own in spans], _TIMES)
        columns[f"{tier}_ends"] = pa.array([[span.end for span in own] for own in spans], _TIMES)
    for name in sorted({name for cut in cuts for name in cut.fields}):
        columns[FIELD + name] = pa.array([cut.fields.get(name, "") for cut in cuts], pa.string())
    return pa.table(columns)


def as_result(cuts: Sequence[Cut]) -> Result:
    return Result(table=as_table(cuts), summary=msgspec.to_builtins(Summary.of(cuts)))


def cuts_of(table: pa.Table, files: Mapping[str, AudioFile] = {}, *, phones: bool = False) -> Iterator[Cut]:
    """`files` say where the audio lies. Phone timings are read only on request."""
    fields = {name: name.removeprefix(FIELD) for name in table.column_names if name.startswith(FIELD)}
    wanted = table if phones else table.select([name for name in table.column_names if name not in PHONES])
    for row in wanted.to_pylist():
        yield Cut(
            **{name: row[name] for name in _PLAIN},
            audio=files.get(row["file"]) or AudioFile(row["file"], ""),
            words=tuple(row["words"]),
            word_spans=_spans(row, "word"),
            phone_spans=_spans(row, "phone") if phones else (),
            fields={name: row[column] for column, name in fields.items() if row[column]},
            confidences=tuple(row["confidences"]),
        )


def field_columns(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    return {name: table[name] for name in table.column_names if name.startswith(FIELD)}


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """A field that only some of the shards have is empty in the others."""
    whole = pa.concat_tables(tables, promote_options="default")
    for name, column in field_columns(whole).items():
        whole = whole.set_column(whole.column_names.index(name), name, column.fill_null(""))
    return whole


def _spans(row: Mapping[str, Any], tier: str) -> tuple[Span, ...]:
    return tuple(map(Span, row[f"{tier}s"], row[f"{tier}_starts"], row[f"{tier}_ends"]))
