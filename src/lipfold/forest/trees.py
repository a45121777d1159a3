"""The density forest as plain arrays: growing it, and sending points down it."""

from contextlib import closing
from functools import partial
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError, check_choice
from lipfold.forest import nodes
from lipfold.forest.sizing import MOST_TREES, Probes
from lipfold.forest.sketch import Sketch, aligned_table, fit_sketch
from lipfold.forest.threads import map_spans, thread_map

TESTS = ("oblique", "feature", "frame-difference")
CRITERIA = ("trace", "scatter", "both", "determinant")
SMALL_SET = 4096  # Larger leaves find neighbours sooner; smaller ones waste fewer nonzeros on the way.


class ForestSettings(NamedTuple):
    """`DensityForest` describes each."""

    n_trees: int | None = None
    leaf_size: int | None = None
    criterion: str = "trace"
    scatter_weight: float = 50.0
    test: str = "oblique"
    n_frames: int | None = None
    max_depth: int | None = None
    n_candidates: int | None = None
    sample_size: int = 24
    sketch_size: int = 32


class Forest(NamedTuple):
    """All trees in one set of arrays, as `nodes` describes them. Leaves are numbered across the forest."""

    sketch: Sketch
    roots: Array  # (trees,)
    children: Array  # (nodes, 2)
    thresholds: Array  # (nodes,)
    columns: Array  # (nodes, 2)
    directions: Array  # (nodes, sketch size), or (nodes, 0)

    @property
    def n_leaves(self) -> int:
        return len(self.children) + len(self.roots)

    def apply(self, rows: Array, *, n_threads: int = 1) -> Array:
        """The leaf that each of `rows` (points, features) reaches in each tree: (points, trees) int32."""
        points = self.sketch.project(as_rows(rows, width=len(self.sketch.centre)), n_threads)
        return self.descend(points, n_threads=n_threads)

    def descend(self, points: Array, *, n_threads: int = 1) -> Array:
        """`apply`, for points that the sketch has projected."""
        if points.shape[1:] != (len(self.sketch.axes) or len(self.sketch.centre),):
            raise InputError("these points were not projected by this forest's sketch")
        leaves = np.empty((len(points), len(self.roots)), np.int32)
        map_spans(lambda span: nodes.descend(points[span], *self[1:], leaves[span]), len(points), n_threads)
        return leaves

    def to_arrays(self) -> Arrays:
        return dict(zip(self._fields[1:], self[1:], strict=True)) | nest("sketch", self.sketch._asdict())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        forest = cls(Sketch(**unnest("sketch", arrays)), *(arrays[name] for name in cls._fields[1:]))
        if not _is_sound(forest):
            raise InputError("the stored forest is damaged")
        return forest


class Growth(NamedTuple):
    forest: Forest
    points: Array  # (points, sketch size): the rows as the trees saw them
    leaves: Array  # (points, trees)


def grow_forest(
    rows: Array, settings: ForestSettings | None = None, *, seed: int = 0, n_threads: int = 1
) -> Growth:
    """A forest on `rows` (points, features). The number of threads never changes it."""
    settings, rows = settings or ForestSettings(), as_rows(rows)
    _check(settings, rows)
    rng = np.random.default_rng(seed)
    sketch = fit_sketch(rows, settings.sketch_size if settings.test == "oblique" else None, rng)
    points = sketch.project(rows, n_threads)
    probes = None if settings.n_trees else Probes(rows, points, float(sketch.scale), rng)
    trees = []
    grow = partial(_grow_tree, points, settings, seed)
    with closing(thread_map(grow, range(settings.n_trees or MOST_TREES), n_threads, len(rows))) as grown:
        for tree in grown:
            trees.append(tree)
            if probes and probes.satisfied_after(tree[-1]):
                break
    return _joined(sketch, points, trees)


def as_rows(rows: Array, *, width: int | None = None) -> Array:
    """`rows` as the kernels need them: contiguous, in float64 if they came so and otherwise in float32."""
    rows = np.asarray(rows)
    if rows.ndim != 2 or rows.size == 0:
        raise InputError(
            f"expected a table of points by features, with at least one of each, not {rows.shape}"
        )
    if width not in (None, rows.shape[1]):
        raise InputError(f"the points have {rows.shape[1]} features, but the forest was grown on {width}")
    return np.ascontiguousarray(rows, np.result_type(rows.dtype, np.float32))


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")


def _joined(sketch: Sketch, points: Array, trees: list[list[Array]]) -> Growth:
    children, thresholds, columns, directions, leaves = zip(*trees, strict=True)
    n_nodes = np.array([len(part) for part in children], np.int32)
    first_nodes = np.cumsum(n_nodes, dtype=np.int32) - n_nodes
    first_leaves = first_nodes + np.arange(len(trees), dtype=np.int32)
    links = np.concatenate(children)
    links += np.where(
        links >= 0, first_nodes.repeat(n_nodes)[:, None], -first_leaves.repeat(n_nodes)[:, None]
    )
    roots = np.where(n_nodes > 0, first_nodes, ~first_leaves)
    table = np.concatenate(directions, out=aligned_table(len(links), directions[0].shape[1]))
    forest = Forest(sketch, roots, links, np.concatenate(thresholds), np.concatenate(columns), table)
    return Growth(forest, points, np.add(np.array(leaves).T, first_leaves, order="C"))


def _grow_tree(points: Array, settings: ForestSettings, seed: int, index: int) -> list[Array]:
    """A tree's four arrays, numbered on its own, and each point's leaf."""
    most, width = len(points) // nodes.SMALLEST_CHILD + 1, points.shape[1]
    oblique = settings.test == "oblique"
    tree = [
        np.empty((most, 2), np.int32),
        np.empty(most, np.float32),
        np.zeros((most, 2), np.int32),
        aligned_table(most, width if oblique else 0),
    ]
    stride = width // settings.n_frames if settings.test == "frame-difference" and settings.n_frames else 0
    weights = {
        "trace": (1.0, 0.0, 0.0),
        "scatter": (0.0, 1.0, 0.0),
        "both": (1.0, float(settings.scatter_weight), 0.0),
        "determinant": (0.0, 0.0, 1.0),
    }[settings.criterion]
    sizes = (
        int(settings.leaf_size or (32 if len(points) < SMALL_SET else 16)),
        int(settings.max_depth or len(points)),
        int(settings.n_candidates or (2 if oblique else 16)),
        int(min(settings.sample_size, len(points))),
    )
    rng, leaves = np.random.default_rng([seed, index + 1]), np.empty(len(points), np.int32)
    n_nodes = nodes.grow(points, rng, int(stride), weights, sizes, *tree, leaves)  # type: ignore[call-arg]
    return [*(part[:n_nodes].copy() for part in tree), leaves]


def _check(settings: ForestSettings, rows: Array) -> None:
    check_choice("test", settings.test, TESTS)
    check_choice("criterion", settings.criterion, CRITERIA)
    for name in ("n_trees", "leaf_size", "max_depth", "n_candidates"):
        if getattr(settings, name) is not None:
            check_count(name, getattr(settings, name))
    check_count("sketch_size", settings.sketch_size)
    check_count("sample_size", settings.sample_size, 2 * nodes.SMALLEST_CHILD)
    if not (isinstance(settings.scatter_weight, Real) and 0 <= settings.scatter_weight < np.inf):
        raise InputError(f"scatter_weight must be finite and not negative, not {settings.scatter_weight!r}")
    if settings.test == "frame-difference":
        check_count("for the frame-difference test, n_frames", settings.n_frames, 2)
        if rows.shape[1] % (settings.n_frames or 1):
            raise InputError(
                f"{rows.shape[1]} features do not divide into n_frames={settings.n_frames} frames"
            )
    if (n_trees := int(settings.n_trees or MOST_TREES)) * len(rows) >= 2**31:
        raise InputError(f"up to {n_trees} trees on {len(rows):,} points is too large: set a smaller n_trees")


def _is_sound(forest: Forest) -> bool:
    """Whether every descent ends at a leaf, reading nothing out of bounds on its way."""
    (centre, _, axes), n_nodes = forest.sketch, len(forest.children)
    width, links = len(axes) or len(centre), np.append(forest.children, forest.roots)
    return bool(
        axes.shape[1:] == centre.shape
        and forest.children.shape == forest.columns.shape == (len(forest.thresholds), 2)
        and forest.directions.shape in ((n_nodes, 0), (n_nodes, width))
        and np.all((-forest.n_leaves <= links) & (links < n_nodes))
        and np.all((forest.children < 0) | (forest.children > np.arange(n_nodes)[:, None]))
        and np.all((forest.columns >= -1) & (forest.columns < width))
    )
