import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipfold.manifold import toys
from lipfold.manifold.learning import learn_patches
from lipfold.manifold.patches import Patches, complete, distance, project


def blend_by_hand(patches, point):
    squared = np.array([np.sum((point - centre) ** 2) for centre in patches.centres])
    gaussians = np.exp(-(squared - squared.min()) / (2 * patches.widths**2))
    own = [c + basis.T @ basis @ (point - c) for c, basis in zip(patches.centres, patches.bases, strict=True)]
    return np.average(own, axis=0, weights=gaussians)


@pytest.fixture(scope="module")
def globe():
    return learn_patches(toys.sphere(1000, np.random.default_rng(0)), n_patches=80, n_dimensions=2)


@given(
    st.integers(1, 9), st.integers(1, 5), st.integers(0, 3), st.sampled_from([1, 7, 300]), st.integers(0, 99)
)
def test_projection_is_the_blend_of_the_patches(n_patches, n_dimensions, extra, n_points, seed):
    rng, n_features = np.random.default_rng(seed), n_dimensions + extra
    bases = np.linalg.qr(rng.normal(size=(n_patches, n_features, n_dimensions)))[0].mT.copy()
    centres, widths = rng.normal(size=(n_patches, n_features)), rng.uniform(0.2, 2, n_patches)
    patches = Patches(centres, bases, np.ones((n_patches, n_dimensions)), widths)
    points = rng.normal(size=(n_points, n_features))
    expected = [blend_by_hand(patches, point) for point in points[-10:]]
    np.testing.assert_allclose(project(patches, points)[-10:], expected, atol=2e-3)


def test_a_point_projects_alike_alone_and_in_a_batch(globe):
    points = np.random.default_rng(1).normal(size=(600, 3))
    alone = [project(globe, point) for point in points]
    np.testing.assert_allclose(project(globe, points), alone, atol=1e-12)


def test_a_far_point_falls_on_the_near_side(globe):
    directions = toys.sphere(200, np.random.default_rng(1))
    assert np.sum(project(globe, 5 * directions) * directions, axis=1).min() > 0.9
    assert np.isfinite(project(globe, 1e9 * directions)).all()


def test_distance_is_the_height_above_the_sphere(globe):
    heights = np.linspace(-0.3, 0.3, 100)
    points = toys.sphere(100, np.random.default_rng(1)) * (1 + heights[:, None])
    np.testing.assert_allclose(distance(globe, points), np.abs(heights), atol=0.05)


def test_completion_picks_one_side_of_the_sphere_and_keeps_what_is_known(globe):
    truth = toys.sphere(300, np.random.default_rng(1))
    missing = np.abs(truth) == np.abs(truth).max(axis=1, keepdims=True)
    completed = complete(globe, np.where(missing, np.nan, truth))
    np.testing.assert_array_equal(completed[~missing], truth[~missing])
    np.testing.assert_allclose(np.abs(completed[missing]), np.abs(truth[missing]), atol=0.05)


def test_completion_from_nothing_is_a_point_of_the_manifold(globe):
    assert np.linalg.norm(complete(globe, np.full((1, 3), np.nan))) == pytest.approx(1, abs=0.05)
