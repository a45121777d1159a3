import numpy as np
import pytest
from sklearn.decomposition import PCA

from lipfold import InputError
from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.features.eigenlips import LipSpace, eigenlips, fit_lip_space, grey_levels
from lipfold.features.mouth import steady_mouth
from lipfold.manifold.patches import distance


@pytest.fixture(scope="module")
def mouths(talker_take, phrases):
    return [steady_mouth(talker_take(phrase, 1), trim=False) for phrase in phrases]


@pytest.fixture(scope="module")
def space(mouths):
    return fit_lip_space([mouth.images for mouth in mouths])


def test_eigenlips_are_the_principal_components(space, mouths):
    pca = PCA(3, svd_solver="full").fit(np.concatenate([grey_levels(mouth.images) for mouth in mouths]))
    features = eigenlips(space, mouths[0].images, mouths[0].times)
    assert features.shape == (len(mouths[0].times), 10)
    np.testing.assert_allclose(
        abs(features[:, :3]), abs(pca.transform(grey_levels(mouths[0].images))), atol=0.01
    )


def test_deltas_are_central_differences_at_the_new_rate(space, mouths):
    images, times = mouths[0].images, mouths[0].times
    new_times = times[0] + np.arange(4 * len(times) - 3) / 100
    features = eigenlips(space, images, times, new_times, deltas=True, interpolation="snake")
    np.testing.assert_allclose(features[::4, :10], eigenlips(space, images, times), atol=1e-4)
    np.testing.assert_allclose(features[1:-1, 10:], np.gradient(features[:, :10], axis=0)[1:-1], atol=1e-5)


def test_projection_takes_out_what_no_mouth_shows(space, mouths):
    clean, times = mouths[0].images, mouths[0].times
    noisy = (clean + np.random.default_rng(0).normal(0, 25, clean.shape)).clip(0, 255).astype(np.uint8)
    plain, projected = (eigenlips(space, noisy, times, n_features=32, project=p) for p in (False, True))
    assert distance(space.manifold, projected).mean() < distance(space.manifold, plain).mean() / 3


def test_dim_light_gives_the_same_features(space, mouths):
    images, times = mouths[0].images, mouths[0].times
    np.testing.assert_allclose(
        eigenlips(space, images // 2, times), eigenlips(space, images, times), atol=0.3
    )


def test_a_stored_space_gives_the_same_features(space, mouths):
    stored = LipSpace.from_arrays(from_bytes(to_bytes(space.to_arrays())))
    before, after = (eigenlips(s, mouths[1].images, mouths[1].times, project=True) for s in (space, stored))
    np.testing.assert_allclose(after, before, atol=1e-4)


def test_three_mouths_still_give_ten_columns_and_one_mouth_none(mouths):
    images = mouths[0].images[10:19:3]
    assert eigenlips(fit_lip_space([images]), images, np.arange(3.0), project=True).shape == (3, 10)
    with pytest.raises(InputError, match="same in every frame"):
        fit_lip_space([images[:1]])
