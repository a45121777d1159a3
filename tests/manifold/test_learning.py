import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from lipfold.manifold import estimate_dimension, toys
from lipfold.manifold.learning import kmeans, learn_patches
from lipfold.manifold.patches import project
from lipfold.manifold.refinement import error_gradient, reconstruction_error


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_one_patch_is_pca(rng):
    samples = rng.normal(size=(200, 6)) * np.arange(1, 7)
    pca = PCA(2).fit(samples)
    projected = project(learn_patches(samples, n_patches=1, n_dimensions=2), samples)
    np.testing.assert_allclose(projected, pca.inverse_transform(pca.transform(samples)), atol=1e-6)


def test_kmeans_is_as_tight_as_scikit_learns(rng):
    samples = toys.swiss_roll(600, rng)
    groups = kmeans(samples, 12, rng)
    inertia = sum(np.sum((samples[groups == g] - samples[groups == g].mean(axis=0)) ** 2) for g in range(12))
    assert inertia < 1.1 * KMeans(12, random_state=0).fit(samples).inertia_


def test_a_sphere_from_50_samples_has_a_quarter_of_nearest_neighbours_error(rng):
    samples, truth = toys.sphere(50, rng), toys.sphere(500, rng)
    queries = truth * rng.uniform(0.7, 1.3, (500, 1))
    projected = project(learn_patches(samples, n_patches=16, n_dimensions=2), queries)
    nearest = samples[(queries @ samples.T).argmax(axis=1)]
    assert np.sum((projected - truth) ** 2) < np.sum((nearest - truth) ** 2) / 4


@pytest.mark.parametrize(("refinement", "gain"), [({"em_steps": 5}, 0.7), ({"gradient_steps": 10}, 0.5)])
def test_each_refinement_lowers_the_error_on_fresh_samples(rng, refinement, gain):
    samples, fresh = toys.swiss_roll(1000, rng), toys.swiss_roll(1000, rng)
    plain = {"n_patches": 40, "n_dimensions": 2, "em_steps": 0, "gradient_steps": 0}
    before, after = (
        reconstruction_error(learn_patches(samples, **o), fresh) for o in (plain, plain | refinement)
    )
    assert after < gain * before


def test_the_gradient_agrees_with_finite_differences(rng):
    samples = toys.sphere(60, rng)
    patches = learn_patches(samples, n_patches=5, n_dimensions=2, gradient_steps=0)
    patches = patches._replace(widths=patches.widths + 0.3)  # Wide enough that no patch is pruned.
    by_centre, by_basis, by_log_width = error_gradient(patches, samples)
    for name, gradient in {
        "centres": by_centre,
        "bases": by_basis,
        "widths": by_log_width / patches.widths,
    }.items():
        nudge = 1e-6 * rng.normal(size=gradient.shape)
        ahead, behind = (
            reconstruction_error(patches._replace(**{name: getattr(patches, name) + step}), samples)
            for step in (nudge, -nudge)
        )
        assert (ahead - behind) / 2 == pytest.approx(np.sum(gradient * nudge), rel=1e-4)


def test_merging_spends_the_patches_where_the_curve_bends():
    x = np.linspace(-12, 3, 900)
    samples = np.column_stack([x, np.sin(3 * x) * (x > 0)])
    options = {"n_patches": 8, "n_dimensions": 1, "em_steps": 0, "gradient_steps": 0}
    plain, merged = learn_patches(samples, **options), learn_patches(samples, merge_from=60, **options)
    assert len(merged.centres) == 8
    assert np.sum(merged.centres[:, 0] > 0) > np.sum(plain.centres[:, 0] > 0)
    assert reconstruction_error(merged, samples) < reconstruction_error(plain, samples) / 1.5


def test_separate_pieces_can_be_merged_into_one(rng):
    samples = np.concatenate([rng.normal(size=(40, 2)) + 100 * piece for piece in range(3)])
    assert len(learn_patches(samples, n_patches=1, n_dimensions=1, merge_from=9).centres) == 1


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
def test_units_and_origin_do_not_matter(rng, scale, shift):
    samples, queries = toys.sphere(200, rng), 1.2 * toys.sphere(50, rng)
    usual = project(learn_patches(samples, n_patches=12, n_dimensions=2), queries)
    moved = project(
        learn_patches(samples * scale + shift, n_patches=12, n_dimensions=2), queries * scale + shift
    )
    np.testing.assert_allclose((moved - shift) / scale, usual, atol=1e-3)


@pytest.mark.parametrize("n_distinct", [1, 2, 3])
def test_repeated_samples_give_fewer_patches(rng, n_distinct):
    samples = np.repeat(rng.normal(size=(n_distinct, 4)), 10, axis=0)
    patches = learn_patches(samples, n_patches=8, n_dimensions=2)
    assert len(patches.centres) == n_distinct
    np.testing.assert_allclose(project(patches, samples), samples, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "dimension"),
    [(toys.helix, 1), (toys.sphere, 2), (toys.swiss_roll, 2), (lambda n, rng: rng.random((n, 3)), 3)],
)
@pytest.mark.parametrize("n_features", [3, 12])
def test_the_dimension_is_found_through_noise(rng, shape, dimension, n_features):
    turn = np.linalg.qr(rng.normal(size=(n_features, 3)))[0].T
    assert estimate_dimension(shape(1000, rng) @ turn + rng.normal(0, 0.01, (1000, n_features))) == dimension
