import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipfold.forest import nodes


def gain(points, right, weights):
    sample = np.ascontiguousarray(points - points[0], np.float32)
    work = np.zeros((4, max(sample.shape)), np.float32)
    work[nodes.SQUARES, : len(sample)] = (sample**2).sum(axis=1)
    work[nodes.SIDES, : len(sample)] = right
    return nodes.split_gain(sample, len(sample), weights, work)


def split(seed, width, size=24):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(size, width)), rng.permutation(size) < rng.integers(8, size - 8)


def spread(points, right, measure):
    children = points[right], points[~right]
    return -sum(
        len(c) / len(points) * np.log(measure(np.atleast_2d(np.cov(c.T, bias=True)))) for c in children
    )


@given(st.integers(0, 1000), st.integers(1, 70))
def test_trace_scatter_and_both_are_equations_2_3_and_5(seed, width):
    points, right = split(seed, width)
    a, b = points[right], points[~right]
    trace = spread(points, right, np.trace)
    scatter = np.abs(a.mean(0) - b.mean(0)).max() / (
        np.abs(a - a.mean(0)).max() + np.abs(b - b.mean(0)).max()
    )
    assert gain(points, right, (1.0, 0.0, 0.0)) == pytest.approx(trace, abs=1e-3)
    assert gain(points, right, (0.0, 1.0, 0.0)) == pytest.approx(scatter, abs=1e-4)
    assert gain(points, right, (1.0, 50.0, 0.0)) == pytest.approx(trace + 50 * scatter, abs=1e-2)


@given(st.integers(0, 1000), st.integers(1, 5))
def test_determinant_is_equation_1(seed, width):
    points, right = split(seed, width)
    assert gain(points, right, (0.0, 0.0, 1.0)) == pytest.approx(
        spread(points, right, np.linalg.det), abs=1e-3
    )


@pytest.mark.parametrize("mixing", [np.eye(40), np.array([[1.0, 0, 1], [0, 1, 1]])], ids=["wide", "flat"])
def test_only_the_determinant_fails_on_rank_deficient_children(mixing):
    points, right = split(0, len(mixing))
    assert gain(points @ mixing, right, (0.0, 0.0, 1.0)) == np.inf
    assert np.isfinite(gain(points @ mixing, right, (1.0, 50.0, 0.0)))


def test_children_of_identical_points_have_a_finite_gain():
    points = np.repeat([[0.0, 1], [2, 5]], 3, axis=0)
    assert np.isfinite(gain(points, np.arange(6) >= 3, (1.0, 50.0, 0.0)))
