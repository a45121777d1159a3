"""Figure 8 of the RFMA paper: leaf size and forest size, on the corner set. Writes two PNGs here."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import kneighbors_graph

from lipfold.forest import DensityForest, ForestEmbedding
from lipfold.forest.toys import corner

points, along = corner(1000)
points, along = points[np.argsort(along)], np.sort(along)

figure, grid = plt.subplots(
    2, 3, figsize=(8, 4.6), layout="constrained", subplot_kw={"xticks": [], "yticks": []}
)
for (above, below), leaf_size in zip(grid.T, (20, 60, 100), strict=True):
    forest = DensityForest(17, leaf_size=leaf_size, criterion="both")
    embedding = ForestEmbedding(method="affinity", forest=forest, random_state=0).fit(points)
    above.imshow(embedding.forest_.affinity().toarray(), cmap="Greys", vmax=0.3)
    above.set_title(f"leaves of {leaf_size}")
    below.scatter(*embedding.embedding_.T, c=along, s=3)
    below.set_aspect("equal", "datalim")
grid[0, 0].set_ylabel("affinity")
grid[1, 0].set_ylabel("embedding")
figure.savefig("forest-leaf-size.png", dpi=80)


def difference(affinity):
    """Equation 10, against the graph of as many nearest neighbours as the affinity has nonzeros a row."""
    nearest = kneighbors_graph(points, round(affinity.nnz / len(points)), include_self=True)
    return ((affinity > 0) != (nearest > 0)).nnz / len(points) ** 2


forest_sizes = (1, 2, 3, 5, 8, 12, 17, 25, 40)
affinities = [DensityForest(n, leaf_size=30, random_state=0).fit(points).affinity() for n in forest_sizes]
nearest = kneighbors_graph(points, 20, include_self=True) > 0
curves = {
    "any shared leaf, against as many neighbours": [difference(affinity) for affinity in affinities],
    "affinity over 0.35, against 20 neighbours": [
        ((affinity > 0.35) != nearest).nnz / len(points) ** 2 for affinity in affinities
    ],
}
figure, axes = plt.subplots(figsize=(6, 3.2), layout="constrained")
for name, differences in curves.items():
    axes.plot(forest_sizes, differences, "o-", label=name)
    print(name, np.round(differences, 4))
axes.set(xlabel="trees", ylabel="difference e", ylim=(0, None))
axes.legend()
figure.savefig("forest-size.png", dpi=80)
