"""The manifold as a scikit-learn estimator, for any data."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.manifold import interpolation, patches
from lipfold.manifold.dimension import estimate_dimension
from lipfold.manifold.learning import EM_STEPS, GRADIENT_STEPS, learn_patches


class PatchManifold(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A smooth surface learned from samples, as a blend of linear patches (Bregler and Omohundro).

    Parameters
    ----------
    n_patches : how many patches to end with; fewer if fewer samples are distinct.
    n_components : the surface's dimension, or None to estimate it.
    n_neighbors : the fewest samples that a patch's first plane rests on; 2 * n_components + 1 if None.
    merge_from : start with this many patches and merge them, best first, down to `n_patches`.
    em_steps, gradient_steps : the most steps of each refinement; 0 leaves it out.
    random_state : seeds k-means.

    Attributes
    ----------
    patches_ : the centres, bases, spreads and widths.
    n_components_ : the dimension used.
    """

    def __init__(
        self,
        n_patches: int = 16,
        n_components: int | None = None,
        *,
        n_neighbors: int | None = None,
        merge_from: int | None = None,
        em_steps: int = EM_STEPS,
        gradient_steps: int = GRADIENT_STEPS,
        random_state: Any = None,
    ) -> None:
        self.n_patches = n_patches
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.merge_from = merge_from
        self.em_steps = em_steps
        self.gradient_steps = gradient_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "PatchManifold":
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        for name, least in (("n_patches", 1), ("em_steps", 0), ("gradient_steps", 0)):
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name, least in (("n_components", 1), ("n_neighbors", 2), ("merge_from", self.n_patches)):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=least)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.n_components_ = self.n_components or estimate_dimension(X, seed=seed)
        if self.n_components_ > X.shape[1]:
            raise InputError(f"n_components={self.n_components_} is more than n_features={X.shape[1]}")
        self.patches_ = learn_patches(
            X,
            n_patches=self.n_patches,
            n_dimensions=self.n_components_,
            n_neighbors=self.n_neighbors,
            merge_from=self.merge_from,
            em_steps=self.em_steps,
            gradient_steps=self.gradient_steps,
            seed=seed,
        )
        return self

    def project(self, X: Any) -> Array:
        """The nearest point of the surface to each row, (n, features)."""
        points = self._checked(X)
        return patches.project(self.patches_, points)

    def transform(self, X: Any) -> Array:
        """The same as `project`, for pipelines."""
        return self.project(X)

    def distance(self, X: Any) -> Array:
        """How far each row lies from the surface, (n,)."""
        points = self._checked(X)
        return patches.distance(self.patches_, points)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean squared distance from the surface, negated so that higher is better."""
        return -float(np.mean(self.distance(X) ** 2))

    def complete(self, X: Any) -> Array:
        """The rows with each NaN filled in so that they lie on the surface."""
        points = self._checked(X, ensure_all_finite="allow-nan")
        return patches.complete(self.patches_, points)

    def interpolate(self, start: Any, end: Any, n_points: int = 11, *, method: str = "snake") -> Array:
        """The path from `start` to `end`, both included, by "free-fall", "walk" or "snake".

        Two points (features,) give (n_points, features); two batches give (n, n_points, features).
        """
        check_scalar(n_points, "n_points", Integral, min_val=2)
        if np.shape(start) != np.shape(end):
            raise InputError(f"start has the shape {np.shape(start)}, but end has {np.shape(end)}")
        single = np.ndim(start) == 1
        start, end = (self._checked([points] if single else points) for points in (start, end))
        paths = interpolation.interpolate(self.patches_, start, end, n_points, method=method)
        return paths[0] if single else paths

    def _checked(self, X: Any, **checks: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False, **checks)
