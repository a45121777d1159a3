import tracemalloc

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import Isomap, trustworthiness
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lipfold.forest import DensityForest, ForestEmbedding

METHODS = ["geodesic", "affinity", "spectral"]


def corner(n, seed=0):
    flat = np.random.default_rng(seed).uniform((-1, 0), (1, 1.3), (n, 2))
    return np.column_stack([flat[:, 0].clip(0), flat[:, 1], (-flat[:, 0]).clip(0)]), flat


@pytest.mark.parametrize("method", METHODS)
def test_passes_scikit_learn_s_checks(method):
    check_estimator(ForestEmbedding(method=method), on_skip=None)


@pytest.mark.parametrize(("method", "error"), [("geodesic", 0.002), ("affinity", 0.02), ("spectral", 0.08)])
def test_unfolds_the_corner_for_fitted_and_new_points(method, error):
    (rows, flat), (new, new_flat) = corner(1500), corner(200, seed=1)
    embedding = ForestEmbedding(method=method, random_state=0).fit(rows)
    placed = np.vstack([embedding.embedding_, embedding.transform(new)])
    assert procrustes(np.vstack([flat, new_flat]), placed)[2] < error
    assert np.allclose(embedding.transform(rows), embedding.embedding_, atol=1e-4)


def test_is_isomap_when_all_points_are_landmarks_and_neighbours_are_exact():
    rows, _ = corner(250)
    ours = ForestEmbedding(n_steps=0, forest=DensityForest(1, leaf_size=250)).fit_transform(rows)
    assert np.allclose(pdist(ours), pdist(Isomap(n_neighbors=10).fit_transform(rows)), atol=1e-4)


@pytest.mark.parametrize("n", [100, 400])
def test_spectral_is_the_laplacian_eigenmap_of_the_affinity(n):
    embedding = ForestEmbedding(method="spectral", random_state=0).fit(corner(n)[0])
    weights = embedding.forest_.affinity().toarray().astype(float)
    vectors = eigh(weights, np.diag(weights.sum(axis=1)))[1][:, [-2, -3]]
    assert procrustes(vectors, embedding.embedding_)[2] < 1e-6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_blobs", [2, 12])
def test_parts_of_a_disconnected_graph_stay_apart(method, n_blobs):
    rows, blobs = make_blobs(100 * n_blobs, centers=n_blobs, n_features=3, cluster_std=0.05, random_state=0)
    pipeline = make_pipeline(ForestEmbedding(3, method=method, random_state=0), KNeighborsClassifier())
    assert pipeline.fit(rows[::2], blobs[::2]).score(rows[1::2], blobs[1::2]) > 0.95


def test_groups_of_duplicates_keep_their_distances():
    places = np.array([[0.0, 0], [3, 0], [0, 4]])
    placed = ForestEmbedding(random_state=0).fit_transform(places.repeat(50, axis=0))
    assert np.allclose(pdist(placed[::50]), [3, 4, 5], atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [2, 300])
def test_constant_points_sit_at_the_origin(method, n):
    assert np.allclose(ForestEmbedding(method=method).fit_transform(np.ones((n, 4))), np.zeros((n, 2)))


def test_is_as_trustworthy_as_isomap_on_digits():
    rows = load_digits().data[:900]
    ours, theirs = ForestEmbedding(random_state=0), Isomap(n_neighbors=10)
    assert (
        trustworthiness(rows, ours.fit_transform(rows))
        > trustworthiness(rows, theirs.fit_transform(rows)) - 0.02
    )


def test_holds_nothing_n_by_n():
    rows, _ = corner(12_000)
    ForestEmbedding().fit(rows[:100])
    tracemalloc.start()
    ForestEmbedding(n_landmarks=32).fit(rows).transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) ** 2


@pytest.mark.parametrize(
    ("settings", "n", "message"),
    [({"method": "tsne"}, 9, "choose from"), ({"n_landmarks": 2}, 9, "from 3 up"), ({}, 1, "1 sample")],
)
def test_bad_input_is_named(settings, n, message):
    with pytest.raises(ValueError, match=message):
        ForestEmbedding(**settings).fit(corner(n)[0])
