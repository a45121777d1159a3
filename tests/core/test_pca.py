import numpy as np
import pytest
from sklearn.decomposition import PCA

from lipfold.core.pca import fit_pca


@pytest.mark.parametrize("shape", [(300, 20), (30, 400), (500, 300)], ids=["narrow", "short", "large"])
def test_components_are_scikit_learns(shape):
    rng = np.random.default_rng(0)
    rows = 3 + rng.normal(size=shape) * 0.7 ** np.arange(shape[1])
    ours, theirs = fit_pca(rows, 5), PCA(5, svd_solver="full").fit(rows)
    assert np.allclose(ours.variances, theirs.explained_variance_)
    assert np.allclose(np.abs(theirs.components_ @ ours.axes), np.eye(5), atol=1e-5)
    assert np.allclose(ours.restore(ours.project(rows)), theirs.inverse_transform(theirs.transform(rows)))


@pytest.mark.parametrize("rank", [0, 1, 3])
def test_there_are_no_more_components_than_the_rank(rank):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(200, rank)) @ rng.normal(size=(rank, 150))).astype(np.float32)
    assert fit_pca(rows, 10).axes.shape == (150, rank)
