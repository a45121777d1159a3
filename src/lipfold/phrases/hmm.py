"""The reader `hmm`: Bregler and Omohundro's purely visual lipreader, with each phrase as one word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.pca import fit_pca
from lipfold.core.settings import changed
from lipfold.core.warping import resample
from lipfold.phrases.space import normalised
from lipfold.speech.alignment import Alignment
from lipfold.speech.grammar import Grammar
from lipfold.speech.lexicon import whole_words
from lipfold.speech.recogniser import Recogniser
from lipfold.speech.settings import NetworkSettings
from lipfold.speech.topology import Search, Span
from lipfold.speech.training import View, train_recogniser
from lipfold.speech.viterbi import viterbi

N_COMPONENTS = 48
WHITENING = 0.25
FRAMES_A_STATE = 3
FEWEST_STATES = 10  # For each phrase. Longer takes get more.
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
        takes = list(map(normalised, sequences))
        pca = fit_pca(np.concatenate(takes), N_COMPONENTS)
        axes = np.zeros((takes[0].shape[1], N_COMPONENTS), np.float32)
        axes[:, : len(pca.variances)] = pca.axes / pca.variances**WHITENING
        # All takes get one length, so that the network's window covers the same share of each.
        n_frames = FRAMES_A_STATE * max(FEWEST_STATES, sum(map(len, takes)) // len(takes) // FRAMES_A_STATE)
        features = [resample(take @ axes, n_frames) for take in takes]
        words = [str(label) for label in labels]
        alignment = Alignment(
            [[Span(word, 0, n_frames)] for word in words],
            [False] * len(words),
            [n_frames] * len(words),
            whole_words(words),
            frames_a_state=FRAMES_A_STATE,
            tied=False,
        )
        grammar = Grammar.word_loop([word] for word in words)
        return cls(axes, train_recogniser({"video": View(features, network)}, alignment, grammar, seed=seed))

    def scores(self, sequence: Array) -> Array:
        """Each phrase's best path, as a log-likelihood a frame."""
        n_frames = FRAMES_A_STATE * max(self.recogniser.topology.lengths.values())
        features = resample(normalised(sequence) @ self.axes, n_frames)
        likelihoods = self.recogniser.networks["video"].log_likelihoods(features)
        paths = (viterbi(likelihoods, search.hmm) for search in self._searches)
        return np.array([path.score for path in paths if path]) / n_frames

    @cached_property
    def _searches(self) -> list[Search]:
        parts = self.recogniser.lexicon, self.recogniser.topology, self.recogniser.stay
        return [Search(Grammar.sentence([str(label)]), *parts) for label in range(len(parts[0]))]

    def to_arrays(self) -> Arrays:
        return {"axes": self.axes} | nest("recogniser", self.recogniser.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["axes"], Recogniser.from_arrays(unnest("recogniser", arrays)))
