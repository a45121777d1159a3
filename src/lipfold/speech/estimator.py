"""The hybrid recogniser as a scikit-learn estimator, for any features."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import jiwer
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.core.settings import changed
from lipfold.speech.grammar import Grammar
from lipfold.speech.lexicon import Lexicon, whole_words
from lipfold.speech.network import present
from lipfold.speech.recogniser import best_words
from lipfold.speech.settings import NetworkSettings
from lipfold.speech.topology import Search, Span
from lipfold.speech.training import View, flat_start, train_recogniser
from lipfold.speech.vocabulary import check_sayable, trained_units
from lipfold.speech.words import listed, split_words


class HybridRecogniser(BaseEstimator):
    """An MLP over a window of frames, whose posteriors over priors drive a hidden Markov model.

    `X` is a list of arrays (frames, features), with a row of NaN for a missing frame; `y` holds their
    transcripts. `grammar` is JSGF text; without one, any words may follow each other, by a bigram.
    `lexicon` gives each word's phones, as "B IH N" or a list of such; without one, units are whole words.
    A unit gets a state for every `frames_a_state` frames of its usual duration.
    """

    def __init__(
        self,
        *,
        grammar: str | None = None,
        lexicon: Mapping[str, str | Sequence[str]] | None = None,
        frames_a_state: float = 3.0,
        window: int = 9,
        stride: int = 1,
        hidden: tuple[int, ...] = (256, 256),
        epochs: int = 12,
        dropout: float = 0.15,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.grammar = grammar
        self.lexicon = lexicon
        self.frames_a_state = frames_a_state
        self.window = window
        self.stride = stride
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.random_state = random_state

    def fit(
        self, X: Sequence[Array], y: Sequence[str], spans: Sequence[Sequence[Span] | None] | None = None
    ) -> Self:
        """From a flat start, except where `spans` give each word as (word, first frame, end frame)."""
        sequences, transcripts = _sequences(X), _transcripts(y, len(X))
        if not any(present(sequence).any() for sequence in sequences):
            raise InputError("X has no frame without a NaN")
        if not self.frames_a_state >= 1:
            raise InputError(f"frames_a_state is at least 1, not {self.frames_a_state!r}")
        names = ("window", "stride", "hidden", "epochs", "dropout")
        network = changed(
            NetworkSettings(min_steps=100, mixup=0.0), {name: getattr(self, name) for name in names}
        )
        grammar = Grammar.word_loop(transcripts) if self.grammar is None else Grammar.from_jsgf(self.grammar)
        lexicon = self._lexicon(set(grammar.words).union(*transcripts))
        check_sayable(grammar.words, lexicon, trained_units(transcripts, lexicon))
        known = _known(spans or [None] * len(X), transcripts, sequences)

        view = View(sequences, network)
        alignment = flat_start([view], transcripts, known, lexicon, frames_a_state=self.frames_a_state)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.recogniser_ = train_recogniser({"features": view}, alignment, grammar, seed=seed)
        self.n_features_in_ = sequences[0].shape[1]
        self.words_ = grammar.words
        return self

    def predict(self, X: Sequence[Array]) -> list[str]:
        return [" ".join(word.name for word in words) for words in self.decode(X)]

    def decode(self, X: Sequence[Array]) -> list[list[Span]]:
        """Each sequence's likeliest words, as (name, start, end) in frames."""
        return [best_words(scores, self.recogniser_.search()) for scores in self._log_likelihoods(X)]

    def align(self, X: Sequence[Array], y: Sequence[str]) -> list[list[Span]]:
        """Where each word of the transcripts lies; nothing for a sequence too short for its words."""
        scores, transcripts, fitted = self._log_likelihoods(X), _transcripts(y, len(X)), self.recogniser_
        check_sayable(sorted(set().union(*transcripts)), fitted.lexicon, fitted.topology.lengths)
        searches = (
            Search(Grammar.sentence(words), fitted.lexicon, fitted.topology, fitted.stay)
            for words in transcripts
        )
        return list(map(best_words, scores, searches))

    def score(self, X: Sequence[Array], y: Sequence[str]) -> float:
        """One minus the word error."""
        return 1 - jiwer.wer([" ".join(words) for words in _transcripts(y, len(X))], self.predict(X))

    def _log_likelihoods(self, X: Sequence[Array]) -> list[Array]:
        check_is_fitted(self)
        network = self.recogniser_.networks["features"]
        return [network.log_likelihoods(sequence) for sequence in _sequences(X, self.n_features_in_)]

    def _lexicon(self, words: set[str]) -> Lexicon:
        if self.lexicon is None:
            return whole_words(sorted(words))
        given = {
            " ".join(split_words(word)): [
                tuple(way.split()) for way in ([ways] if isinstance(ways, str) else ways) if way.split()
            ]
            for word, ways in self.lexicon.items()
        }
        if missing := [word for word in words if not given.get(word)]:
            raise InputError(f"the lexicon lacks {listed(missing)}")
        return {word: given[word] for word in sorted(words)}


def _sequences(X: Sequence[Array], width: int | None = None) -> list[Array]:
    sequences = [np.asarray(sequence, np.float32) for sequence in X]
    if not sequences:
        raise InputError("X holds no sequences")
    for index, sequence in enumerate(sequences):
        if sequence.ndim != 2 or not sequence.size or sequence.shape[1] != (width or sequences[0].shape[1]):
            wanted = width or (sequences[0].shape[1] if index else "features")
            raise InputError(f"X[{index}] has the shape {sequence.shape}, not (frames, {wanted})")
        if np.isinf(sequence).any():
            raise InputError(f"X[{index}] holds infinity")
    return sequences


def _transcripts(y: Sequence[str], count: int) -> list[list[str]]:
    transcripts = [split_words(text) if isinstance(text, str) else [] for text in y]
    if len(transcripts) != count:
        raise InputError(f"X has {count} sequences, but y has {len(transcripts)} transcripts")
    if [] in transcripts:
        raise InputError(f"y[{transcripts.index([])}] is not a text with words in it")
    return transcripts


def _known(
    spans: Sequence[Sequence[Any] | None], transcripts: list[list[str]], sequences: list[Array]
) -> list[list[Span] | None]:
    if len(spans) != len(sequences):
        raise InputError(f"X has {len(sequences)} sequences, but there are spans for {len(spans)}")
    known = [
        [Span(name, int(start), int(end)) for name, start, end in words] if words else None for words in spans
    ]
    for index, words in enumerate(known):
        edges = [0, *(edge for word in words or [] for edge in word[1:]), len(sequences[index])]
        if words and ([word.name for word in words] != transcripts[index] or edges != sorted(edges)):
            raise InputError(f"spans[{index}] must hold the transcript's words, in order, within its frames")
    return known
