"""Score a task's words under one GMM-HMM, which is trained here if they all fit one job."""

from typing import Any

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.recognition import ScoreWords
from speechgrid_shared.results import Arrays, Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.loading import load_speech
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm
from speechgrid_worker.systems.baum_welch import BaumWelch
from speechgrid_worker.systems.passes import train_in_passes

ROLES = ("train", "test", "gibberish")


def score_words(job: ScoreWords, store: Store) -> Result:
    loaded = load_speech(Speech(job.words), store)
    if not loaded:
        return Result(summary={"empty": True})
    clips, roles = loaded.clips, np.array(loaded.cuts["role"].to_pylist())
    training = clips.take(np.flatnonzero(roles == "train"))

    trained: Arrays = {}
    remarks: list[str] = []
    if job.settings["engine"] == "hmmlearn" and not job.model:
        trained, log_likelihoods = _on_hmmlearn(training, clips, job.settings)
    else:
        if not job.model:
            trainer = BaumWelch(job.settings)
            trained = train_in_passes(trainer, 1 + job.settings["iterations"], lambda: [(0, training)], {})
            remarks = trainer.remarks
        model = Hmm.from_arrays(store.arrays(job.model.key) if job.model else trained)
        log_likelihoods, too_short = model.score(clips.sequences)
        if short := too_short.sum():
            remarks.append(
                f"{short} words have too few frames to reach the final state, and end where they can"
            )

    frames = clips.sequences.lengths
    scores = log_likelihoods / frames
    return Result(
        trained,
        table={**loaded.columns(), "role": roles, "frames": frames, "score": scores},
        headline={} if job.model else {role: float(scores[roles == role].mean()) for role in ROLES},
        remarks=remarks,
    )


def _on_hmmlearn(training: Clips, scored: Clips, settings: dict[str, Any]) -> tuple[Arrays, np.ndarray]:
    from speechgrid_worker.models import reference  # hmmlearn takes a second to import

    try:
        model, scores = reference.train_and_score(
            training.sequences,
            scored.sequences,
            settings["states"],
            settings["mixtures"],
            passes=settings["iterations"],
            seed=settings["seed"],
        )
    except ValueError as error:
        raise InputError(f"hmmlearn cannot fit so large a model to these words: {error}") from error
    return model.to_arrays(), scores
