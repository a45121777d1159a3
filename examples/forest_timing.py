"""Figure 6 of the RFMA paper: the time of an affinity matrix, by forest and by exact neighbour search.

Writes a PNG here. The wide set is made of smooth random curves; benchmarks/forest.py times real trajectories.
"""

import time
import timeit
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

from lipfold.forest import DensityForest
from lipfold.forest.toys import corner


def curves(n, width=2730):
    rng = np.random.default_rng(0)
    waves = np.cos(np.outer(np.arange(1, 41), np.linspace(0, np.pi, width))) / np.arange(1, 41)[:, None]
    return rng.normal(size=(n, len(waves))) @ waves


RIVALS = {
    "forest": lambda rows: DensityForest(n_jobs=1, random_state=0).fit(rows).affinity(),
    "exact 10 neighbours": lambda rows: kneighbors_graph(rows, 10),
}
SETS = {"corner, 3 dimensions": corner(64_000)[0], "curves, 2,730 dimensions": curves(8000)}

figure, panels = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
for axes, (title, rows) in zip(panels, SETS.items(), strict=True):
    rows, sizes = rows.astype(np.float32), len(rows) // np.array([8, 4, 2, 1])
    for name, rival in RIVALS.items():
        with threadpool_limits(1):
            timers = [timeit.Timer(partial(rival, rows[:n]), timer=time.process_time) for n in sizes]
            seconds = [min(timer.repeat(2, 1)) for timer in timers]
        axes.plot(sizes, seconds, "o-", label=name)
    axes.set(title=title, xlabel="points", ylabel="seconds, one thread")
panels[0].legend()
figure.savefig("forest-timing.png", dpi=80)
