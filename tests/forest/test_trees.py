import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.core.errors import InputError
from lipfold.forest.trees import CRITERIA, TESTS, Forest, ForestSettings, grow_forest


def noise(n, width, seed=0):
    return np.random.default_rng(seed).standard_normal((n, width), dtype=np.float32)


def walk(forest, row, node):
    point = (row.astype(float) - forest.sketch.centre) * forest.sketch.scale
    point = forest.sketch.axes @ point if len(forest.sketch.axes) else point
    while node >= 0:
        first, second = forest.columns[node]
        if forest.directions.size:
            value = point @ forest.directions[node]
        else:
            value = point[first] - (point[second] if second >= 0 else 0)
        node = forest.children[node, int(value >= forest.thresholds[node])]
    return ~node


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("width", [6, 90])
def test_apply_agrees_with_a_plain_walk(test, width):
    forest = grow_forest(noise(300, width), ForestSettings(3, 8, test=test, n_frames=3, sketch_size=7)).forest
    new = noise(301, width, seed=1)
    assert forest.apply(new).tolist() == [[walk(forest, row, root) for root in forest.roots] for row in new]


@given(
    st.integers(1, 200),
    st.sampled_from([2, 8, 80]),
    st.sampled_from(TESTS),
    st.sampled_from(CRITERIA),
    st.integers(1, 20),
    st.booleans(),
)
def test_every_leaf_has_two_points_and_apply_finds_them_again(n, width, test, criterion, leaf_size, ties):
    rows = noise(n, width, seed=n).round() if ties else noise(n, width, seed=n)
    forest, _, leaves = grow_forest(rows, ForestSettings(2, leaf_size, criterion, test=test, n_frames=2))
    assert np.array_equal(forest.apply(rows), leaves)
    assert np.bincount(leaves.ravel(), minlength=forest.n_leaves).min() >= min(n, 2)


def test_leaf_size_and_depth_stop_growth():
    rows = noise(1000, 5)
    assert np.bincount(grow_forest(rows, ForestSettings(4, 30)).leaves.ravel()).max() == 30
    assert grow_forest(rows, ForestSettings(4, max_depth=3)).forest.n_leaves == 4 * 2**3


def test_a_frame_difference_is_of_one_channel_in_two_frames():
    columns = grow_forest(
        noise(500, 12), ForestSettings(4, test="frame-difference", n_frames=3)
    ).forest.columns
    assert np.all(columns[:, 0] % 4 == columns[:, 1] % 4)
    assert np.all(columns[:, 0] != columns[:, 1])


def test_same_seed_same_forest_at_any_thread_count():
    rows, grown = noise(4500, 8) @ noise(8, 200, 1) + noise(4500, 200, 2), []
    for seed, n_threads in ((5, 1), (5, 3), (6, 1)):
        with threadpool_limits(n_threads):
            grown.append(to_bytes(grow_forest(rows, seed=seed, n_threads=n_threads).forest.to_arrays()))
    assert grown[0] == grown[1] != grown[2]


def test_a_row_reaches_the_same_leaves_alone_as_in_a_batch():
    rows = noise(99, 131)
    forest, points, _ = grow_forest(rows, ForestSettings(3, 4))
    assert np.array_equal(np.vstack([forest.sketch.project(row[None]) for row in rows]), points)


def test_the_trace_makes_tighter_leaves_than_the_determinant_where_that_fails():
    rows = load_digits().data.astype(np.float32)

    def spread(criterion):
        leaves = grow_forest(rows, ForestSettings(3, 30, criterion, test="feature")).leaves
        return np.mean([rows[(leaves == leaf).any(axis=1)].var(axis=0).sum() for leaf in np.unique(leaves)])

    assert spread("trace") < 0.85 * spread("determinant")


def test_a_stored_forest_is_the_same_and_a_damaged_one_is_refused():
    rows = noise(200, 80)
    forest, _, leaves = grow_forest(rows)
    arrays = from_bytes(to_bytes(forest.to_arrays()))
    assert np.array_equal(Forest.from_arrays(arrays).apply(rows), leaves)
    damages = {
        "children": np.zeros_like(forest.children),
        "roots": forest.roots + 10_000,
        "columns": forest.columns + 99,
        "directions": forest.directions[:-1],
        "sketch.axes": forest.sketch.axes[:, :-1],
    }
    for name, damaged in damages.items():
        with pytest.raises(InputError, match="damaged"):
            Forest.from_arrays(arrays | {name: damaged})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_trees": 0}, "n_trees must be"),
        ({"leaf_size": 2.5}, "leaf_size must be"),
        ({"sample_size": 3}, "sample_size must be"),
        ({"scatter_weight": np.nan}, "scatter_weight must be"),
        ({"scatter_weight": "much"}, "scatter_weight must be"),
        ({"criterion": "gini"}, "choose from trace"),
        ({"test": "frame-difference"}, "n_frames must be"),
        ({"test": "frame-difference", "n_frames": 4}, "6 features do not divide"),
        ({"n_trees": 10**9}, "too large"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        grow_forest(noise(10, 6), ForestSettings(**settings))
