"""The density forest as a scikit-learn estimator."""

from functools import cache, partial
from typing import Any, Self

import joblib
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.forest.affinity import Members, affinity
from lipfold.forest.neighbours import nearest_mates
from lipfold.forest.sizing import N_NEIGHBOURS
from lipfold.forest.trees import ForestSettings, check_count, grow_forest

LARGEST_SEARCHED_LEAF = 256
ROWS_A_NEIGHBOUR = 3  # That each tree offers, when leaves are too small for the neighbours asked for.


class DensityForest(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An unsupervised forest whose leaves hold neighbours, even where covariance is rank-deficient.

    Parameters
    ----------
    n_trees : None adds trees until nearly all of a point's 10 nearest neighbours share a leaf with it, or
        until it has about 325 leaf mates.
    leaf_size : A node with no more points than this is a leaf. None is 32, or 16 from 4,096 points up.
    criterion : What picks a node's test: "trace", "scatter", "both" or "determinant".
    scatter_weight : The weight of scatter under "both".
    test : "oblique" (a direction in a sketch), "feature" (one column) or "frame-difference" (one channel,
        in one frame less in another).
    n_frames : For "frame-difference": each row is this many frames of equal width, end to end.
    max_depth : None for no limit.
    n_candidates : Random tests tried at a node. None is 2 for oblique tests and 16 for the others.
    sample_size : The most points of a node that the criterion sees.
    sketch_size : Oblique tests use this many principal components, if the data is over twice as wide.
    n_jobs : Threads; -1 is one a core. They never change the forest.
    random_state : Seeds everything.

    Attributes
    ----------
    forest_ : The trees, as a `lipfold.forest.trees.Forest`.
    n_trees_ : How many there are.
    """

    def __init__(
        self,
        n_trees: int | None = None,
        *,
        leaf_size: int | None = None,
        criterion: str = "trace",
        scatter_weight: float = 50.0,
        test: str = "oblique",
        n_frames: int | None = None,
        max_depth: int | None = None,
        n_candidates: int | None = None,
        sample_size: int = 24,
        sketch_size: int = 32,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_trees = n_trees
        self.leaf_size = leaf_size
        self.criterion = criterion
        self.scatter_weight = scatter_weight
        self.test = test
        self.n_frames = n_frames
        self.max_depth = max_depth
        self.n_candidates = n_candidates
        self.sample_size = sample_size
        self.sketch_size = sketch_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Grow the trees on `X` (points, features). `kneighbors` keeps a reference to it, not a copy."""
        rows = self._checked(X, reset=True)
        settings = ForestSettings(*(getattr(self, name) for name in ForestSettings._fields))
        growth = grow_forest(rows, settings, seed=seed_from(self.random_state), n_threads=self._n_threads)
        self.forest_, self._points, self._leaves = growth
        self._rows, self._members = rows, Members.of(self._leaves, self.forest_.n_leaves)
        self.n_trees_, self._n_features_out = len(self.forest_.roots), self.forest_.n_leaves
        return self

    def apply(self, X: Any) -> Array:
        """The leaf that each point reaches in each tree: (points, trees). No two trees share a number."""
        check_is_fitted(self)
        return self.forest_.apply(self._checked(X), n_threads=self._n_threads)

    def transform(self, X: Any) -> csr_matrix:
        """The leaves as a sparse (points, leaves) matrix of ones."""
        leaves = self.apply(X)
        starts = np.arange(len(leaves) + 1) * self.n_trees_
        return csr_matrix((np.ones(leaves.size), leaves.ravel(), starts), (len(leaves), self._n_features_out))

    def affinity(self, X: Any = None, Y: Any = None) -> csr_matrix:
        """The share of trees in which two points reach the same leaf: sparse (len(X), len(Y)).

        `X` defaults to the fitted points and `Y` to `X`. `affinity(new, fitted)` links two sets.
        """
        check_is_fitted(self)
        leaves = self._leaves_of(X)
        others = leaves if Y is None else self._leaves_of(Y)
        members = self._members if others is self._leaves else Members.of(others, self.forest_.n_leaves)
        return csr_matrix(affinity(leaves, members, n_threads=self._n_threads), (len(leaves), len(others)))

    def kneighbors(self, X: Any = None, n_neighbors: int = 10, return_distance: bool = True) -> Any:
        """Each point's nearest leaf mates among the fitted points, by Euclidean distance, nearest first.

        Returns distances and indices, each (points, n_neighbors), or the indices alone.
        Without `X`, the fitted points are the queries and none is its own neighbour.
        Past the 10 neighbours that the forest is sized for, or with too few mates, nearby leaves count too.
        """
        check_is_fitted(self)
        check_count("n_neighbors", n_neighbors)
        count = int(n_neighbors) + (X is None)
        if count > len(self._rows):
            raise InputError(f"n_neighbors={n_neighbors} is too many for {len(self._rows)} fitted points")
        queries = self._rows if X is None else self._checked(X)
        leaves = self._leaves if X is None else self.forest_.apply(queries, n_threads=self._n_threads)
        search = partial(
            nearest_mates,
            rows=self._rows,
            members=self._members,
            n_neighbours=count,
            scale=float(self.forest_.sketch.scale),
            most_a_leaf=None if self.max_depth else max(LARGEST_SEARCHED_LEAF, self.leaf_size or 0),
            n_threads=self._n_threads,
        )
        wide = ROWS_A_NEIGHBOUR * count
        distances, indices = search(queries, leaves, least_a_leaf=wide if count > N_NEIGHBOURS + 1 else 0)
        if (short := indices[:, -1] < 0).any():
            distances[short], indices[short] = search(queries[short], leaves[short], least_a_leaf=wide)
        if X is None:
            others = indices != np.arange(len(indices))[:, None]
            others[others.all(axis=1), -1] = False  # Its duplicates crowded the point itself out.
            distances, indices = (found[others].reshape(len(found), -1) for found in (distances, indices))
        return (distances, indices) if return_distance else indices

    def _leaves_of(self, X: Any) -> Array:
        if X is None:
            return self._leaves
        points = self.forest_.sketch.project(self._checked(X), self._n_threads)
        if np.array_equal(points, self._points):
            return self._leaves
        return self.forest_.descend(points, n_threads=self._n_threads)

    def _checked(self, X: Any, *, reset: bool = False) -> Array:
        # The sketch finds NaN and infinity, without another pass over the data.
        floats = [np.float64, np.float32]
        return validate_data(self, X, reset=reset, dtype=floats, order="C", ensure_all_finite=False)

    @property
    def _n_threads(self) -> int:
        if self.n_jobs is not None and self.n_jobs < 0:
            return max(1, _n_cores() + 1 + self.n_jobs)
        return joblib.effective_n_jobs(self.n_jobs)


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, int) and random_state >= 0:
        return random_state
    return int(check_random_state(random_state).randint(2**31 - 1))


_n_cores = cache(joblib.cpu_count)
