"""Lucas-Kanade optical flow between grey pictures: of one rigid region, and of single points."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

REACH = 7  # Pixels that the search for a region's shift covers, each way.
WINDOW = 3  # Pixels each side of a followed point.


@kernel
def _sample(picture: Array, x: float, y: float) -> float:
    x = min(max(x, 0.0), picture.shape[1] - 1.001)
    y = min(max(y, 0.0), picture.shape[0] - 1.001)
    column, row = np.uint32(x), np.uint32(y)
    right, below = column + np.uint32(1), row + np.uint32(1)
    across, down = x - column, y - row
    top = picture[row, column] * (1 - across) + picture[row, right] * across
    bottom = picture[below, column] * (1 - across) + picture[below, right] * across
    return top + (bottom - top) * down


@kernel
def _standardise(values: Array) -> None:
    total = squares = 0.0
    for value in values:
        total += value
        squares += value * value
    mean = total / len(values)
    gain = 1 / np.sqrt(max(squares / len(values) - mean * mean, 1e-3))
    for i in range(len(values)):
        values[i] = (values[i] - mean) * gain


@kernel
def _search_shift(before: Array, after: Array, left: int, top: int, width: int, height: int) -> complex:
    best, best_shift = -np.inf, 0j
    for dy in range(-REACH, REACH + 1, 2):
        for dx in range(-REACH, REACH + 1, 2):
            count = old_total = total = squares = products = 0.0
            for y in range(top, top + height, 2):
                for x in range(left, left + width, 2):
                    old, new = float(before[y, x]), float(after[y + dy, x + dx])
                    count += 1
                    old_total += old
                    total += new
                    squares += new * new
                    products += old * new
            match = (products - old_total * total / count) / np.sqrt(squares - total * total / count + 1)
            if match > best:
                best, best_shift = match, complex(dx, dy)
    return best_shift


@kernel
def _solve(system: Array) -> None:
    """Gauss-Jordan elimination of a positive definite [matrix | vector]; the last column is the answer."""
    size = len(system)
    for pivot in range(size):
        scale = 1 / (system[pivot, pivot] + 1e-6)
        for column in range(size + 1):
            system[pivot, column] *= scale
        for row in range(size):
            factor = system[row, pivot] if row != pivot else 0.0
            for column in range(size + 1):
                system[row, column] -= factor * system[pivot, column]


@kernel
def follow_region(before: Array, after: Array, margin: int, height: int) -> tuple[complex, complex, float]:
    """The turn and shift that take a region of `before` onto `after`, and how well they then correlate.

    The region lies `margin` (above REACH) pixels inside the top and sides. Changes of light are taken out,
    and pixels that disagree, such as a blink's, count for little.
    """
    width = before.shape[1] - 2 * margin
    count = width * height
    centre = complex(margin + width / 2, margin + height / 2)
    old, new, weighted = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    slopes = np.empty((5, count), np.float32)  # For scale, roll, x and y; then the error.
    for row in range(height):
        for column in range(width):
            i, x, y = row * width + column, margin + column, margin + row
            dx = (float(before[y, x + 1]) - float(before[y, x - 1])) / 2
            dy = (float(before[y + 1, x]) - float(before[y - 1, x])) / 2
            u, v = x - centre.real, y - centre.imag
            old[i], new[i] = before[y, x], after[y, x]
            slopes[0, i], slopes[1, i], slopes[2, i], slopes[3, i] = dx * u + dy * v, dy * u - dx * v, dx, dy
    first, second = old.max(), old.min()
    _standardise(old)
    _standardise(new)
    contrast = (first - second) / max(old.max() - old.min(), 1e-6)

    turn, place, match = 1 + 0j, centre, 0.0
    for i in range(count):
        match += old[i] * new[i] / count
    searched = match < 0.9
    if searched:
        place += _search_shift(before, after, margin, margin, width, height)
    system = np.empty((4, 5))
    for iteration in range(8):
        if iteration or searched:
            for row in range(height):
                point = place + turn * complex(-width / 2, row - height / 2)
                for column in range(width):
                    new[row * width + column] = _sample(after, point.real, point.imag)
                    point += turn
            _standardise(new)
        squares = np.float32(0)
        for i in range(count):
            slopes[4, i] = new[i] - old[i]
            squares += slopes[4, i] ** 2
        match = 1 - squares / count / 2
        tolerance = np.float32(squares / count + 1e-3)
        for row in range(4):
            for i in range(count):
                weighted[i] = slopes[row, i] * tolerance / (tolerance + slopes[4, i] * slopes[4, i])
            for column in range(5):
                total = np.float32(0)
                for i in range(count):
                    total += weighted[i] * slopes[column, i]
                system[row, column] = total
            system[row, 4] *= contrast
        _solve(system)
        growth, step = complex(system[0, 4], system[1, 4]), complex(system[2, 4], system[3, 4])
        if not abs(growth) < 0.3 or not abs(step) < margin:
            return 1 + 0j, 0j, 0.0
        turn /= 1 + growth
        place -= turn * step
        if abs(step) + abs(growth) * width / 2 < 0.15:
            break
    return turn, place - turn * centre, match


@kernel
def follow_points(before: Array, after: Array, points: Array) -> Array:
    """How far each of the (n, 2) points moves from `before` to `after`, up to about WINDOW pixels."""
    side = 2 * WINDOW + 1
    height, width = before.shape
    moves = np.zeros((len(points), 2), np.float32)
    if min(height, width) < side + 2:
        return moves
    for index in range(len(points)):
        left = min(max(int(points[index, 0] + 0.5) - WINDOW, 1), width - side - 1)
        top = min(max(int(points[index, 1] + 0.5) - WINDOW, 1), height - side - 1)
        u = v = 0.0
        for iteration in range(3):
            xx = yy = 4.0 * side * side  # Damping: a flat patch does not move.
            xy = ex = ey = 0.0
            for y in range(top, top + side):
                for x in range(left, left + side):
                    dx = (float(before[y, x + 1]) - float(before[y, x - 1])) / 2
                    dy = (float(before[y + 1, x]) - float(before[y - 1, x])) / 2
                    new = _sample(after, x + u, y + v) if iteration else float(after[y, x])
                    error = before[y, x] - new
                    xx += dx * dx
                    xy += dx * dy
                    yy += dy * dy
                    ex += dx * error
                    ey += dy * error
            du, dv = (yy * ex - xy * ey) / (xx * yy - xy * xy), (xx * ey - xy * ex) / (xx * yy - xy * xy)
            u, v = min(max(u + du, -WINDOW), WINDOW), min(max(v + dv, -WINDOW), WINDOW)
            if abs(du) + abs(dv) < 0.2:
                break
        moves[index, 0], moves[index, 1] = u, v
    return moves
