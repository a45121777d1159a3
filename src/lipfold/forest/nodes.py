"""The compiled loops of one tree: its tests (equation 4), criteria (1 to 3, 5), growth and descent.

A node's test compares a value with a threshold. The value is a point's product with the node's direction,
or, where directions have no width, one column of the point less another (less nothing, if that is -1).
A child is a node's index, or `~leaf`.
"""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

SMALLEST_CHILD = 2
TRACE_FLOOR = 1e-5  # As a share of the parent's trace: above float32 rounding, and free of the data's unit.
TRIES_A_CANDIDATE = 8
ATTEMPTS = 4
BLOCK = 256
SQUARES, SIDES = 2, 3  # Rows of the work array, after the two children's means.

Weights = tuple[float, float, float]  # Of trace, scatter and determinant.


@kernel
def _measure(
    points: Array, which: Array, at: Array, columns: Array, directions: Array, values: Array
) -> None:
    """The value of each of the points `which` for the test of the node that it is `at`."""
    if directions.shape[1] == 0:
        for i in range(len(which)):
            point, first, second = which[i], columns[at[i], 0], columns[at[i], 1]
            values[i] = points[point, first] - points[point, second] if second >= 0 else points[point, first]
        return
    for i in range(len(which)):
        point, node, total = which[i], at[i], np.float32(0)
        for f in range(directions.shape[1]):
            total += points[point, f] * directions[node, f]
        values[i] = total


@kernel
def descend(
    points: Array,
    roots: Array,
    children: Array,
    thresholds: Array,
    columns: Array,
    directions: Array,
    leaves: Array,
) -> None:
    """Fill `leaves` (points, trees). A block of points steps down together, so no step waits on another."""
    moving, at, values = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.float32)
    reached = np.empty(len(points), np.int32)
    for tree in range(len(roots)):
        for start in range(0, len(points), BLOCK):
            count = min(BLOCK, len(points) - start)
            for i in range(count):
                moving[i], at[i], reached[np.uint64(start + i)] = start + i, roots[tree], roots[tree]
            while count and roots[tree] >= 0:
                _measure(points, moving[:count], at, columns, directions, values)
                kept = np.uint64(0)
                for i in range(count):
                    point, node = moving[i], at[i]
                    child = children[node, np.uint8(values[i] >= thresholds[node])]
                    moving[kept], at[kept], reached[point] = point, child, child
                    kept += np.uint64(child >= 0)
                count = int(np.int64(kept))
        for i in range(len(points)):
            leaves[i, tree] = ~reached[i]


@kernel
def grow(
    points: Array,
    rng: np.random.Generator,
    stride: int,
    weights: Weights,
    sizes: tuple[int, int, int, int],
    children: Array,
    thresholds: Array,
    columns: Array,
    directions: Array,
    leaves: Array,
) -> int:
    """Fill one tree's arrays and each point's leaf, and return its count of nodes; it has one leaf more.

    `stride` is the number of columns in a frame, or 0 for tests on one column.
    """
    leaf_size, max_depth, n_candidates, sample_size = sizes
    n_points, width = points.shape
    order, right = np.empty(n_points, np.uint32), np.empty(n_points, np.uint32)
    at, values = np.empty(n_points, np.uint32), np.empty(n_points, np.float32)
    sample, work = (
        np.empty((sample_size, width), np.float32),
        np.empty((4, max(width, sample_size)), np.float32),
    )
    for i in range(n_points):
        order[i] = i
    n_nodes = n_leaves = 0
    pending = [(0, n_points, 0, -1, 0)]
    while pending:
        start, end, depth, parent, side = pending.pop()
        members, count, child, n_left = order[start:end], end - start, n_nodes, 0
        for attempt in range(ATTEMPTS if count > leaf_size and depth < max_depth else 0):
            size = min(sample_size, count)
            origin = _draw_sample(points, members, 0.999 * rng.random(), attempt > 0, sample, size, work)
            lift = _best_test(
                sample, size, rng, stride, weights, n_candidates, work, columns, directions, child
            )
            for i in range(count):
                at[i] = child
            _measure(points, members, at, columns, directions, values)
            threshold = thresholds[child] = np.float32(values[origin] + lift)
            n_left = n_right = 0
            for i in range(count):
                goes_right = values[i] >= threshold
                members[np.uint32(n_left)] = right[np.uint32(n_right)] = members[i]
                n_left, n_right = n_left + 1 - goes_right, n_right + goes_right
            for i in range(n_right):
                members[np.uint32(n_left + i)] = right[i]
            if min(n_left, n_right) >= SMALLEST_CHILD:
                break
        if min(n_left, count - n_left) >= SMALLEST_CHILD:
            n_nodes += 1
            pending.append((start + n_left, end, depth + 1, child, 1))
            pending.append((start, start + n_left, depth + 1, child, 0))
        else:
            for i in range(count):
                leaves[members[i]] = n_leaves
            child, n_leaves = ~n_leaves, n_leaves + 1
        if parent >= 0:
            children[parent, side] = child
    return n_nodes


@kernel
def _draw_sample(
    points: Array, members: Array, offset: float, seek_variety: bool, sample: Array, size: int, work: Array
) -> int:
    """Copy out evenly spaced members, less one of them, whose index is returned: float32 sums stay exact so.

    With `seek_variety`, every second place goes to a member unlike that one, which duplicates would hide.
    """
    origin, unsearched = int(offset * len(members)), 0
    centre, spacing = members[origin], len(members) / size
    for s in range(size):
        point, square = members[np.uint32((s + offset) * spacing)], np.float32(0)
        while seek_variety and s % 2 and unsearched < len(members):
            other, differs, unsearched = members[unsearched], False, unsearched + 1
            for f in range(points.shape[1]):
                differs |= points[other, f] != points[centre, f]
            if differs:
                point = other
                break
        for f in range(points.shape[1]):
            value = sample[s, f] = points[point, f] - points[centre, f]
            square += value * value
        work[SQUARES, s] = square
    return origin


@kernel
def _best_test(
    sample: Array,
    size: int,
    rng: np.random.Generator,
    stride: int,
    weights: Weights,
    n_candidates: int,
    work: Array,
    columns: Array,
    directions: Array,
    node: int,
) -> float:
    """Store the best of some random tests at `node`, and return its threshold; infinity if none splits."""
    width = sample.shape[1]
    best_gain, best_threshold, tried = -np.inf, np.inf, 0
    for _ in range(TRIES_A_CANDIDATE * n_candidates):
        a, b = np.uint32(rng.random() * size), np.uint32(rng.random() * size)
        first, second, share = -1, -1, 0.5
        if directions.shape[1]:
            for s in range(size):
                total = np.float32(0)
                for f in range(width):
                    total += sample[s, f] * (sample[a, f] - sample[b, f])
                work[SIDES, s] = total
        else:
            first, share = int(rng.random() * width), rng.random()
            if stride:
                second = (first + stride * (1 + int(rng.random() * (width // stride - 1)))) % width
            for s in range(size):
                work[SIDES, s] = sample[s, first] - sample[s, second] if stride else sample[s, first]
        gap, n_right = work[SIDES, b] - work[SIDES, a], 0
        threshold = np.float32(work[SIDES, a] + share * gap)
        for s in range(size):
            goes_right = work[SIDES, s] = work[SIDES, s] >= threshold
            n_right += goes_right
        if gap == 0 or min(n_right, size - n_right) < SMALLEST_CHILD:
            continue
        gain = split_gain(sample, size, weights, work)
        if tried == 0 or gain > best_gain:
            best_gain, columns[node, 0], columns[node, 1] = gain, first, second
            halfway = np.float32(0)
            for f in range(directions.shape[1]):  # One step of 2-means: split between the children's means.
                step = directions[node, f] = work[1, f] - work[0, f]
                halfway += step * (work[1, f] + work[0, f])
            best_threshold = float(halfway / 2 if directions.shape[1] else threshold)
        tried += 1
        if tried == n_candidates:
            break
    return best_threshold


@kernel
def split_gain(sample: Array, size: int, weights: Weights, work: Array) -> float:
    """Equation 5 for the first `size` points of `sample`, given their SQUARES and SIDES in `work`."""
    width = sample.shape[1]
    for f in range(width):
        work[0, f] = work[1, f] = 0
    n_right = squares_left = squares_right = np.float32(0)
    for s in range(size):
        side = work[SIDES, s]
        n_right += side
        squares_left += work[SQUARES, s] * (np.float32(1) - side)
        squares_right += work[SQUARES, s] * side
        for f in range(width):
            work[np.uint32(side), f] += sample[s, f]
    n_left = np.float32(size) - n_right
    trace_left, trace_right = squares_left / n_left, squares_right / n_right
    for f in range(width):
        left = work[0, f] = work[0, f] / n_left
        right = work[1, f] = work[1, f] / n_right
        trace_left, trace_right = trace_left - left * left, trace_right - right * right
    floor = np.float32(TRACE_FLOOR) * (squares_left + squares_right) / np.float32(size)
    entropy = n_left * np.log(max(trace_left, floor)) + n_right * np.log(max(trace_right, floor))
    gain = -weights[0] * entropy / size
    if weights[1]:
        gain += weights[1] * _scatter(sample, size, work, np.sqrt(floor))
    if weights[2]:
        for child, count in ((0, n_left), (1, n_right)):
            gain -= weights[2] * count / size * _log_determinant(sample, size, work, child, float(count))
    return gain


@kernel
def _scatter(sample: Array, size: int, work: Array, floor: float) -> float:
    apart = reach_left = reach_right = np.float32(0)
    for f in range(sample.shape[1]):
        apart = max(apart, abs(work[0, f] - work[1, f]))
    for s in range(size):
        side = np.uint32(work[SIDES, s])
        reach, beyond = reach_right if side else reach_left, False
        for f in range(sample.shape[1]):  # Unlike a maximum, this vectorises; and few points reach further.
            beyond |= abs(sample[s, f] - work[side, f]) > reach
        for f in range(sample.shape[1] if beyond else 0):
            reach = max(reach, abs(sample[s, f] - work[side, f]))
        reach_left, reach_right = (reach_left, reach) if side else (reach, reach_right)
    return apart / np.maximum(reach_left + reach_right, floor)


@kernel
def _log_determinant(sample: Array, size: int, work: Array, side: int, count: float) -> float:
    """Of one child's covariance, by elimination. Minus infinity wherever it is rank-deficient."""
    width = sample.shape[1]
    if count <= width:
        return -np.inf
    covariance, total = np.empty((width, width), np.float32), 0.0
    for f in range(width):
        for g in range(f + 1):
            entry = 0.0
            for s in range(size):
                if work[SIDES, s] == side:
                    entry += (sample[s, f] - work[side, f]) * (sample[s, g] - work[side, g]) / count
            variance = entry
            for earlier in range(g):
                entry -= covariance[f, earlier] * covariance[g, earlier] / covariance[earlier, earlier]
            covariance[f, g] = entry
        if not covariance[f, f] > TRACE_FLOOR * variance:
            return -np.inf
        total += np.log(covariance[f, f])
    return total
