"""The density forest beside its peers, all on the same threads and after compiling.

    python benchmarks/forest.py graph|search|apply|embedding|splits [--sets NAME...] [--threads N]

`graph` and `search` need the `benchmarks` dependency group, and the trajectories need LIPFOLD_DATA.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.manifold import Isomap, trustworthiness
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from timing import best_seconds, data_folder

from lipfold.core.warping import resample
from lipfold.features.mouth import steady_mouth
from lipfold.features.trajectories import PAPER_PATCHES, patch_trajectories
from lipfold.forest import DensityForest, ForestEmbedding, toys
from lipfold.forest.trees import CRITERIA, TESTS
from lipfold.media.manifest import read_manifest
from lipfold.tracking.track import track_clip

K, PROBES = 10, 1000
FRAMES = 129  # Of 21 channels each: about the 2,730 dimensions of the paper.


def trajectories(n=20_000, *, centred=False):
    clips, rows = read_manifest(data_folder() / "avletters/clips.csv"), []
    for index in np.random.default_rng(0).permutation(len(clips)):
        mouth = steady_mouth(track_clip(clips[index], "none"))
        features = patch_trajectories(mouth, PAPER_PATCHES)
        frames = resample(features, FRAMES)
        frames -= centred * frames.mean(axis=0)
        rows.extend(frames.swapaxes(0, 1).reshape(frames.shape[1], -1))
        if len(rows) >= n:
            return np.array(rows[:n])
    raise SystemExit("The corpus has too few clips.")


SETS = {
    "trajectories": trajectories,
    "centred-trajectories": partial(trajectories, centred=True),
    "digits": lambda: load_digits().data,
    "corner": lambda: toys.corner(20_000)[0],
    "large-corner": lambda: toys.corner(200_000)[0],
}


def clock_for(threads):
    """Processor time is the same as elapsed time on one thread, but other programs cannot add to it."""
    return time.process_time if threads == 1 else time.perf_counter


def timed_by(clock, work):
    """The result, and the best time of as many runs as fit in about two seconds."""
    start = clock()
    result = work()
    seconds = clock() - start
    return result, min(seconds, *best_seconds(work, repeats=min(20, int(2 / seconds)), clock=clock))


class Truth:
    """The true neighbours of a sample of the rows."""

    def __init__(self, rows):
        self.rows, self.probes = rows, np.random.default_rng(0).choice(len(rows), PROBES, replace=False)
        self.nearest = NearestNeighbors(n_neighbors=K + 1).fit(rows).kneighbors(rows[self.probes])[1][:, 1:]

    def recall(self, found):
        """Of K + 1 rows found for each probe. One as near as the tenth is right, so that ties are fair."""
        rows, probes = self.rows, self.probes[:, None]
        reach = np.linalg.norm(rows[self.nearest[:, -1:]] - rows[probes], axis=2) * (1 + 1e-6)
        near = np.linalg.norm(rows[found] - rows[probes], axis=2) <= reach
        return (near & (found != probes) & (found >= 0)).sum(axis=1).clip(max=K).mean() / K

    def describe(self, affinity):
        met = np.mean(affinity[self.probes[:, None], self.nearest].toarray() > 0)
        return f"recall {met:.3f}, {affinity.nnz / len(self.rows):.0f} nonzeros a row"


def graph(rows, threads):
    """Fit plus affinity, beside pynndescent. Returns what `search` builds on."""
    from pynndescent import NNDescent

    def descent(rows):
        return NNDescent(rows, n_neighbors=K + 1, n_jobs=threads, random_state=0).neighbor_graph[0]

    truth, timed = Truth(rows), partial(timed_by, clock_for(threads))
    descent(rows[:1500])
    found, theirs = timed(partial(descent, rows))
    goal, forest = truth.recall(found[truth.probes]), DensityForest(n_jobs=threads, random_state=0)
    print(f"  pynndescent: recall {goal:.3f}, {theirs:.4f} s")
    affinity, ours = timed(lambda: forest.fit(rows).affinity())
    print(
        f"  fit + affinity: {forest.n_trees_} trees, {truth.describe(affinity)},"
        f" {ours:.4f} s, {ours / theirs:.3f} of pynndescent"
    )
    return truth, forest, min(goal, 0.995), theirs


def search(rows, threads):
    """`graph`, then `kneighbors` and faiss, each made just large enough to reach pynndescent's recall."""
    import faiss

    faiss.omp_set_num_threads(threads)
    truth, forest, goal, theirs = graph(rows, threads)
    asked, timed = rows[truth.probes], partial(timed_by, clock_for(threads))
    for forest.n_trees in [round(forest.n_trees_ * 1.2**step) for step in range(20)]:
        if (reached := truth.recall(forest.fit(rows).kneighbors(asked, K + 1)[1])) >= goal:
            break
    _, ours = timed(lambda: forest.fit(rows).kneighbors())
    print(
        f"  fit + kneighbors: {forest.n_trees} trees, recall {reached:.3f},"
        f" {ours:.4f} s, {ours / theirs:.2f} of pynndescent"
    )

    def hnsw():
        index = faiss.IndexHNSWFlat(rows.shape[1], 16)
        index.add(rows)
        return index

    index, building = timed(hnsw)
    for index.hnsw.efSearch in (12, 16, 24, 32, 48, 64, 128, 256):
        if (reached := truth.recall(index.search(asked, K + 1)[1])) >= goal:
            break
    theirs = building + timed(lambda: index.search(rows, K + 1))[1]
    print(f"  faiss HNSW: recall {reached:.3f}, {theirs:.4f} s; kneighbors takes {ours / theirs:.2f} of it")
    if len(rows) <= 20_000:
        _, theirs = timed(lambda: faiss.knn(rows, rows, K + 1))
        print(f"  faiss exact: {theirs:.4f} s; kneighbors takes {ours / theirs:.2f} of it")


def apply(rows, threads):
    ours = DensityForest(17, leaf_size=30, n_jobs=threads, random_state=0).fit(rows)
    theirs = RandomTreesEmbedding(17, max_depth=None, min_samples_split=31, n_jobs=threads, random_state=0)
    rivals = partial(ours.apply, rows), partial(theirs.fit(rows).apply, rows)
    seconds = best_seconds(*rivals, repeats=max(3, 50_000 // len(rows)), clock=clock_for(threads))
    print(
        f"  {seconds[0]:.4f} s; RandomTreesEmbedding {seconds[1]:.4f} s;"
        f" {seconds[1] / seconds[0]:.1f} times as fast"
    )


def embedding(rows, threads):
    rows, seconds = rows[:10_000], []
    rivals = {
        "ForestEmbedding": ForestEmbedding(forest=DensityForest(n_jobs=threads), random_state=0),
        "Isomap": Isomap(n_neighbors=K, n_jobs=threads),
    }
    for name, rival in rivals.items():
        rival.fit(rows[:300])
        points, took = timed_by(clock_for(threads), partial(rival.fit_transform, rows))
        seconds.append(took)
        print(f"  {name}: {took:.3f} s, trustworthiness {trustworthiness(rows, points, n_neighbors=K):.4f}")
    print(f"  {len(rows):,} points: {seconds[1] / seconds[0]:.1f} times as fast")


def splits(rows, threads):
    """What each test and criterion finds, in forests of the paper's size."""
    truth = Truth(rows)
    frames = FRAMES if rows.shape[1] % FRAMES == 0 else None
    for test in [test for test in TESTS if frames or test != "frame-difference"]:
        for criterion in CRITERIA:
            forest = DensityForest(17, leaf_size=30, criterion=criterion, test=test, n_frames=frames)
            affinity = forest.set_params(n_jobs=threads, random_state=0).fit(rows).affinity()
            print(f"  {test}, {criterion}: {truth.describe(affinity)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (graph, search, apply, embedding, splits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn|scipy")
    for name in arguments.sets:
        rows = np.ascontiguousarray(SETS[name](), np.float32)
        print(f"{name}: {rows.shape[0]:,} x {rows.shape[1]:,}", flush=True)
        with threadpool_limits(arguments.threads):
            parts[arguments.part](rows, arguments.threads)
