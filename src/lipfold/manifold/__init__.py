"""A manifold as a mixture of linear patches."""

from typing import TYPE_CHECKING

from lipfold.core.lazy import lazy_exports

if TYPE_CHECKING:
    from lipfold.manifold.dimension import estimate_dimension, principal_values
    from lipfold.manifold.estimator import PatchManifold
    from lipfold.manifold.interpolation import retime

__all__ = ["PatchManifold", "estimate_dimension", "principal_values", "retime"]

__getattr__ = lazy_exports(
    __name__,
    {
        "PatchManifold": "estimator",
        "estimate_dimension": "dimension",
        "principal_values": "dimension",
        "retime": "interpolation",
    },
)
