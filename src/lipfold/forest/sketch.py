"""The few leading directions of wide data, in which oblique tests are cheap."""

from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.core.kernel import kernel
from lipfold.core.pca import fit_pca
from lipfold.forest.threads import map_spans

PCA_ROWS, SCALE_ROWS, CENTRE_ROWS = 1536, 256, 33
CACHE_LINE = 64  # Bytes.

_blas_lock = Lock()


class Sketch(NamedTuple):
    """Centring and scaling come first, so that float32 serves data of any offset and unit."""

    centre: Array  # (features,)
    scale: Array  # (), brings the data's spread near 1
    axes: Array  # (size, features) float32; no rows where the data is used as it is

    def project(self, rows: Array, n_threads: int = 1) -> Array:
        """(rows, size) float32. Unlike BLAS, it rounds a row alike in any batch and on any thread."""
        centre, scale = self.centre.astype(rows.dtype), rows.dtype.type(self.scale)
        points = aligned_table(len(rows), len(self.axes) or len(centre))
        project = _project if len(self.axes) else _normalise
        map_spans(
            lambda span: project(rows[span], centre, scale, self.axes, points[span]), len(rows), n_threads
        )
        if not np.isfinite(points).all():  # Any NaN or infinity in a row reaches its sketch.
            raise InputError("the points contain NaN, infinity or a value too far from the rest for float32")
        return points


def aligned_table(n_rows: int, width: int) -> Array:
    """An empty float32 table that starts on a cache line. Loads that straddle two lines take half again."""
    room = np.empty(n_rows * width + CACHE_LINE // 4, np.float32)
    return room[-room.ctypes.data % CACHE_LINE // 4 :][: n_rows * width].reshape(n_rows, width)


@np.errstate(all="ignore")
def fit_sketch(rows: Array, size: int | None, rng: np.random.Generator) -> Sketch:
    """Principal axes of a sample of `rows`, if they are over twice as wide as `size`."""
    width = rows.shape[1]
    wide = size is not None and width > 2 * size
    sample = rows[rng.choice(len(rows), min(len(rows), PCA_ROWS if wide else SCALE_ROWS), replace=False)]
    centre = np.sort(sample[:CENTRE_ROWS], axis=0)[min(len(sample), CENTRE_ROWS) // 2]
    sample -= centre
    spread = float(max(sample.max(), -sample.min())) or float(np.ptp(rows, axis=0).max())
    scale = np.array(1 / spread if spread > np.finfo(rows.dtype).tiny else 1.0)
    if size is None or not wide or not np.isfinite(spread):
        return Sketch(centre, scale, np.empty((0, width), np.float32))
    sample *= float(scale)
    with _blas_lock, _blas().limit(limits=1, user_api="blas"):  # More threads would round differently.
        axes = fit_pca(sample.astype(np.float32, copy=False), size, iterations=1).axes.T
    # Where the sample has too low a rank, random axes still tell the rows outside it apart.
    spare = rng.standard_normal((size - len(axes), width)) / np.sqrt(width)
    return Sketch(centre, scale, np.ascontiguousarray(np.vstack([axes, spare]), np.float32))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@kernel
def _normalise(rows: Array, centre: Array, scale: float, _: Array, points: Array) -> None:
    for row in range(len(rows)):
        for f in range(rows.shape[1]):
            points[row, f] = (rows[row, f] - centre[f]) * scale


@kernel
def _project(rows: Array, centre: Array, scale: float, axes: Array, points: Array) -> None:
    """Four rows against four axes at a time, so that sixteen sums stay in registers."""
    last_row, last_axis = len(rows) - 1, len(axes) - 1
    block = np.empty((4, rows.shape[1]), np.float32)
    for row in range(0, len(rows), 4):
        for i in range(4):
            source = min(row + i, last_row)
            for f in range(rows.shape[1]):
                block[i, f] = (rows[source, f] - centre[f]) * scale
        for a in range(0, len(axes), 4):
            b, c, d = min(a + 1, last_axis), min(a + 2, last_axis), min(a + 3, last_axis)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = np.float32(0)
            for f in range(rows.shape[1]):
                x0, x1, x2, x3 = block[0, f], block[1, f], block[2, f], block[3, f]
                wa, wb, wc, wd = axes[a, f], axes[b, f], axes[c, f], axes[d, f]
                a0, a1, a2, a3 = a0 + wa * x0, a1 + wa * x1, a2 + wa * x2, a3 + wa * x3
                b0, b1, b2, b3 = b0 + wb * x0, b1 + wb * x1, b2 + wb * x2, b3 + wb * x3
                c0, c1, c2, c3 = c0 + wc * x0, c1 + wc * x1, c2 + wc * x2, c3 + wc * x3
                d0, d1, d2, d3 = d0 + wd * x0, d1 + wd * x1, d2 + wd * x2, d3 + wd * x3
            sums = (a0, b0, c0, d0), (a1, b1, c1, d1), (a2, b2, c2, d2), (a3, b3, c3, d3)
            for i in range(min(4, len(rows) - row)):
                for j in range(min(4, len(axes) - a)):
                    points[row + i, a + j] = sums[i][j]
