"""Train a recogniser, and rank the vocabulary for a set of test words."""

import numpy as np

from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Result, Task
from speechgrid_worker.handlers.ranking import ranked
from speechgrid_worker.handlers.speech import typical_of
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.recognisers import Recogniser


def train(task: Task) -> Result:
    recogniser = _recogniser(task)
    model = recogniser.train(Clips.from_arrays(*task.inputs["examples"]))
    return Result({**model, **typical_of(task.inputs["examples"])}, remarks=recogniser.remarks)


def rank(task: Task) -> Result:
    recogniser, vocabulary = _recogniser(task), task.params["vocabulary"]
    model, clips = dict(task.inputs["model"][0]), Clips.from_arrays(*task.inputs["clips"])
    labelled = Clips.from_arrays(*task.inputs["adaptation"]) if task.inputs["adaptation"] else None
    own_examples = groups_of(labelled.speaker) if labelled else {}

    scores = np.empty((len(clips), len(vocabulary)))
    adapting = np.where(np.isin(clips.speaker, list(own_examples)), clips.speaker, "")
    for speaker, rows in groups_of(adapting).items():
        adapted = (
            recogniser.adapt(model, labelled.take(own_examples[speaker])) if labelled and speaker else model
        )
        given = np.asarray(recogniser.score(adapted, clips.take(rows).unlabelled(), vocabulary))
        if given.shape != (len(rows), len(vocabulary)) or np.isnan(given).any():
            raise InputError(
                f"the recogniser '{task.params['recogniser']}' gave no score for some clip and word"
            )
        scores[rows] = np.clip(given, -1e30, 1e30)
    costs = _costs(len(model["weights"]), clips) if task.params["costs"] else {}
    return ranked(clips, scores, vocabulary, recogniser.remarks, **costs)


def _costs(gaussians: int, clips: Clips) -> dict[str, np.ndarray]:
    """The columns that set a GMM-HMM beside the pattern recognisers."""
    return {
        "phone_rank": np.full(len(clips), np.nan),
        "patterns": np.full(len(clips), gaussians),
        "comparisons": gaussians * clips.sequences.lengths,
    }


def _recogniser(task: Task) -> Recogniser:
    return plugins.load("recognisers", task.params["recogniser"])(
        task.params["settings"], task.params["lexicon"]
    )
