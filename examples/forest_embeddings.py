"""Figure 4 of the RFMA paper: four toy sets, embedded by the forest and by Isomap. Writes a PNG here."""

import matplotlib.pyplot as plt
from sklearn.manifold import Isomap

from lipfold.forest import ForestEmbedding
from lipfold.forest.toys import TOY_SETS

EMBEDDINGS = {
    'forest, "affinity"': ForestEmbedding(method="affinity", random_state=0),
    'forest, "geodesic"': ForestEmbedding(random_state=0),
    "Isomap": Isomap(n_neighbors=10),
}

figure = plt.figure(figsize=(9, 8.4), layout="constrained")
grid = figure.add_gridspec(1 + len(EMBEDDINGS), len(TOY_SETS))
for column, (name, make) in enumerate(TOY_SETS.items()):
    points, colours = make(1200)
    axes = figure.add_subplot(grid[0, column], projection="3d", title=name, xticks=[], yticks=[], zticks=[])
    axes.scatter(*points.T, c=colours, s=3)
    for row, (method, embedding) in enumerate(EMBEDDINGS.items(), 1):
        axes = figure.add_subplot(grid[row, column], xticks=[], yticks=[], ylabel="" if column else method)
        axes.scatter(*embedding.fit_transform(points).T, c=colours, s=3)
        axes.set_aspect("equal", "datalim")
figure.savefig("forest-embeddings.png", dpi=80)
