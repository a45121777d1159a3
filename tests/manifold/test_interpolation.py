import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipfold import InputError
from lipfold.manifold import toys
from lipfold.manifold.interpolation import METHODS, interpolate, retime
from lipfold.manifold.learning import learn_patches


def on_circle(angles):
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


@pytest.fixture(scope="module")
def circle():
    return learn_patches(on_circle(np.linspace(0, 2 * np.pi, 300)), n_patches=24, n_dimensions=1)


@pytest.mark.parametrize("method", METHODS)
def test_a_path_follows_the_arc(circle, method):
    arcs = on_circle(np.linspace([0.0, 3.0], [1.2, 1.8], 9, axis=1))
    path = interpolate(circle, arcs[:, 0], arcs[:, -1], 9, method=method)
    np.testing.assert_allclose(path, arcs, atol=0.04)  # The chord is 0.17 away.
    np.testing.assert_array_equal(path[:, [0, -1]], arcs[:, [0, -1]])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_points", [2, 3])
def test_a_path_to_the_same_point_stays_there(circle, method, n_points):
    point = on_circle(np.array([1.0]))
    np.testing.assert_allclose(
        interpolate(circle, point, point, n_points, method=method)[0] - point, 0, atol=0.01
    )


def test_a_bar_turns_where_linear_interpolation_shows_a_cross():
    patches = learn_patches(toys.bars(np.arange(180.0)), n_patches=24, n_dimensions=1)
    truth = toys.bars(np.linspace([10, 77], [55, 122], 7, axis=1))
    linear = np.linspace(truth[:, 0], truth[:, -1], 7, axis=1)
    path = interpolate(patches, truth[:, 0], truth[:, -1], 7)
    assert np.sum((path - truth) ** 2) < 0.1 * np.sum((linear - truth) ** 2)


@given(st.integers(1, 8), st.integers(0, 99), st.sampled_from(list(METHODS)))
def test_retiming_returns_given_frames_and_holds_the_ends(circle, n_frames, seed, method):
    rng = np.random.default_rng(seed)
    times, values = np.cumsum(rng.uniform(0.01, 1, n_frames)), rng.normal(size=(n_frames, 2))
    retimed = retime(times, values, np.array([-1, *times, 99]), manifold=circle, method=method)
    np.testing.assert_allclose(retimed, [values[0], *values, values[-1]], atol=1e-5)


def test_retiming_is_linear_without_a_manifold_and_curved_with_one(circle):
    times, new_times = np.array([0.0, 0.9, 2.0, 2.5]), np.random.default_rng(0).uniform(0, 2.5, 40)
    values = on_circle(times)
    linear = np.transpose([np.interp(new_times, times, column) for column in values.T])
    np.testing.assert_allclose(retime(times, values, new_times), linear, atol=1e-6)
    np.testing.assert_allclose(
        retime(times, values, new_times, manifold=circle), on_circle(new_times), atol=0.02
    )


def test_an_unknown_method_lists_the_choices(circle):
    with pytest.raises(InputError, match="free-fall, walk, snake"):
        interpolate(circle, np.zeros((1, 2)), np.ones((1, 2)), 5, method="crawl")
