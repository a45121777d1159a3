"""The multilayer perceptron that gives each state's chance from a window of frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.warping import interpolate


class Network(NamedTuple):
    offsets: Array  # (window,) frames from the one in question
    mean: Array  # (features,)
    scale: Array  # (features,)
    layers: Sequence[Array]  # Each (inputs + 1, outputs): the last row is the bias.
    log_prior: Array  # (states,)

    def log_posteriors(self, features: Array) -> Array:
        """(frames, states) from (frames, features). A missing frame, a row of NaN, gets the prior."""
        result = log_softmax(forward(self.layers, windows(self.standardise(features), self.offsets))[-1])
        result[~present(features)] = self.log_prior
        return result

    def log_likelihoods(self, features: Array) -> Array:
        """Posteriors divided by priors: by Bayes' rule, each state's likelihood up to a factor."""
        return self.log_posteriors(features) - self.log_prior

    def standardise(self, features: Array) -> Array:
        """Frames without features take them from the nearest that have some."""
        known = np.flatnonzero(present(features))
        if not len(known):
            return np.zeros(features.shape, np.float32)
        if len(known) < len(features):
            features = interpolate(known, features[known], np.arange(len(features)))
        return (features - self.mean) / self.scale

    def to_arrays(self) -> Arrays:
        layers = {f"layer{index}": layer.astype(np.float16) for index, layer in enumerate(self.layers)}
        return {name: value for name, value in self._asdict().items() if name != "layers"} | layers

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Network":
        depth = sum(name.startswith("layer") for name in arrays)
        layers = [arrays[f"layer{index}"].astype(np.float32) for index in range(depth)]
        return cls(arrays["offsets"], arrays["mean"], arrays["scale"], layers, arrays["log_prior"])


def present(features: Array) -> Array:
    """Which frames have features."""
    return np.asarray(~np.isnan(features).any(axis=1))


def windows(features: Array, offsets: Array) -> Array:
    """Each frame's neighbours side by side, the first and last frame standing in for those beyond."""
    neighbours = np.clip(np.arange(len(features))[:, None] + offsets, 0, len(features) - 1)
    return features[neighbours].reshape(len(features), -1)


def forward(layers: Sequence[Array], inputs: Array, masks: Sequence[Array] = ()) -> list[Array]:
    """The inputs, each rectified hidden layer times its mask if there are masks, and last the logits."""
    activations = [inputs]
    for index, layer in enumerate(layers):
        output = activations[-1] @ layer[:-1]
        output += layer[-1]
        if index < len(layers) - 1:
            np.maximum(output, 0, out=output)
            if masks:
                output *= masks[index]
        activations.append(output)
    return activations


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    # The floor keeps clear of denormal numbers, which are very slow.
    np.maximum(shifted, -40, out=shifted)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
