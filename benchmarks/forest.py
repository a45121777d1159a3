"""The density forest beside its peers, all on the same threads and after compiling.

    python benchmarks/forest.py graph|apply|embedding [--sets NAME...] [--threads N]

`graph` needs the `benchmarks` dependency group, and the trajectories need LIPFOLD_DATA.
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
from lipfold.features.trajectories import PatchSettings, patch_trajectories
from lipfold.forest import DensityForest, ForestEmbedding, toys
from lipfold.media.manifest import read_manifest
from lipfold.tracking.track import track_clip

K, PROBES = 10, 1000


def trajectories(n=20_000, width=2700):
    clips, rows = read_manifest(data_folder() / "avletters/clips.csv"), []
    for index in np.random.default_rng(0).permutation(len(clips)):
        mouth = steady_mouth(track_clip(clips[index], "none"))
        features = patch_trajectories(mouth, PatchSettings(channels="shape+hog+lbp"))
        frames = resample(features, round(width / features.shape[2]))
        rows.extend(frames.swapaxes(0, 1).reshape(frames.shape[1], -1))
        if len(rows) >= n:
            return np.array(rows[:n])
    raise SystemExit("The corpus has too few clips.")


SETS = {
    "trajectories": trajectories,
    "digits": lambda: load_digits().data,
    "corner": lambda: toys.corner(20_000)[0],
    "large-corner": lambda: toys.corner(200_000)[0],
}


def timed(work):
    """The result, and the best time of as many runs as fit in about two seconds."""
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return result, min(seconds, *best_seconds(work, repeats=min(20, int(2 / seconds))))


def graph(rows, threads):
    import faiss
    from pynndescent import NNDescent

    faiss.omp_set_num_threads(threads)
    probes = np.random.default_rng(0).choice(len(rows), PROBES, replace=False)
    true = (
        NearestNeighbors(n_neighbors=K + 1).fit(rows).kneighbors(rows[probes], return_distance=False)[:, 1:]
    )
    reach = np.linalg.norm(rows[true[:, -1]] - rows[probes], axis=1)[:, None] * (1 + 1e-6)

    def recall(found):
        """Of K + 1 rows found for each probe. One as near as the tenth is right, so that ties are fair."""
        near = np.linalg.norm(rows[found] - rows[probes, None], axis=2) <= reach
        return (near & (found != probes[:, None]) & (found >= 0)).sum(axis=1).clip(max=K).mean() / K

    def forest(n_trees=None):
        return DensityForest(n_trees, n_jobs=threads, random_state=0).fit(rows)

    def descent(rows):
        return NNDescent(rows, n_neighbors=K + 1, n_jobs=threads, random_state=0).neighbor_graph[0]

    descent(rows[:1500])
    found, theirs = timed(partial(descent, rows))
    goal, default = recall(found[probes]), forest()
    default.kneighbors(rows[:1])
    affinity, ours = timed(lambda: forest().affinity(rows))
    print(f"  pynndescent: recall {goal:.3f}, {theirs:.4f} s")
    met = np.mean(affinity[probes[:, None], true].toarray() > 0)
    print(
        f"  fit + affinity: {default.n_trees_} trees, recall {met:.3f},"
        f" {affinity.nnz / len(rows):.0f} nonzeros a row, {ours:.4f} s, {ours / theirs:.3f} of pynndescent"
    )

    goal = min(goal, 0.995)
    for n_trees in (round(default.n_trees_ * 1.2**step) for step in range(20)):
        if (reached := recall(forest(n_trees).kneighbors(rows[probes], K + 1)[1])) >= goal:
            break
    _, ours = timed(lambda: forest(n_trees).kneighbors())
    print(
        f"  fit + kneighbors: {n_trees} trees, recall {reached:.3f},"
        f" {ours:.4f} s, {ours / theirs:.2f} of pynndescent"
    )

    def hnsw():
        index = faiss.IndexHNSWFlat(rows.shape[1], 16)
        index.add(rows)
        return index

    index, building = timed(hnsw)
    for index.hnsw.efSearch in (12, 16, 24, 32, 48, 64, 128, 256):
        if (reached := recall(index.search(rows[probes], K + 1)[1])) >= goal:
            break
    theirs = building + timed(lambda: index.search(rows, K + 1))[1]
    print(f"  faiss HNSW: recall {reached:.3f}, {theirs:.4f} s; kneighbors takes {ours / theirs:.2f} of it")
    if len(rows) <= 20_000:
        _, theirs = timed(lambda: faiss.knn(rows, rows, K + 1))
        print(f"  faiss exact: {theirs:.4f} s; kneighbors takes {ours / theirs:.2f} of it")


def apply(rows, threads):
    ours = DensityForest(17, leaf_size=30, n_jobs=threads, random_state=0).fit(rows)
    theirs = RandomTreesEmbedding(17, max_depth=None, min_samples_split=31, n_jobs=threads, random_state=0)
    seconds = best_seconds(partial(ours.apply, rows), partial(theirs.fit(rows).apply, rows), repeats=5)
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
        points, took = timed(partial(rival.fit_transform, rows))
        seconds.append(took)
        print(f"  {name}: {took:.3f} s, trustworthiness {trustworthiness(rows, points, n_neighbors=K):.4f}")
    print(f"  {len(rows):,} points: {seconds[1] / seconds[0]:.1f} times as fast")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (graph, apply, embedding)}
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
