"""The names that tables and JSON give to an utterance's id, text and speaker."""

from collections.abc import Collection
from pathlib import Path

from speechgrid_coordinator.corpora.tables import AUDIO_HEADINGS
from speechgrid_coordinator.transcripts.records import Role
from speechgrid_shared.errors import InputError

# Ids and speakers are in order of preference.
IDS = (
    *("id", "utt_id", "uttid", "utterance_id", "utteranceid", "utt", "segment_id", "cut_id", "audio_id"),
    *("file_id", "key", *AUDIO_HEADINGS, "audio", "recording_id", "recording", "utterance", "name"),
)
SPEAKERS = ("speaker", "speaker_id", "speakerid", "spk", "spk_id", "client_id")
TEXTS = ("text", "transcript", "transcription", "sentence", "words", "wrd")
ROLES = {
    "reference": ("reference", "ref", "references", "ref_text", "truth", "ground_truth", "target", "gold"),
    "hypothesis": (
        *("hypothesis", "hyp", "hypotheses", "hyp_text", "prediction", "predictions", "predicted", "pred"),
        *("pred_text", "predicted_text", "output"),
    ),
}


def text_names(role: Role) -> list[tuple[str, ...]]:
    """Groups of names, best first, so that a file with both `text` and `pred_text` serves in either role."""
    return [ROLES[role], TEXTS, ROLES["hypothesis" if role == "reference" else "reference"]]


def text_name(names: Collection[str], role: Role, path: Path, line: int | None = None) -> str | None:
    for group in text_names(role):
        found = [name for name in group if name in names]
        if len(found) > 1:
            raise InputError(f"has both '{found[0]}' and '{found[1]}'; name one of them '{role}'", path, line)
        if found:
            return found[0]
    return None
