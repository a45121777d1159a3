"""Teaching a network each frame's state, by back-propagation of the cross-entropy."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel
from lipfold.speech.network import Network, forward, log_softmax, present
from lipfold.speech.settings import NetworkSettings
from lipfold.speech.topology import SILENCE

SILENCE_SHARE = 0.3  # Silence is plentiful and easy, so its frames are drawn less often.
WARM_UP = 0.05


class Learner:
    """A network in training, by AdamW with a learning rate that falls to zero over `settings.epochs`."""

    def __init__(
        self, sequences: Sequence[Array], n_states: int, settings: NetworkSettings, rng: np.random.Generator
    ) -> None:
        self.settings, self.rng = settings, rng
        frames = np.concatenate(sequences)
        frames = frames[present(frames)]
        spread = frames.std(axis=0)
        if settings.keep_scales:
            spread[:] = np.sqrt(np.mean(spread**2))
        offsets = (np.arange(settings.window) - settings.window // 2) * settings.stride
        sizes = [len(offsets) * frames.shape[1], *settings.hidden, n_states]
        layers = [
            rng.standard_normal((inputs + 1, outputs), np.float32) * np.float32(inputs**-0.5)
            for inputs, outputs in pairwise(sizes)
        ]
        self.counts = np.ones(n_states)
        self.network = Network(
            offsets,
            frames.mean(axis=0),
            np.where(spread > 0, spread, 1),
            layers,
            np.zeros(n_states, np.float32),
        )
        self.gradients = [np.zeros_like(layer) for layer in layers]
        self.moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
        self.steps_an_epoch = max(
            math.ceil(settings.share * len(frames) / settings.batch), settings.min_steps
        )
        self.step = 0

    def epoch(self, sequences: Sequence[Array], states: Sequence[Array]) -> None:
        """Learn from (frames, features) for each clip, with each frame's state."""
        settings, rng = self.settings, self.rng
        targets = np.concatenate(states)
        odds = np.where(targets == SILENCE, SILENCE_SHARE, 1.0) * np.concatenate(
            list(map(present, sequences))
        )
        frames = np.concatenate(list(map(self.network.standardise, sequences)))
        lengths = [len(sequence) for sequence in sequences]
        last = np.repeat(np.cumsum(lengths) - 1, lengths)
        first = last - np.repeat(lengths, lengths) + 1

        # Evenly spaced draws cover the frames better than independent ones.
        n_draws = self.steps_an_epoch * settings.batch
        marks = (np.arange(n_draws) + rng.random(n_draws)) * (odds.sum() / n_draws)
        drawn = np.minimum(np.searchsorted(np.cumsum(odds), marks), len(odds) - 1)
        counts = np.bincount(targets, odds, len(self.counts)) + 0.5
        self.network.log_prior[:] = np.log(counts / counts.sum())
        for centres in rng.permutation(drawn).reshape(-1, settings.batch):
            tempo = np.exp(rng.uniform(-settings.tempo, settings.tempo, (settings.batch, 1)))
            neighbours = centres[:, None] + np.rint(self.network.offsets * tempo).astype(int)
            inputs = frames[np.clip(neighbours, first[centres, None], last[centres, None])]
            self._learn(inputs, targets[centres])

    def _learn(self, inputs: Array, targets: Array) -> None:
        """One step on (batch, window, features)."""
        settings, layers, size = self.settings, self.network.layers, len(inputs)
        if settings.input_dropout:
            inputs *= self._mask((size, 1, inputs.shape[2]), settings.input_dropout)
        if settings.frame_dropout:
            inputs *= self._mask((size, inputs.shape[1], 1), settings.frame_dropout)
        inputs = inputs.reshape(size, -1)
        # Mixup: each example is blended with another, and so is its target.
        other = self.rng.uniform(0, settings.mixup, size).astype(np.float32)
        if settings.mixup:
            inputs += other[:, None] * (inputs[::-1] - inputs)
        masks = [self._mask((size, width), settings.dropout) for width in settings.hidden]
        activations = forward(layers, inputs, masks)
        errors = np.exp(log_softmax(activations.pop()))
        errors[np.arange(size), targets] -= 1 - other
        errors[np.arange(size), targets[::-1]] -= other
        backward(layers, activations, masks, errors, self.gradients)

        self.step += 1
        done = self.step / (settings.epochs * self.steps_an_epoch + 1)
        rate = settings.learning_rate * min(done / WARM_UP, 1 - done)
        for layer, gradient, moments in zip(layers, self.gradients, self.moments, strict=True):
            _adam(layer.ravel(), gradient.ravel(), moments[0], moments[1], rate, settings.decay, self.step)

    def _mask(self, shape: tuple[int, ...], dropout: float) -> Array:
        kept = self.rng.integers(256, size=shape, dtype=np.uint8) >= round(256 * dropout)
        return kept * np.float32(1 / (1 - dropout))


def backward(
    layers: Sequence[Array],
    activations: Sequence[Array],
    masks: Sequence[Array],
    errors: Array,
    gradients: Sequence[Array],
) -> None:
    """Fill `gradients`, given each layer's input and the loss's gradient at the logits."""
    for index in reversed(range(len(layers))):
        np.matmul(activations[index].T, errors, out=gradients[index][:-1])
        gradients[index][-1] = errors.sum(axis=0)
        if index:
            errors = errors @ layers[index][:-1].T
            errors *= masks[index - 1]
            errors *= activations[index] > 0


@kernel
def _adam(
    weights: Array, gradient: Array, mean: Array, square: Array, rate: float, decay: float, step: int
) -> None:
    stride = np.float32(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    keep = np.float32(1 - rate * decay)
    tiny = np.float32(1e-12)  # Keeps the moments of idle units from turning denormal.
    for i in range(len(weights)):
        mean[i] += np.float32(0.1) * (gradient[i] + tiny - mean[i])
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] + tiny - square[i])
        weights[i] = weights[i] * keep - stride * mean[i] / np.sqrt(square[i] + tiny)
