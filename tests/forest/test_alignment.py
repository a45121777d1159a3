import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from lipfold.core.errors import InputError
from lipfold.forest import align_manifolds
from lipfold.forest.alignment import closest, fit_affine, mapped


def affine_map(rng, n_in, n_out):
    """Sheared and stretched unevenly, but never nearly flat."""
    left, _, right = np.linalg.svd(rng.normal(size=(n_out, n_in)), full_matrices=False)
    return np.column_stack([left * rng.uniform(0.5, 3, len(right)) @ right, rng.normal(0, 10, n_out)])


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 6))
def test_known_correspondence_recovers_the_map(seed, n_in, n_out):
    rng = np.random.default_rng(seed)
    query, matrix = rng.normal(size=(30, n_in)), affine_map(rng, n_in, n_out)
    alignment = align_manifolds(mapped(query, matrix), query, correspondence="known")
    assert np.allclose(alignment.matrix, matrix)
    assert alignment.distance < 1e-4


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(0, 3), st.booleans())
def test_shuffled_points_are_matched_under_any_map_and_unequal_dimensions(seed, rank, extra, swap):
    rng = np.random.default_rng(seed)
    reference = rng.normal(size=(60, rank))
    query, order = mapped(reference, affine_map(rng, rank, rank + extra)), rng.permutation(60)
    reference, query = (query, reference) if swap else (reference, query)
    alignment = align_manifolds(reference, query[order])
    assert np.array_equal(alignment.counterparts, order)
    assert np.allclose(alignment.transform(query), reference, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kept", [200, 180])
def test_noise_and_missing_points_are_borne(seed, kept):
    rng = np.random.default_rng(seed)
    reference, order = rng.normal(size=(200, 3)), rng.permutation(200)[:kept]
    query = mapped(reference, affine_map(rng, 3, 5))[order] + rng.normal(0, 0.02, (kept, 5))
    assert np.mean(align_manifolds(reference, query).counterparts == order) > 0.95


def test_distance_is_equation_9_and_is_large_for_unrelated_patterns():
    reference, query = np.random.default_rng(0).normal(size=(2, 80, 4))
    alignment = align_manifolds(reference, query, correspondence="known")
    gaps = cdist(alignment.transform(query), reference, "chebyshev").min(axis=1)
    assert alignment.distance == pytest.approx(gaps.sum() / np.sqrt(reference.var(axis=0).sum()), rel=1e-4)
    assert align_manifolds(reference, query).distance > 5


def test_steps_take_many_patterns_at_once():
    rng = np.random.default_rng(0)
    references, query = rng.normal(size=(5, 20, 3)), rng.normal(size=(20, 3))
    gaps, indices = closest(references, query[:7])
    for i, reference in enumerate(references):
        assert np.array_equal(indices[i], cdist(query[:7], reference, "chebyshev").argmin(axis=1))
        assert np.allclose(gaps[i], cdist(query[:7], reference, "chebyshev").min(axis=1), atol=1e-6)
        least_squares = np.linalg.lstsq(np.column_stack([query, np.ones(20)]), reference)[0]
        assert np.allclose(fit_affine(references, query)[i], least_squares.T)


@pytest.mark.parametrize("correspondence", ["known", "estimated"])
@pytest.mark.parametrize("n", [1, 2, 9])
def test_constant_patterns_align_exactly(correspondence, n):
    alignment = align_manifolds(np.full((n, 2), 0.1), np.full((n, 3), 0.7), correspondence=correspondence)
    assert np.allclose(alignment.transform(np.full((1, 3), 0.7)), 0.1)
    assert alignment.distance == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("query", "message"),
    [(np.zeros((4, 2)), "not 5 and 4"), (np.zeros(5), "table of points"), (np.full((5, 2), np.nan), "NaN")],
)
def test_bad_patterns_are_named(query, message):
    with pytest.raises(InputError, match=message):
        align_manifolds(np.zeros((5, 2)), query, correspondence="known")
