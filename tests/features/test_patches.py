import numpy as np
import pytest
from skimage.feature import hog, local_binary_pattern

from lipfold.features.edges import change_patches, edge_patches
from lipfold.features.patches import hog_patches, lbp_patches

IMAGES = np.random.default_rng(0).uniform(1, 255, (3, 24, 32)).astype(np.float32)


def cells(size):
    corners = np.mgrid[0 : 32 - size + 1 : size, 0 : 24 - size + 1 : size].T.reshape(-1, 2)
    return np.tile(corners, (len(IMAGES), 1, 1))


@pytest.mark.parametrize("size, bins", [(8, 9), (4, 6), (12, 9)])
def test_hog_is_scikit_images(size, bins):
    ours = hog_patches(IMAGES, cells(size), size, bins)
    theirs = [hog(image, bins, (size, size), (1, 1), "L1").reshape(-1, bins) for image in IMAGES]
    assert np.allclose(ours / ours.sum(axis=2, keepdims=True), theirs, atol=1e-5)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("size", [4, 8])
def test_lbp_is_scikit_images(size):
    for image, corners, ours in zip(IMAGES, cells(size), lbp_patches(IMAGES, cells(size), size), strict=True):
        codes = local_binary_pattern(image.astype(float), 8, 1, "uniform").astype(int)
        theirs = [np.bincount(codes[y : y + size, x : x + size].ravel(), minlength=10) for x, y in corners]
        assert np.allclose(ours * size**2, theirs)


def pooled(maps, centres, reach):
    y, x = np.mgrid[:24, :32]
    tent = np.maximum(1 - np.abs(np.stack([x, y], axis=-1) - centres[:, :, None, None]) / reach, 0).prod(-1)
    return np.einsum("fpyx,fyxc->fpc", tent, maps)


@pytest.mark.parametrize("reach", [1.0, 4.5, 40.0])
def test_edges_and_change_follow_their_formulas_wherever_the_patches_lie(reach):
    centres = np.random.default_rng(1).uniform(-10, 42, (3, 20, 2)).astype(np.float32)
    centres[:, 1::2, 1] = centres[:, ::2, 1]
    tall = np.pad(IMAGES, ((0, 0), (1, 1), (0, 0)), mode="edge")
    gradients = np.zeros(IMAGES.shape, complex)
    gradients[..., 1:-1] = IMAGES[..., 2:] - IMAGES[..., :-2] + 1j * (tall[:, 2:] - tall[:, :-2])[..., 1:-1]
    turns = np.angle(gradients)[..., None] - np.arange(8) * np.pi / 4
    edges = np.abs(gradients)[..., None] * np.maximum(np.cos(turns) - np.cos(np.pi / 4), 0)
    assert np.allclose(edge_patches(IMAGES, centres, reach), pooled(edges, centres, reach), 1e-4, 1e-2)
    steps = np.diff(IMAGES, axis=0)[[0, 0, 1], ..., None] * (1, -1)
    assert np.allclose(
        change_patches(IMAGES, centres, reach), pooled(steps.clip(0), centres, reach), 1e-4, 1e-2
    )
