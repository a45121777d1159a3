"""Weighing sound against lips by how reliable each looks in the clip at hand."""

import math
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.speech.network import Network, present
from lipfold.speech.recogniser import EVIDENCE
from lipfold.speech.topology import SILENCE, Search
from lipfold.speech.viterbi import viterbi

# However sure a stream is, it cannot rule a state out. The sound may be sure of another person's words.
LEAST_HEARD, LEAST_SEEN = 1.0, 0.2
SHARPNESS = 0.6  # The weights are in proportion to this power of each stream's fit.
QUARREL, QUARREL_SHARPNESS = 0.5, 8.0  # Below this agreement, one stream is chosen rather than both mixed,
LIPS_LEAD = 0.3  # and if both fit alike it is the lips: the voice may be anyone's.


class Evidence(NamedTuple):
    """What one network makes of a recording."""

    log_likelihoods: Array  # (frames, states)
    log_prior: Array  # (states,)
    features: Array  # (frames, features), NaN where the stream has none

    @classmethod
    def of(cls, network: Network, features: Array) -> "Evidence":
        """Features beyond those that the network takes are passed over."""
        features = features[:, : len(network.mean)]
        return cls(network.log_likelihoods(features), network.log_prior, features)

    @property
    def present(self) -> Array:
        return present(self.features)

    @property
    def posteriors(self) -> Array:
        return np.exp(self.log_likelihoods + self.log_prior)


def fuse(sound: Evidence, lips: Evidence, search: Search, most_lag: int) -> Array:
    """The weighted sum of the log-likelihoods. A frame that only one stream has is left to that one."""
    sound = in_step(sound, lips, most_lag)
    weight = sound_weight(sound, lips, search)
    heard = np.log(np.exp(sound.log_likelihoods) + LEAST_HEARD)
    seen = np.log(np.exp(lips.log_likelihoods) + LEAST_SEEN)
    alone = sound.log_likelihoods + lips.log_likelihoods  # A missing frame's are zero.
    return np.where((sound.present & lips.present)[:, None], weight * heard + (1 - weight) * seen, alone)


def in_step(sound: Evidence, lips: Evidence, most_lag: int) -> Evidence:
    """The sound moved by up to `most_lag` frames to where it best agrees with the lips, as cameras drift."""
    heard, seen = (np.sqrt(one.posteriors[:, SILENCE + 1 :]) * one.present[:, None] for one in (sound, lips))
    lags = sorted(range(-most_lag, most_lag + 1), key=abs)
    shifts = (np.clip(np.arange(len(seen)) + lag, 0, len(seen) - 1) for lag in lags)
    frames = max(shifts, key=lambda frames: float(np.vdot(heard[frames], seen)))
    return Evidence(sound.log_likelihoods[frames], sound.log_prior, sound.features[frames])


def sound_weight(sound: Evidence, lips: Evidence, search: Search) -> float:
    """From 0 to 1."""
    lead = math.log(fit(sound, search) / fit(lips, search))
    quarrel = max(0, QUARREL - agreement(sound, lips))
    return 1 / (1 + math.exp(-SHARPNESS * lead - QUARREL_SHARPNESS * quarrel * (lead - LIPS_LEAD)))


def agreement(sound: Evidence, lips: Evidence) -> float:
    """From 0 to 1: the overlap (Bhattacharyya's) of the two posteriors, where either takes it for speech."""
    heard, seen = sound.posteriors, lips.posteriors
    speech = (1 - np.minimum(heard[:, SILENCE], seen[:, SILENCE])) * (sound.present & lips.present)
    return float(np.sqrt(heard * seen).sum(axis=1) @ speech / (speech.sum() + 1e-6))


def fit(stream: Evidence, search: Search) -> float:
    """The mean posterior, over its words, of the stream's own best sentence: near 0 if it has none."""
    path = viterbi(EVIDENCE * stream.log_likelihoods, search.hmm)
    states = search.hmm.states[path.places] if path else np.full(len(stream.present), SILENCE)
    spoken = np.flatnonzero((states != SILENCE) & stream.present)
    return float(stream.posteriors[spoken, states[spoken]].sum() + 0.01) / (len(spoken) + 1)
