"""Our models as hmmlearn's, and hmmlearn itself as the reference engine."""

import numpy as np
from hmmlearn.hmm import GMMHMM

from speechgrid_worker.models.hmm import Hmm
from speechgrid_worker.models.mixtures import Mixtures
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology

# A trace of a prior. With none, a Gaussian that loses all its frames turns hmmlearn's whole model to NaN.
TRACE = 1e-9
PRIORS = {
    "weights_prior": 1 + TRACE,
    "means_weight": TRACE,
    "covars_prior": -1.5 + TRACE,
    "covars_weight": TRACE,
}


def to_hmmlearn(model: Hmm) -> GMMHMM:
    """hmmlearn has no final states, so its sequences may end anywhere. It pads smaller mixtures."""
    mixtures = model.mixtures
    slots = np.arange(mixtures.sizes.max())
    used = slots < mixtures.sizes[:, None]
    gaussians = mixtures.bounds[:-1, None] + slots * used
    converted = GMMHMM(mixtures.states, len(slots), covariance_type="diag", init_params="")
    converted.n_features = mixtures.means.shape[1]
    converted.startprob_, converted.transmat_ = model.topology.start.copy(), model.topology.transitions.copy()
    converted.weights_ = np.where(used, mixtures.weights[gaussians], np.finfo(float).tiny)
    converted.means_, converted.covars_ = mixtures.means[gaussians], mixtures.variances[gaussians]
    return converted


def train_and_score(
    training: Sequences, scored: Sequences, states: int, size: int, *, passes: int, seed: int
) -> tuple[Hmm, np.ndarray]:
    """An ergodic model with hmmlearn's defaults, and each scored sequence's log-likelihood under it."""
    np.random.seed(seed)  # hmmlearn starts small clusters from the global generator
    fitted = GMMHMM(states, size, covariance_type="diag", n_iter=passes, random_state=seed, **PRIORS)
    fitted.fit(training.frames.astype(float), training.lengths)
    scores = np.array([fitted.score(frames.astype(float)) for frames in scored])
    if not np.isfinite(scores).all():
        raise ValueError("some scores are not finite")
    width = fitted.n_features
    means, variances = fitted.means_.reshape(-1, width), fitted.covars_.reshape(-1, width)
    mixtures = Mixtures(fitted.weights_.ravel(), means, variances, np.arange(states + 1) * size)
    return Hmm(Topology(fitted.startprob_, fitted.transmat_, np.ones(states, bool)), mixtures), scores
