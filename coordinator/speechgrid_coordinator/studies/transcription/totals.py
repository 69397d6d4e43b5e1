"""What the tables need of one system's errors. Each shard is reduced on its own, and the parts are merged."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from speechgrid_shared.scoring.normaliser import UNSPACED

WORD_ERRORS = ["substitutions", "deletions", "insertions"]
CHARACTER_ERRORS = [f"character_{kind}" for kind in WORD_ERRORS]
COUNTS = ["words", *WORD_ERRORS, "characters", *CHARACTER_ERRORS, "number_errors", "no_hypothesis"]
NAMES = ["recording", "speaker", "start", "end"]  # times are known only where there is audio
WORST = 5


class Totals(NamedTuple):
    utterances: pd.DataFrame  # their names and counts
    confusions: pa.Table  # said, heard, count
    worst: pa.Table  # whole rows of the errors table
    unspaced: bool  # the reference has a script that is written without spaces

    @classmethod
    def of(cls, errors: pa.Table) -> "Totals":
        names = [name for name in NAMES if name in errors.column_names]
        edits = pa.Table.from_struct_array(pc.list_flatten(errors["edits"]))
        confusions = edits.group_by(["said", "heard"], use_threads=False).aggregate([([], "count_all")])
        beyond_ascii = errors["reference"].filter(pc.invert(pc.string_is_ascii(errors["reference"])))
        return cls(
            errors.select(names + COUNTS).to_pandas(use_threads=False),
            confusions.rename_columns({"count_all": "count"}),
            _worst(errors),
            any(map(UNSPACED.search, beyond_ascii.to_pylist())),
        )

    @classmethod
    def merged(cls, parts: Sequence["Totals"]) -> "Totals":
        """The same, however the utterances were split."""
        utterances = pd.concat([part.utterances for part in parts])
        confusions = pa.concat_tables(part.confusions for part in parts).group_by(["said", "heard"])
        return cls(
            utterances.sort_values([name for name in NAMES if name in utterances], ignore_index=True),
            confusions.aggregate([("count", "sum")]).rename_columns({"count_sum": "count"}),
            _worst(pa.concat_tables([part.worst for part in parts], promote_options="permissive")),
            any(part.unspaced for part in parts),
        )


def _worst(errors: pa.Table) -> pa.Table:
    """The utterances with most errors, among those that have a hypothesis."""
    keys = [name for name in NAMES if name in errors.column_names]
    counts = pc.if_else(errors["no_hypothesis"], 0, pc.list_value_length(errors["edits"]))
    ranked = errors.select(keys).append_column("errors", counts)
    rows = pc.select_k_unstable(
        ranked, WORST, [("errors", "descending"), *((key, "ascending") for key in keys)]
    )
    return errors.take(rows.filter(pc.greater(counts.take(rows), 0).combine_chunks()))
