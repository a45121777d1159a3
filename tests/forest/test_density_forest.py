import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lipfold.forest import DensityForest


@pytest.fixture(scope="module")
def digits():
    return load_digits().data


def cloud(n, width=3, rank=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, rank)) @ np.random.default_rng(9).normal(size=(rank, width))


def recall(forest, rows, probes=300):
    true = cdist(rows[:probes], rows).argsort(axis=1)[:, 1:11]
    return np.mean(np.take_along_axis(forest.affinity()[:probes].toarray(), true, axis=1) > 0)


def test_passes_scikit_learn_s_checks():
    check_estimator(DensityForest(), on_skip=None)


def test_works_in_a_pipeline(digits):
    labels = load_digits().target
    pipeline = make_pipeline(DensityForest(30, random_state=0), RidgeClassifier())
    assert pipeline.fit(digits[::2], labels[::2]).score(digits[1::2], labels[1::2]) > 0.93


@pytest.mark.parametrize("n", [300, 4500])
def test_affinity_is_the_share_of_trees_with_a_common_leaf(n):
    rows, new = cloud(n), cloud(40, seed=1)
    forest = DensityForest(5, n_jobs=2, random_state=0).fit(rows)

    def shares(a, b):
        return (forest.apply(a)[:, None] == forest.apply(b)).mean(axis=2)

    assert np.allclose(forest.affinity(rows)[-200:].toarray(), shares(rows[-200:], rows))
    assert np.allclose(forest.affinity(new).toarray(), shares(new, new))
    assert np.allclose(forest.affinity(new, rows).toarray(), shares(new, rows))
    assert (forest.affinity() != forest.affinity(rows).T).nnz == 0


def test_the_defaults_find_neighbours_sparsely_with_as_many_trees_as_it_takes(digits):
    counts = []
    for rows in (cloud(5000), digits, cloud(5000, 300, rank=16)):
        forest = DensityForest(random_state=0).fit(rows)
        assert recall(forest, rows) >= 0.9
        assert forest.affinity().nnz <= 350 * len(rows)
        counts.append(forest.n_trees_)
    assert counts[0] < counts[2] / 2


def test_data_without_structure_stays_sparse():
    rows = np.random.default_rng(0).normal(size=(5000, 60))
    assert 300 < DensityForest(random_state=0).fit(rows).affinity().nnz / len(rows) <= 350


def test_kneighbors_are_the_nearest_leaf_mates_by_true_distance(digits):
    rows, new = digits[:1500], digits[1500:]
    forest = DensityForest(random_state=0).fit(rows)
    distances, indices = forest.kneighbors(new, 5)
    true = cdist(new, rows)
    assert np.allclose(distances, np.take_along_axis(true, indices, axis=1))
    assert np.allclose(
        distances, np.sort(np.where(forest.affinity(new, rows).toarray(), true, np.inf))[:, :5]
    )
    own = forest.kneighbors(return_distance=False)
    assert own.shape == (1500, 10)
    assert np.all(own != np.arange(1500)[:, None])


@pytest.mark.parametrize(("n", "k", "least"), [(3000, 20, 0.95), (3000, 100, 0.95), (200, 150, 1)])
def test_more_neighbours_than_the_leaves_hold_are_found(n, k, least):
    rows = cloud(n)
    found = DensityForest(random_state=0).fit(rows).kneighbors(rows[:200], k)[0]
    assert np.mean(found <= np.sort(cdist(rows[:200], rows))[:, [k - 1]] + 1e-9) >= least


def test_a_point_with_too_few_leaf_mates_still_gets_its_neighbours():
    rows = cloud(500)
    distances, indices = DensityForest(1, leaf_size=4, random_state=0).fit(rows).kneighbors()
    assert all(len(set(row)) == 10 for row in indices)
    assert np.allclose(distances, np.take_along_axis(cdist(rows, rows), indices, axis=1))


@pytest.mark.parametrize("width", [3, 100])
@pytest.mark.parametrize(("unit", "offset", "dtype"), [(1, 1e10, "f8"), (1e-200, 0, "f8"), (1e30, 0, "f4")])
def test_offset_and_unit_do_not_matter(width, unit, offset, dtype):
    rows = cloud(600, width)
    distances, _ = (
        DensityForest(30, random_state=0).fit((rows * unit + offset).astype(dtype)).kneighbors(None, 1)
    )
    assert np.allclose(distances[:, 0] / unit, np.sort(cdist(rows, rows))[:, 1], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("width", [3, 100])
def test_a_wild_outlier_does_not_spoil_the_rest(width):
    rows = cloud(250, width)
    rows[-1] = 1e12
    forest = DensityForest(random_state=0).fit(rows)
    assert recall(forest, rows, 200) > 0.9
    assert forest.affinity().nnz < 0.5 * 250**2


@pytest.mark.parametrize("width", [1, 100])
@pytest.mark.parametrize("n", [1, 2, 50])
def test_constant_points_are_all_alike(n, width):
    forest = DensityForest().fit(np.full((n, width), 7.0))
    assert np.array_equal(forest.affinity().toarray(), np.ones((n, n)))
    assert forest.kneighbors(np.full((1, width), 8.0), 1)[0] == pytest.approx(np.sqrt(width))


def test_duplicates_are_each_other_s_neighbours():
    rows = np.repeat(cloud(20), 40, axis=0)
    forest = DensityForest(random_state=0).fit(rows)
    distances, indices = forest.kneighbors()
    assert not distances.any()
    assert np.all(indices != np.arange(800)[:, None])
    assert np.all(forest.affinity()[:40, :40].toarray() == 1)


@pytest.mark.parametrize("test", ["oblique", "feature"])
def test_a_few_points_among_very_many_duplicates_find_each_other(test):
    rows = np.vstack([np.zeros((30_000, 3)), 5 + cloud(60)])
    forest = DensityForest(test=test, random_state=0).fit(rows)
    assert np.mean(forest.kneighbors(rows[-60:], 3)[1] >= 30_000) > 0.95
    with pytest.raises(ValueError, match="remove duplicated rows"):
        forest.affinity()


@pytest.mark.parametrize("width", [3, 100])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_and_infinity_are_refused_wherever_they_are(width, value):
    rows = cloud(2000, width)
    forest = DensityForest(3).fit(rows)
    spoilt = rows.copy()
    spoilt[-1, -1] = value
    for method in (forest.apply, forest.affinity, forest.kneighbors, DensityForest().fit):
        for bad in (spoilt, spoilt[-9:]):
            with pytest.raises(ValueError, match="NaN, infinity"):
                method(bad)


def test_wrong_width_and_too_many_neighbours_are_refused():
    forest = DensityForest().fit(cloud(10))
    for method in (forest.apply, forest.affinity, forest.kneighbors, forest.forest_.apply):
        with pytest.raises(ValueError, match="2 features"):
            method(np.zeros((4, 2)))
    with pytest.raises(ValueError, match="too many for 10"):
        forest.kneighbors()
