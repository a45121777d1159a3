"""From clips' features and transcripts to a recogniser."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from lipfold.core.arrays import Array
from lipfold.core.parallel import Progress, one_blas_thread
from lipfold.media.alignments import TimedWord
from lipfold.speech.alignment import Alignment, guide_features, share_out, spoken_frames
from lipfold.speech.grammar import Grammar
from lipfold.speech.learning import Learner
from lipfold.speech.lexicon import Lexicon
from lipfold.speech.network import Network
from lipfold.speech.recogniser import Recogniser
from lipfold.speech.settings import NetworkSettings
from lipfold.speech.topology import SILENCE, Span

STAGES = 6  # Training stops this often to tell its progress,
REALIGN_AFTER = 2  # and after this stage the networks realign the clips, before they know them by heart.


class View(NamedTuple):
    """What one network sees of the training clips."""

    sequences: Sequence[Array]  # float32 (frames, features) for each clip; a row of NaN where there are none
    settings: NetworkSettings
    vary: Callable[[int], Sequence[Array]] | None = None  # The same clips as they are in a given epoch.
    silences: Sequence[Array] = ()  # More sequences, in which nothing is said.
    aligns: bool = True  # False for a view that only repeats others.


def timed_spans(words: Sequence[TimedWord] | None, clock: Array) -> list[Span] | None:
    """Words in seconds as words in frames, given the middle of each frame."""
    if words is None:
        return None
    return [Span(word, *np.searchsorted(clock, (start, end)).tolist()) for word, start, end in words]


def flat_start(
    views: Sequence[View],
    transcripts: Sequence[Sequence[str]],
    known: Sequence[list[Span] | None],
    lexicon: Lexicon,
    *,
    frames_a_state: float,
    tied: bool = False,
) -> Alignment:
    """Share each clip's speech evenly among its words, unless their frames are `known`, and realign."""
    views = [view for view in views if view.aligns]
    words = [
        spans or share_out(transcript, *spoken_frames([view.sequences[clip] for view in views]))
        for clip, (transcript, spans) in enumerate(zip(transcripts, known, strict=True))
    ]
    n_frames = [len(sequence) for sequence in views[0].sequences]
    alignment = Alignment(
        words, list(map(bool, known)), n_frames, lexicon, frames_a_state=frames_a_state, tied=tied
    )
    guides = [guide_features(view.sequences, max(1, round(frames_a_state))) for view in views]
    alignment.settle([np.hstack(clip) for clip in zip(*guides, strict=True)])
    return alignment


def train_recogniser(
    views: Mapping[str, View],
    alignment: Alignment,
    grammar: Grammar,
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> Recogniser:
    """A network for each view, all with the same states."""
    learners = {
        name: Learner(
            view.sequences, alignment.topology.n_states, view.settings, np.random.default_rng([seed, i])
        )
        for i, (name, view) in enumerate(views.items())
    }

    def learn(stage: int, name: str) -> None:
        view = views[name]
        silent = [np.full(len(sequence), SILENCE) for sequence in view.silences]
        for epoch in np.array_split(range(view.settings.epochs), STAGES)[stage].tolist():
            sequences = view.vary(epoch) if view.vary else view.sequences
            learners[name].epoch([*sequences, *view.silences], [*alignment.states, *silent])

    def scores(clip: int) -> Array:
        aligning = [name for name in views if views[name].aligns]
        return np.mean(
            [learners[name].network.log_likelihoods(views[name].sequences[clip]) for name in aligning], axis=0
        )

    # One network a core is quicker than all cores on each, and gives the same model on any number of them.
    # The learners change in place, so they stay in this process whatever backend joblib has been given.
    with one_blas_thread, ThreadPoolExecutor(min(len(views), cpu_count())) as pool:
        for stage in range(STAGES):
            if stage == REALIGN_AFTER:
                alignment.realign(map(scores, range(len(alignment.states))))
            list(pool.map(partial(learn, stage), views))
            if progress:
                progress("Training", stage + 1, STAGES)
    # Rounded as they are stored, so that saving changes nothing.
    networks = {name: Network.from_arrays(learner.network.to_arrays()) for name, learner in learners.items()}
    return Recogniser(networks, alignment.topology, alignment.stay, alignment.lexicon, grammar)
