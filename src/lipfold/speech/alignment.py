"""Which state each frame of a training clip is in: a flat start, then realignment."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.pca import fit_pca
from lipfold.speech.grammar import Grammar
from lipfold.speech.lexicon import Lexicon
from lipfold.speech.network import present, windows
from lipfold.speech.topology import SILENCE, Search, Span, Topology
from lipfold.speech.viterbi import viterbi

GUIDE_SIZE = 32
ROUNDS = (4, 3, 3)  # Realignments before the units' lengths are estimated again.
SLACK = 2  # Places by which a word may stray from its given times, which are seldom exact.
OUT_OF_TIME = 100.0  # The cost of a frame in a word that the given times put elsewhere.


class Alignment:
    """The units and states of every clip, as far as they are known.

    `words` are each clip's words in frames. Where `fixed` says so, they stay close to those.
    """

    def __init__(
        self,
        words: Sequence[list[Span]],
        fixed: Sequence[bool],
        n_frames: Sequence[int],
        lexicon: Lexicon,
        *,
        frames_a_state: float,
        tied: bool,
    ) -> None:
        self.words, self.fixed, self.n_frames, self.lexicon = words, fixed, n_frames, lexicon
        self.frames_a_state = frames_a_state
        self.units = [
            [unit for word, start, end in clip for unit in share_out(lexicon[word][0], start, end)]
            for clip in words
        ]
        self.topology = Topology({}, tied)
        self.resize()

    def resize(self) -> None:
        """Give each unit places in proportion to its usual duration, and spread its frames over them."""
        durations: dict[str, list[int]] = {}
        for clip in self.units:
            for unit, start, end in clip:
                durations.setdefault(unit, []).append(end - start)
        lengths = {
            unit: max(1, round(float(np.median(frames)) / self.frames_a_state))
            for unit, frames in sorted(durations.items())
        }
        self.topology = Topology({**self.topology.lengths, **lengths}, self.topology.tied)
        self.states = [self.topology.spread(*clip) for clip in zip(self.units, self.n_frames, strict=True)]
        self.stay = np.full(
            self.topology.n_states, np.clip(1 - 1 / self.frames_a_state, 0.1, 0.9), np.float32
        )
        self.searches = [
            Search(Grammar.sentence([word.name for word in clip]), self.lexicon, self.topology, self.stay)
            for clip in self.words
        ]

    def realign(self, scores: Iterable[Array]) -> None:
        """Follow each clip's log-likelihoods (frames, states). One too short for its words stays as it is."""
        visits, frames = np.ones(len(self.stay)), np.full(len(self.stay), 2.0)
        for clip, (search, likelihoods) in enumerate(zip(self.searches, scores, strict=True)):
            path = viterbi(likelihoods - self._costs(clip) if self.fixed[clip] else likelihoods, search.hmm)
            if path is not None:
                self.states[clip] = search.hmm.states[path.places]
                self.units[clip] = search.spans(path, search.units)
                visits += np.bincount(self.states[clip], path.arrivals, len(visits))
                frames += np.bincount(self.states[clip], minlength=len(frames))
        self.stay = np.clip(1 - visits / frames, 0.1, 0.9).astype(np.float32)

    def _costs(self, clip: int) -> Array:
        costs = np.full((self.n_frames[clip], len(self.stay)), OUT_OF_TIME, np.float32)
        costs[:, SILENCE], slack = 0, round(SLACK * self.frames_a_state)
        for word, start, end in self.words[clip]:
            chains = (self.topology.chains.get(unit, []) for way in self.lexicon[word] for unit in way)
            costs[start + slack : max(end - slack, 0), SILENCE] = OUT_OF_TIME
            costs[max(start - slack, 0) : end + slack, [state for chain in chains for state in chain]] = 0
        return costs

    def settle(self, guides: Sequence[Array]) -> None:
        """Realign by Gaussians with one covariance, which is quick and cannot learn the clips by heart."""
        frames = np.concatenate(guides)
        total = (frames.T @ frames).astype(np.float64)
        for index, n_rounds in enumerate(ROUNDS):
            if index:
                self.resize()
            for _ in range(n_rounds):
                states, n_states = np.concatenate(self.states), len(self.stay)
                counts = np.bincount(states, minlength=n_states)[:, None] + 1.0
                sums = np.array([np.bincount(states, column, n_states) for column in frames.T])
                means = sums.reshape(-1, n_states).T / counts
                within = (total - means.T @ (means * counts)) / len(frames) + 0.05 * np.eye(len(total))
                slopes = np.linalg.solve(within, means.T).astype(np.float32)
                intercepts = (-0.5 * (means.T * slopes).sum(axis=0)).astype(np.float32)
                self.realign(guide @ slopes + intercepts for guide in guides)


def share_out(names: Sequence[str], start: int, end: int) -> list[Span]:
    edges = np.linspace(start, end, len(names) + 1).round().astype(int).tolist()
    return [Span(name, *frames) for name, frames in zip(names, pairwise(edges), strict=True)]


def guide_features(sequences: Sequence[Array], stride: int) -> list[Array]:
    """A few white features a frame that tell of its neighbours too; zero where a frame has none."""
    offsets = np.array([-stride, 0, stride])
    step = 1 + sum(map(len, sequences)) // 10_000
    mean = np.nanmean(np.concatenate(sequences)[::step], axis=0)
    stacks = (windows(np.nan_to_num(sequence - mean), offsets) for sequence in sequences)
    pca = fit_pca(np.concatenate([stack[::step] for stack in stacks]), GUIDE_SIZE)
    axes = pca.axes / np.sqrt(pca.variances)
    return [
        windows(np.nan_to_num(sequence - mean), offsets) @ axes * present(sequence)[:, None]
        for sequence in sequences
    ]


def spoken_frames(streams: Sequence[Array]) -> tuple[int, int]:
    """A first guess at where the speech lies: where the features are far from those at the two ends."""
    n_frames = len(streams[0])
    unrest = np.ones(n_frames)
    for features in streams:
        rows = features[present(features)]
        if len(rows):
            edge = 1 + len(rows) // 12
            rest = np.median(np.concatenate([rows[:edge], rows[-edge:]]), axis=0)
            distance = np.linalg.norm(features - rest, axis=1)
            unrest *= np.nan_to_num(distance / (np.nanmean(distance) or 1), nan=1)
    # The stretch in which the unrest most outweighs its usual level.
    low, high = np.percentile(unrest, [10, 90])
    level = low + 0.25 * (high - low)
    gain = np.concatenate([[0], np.cumsum(np.where(unrest >= level, 1.0, -0.7))])
    end = int(np.argmax(gain - np.minimum.accumulate(gain)))
    return int(np.argmin(gain[: end + 1])), end
