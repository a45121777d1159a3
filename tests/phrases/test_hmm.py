import numpy as np
import pytest

from lipfold import InputError
from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.core.warping import resample
from lipfold.phrases.hmm import HmmReader

SHAPES = np.random.default_rng(0).normal(size=(4, 6, 3))
ORDERS = ([0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2])  # Only their order tells the phrases apart.


def take(label, rng):
    frames = resample(SHAPES[ORDERS[label]], rng.integers(15, 40))
    return frames + rng.normal(0, 0.2, frames.shape).astype(np.float32)


@pytest.fixture(scope="module")
def reader():
    rng, labels = np.random.default_rng(1), np.tile(range(3), 3)
    return HmmReader.fit([take(label, rng) for label in labels], labels)


def test_phrases_are_told_apart_by_their_order_in_time(reader):
    rng, labels = np.random.default_rng(2), [0, 1, 2] * 5
    assert [reader.scores(take(label, rng)).argmax() for label in labels] == labels


@pytest.mark.parametrize("n_frames", [1, 2, 900])
def test_a_stored_reader_gives_the_same_finite_scores_at_any_length(reader, n_frames):
    sequence = resample(take(0, np.random.default_rng(3)), n_frames)
    scores = HmmReader.from_arrays(from_bytes(to_bytes(reader.to_arrays()))).scores(sequence)
    assert np.isfinite(scores).sum() == 3
    assert scores.tolist() == reader.scores(sequence).tolist()


def test_one_still_take_of_one_phrase_is_enough():
    still = np.ones((1, 6, 3), np.float32)
    assert np.isfinite(HmmReader.fit([still], np.array([0])).scores(still)).tolist() == [True]


def test_an_unknown_setting_is_named():
    with pytest.raises(InputError, match="unknown setting 'trees'"):
        HmmReader.fit([SHAPES], np.array([0]), trees=3)
