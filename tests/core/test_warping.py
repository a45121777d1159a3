from itertools import product

import numpy as np
import pytest
from dtaidistance import dtw
from hypothesis import given
from hypothesis import strategies as st

from lipfold.core.warping import Sequences, interpolate, resample, warp_distances, warp_path


def every_path(start, end):
    if start == end:
        yield [start]
    for down, across in ((1, 1), (1, 0), (0, 1)):
        step = start[0] + down, start[1] + across
        if step[0] <= end[0] and step[1] <= end[1]:
            yield from ([start, *rest] for rest in every_path(step, end))


def path_cost(costs, path, stall):
    """The first pair counts as a diagonal step."""
    diagonal = np.diff(path, axis=0, prepend=np.subtract(path[:1], 1)).all(axis=1)
    along = costs[tuple(np.transpose(path))]
    return np.where(diagonal, 2 * along, along + stall).sum()


@given(st.integers(1, 4), st.integers(1, 5), st.floats(0, 1), st.integers(0, 1000))
def test_the_distance_and_the_path_are_the_best_of_all_paths(rows, columns, stall, seed):
    costs = np.random.default_rng(seed).random((rows, columns), np.float32)
    best = min(path_cost(costs, path, stall) for path in every_path((0, 0), (rows - 1, columns - 1)))
    assert warp_distances(costs, np.array([0, columns]), stall)[0] == pytest.approx(best / (rows + columns))
    assert path_cost(costs, warp_path(costs, stall), stall) == pytest.approx(best)


def test_the_path_through_a_stretched_copy_is_that_of_dtaidistance():
    first = np.random.default_rng(0).normal(size=12)
    second = np.repeat(first, [1, 3, 1, 1, 2, 1, 4, 1, 1, 2, 1, 1])
    costs = np.abs(first[:, None] - second).astype(np.float32)
    assert list(map(tuple, warp_path(costs, 0.0))) == dtw.warping_path(first, second)


@pytest.mark.parametrize("before, after, swap", list(product((0, 3), (0, 2), (False, True))))
def test_open_ends_leave_out_what_only_one_sequence_has(before, after, swap):
    shared = np.arange(6.0)
    costs = np.abs(shared[:, None] - np.r_[[50] * before, shared, [50] * after]).astype(np.float32)
    costs = np.ascontiguousarray(costs.T) if swap else costs
    distance = warp_distances(costs, np.array([0, costs.shape[1]]), 0.1, 0.5)[0]
    assert distance == pytest.approx(0.5 * (before + after) / sum(costs.shape))
    pairs = warp_path(costs, 0.1, 0.5)
    assert (pairs[:, ::-1] if swap else pairs).tolist() == [[i, i + before] for i in range(6)]


def test_each_block_is_warped_on_its_own():
    rng = np.random.default_rng(0)
    blocks = [rng.random((columns, 5), np.float32) for columns in (7, 1, 4)]
    joined = Sequences.of(blocks)
    alone = [warp_distances(block.T.copy(), np.array([0, len(block)]), 0.2)[0] for block in blocks]
    assert warp_distances(joined.frames.T.copy(), joined.bounds, 0.2).tolist() == alone


def test_interpolation_is_numpys():
    rng = np.random.default_rng(0)
    times, values, new_times = np.cumsum(rng.random(9)), rng.random((9, 3)), np.linspace(-1, 7, 30)
    expected = np.column_stack([np.interp(new_times, times, column) for column in values.T])
    assert np.allclose(interpolate(times, values, new_times), expected, atol=1e-6)
    assert resample(np.array([[0], [4]]), 5).ravel().tolist() == [0, 1, 2, 3, 4]
