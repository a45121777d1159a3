"""The readers as scikit-learn classifiers, for features of your own."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.phrases.reader import reader_class


class SequenceClassifier(ClassifierMixin, BaseEstimator):
    """Classifies sequences of any length, each (frames, features) or (frames, patches, channels).

    `reader` is "aligned", "rfma", "rfma-printed" or "hmm", and `settings` a dict of that reader's settings.
    """

    def __init__(
        self, reader: str = "aligned", *, settings: dict[str, Any] | None = None, random_state: int | None = 0
    ) -> None:
        self.reader = reader
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Sequence[ArrayLike], y: ArrayLike) -> Self:
        check_consistent_length(X, y)
        sequences = _checked(X)
        self.classes_, labels = np.unique(column_or_1d(y), return_inverse=True)
        self.frame_shape_ = sequences[0].shape[1:]
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.reader_ = reader_class(self.reader).fit(sequences, labels, seed=seed, **self.settings or {})
        return self

    def decision_function(self, X: Sequence[ArrayLike]) -> Array:
        """(sequences, classes), higher is better; with two classes, the second's lead over the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Sequence[ArrayLike]) -> Array:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Sequence[ArrayLike]) -> Array:
        check_is_fitted(self)
        return np.array([self.reader_.scores(sequence) for sequence in _checked(X, self.frame_shape_)])


def _checked(X: Sequence[ArrayLike], frame_shape: tuple[int, ...] | None = None) -> list[Array]:
    if not len(X):
        raise InputError("there are no sequences")
    arrays = [check_array(x, dtype=np.float32, allow_nd=True, input_name=f"X[{i}]") for i, x in enumerate(X)]
    sequences = [array.reshape(len(array), -1, array.shape[-1]) for array in arrays]
    frame_shape = frame_shape or sequences[0].shape[1:]
    for number, sequence in enumerate(sequences):
        if sequence.shape[1:] != frame_shape:
            raise InputError(f"X[{number}] has {sequence.shape[1:]} patches and channels, not {frame_shape}")
    return sequences
