"""The density forest, its affinity, embedding and alignment."""

from typing import TYPE_CHECKING

from lipfold.core.lazy import lazy_exports

if TYPE_CHECKING:
    from lipfold.forest.alignment import Alignment, align_manifolds
    from lipfold.forest.density_forest import DensityForest
    from lipfold.forest.forest_embedding import ForestEmbedding

__all__ = ["Alignment", "DensityForest", "ForestEmbedding", "align_manifolds"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Alignment": "alignment",
        "align_manifolds": "alignment",
        "DensityForest": "density_forest",
        "ForestEmbedding": "forest_embedding",
    },
)
