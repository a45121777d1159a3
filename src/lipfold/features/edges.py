"""Signed edges and frame-to-frame change, pooled over overlapping patches.

Unlike a histogram's, these values vary smoothly as the picture shifts or turns.
"""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

DIRECTIONS = 8


@kernel
def edge_patches(images: Array, centres: Array, reach: float) -> Array:
    """Gradient strength toward east, south-east, south and so on: (frames, patches, DIRECTIONS).

    `images` is float32 (frames, height, width); `centres` (frames, patches, 2) holds x and y.
    """
    frames, height, width = images.shape
    pooled = np.zeros((frames, centres.shape[1], DIRECTIONS), np.float32)
    maps = np.zeros((height, width * DIRECTIONS), np.float32)
    half, zero = np.float32(np.sqrt(0.5)), np.float32(0)
    for frame in range(frames):
        for y in range(height):
            above, below = images[frame, max(y - 1, 0)], images[frame, min(y + 1, height - 1)]
            level, row = images[frame, y], maps[y, DIRECTIONS:]
            for x in range(width - 2):
                east, south = level[x + 2] - level[x], below[x + 1] - above[x + 1]
                falling, rising = half * (east + south), half * (east - south)
                # A gradient counts for the two directions that lie within 45 degrees of it.
                least = half * np.sqrt(east * east + south * south)
                at = x * DIRECTIONS
                row[at], row[at + 4] = max(east - least, zero), max(-east - least, zero)
                row[at + 1], row[at + 5] = max(falling - least, zero), max(-falling - least, zero)
                row[at + 2], row[at + 6] = max(south - least, zero), max(-south - least, zero)
                row[at + 7], row[at + 3] = max(rising - least, zero), max(-rising - least, zero)
        _pool(maps, centres[frame], reach, pooled[frame])
    return pooled


@kernel
def change_patches(images: Array, centres: Array, reach: float) -> Array:
    """Brightening and darkening since the frame before: (frames, patches, 2). Frame 0 repeats frame 1."""
    frames, height, width = images.shape
    pooled = np.zeros((frames, centres.shape[1], 2), np.float32)
    maps, zero = np.zeros((height, width * 2), np.float32), np.float32(0)
    for frame in range(frames if frames > 1 else 0):
        for y in range(height):
            before, after, row = images[max(frame - 1, 0), y], images[max(frame, 1), y], maps[y]
            for x in range(width):
                change = after[x] - before[x]
                row[2 * x], row[2 * x + 1] = max(change, zero), max(-change, zero)
        _pool(maps, centres[frame], reach, pooled[frame])
    return pooled


@kernel
def _pool(maps: Array, centres: Array, reach: float, pooled: Array) -> None:
    """Sums of `maps` (height, width * channels), with weights that fall to 0 at `reach` from each centre."""
    channels = pooled.shape[1]
    height, width = len(maps), maps.shape[1] // channels
    band, band_y = np.zeros(maps.shape[1], np.float32), np.nan
    for patch in range(len(centres)):
        centre_x, centre_y = centres[patch, 0], centres[patch, 1]
        if centre_y != band_y:  # The patches of a grid's row share their sums down the columns.
            band[:], band_y = 0, centre_y
            for y in range(max(int(centre_y - reach + 1), 0), min(int(centre_y + reach) + 1, height)):
                weight, row = np.float32(max(1 - abs(y - centre_y) / reach, 0)), maps[y]
                for i in range(len(band)):
                    band[i] += weight * row[i]
        for x in range(max(int(centre_x - reach + 1), 0), min(int(centre_x + reach) + 1, width)):
            weight = np.float32(max(1 - abs(x - centre_x) / reach, 0))
            for channel in range(channels):
                pooled[patch, channel] += weight * band[np.uint32(x * channels + channel)]
