"""Weighing sound against lips by how reliable each looks in the clip at hand."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.speech.network import Network, present
from lipfold.speech.recogniser import EVIDENCE
from lipfold.speech.topology import SILENCE, Search
from lipfold.speech.viterbi import viterbi

LEAST_LIKELIHOOD = 0.02  # However sure a stream is, it cannot rule a state out.
EVEN_ODDS, SLOPE, QUARREL_SLOPE = 0.3, 1.0, 4.0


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


def fuse(sound: Evidence, lips: Evidence, search: Search) -> Array:
    """The weighted sum of the log-likelihoods. A frame that only one stream has is left to that one."""
    weight = sound_weight(sound, lips, search)
    weights = np.where(sound.present & lips.present, weight, sound.present).astype(np.float32)[:, None]
    heard, seen = (np.log(np.exp(stream.log_likelihoods) + LEAST_LIKELIHOOD) for stream in (sound, lips))
    return weights * heard + (1 - weights) * seen


def sound_weight(sound: Evidence, lips: Evidence, search: Search) -> float:
    """From 0 to 1. The more the streams disagree, the more of it goes to the one that fits the grammar."""
    lead = np.log(fit(sound, search) / fit(lips, search)) - EVEN_ODDS
    return float(1 / (1 + np.exp(-lead * (SLOPE + QUARREL_SLOPE * (1 - agreement(sound, lips))))))


def fit(stream: Evidence, search: Search) -> float:
    """The mean posterior, over its words, of the stream's own best sentence: near 0 if it has none."""
    path = viterbi(EVIDENCE * stream.log_likelihoods, search.hmm)
    states = search.hmm.states[path.places] if path else np.full(len(stream.present), SILENCE)
    spoken = np.flatnonzero((states != SILENCE) & stream.present)
    return float(stream.posteriors[spoken, states[spoken]].sum() + 0.01) / (len(spoken) + 1)


def agreement(sound: Evidence, lips: Evidence) -> float:
    """From 0 to 1: the overlap (Bhattacharyya's) of the two posteriors, where either takes it for speech."""
    heard, seen = sound.posteriors, lips.posteriors
    speech = (1 - np.minimum(heard[:, SILENCE], seen[:, SILENCE])) * (sound.present & lips.present)
    return float(np.sqrt(heard * seen).sum(axis=1) @ speech / (speech.sum() + 1e-6))
