"""Time warping: linear, and dynamic (DTW)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel


def interpolate(times: Array, values: Array, new_times: Array) -> Array:
    """`values` (frames, ...) at other times, as float32. The first and last are held beyond the ends."""
    places = np.interp(new_times, times, np.arange(len(times)))
    before = places.astype(np.intp)
    after = np.minimum(before + 1, len(times) - 1)
    shares = (places - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    start = values[before]
    blended = np.subtract(values[after], start, dtype=np.float32)
    blended *= shares  # In place, since a long video is large.
    return np.add(blended, start, out=blended, dtype=np.float32)


def resample(sequence: Array, n_frames: int) -> Array:
    """The sequence (frames, ...) stretched evenly to `n_frames`."""
    return interpolate(np.arange(len(sequence)), sequence, np.linspace(0, len(sequence) - 1, n_frames))


class Sequences(NamedTuple):
    """Sequences laid end to end."""

    frames: Array  # (all frames, dimensions)
    bounds: Array  # (sequences + 1,)

    @classmethod
    def of(cls, sequences: Sequence[Array]) -> "Sequences":
        return cls(np.concatenate(sequences), np.cumsum([0, *map(len, sequences)]))

    def split(self) -> list[Array]:
        return np.split(self.frames, self.bounds[1:-1])


@kernel
def _accumulate(costs: Array, totals: Array, stall: float, skip: float) -> tuple[float, int, int]:
    """The cheapest path's cost, and the frames that it uses of each sequence.

    totals[i + 1, j + 1] becomes the cheapest path's cost up to (i, j). A diagonal step counts twice.
    """
    rows, columns = costs.shape
    totals[0, 0] = 0
    for j in range(1, columns + 1):
        totals[0, j] = j * skip
    for i in range(rows):
        left = totals[i + 1, 0] = (i + 1) * skip
        for j in range(columns):
            cost = costs[i, j]
            left = min(min(totals[i, j] + cost, totals[i, j + 1] + stall) + cost, left + (cost + stall))
            totals[i + 1, j + 1] = left
    best, last_row, last_column = totals[rows, columns], rows, columns
    for i in range(1, rows):
        total = totals[i, columns] + (rows - i) * skip
        if total < best:
            best, last_row, last_column = total, i, columns
    for j in range(1, columns):
        total = totals[rows, j] + (columns - j) * skip
        if total < best:
            best, last_row, last_column = total, rows, j
    return float(best), last_row, last_column


@kernel
def warp_distances(costs: Array, bounds: Array, stall: float, skip: float = np.inf) -> Array:
    """The mean cost along the best path through each block of columns of `costs` (frames, all frames).

    A step that advances only one of the two sequences costs `stall` more. Frames at either end may be
    left out, at `skip` each.
    """
    distances = np.empty(len(bounds) - 1, np.float32)
    longest = 0
    for block in range(len(distances)):
        longest = max(longest, bounds[block + 1] - bounds[block])
    totals = np.empty((len(costs) + 1, longest + 1))
    for block in range(len(distances)):
        part = costs[:, bounds[block] : bounds[block + 1]]
        distances[block] = _accumulate(part, totals, stall, skip)[0] / (len(costs) + part.shape[1])
    return distances


@kernel
def warp_path(costs: Array, stall: float, skip: float = np.inf) -> Array:
    """The (steps, 2) frame pairs of the best path through `costs`."""
    totals = np.empty((costs.shape[0] + 1, costs.shape[1] + 1))
    _, i, j = _accumulate(costs, totals, stall, skip)
    path = np.empty((i + j, 2), np.int64)
    step = len(path)
    while i > 0 and j > 0:
        step, i, j = step - 1, i - 1, j - 1
        path[step, 0], path[step, 1] = i, j
        both, up, left = totals[i, j] + costs[i, j], totals[i, j + 1] + stall, totals[i + 1, j] + stall
        if up < both and up <= left:
            j += 1
        elif left < both:
            i += 1
    return path[step:]
