"""Patch trajectories (RFMA, section 2): each patch's movement and texture, frame by frame."""

from dataclasses import dataclass

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError, check_choice
from lipfold.features.mouth import HEIGHT, WIDTH, Mouth
from lipfold.features.patches import LBP_BINS, hog_patches, lbp_patches
from lipfold.tracking.flow import follow_points

HOG_BINS = 9
CHANNEL_WIDTHS = {"shape": 2, "hog": HOG_BINS, "lbp": LBP_BINS, "depth": HOG_BINS}
GRID_STEP = 8
GRID = np.mgrid[GRID_STEP / 2 : WIDTH : GRID_STEP, GRID_STEP / 2 : HEIGHT : GRID_STEP].T.reshape(-1, 2)


@dataclass(frozen=True)
class PatchSettings:
    channels: str = "shape+hog+lbp+depth"  # Depth is left out for a mouth that has none.
    layout: str = "grid"  # Or "points": on the lips and jaw, for a mouth that has them.
    colour_patch: int = 8
    depth_patch: int = 8

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, ("grid", "points"))
        for channel in self.channels.split("+"):
            check_choice("channel", channel, CHANNEL_WIDTHS)
        for size in (self.colour_patch, self.depth_patch):
            if not isinstance(size, int) or not 2 <= size <= HEIGHT:
                raise InputError(f"a patch is 2 to {HEIGHT} whole pixels across, not {size!r}")


DEFAULT_PATCHES = PatchSettings()


def patch_trajectories(mouth: Mouth, settings: PatchSettings = DEFAULT_PATCHES) -> Array:
    """float32 (frames, patches, channels), the channels in the order of `settings.channels`."""
    images = mouth.images.astype(np.float32)
    on_points = settings.layout == "points" and mouth.points.shape[1] > 0
    centres = mouth.points if on_points else np.broadcast_to(GRID, (len(images), *GRID.shape))
    corners = _corners(centres, settings.colour_patch)
    parts = []
    for channel in settings.channels.split("+"):
        if channel == "shape":
            steps = np.diff(centres, axis=0, prepend=centres[:1]) if on_points else _flow(mouth.images)
            parts.append(steps / max(np.abs(steps).max(), 1e-6))
        elif channel == "hog":
            parts.append(_rooted(hog_patches(images, corners, settings.colour_patch, HOG_BINS, False)))
        elif channel == "lbp":
            parts.append(np.sqrt(lbp_patches(images, corners, settings.colour_patch)))
        elif mouth.depth is not None:
            size = settings.depth_patch
            parts.append(_rooted(hog_patches(mouth.depth, _corners(centres, size), size, HOG_BINS, False)))
    if not parts:
        raise InputError("the only channel asked for is depth, and the clip has none")
    return np.concatenate(parts, axis=2, dtype=np.float32)


def _corners(centres: Array, size: int) -> Array:
    return np.ascontiguousarray((centres - (size - 1) / 2).clip(0, (WIDTH - size, HEIGHT - size)), np.int64)


def _rooted(histograms: Array) -> Array:
    return np.sqrt(histograms / (histograms.sum(axis=2).mean(axis=1)[:, None, None] + 1e-6))


def _flow(images: Array) -> Array:
    grid = GRID.astype(np.float32, order="C")
    return np.array([follow_points(images[max(i - 1, 0)], images[i], grid) for i in range(len(images))])
