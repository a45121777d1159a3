"""Histograms of oriented gradients (HOG) and of local binary patterns (LBP) over square patches."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

LBP_BINS = 10


@kernel
def hog_patches(images: Array, corners: Array, size: int, bins: int) -> Array:
    """Mean gradient magnitude by direction: (frames, patches, bins), over 180 degrees.

    `images` is float32 (frames, height, width); `corners` (frames, patches, 2) holds top-left x and y.
    """
    frames, height, width = images.shape
    angles = np.arange(1, bins) * np.pi / bins
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    dx, dy = np.zeros((height, width), np.float32), np.zeros((height, width), np.float32)
    across, down = dx.ravel(), dy.ravel()
    lengths, directions = np.empty(height * width, np.float32), np.empty(height * width, np.int32)
    histograms = np.zeros((frames, corners.shape[1], bins), np.float32)
    for frame in range(frames):
        image = images[frame]
        for y in range(height):
            for x in range(width - 2):
                dx[y, x + 1] = image[y, x + 2] - image[y, x]
        for y in range(height - 2):
            for x in range(width):
                dy[y + 1, x] = image[y + 2, x] - image[y, x]
        for i in range(height * width):
            u, v = across[i], down[i]
            flip = (v < 0) | ((v == 0) & (u < 0))
            lengths[i] = np.sqrt(u * u + v * v) / np.float32(size * size)
            directions[i] = 0
            across[i], down[i] = (-u if flip else u), abs(v)
        # Counting the bin edges that a gradient has passed needs no arctangent.
        for edge in range(len(angles)):
            cosine, sine = cosines[edge], sines[edge]
            for i in range(height * width):
                directions[i] += np.int32(down[i] * cosine >= across[i] * sine)
        _pool(directions, lengths, width, corners[frame], size, histograms[frame])
    return histograms


@kernel
def lbp_patches(images: Array, corners: Array, size: int) -> Array:
    """The share of each uniform pattern of 8 neighbours at radius 1: (frames, patches, LBP_BINS)."""
    frames, height, width = images.shape
    kinds = np.empty(256, np.int32)
    for pattern in range(256):
        ones = changes = 0
        for bit in range(8):
            ones += pattern >> bit & 1
            changes += (pattern >> bit & 1) != (pattern >> (bit + 1) % 8 & 1)
        kinds[pattern] = ones if changes <= 2 else 9
    padded = np.zeros((height + 2, width + 2), np.float32)
    codes, shares = np.empty(height * width, np.int32), np.full(height * width, 1 / size**2, np.float32)
    histograms = np.zeros((frames, corners.shape[1], LBP_BINS), np.float32)
    far = np.float32(1 + np.sqrt(2))  # A diagonal neighbour's bilinear weight, against a straight one's.
    for frame in range(frames):
        for y in range(height):
            for x in range(width):
                padded[y + 1, x + 1] = images[frame, y, x]
        for y in range(height):
            above, level, below, row = padded[y], padded[y + 1], padded[y + 2], codes[y * width :]
            for x in range(width):
                centre = level[x + 1]
                east, west = level[x + 2] - centre, level[x] - centre
                north, south = above[x + 1] - centre, below[x + 1] - centre
                row[x] = (
                    (east >= 0)
                    | (east + north + far * (above[x + 2] - centre) >= 0) << 1
                    | (north >= 0) << 2
                    | (north + west + far * (above[x] - centre) >= 0) << 3
                    | (west >= 0) << 4
                    | (west + south + far * (below[x] - centre) >= 0) << 5
                    | (south >= 0) << 6
                    | (south + east + far * (below[x + 2] - centre) >= 0) << 7
                )
        for i in range(height * width):
            codes[i] = kinds[np.uint8(codes[i])]
        _pool(codes, shares, width, corners[frame], size, histograms[frame])
    return histograms


@kernel
def _pool(bins: Array, weights: Array, width: int, corners: Array, size: int, histograms: Array) -> None:
    # Patches innermost, so that no addition waits for the one before it.
    starts = corners[:, 1] * width + corners[:, 0]
    for y in range(size):
        for x in range(size):
            for patch in range(len(starts)):
                i = np.uint64(starts[patch] + y * width + x)
                histograms[patch, np.uint32(bins[i])] += weights[i]
