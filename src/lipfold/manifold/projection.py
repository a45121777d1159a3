"""The blended projection, compiled.

Points are laid side by side in blocks, so that every loop runs on vectors, and each gets a last
coordinate of 1, so that distances and planes are all matrix products.
"""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

# A patch whose influence is below exp(-PRUNE) of the nearest patch's is left out of the blend.
PRUNE = 9.0
BLOCK = 192


def blend(points: Array, centres: Array, bases: Array, widths: Array) -> Array:
    """sum G_i(x) P_i(x) / sum G_i(x) for each row of the C-contiguous float64 `points`."""
    if len(points) == 1:  # A tracker's case. There is no block to run on vectors, so the features do.
        return _blend_one(points[0], centres, bases, widths)[None]
    origin = centres.mean(axis=0)  # Data far from zero would lose its digits in the products.
    centres = centres - origin
    to_distances = _tiled(-2 * centres, np.sum(centres**2, axis=1))  # Less |x|^2, which cancels.
    to_planes = _tiled(bases, -np.einsum("kdf,kf->kd", bases, centres))
    from_planes = _tiled(bases.mT, centres)
    # Sorted by nearest patch, the points of a block agree on which patches are too far to matter.
    nearest, least = _find_nearest(points, origin, to_distances, len(centres))
    order, out = np.argsort(nearest, kind="stable"), np.empty(points.shape)
    matrices = to_distances, to_planes, from_planes
    _blend(points, origin, order, least[order], *matrices, 0.5 / widths**2, bases.shape[1], out)
    return out


def _tiled(matrices: Array, last_columns: Array) -> Array:
    """With the last column added, and zeros up to whole tiles of 2 rows and 4 columns."""
    *batch, rows, columns = matrices.shape
    tiled = np.zeros((*batch, rows + rows % 2, columns // 4 * 4 + 4))
    tiled[..., :rows, :columns], tiled[..., :rows, columns] = matrices, last_columns
    return tiled


@kernel
def _add_product(matrix: Array, block: Array, out: Array, size: int) -> None:
    """out += matrix @ block, a tile a pass, which saves most trips through memory."""
    for row in range(0, matrix.shape[0], 2):
        first, second, upper, lower = out[row], out[row + 1], matrix[row], matrix[row + 1]
        for at in range(0, matrix.shape[1], 4):
            a, b, c, d = upper[at], upper[at + 1], upper[at + 2], upper[at + 3]
            e, f, g, h = lower[at], lower[at + 1], lower[at + 2], lower[at + 3]
            for i in range(size):
                w, x, y, z = block[at, i], block[at + 1, i], block[at + 2, i], block[at + 3, i]
                first[i] += a * w + b * x + c * y + d * z
                second[i] += e * w + f * x + g * y + h * z


@kernel
def _measure(
    points: Array, origin: Array, rows: Array, to_distances: Array, block: Array, distances: Array
) -> None:
    """Lay the points of `rows` side by side in `block`, and fill in their `distances` from the centres."""
    for i in range(len(rows)):
        for feature in range(len(origin)):
            block[feature, i] = points[rows[i], feature] - origin[feature]
        block[len(origin), i] = 1.0
    distances.fill(0.0)
    _add_product(to_distances, block, distances, len(rows))


@kernel
def _find_nearest(points: Array, origin: Array, to_distances: Array, n_patches: int) -> tuple[Array, Array]:
    nearest, least = np.zeros(len(points), np.uint16), np.full(len(points), np.inf)
    block, distances = np.zeros((to_distances.shape[1], BLOCK)), np.empty((len(to_distances), BLOCK))
    for start in range(0, len(points), BLOCK):
        rows, best, lowest = np.arange(start, min(start + BLOCK, len(points))), nearest[start:], least[start:]
        _measure(points, origin, rows, to_distances, block, distances)
        for patch in range(n_patches):
            for i in range(len(rows)):
                best[i] = patch if distances[patch, i] < lowest[i] else best[i]
                lowest[i] = min(lowest[i], distances[patch, i])
    return nearest, least


@kernel
def _gaussian(exponent: float) -> float:
    """exp(-exponent) as the 64th power of its series: unlike a call of exp, this runs on vectors."""
    x = exponent / -64
    root = 1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))))
    return root**64 if exponent < PRUNE else 0.0


@kernel
def _blend_one(point: Array, centres: Array, bases: Array, widths: Array) -> Array:
    n_patches, n_dimensions, n_features = bases.shape
    distances, blend, total = np.zeros(n_patches), np.zeros(n_features), 0.0
    for patch in range(n_patches):
        for feature in range(n_features):
            distances[patch] += (point[feature] - centres[patch, feature]) ** 2
    least = distances.min()
    for patch in range(n_patches):
        influence = _gaussian((distances[patch] - least) * 0.5 / widths[patch] ** 2)
        total += influence
        for axis in range(n_dimensions if influence else 0):
            along = 0.0
            for feature in range(n_features):
                along += (point[feature] - centres[patch, feature]) * bases[patch, axis, feature]
            for feature in range(n_features):
                centre = centres[patch, feature] * (axis == 0)
                blend[feature] += influence * (centre + along * bases[patch, axis, feature])
    return blend / total


@kernel
def _blend(
    points: Array, origin: Array, order: Array, least: Array, to_distances: Array, to_planes: Array,
    from_planes: Array, rates: Array, n_dimensions: int, out: Array,
) -> None:  # fmt: skip
    block, distances = np.zeros((to_distances.shape[1], BLOCK)), np.empty((len(to_distances), BLOCK))
    along, blended = np.empty((from_planes.shape[2], BLOCK)), np.empty((from_planes.shape[1], BLOCK))
    influence, total = np.empty(BLOCK), np.empty(BLOCK)
    for start in range(0, len(order), BLOCK):
        rows, lowest = order[start : start + BLOCK], least[start:]
        size = len(rows)
        _measure(points, origin, rows, to_distances, block, distances)
        total.fill(0.0)
        blended.fill(0.0)
        for patch in range(len(rates)):
            n_near, rate = 0, rates[patch]
            for i in range(size):
                influence[i] = (distances[patch, i] - lowest[i]) * rate
                n_near += influence[i] < PRUNE
            if not n_near:
                continue
            along.fill(0.0)
            _add_product(to_planes[patch], block, along, size)
            for i in range(size):
                influence[i] = along[n_dimensions, i] = _gaussian(influence[i])
                total[i] += influence[i]
            for axis in range(n_dimensions):
                for i in range(size):
                    along[axis, i] *= influence[i]
            _add_product(from_planes[patch], along, blended, size)
        for i in range(size):
            for feature in range(len(origin)):
                out[rows[i], feature] = blended[feature, i] / total[i] + origin[feature]
