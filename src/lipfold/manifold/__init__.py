"""A manifold as a mixture of linear patches."""

from lipfold.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "PatchManifold": "estimator",
        "estimate_dimension": "dimension",
        "principal_values": "dimension",
        "retime": "interpolation",
    },
)
