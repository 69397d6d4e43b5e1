"""Train one GMM-HMM on a task's words, and score every word of the task under it."""

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Result, Task
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm, train
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology

TOPOLOGIES = {"ergodic": Topology.ergodic, "left-to-right": Topology.left_to_right}


def train_and_score(task: Task) -> Result:
    clips, roles = Clips.from_arrays(*task.inputs["words"]), np.array(task.params["roles"])
    training = clips.sequences.take(np.flatnonzero(roles == "train"))
    clips, roles = clips.take(np.flatnonzero(roles != "")), roles[roles != ""]
    engine = _on_hmmlearn if task.params["engine"] == "hmmlearn" else _on_speechgrid
    model, log_likelihoods, remarks = engine(training, clips.sequences, task)
    if len(training.frames) < len(model.mixtures.weights):
        remarks.append(f"only {len(training.frames)} frames trained {len(model.mixtures.weights)} Gaussians")
    frames = clips.sequences.lengths
    scores = log_likelihoods / frames
    return Result(
        model.to_arrays(),
        table={**clips.columns(), "role": roles, "frames": frames, "score": scores},
        headline={role: float(scores[roles == role].mean()) for role in ("train", "test", "gibberish")},
        remarks=remarks,
    )


def _on_speechgrid(training: Sequences, scored: Sequences, task: Task) -> tuple[Hmm, np.ndarray, list[str]]:
    params = task.params
    model, repairs = train(
        training,
        TOPOLOGIES[params["topology"]](params["states"]),
        params["mixtures"],
        passes=params["iterations"],
        floor_share=params["variance_floor"],
        seed=params["seed"],
    )
    scores, remarks = model.score(scored), repairs.remarks()
    if short := scores.too_short.sum():
        remarks.append(f"{short} words have too few frames to reach the final state, and end where they can")
    return model, scores.log_likelihoods, remarks


def _on_hmmlearn(training: Sequences, scored: Sequences, task: Task) -> tuple[Hmm, np.ndarray, list[str]]:
    from speechgrid_worker.models import reference  # hmmlearn takes a second to import

    params = task.params
    try:
        model, scores = reference.train_and_score(
            training,
            scored,
            params["states"],
            params["mixtures"],
            passes=params["iterations"],
            seed=params["seed"],
        )
    except ValueError as error:
        raise InputError(f"hmmlearn cannot fit so large a model to these words: {error}") from error
    return model, scores, []
