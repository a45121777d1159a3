"""The reader `hmm`: Bregler and Omohundro's purely visual lipreader, with each phrase as one word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.pca import fit_pca
from lipfold.core.warping import resample
from lipfold.speech.alignment import Alignment
from lipfold.speech.grammar import Grammar
from lipfold.speech.lexicon import whole_words
from lipfold.speech.recogniser import Recogniser
from lipfold.speech.settings import NetworkSettings, changed
from lipfold.speech.topology import Search, Span
from lipfold.speech.training import View, train_recogniser
from lipfold.speech.viterbi import viterbi

N_COMPONENTS = 48
FRAMES_A_STATE = 2.5
WHITE = 0.25
FIXED = 0
NETWORK = NetworkSettings(
    window=5, stride=2, hidden=(128,), epochs=12, share=2.0, batch=64, learning_rate=5e-3, decay=0.5,
    dropout=0.1, input_dropout=0.2, frame_dropout=0.1, mixup=0.4, tempo=0.4, keep_scales=True,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class HmmReader:
    axes: Array  # (patches * channels, components)
    recogniser: Recogniser  # Its words are the labels' numbers.

    @classmethod
    def fit(cls, sequences: Sequence[Array], labels: Array, *, seed: int = 0, **settings: Any) -> Self:
        """`settings` are those of `NetworkSettings`."""
        network = changed(NETWORK, settings)
        rows = [_centred(sequence) for sequence in sequences]
        pca = fit_pca(np.concatenate(rows), N_COMPONENTS)
        axes = np.zeros((rows[0].shape[1], N_COMPONENTS), np.float32)
        axes[:, : len(pca.variances)] = pca.axes / pca.variances**WHITE
        features = [resample(frames @ axes, FIXED) if FIXED else frames @ axes for frames in rows]
        words = [str(label) for label in labels]
        spans = [[Span(word, 0, len(frames))] for word, frames in zip(words, features, strict=True)]
        alignment = Alignment(
            spans,
            [False] * len(words),
            list(map(len, features)),
            whole_words(words),
            frames_a_state=FRAMES_A_STATE,
            tied=False,
        )
        grammar = Grammar.word_loop([word] for word in words)
        return cls(axes, train_recogniser({"video": View(features, network)}, alignment, grammar, seed=seed))

    def scores(self, sequence: Array) -> Array:
        """Each phrase's best path, as a log-likelihood a frame."""
        features = _centred(sequence) @ self.axes
        if FIXED:
            features = resample(features, FIXED)
        likelihoods = self.recogniser.networks["video"].log_likelihoods(features)
        # Stretched, if need be, until the longest phrase fits.
        likelihoods = resample(likelihoods, max(len(features), *self.recogniser.topology.lengths.values()))
        paths = (viterbi(likelihoods, search.hmm) for search in self._searches)
        return np.array([path.score for path in paths if path]) / len(likelihoods)

    @cached_property
    def _searches(self) -> list[Search]:
        parts = self.recogniser.lexicon, self.recogniser.topology, self.recogniser.stay
        return [Search(Grammar.sentence([str(label)]), *parts) for label in range(len(parts[0]))]

    def to_arrays(self) -> Arrays:
        return {"axes": self.axes} | nest("recogniser", self.recogniser.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["axes"], Recogniser.from_arrays(unnest("recogniser", arrays)))


def _centred(sequence: Array) -> Array:
    return (sequence - sequence.mean(axis=0)).reshape(len(sequence), -1)
