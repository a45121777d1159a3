"""The forest's embedding as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from lipfold.core.arrays import Array
from lipfold.core.errors import check_choice
from lipfold.forest.density_forest import DensityForest, seed_from
from lipfold.forest.geodesic import fit_geodesics
from lipfold.forest.spectral import fit_spectral
from lipfold.forest.trees import check_count

METHODS = ("geodesic", "affinity", "spectral")


class ForestEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A few coordinates for each point, from the neighbourhoods that a density forest finds.

    Parameters
    ----------
    n_components : The number of coordinates.
    method : "geodesic" is MDS on shortest paths between nearest leaf mates, at their true distances.
        "affinity" is the same between all leaf mates, at 1 - affinity. "spectral" is Laplacian eigenmaps.
    n_neighbors : Edges from each point, for "geodesic".
    n_landmarks : Paths are measured from this many points, or from all if there are no more.
    n_steps : Steps that lower the stress, starting from classical MDS. 0 stays there, as Isomap does.
    forest : A `DensityForest` whose settings to use. None is the default one for "geodesic", and
        32 trees with leaves of 30 for the others, which need a finely graded affinity.
    random_state : Seeds the landmarks, and the forest if that has no seed.

    Attributes
    ----------
    embedding_ : The fitted points' coordinates.
    forest_ : The fitted `DensityForest`.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        method: str = "geodesic",
        n_neighbors: int = 10,
        n_landmarks: int = 256,
        n_steps: int = 30,
        forest: DensityForest | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.n_steps = n_steps
        self.forest = forest
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("method", self.method, METHODS)
        check_count("n_components", self.n_components)
        check_count("n_neighbors", self.n_neighbors)
        check_count("n_steps", self.n_steps, 0)
        check_count("n_landmarks", self.n_landmarks, self.n_components + 1)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], order="C", ensure_min_samples=2)
        seed = seed_from(self.random_state)
        self.forest_ = self._new_forest(seed).fit(rows)
        self._rows, self._n_features_out = rows, self.n_components
        self._scale = float(self.forest_.forest_.sketch.scale) if self.method == "geodesic" else 1.0
        if self.method == "spectral":
            leaves = self.forest_.apply(rows)
            self._spectral = fit_spectral(leaves, self.forest_.forest_.n_leaves, self.n_components, seed=seed)
            self.embedding_ = self._spectral.place(leaves)
        else:
            points = self.forest_.forest_.sketch.project(rows)
            self._geodesics = fit_geodesics(
                self._edges(None), points, self.n_components, self.n_landmarks, self.n_steps, seed
            )
            self.embedding_ = self._geodesics.coordinates() / self._scale
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> Array:
        """Coordinates of new points (points, features) among the fitted ones, which do not move."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        if self.method == "spectral":
            return self._spectral.place(self.forest_.apply(rows))
        return self._geodesics.place(self._edges(rows)) / self._scale

    def _new_forest(self, seed: int) -> DensityForest:
        default = DensityForest() if self.method == "geodesic" else DensityForest(32, leaf_size=30)
        forest = default if self.forest is None else clone(self.forest)
        return forest.set_params(random_state=seed) if forest.random_state is None else forest

    def _edges(self, rows: Array | None) -> csr_matrix:
        """Lengths from `rows`, or from the fitted points, to the fitted points."""
        if self.method == "affinity":
            edges = self.forest_.affinity(rows, None if rows is None else self._rows)
            edges.data = 1 - edges.data
            return edges
        lengths, ends = self.forest_.kneighbors(rows, min(self.n_neighbors, len(self._rows) - 1))
        starts = np.arange(len(ends) + 1) * ends.shape[1]
        return csr_matrix((self._scale * lengths.ravel(), ends.ravel(), starts), (len(ends), len(self._rows)))
