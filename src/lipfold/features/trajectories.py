"""Patch trajectories (RFMA, section 2): each patch's movement and texture, frame by frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError, check_choice
from lipfold.core.settings import check_ranges
from lipfold.features.edges import change_patches, edge_patches
from lipfold.features.mouth import HEIGHT, WIDTH, Mouth
from lipfold.features.patches import LBP_BINS, hog_patches, lbp_patches
from lipfold.tracking.flow import follow_points

HOG_BINS = 9
GRID_STEP = 8
GRID = np.mgrid[GRID_STEP / 2 : WIDTH : GRID_STEP, GRID_STEP / 2 : HEIGHT : GRID_STEP].T.reshape(-1, 2)
EDGE_POWER, CHANGE_POWER, CHANGE_WEIGHT = 0.65, 0.65, 0.4
CHANGE_REACH = 0.6
SMOOTHING = np.array([0.25, 0.5, 0.25], np.float32)  # Over time.


@dataclass(frozen=True)
class PatchSettings:
    channels: str = "edges+change+depth"  # Those of depth are left out for a mouth that has none.
    layout: str = "folded"  # Or "grid"; or "points": on the lips and jaw, for a mouth that has them.
    colour_patch: int = 10
    depth_patch: int = 20  # Depth cameras are noisy.
    asymmetry: float = 0.4  # In the folded layout, the weight of what differs between left and right.

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, ("folded", "grid", "points"))
        for channel in self.channels.split("+"):
            check_choice("channel", channel, CHANNELS)
        check_ranges(self, colour_patch=(2, HEIGHT), depth_patch=(2, HEIGHT), asymmetry=(0, 1))

    @property
    def senses(self) -> list[str]:
        """For each channel of the array, what it is made from: "shape", "colour" or "depth"."""
        return [CHANNELS[name].sense for name in self.channels.split("+") for _ in CHANNELS[name].mirror]

    def without_depth(self) -> "PatchSettings":
        names = [name for name in self.channels.split("+") if CHANNELS[name].sense != "depth"]
        if not names:
            raise InputError(f"the channels {self.channels} need depth, and a clip has none")
        return replace(self, channels="+".join(names))


class _Patches:
    """One mouth's channels, each (frames, patches, width)."""

    def __init__(self, mouth: Mouth, settings: PatchSettings) -> None:
        self.mouth, self.settings = mouth, settings
        self.on_points = settings.layout == "points" and mouth.points.shape[1] > 0
        self.centres = mouth.points if self.on_points else np.tile(GRID, (len(mouth.images), 1, 1))

    def shape(self) -> Array:
        if self.on_points:
            steps = np.diff(self.centres, axis=0, prepend=self.centres[:1])
        else:
            images, grid = self.mouth.images, GRID.astype(np.float32, order="C")
            steps = np.array(
                [follow_points(images[max(i - 1, 0)], now, grid) for i, now in enumerate(images)]
            )
        return steps / max(np.abs(steps).max(), 1e-6)

    def hog(self) -> Array:
        return self._hog(self.mouth.images.astype(np.float32), self.settings.colour_patch)

    def lbp(self) -> Array:
        size = self.settings.colour_patch
        return np.sqrt(lbp_patches(self.mouth.images.astype(np.float32), self._corners(size), size))

    def depth(self) -> Array:
        return self._hog(np.asarray(self.mouth.depth), self.settings.depth_patch)

    def edges(self) -> Array:
        strengths = edge_patches(self._shades, self._half_centres, self.settings.colour_patch / 2)
        return _shares(strengths) ** EDGE_POWER

    def change(self) -> Array:
        change = change_patches(self._shades, self._half_centres, self.settings.colour_patch * CHANGE_REACH)
        return CHANGE_WEIGHT * (change / (change.mean() + 1e-6)) ** CHANGE_POWER

    @cached_property
    def _shades(self) -> Array:
        """Logarithms, so that an edge counts the same in light and in shadow."""
        halves = _halved(self.mouth.images)
        return np.log(halves + (0.2 * halves.mean() + 1e-3))

    @cached_property
    def _half_centres(self) -> Array:
        return np.ascontiguousarray((self.centres - 1) / 2, np.float32)

    def _hog(self, images: Array, size: int) -> Array:
        return np.sqrt(_shares(hog_patches(images, self._corners(size), size, HOG_BINS)))

    def _corners(self, size: int) -> Array:
        corners = (self.centres - (size - 1) / 2).clip(0, (WIDTH - size, HEIGHT - size))
        return np.ascontiguousarray(corners, np.int64)


class Channel(NamedTuple):
    sense: str
    measure: Callable[[_Patches], Array]
    mirror: Array  # (width, width): what a mirror makes of one patch's values


_MIRRORED_HOG, _MIRRORED_EDGES = np.eye(HOG_BINS)[::-1], np.eye(8)[[4, 3, 2, 1, 0, 7, 6, 5]]
CHANNELS = {
    "shape": Channel("shape", _Patches.shape, np.diag([-1, 1])),
    "hog": Channel("colour", _Patches.hog, _MIRRORED_HOG),
    "lbp": Channel("colour", _Patches.lbp, np.eye(LBP_BINS)),
    "depth": Channel("depth", _Patches.depth, _MIRRORED_HOG),
    "edges": Channel("colour", _Patches.edges, _MIRRORED_EDGES),
    "change": Channel("colour", _Patches.change, np.eye(2)),
}
DEFAULT_PATCHES = PatchSettings()
PAPER_PATCHES = PatchSettings("shape+hog+lbp+depth", "grid", 8, 8)


def patch_trajectories(mouth: Mouth, settings: PatchSettings = DEFAULT_PATCHES) -> Array:
    """float32 (frames, patches, channels), the channels in the order of `settings.channels`."""
    settings = settings if mouth.depth is not None else settings.without_depth()
    patches, parts = _Patches(mouth, settings), []
    for channel in map(CHANNELS.__getitem__, settings.channels.split("+")):
        values = channel.measure(patches)
        parts.append(
            _folded(values, channel.mirror, settings.asymmetry) if settings.layout == "folded" else values
        )
    return np.concatenate(parts, axis=2, dtype=np.float32)


def _folded(values: Array, mirror: Array, asymmetry: float) -> Array:
    """On the left, what each patch shares with its mirror image; on the right, what it does not."""
    mirrored = (values.reshape(-1, len(mirror)) @ mirror.astype(np.float32)).reshape(values.shape)[
        :, _OPPOSITE
    ]
    return np.where(_LEFT, values + mirrored, asymmetry * (values - mirrored))


def _halved(images: Array) -> Array:
    """At half the size, and smoothed over time."""
    tall = images.reshape(-1, WIDTH)
    halves = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).reshape(len(images), -1)
    smooth = cv2.filter2D(halves, cv2.CV_32F, SMOOTHING, borderType=cv2.BORDER_REPLICATE)
    return smooth.reshape(len(images), HEIGHT // 2, WIDTH // 2)


def _shares(strengths: Array) -> Array:
    """Relative to each frame's average patch."""
    return strengths / (strengths.mean(axis=(1, 2), keepdims=True) * strengths.shape[2] + 1e-6)


_LEFT = GRID[:, :1] < WIDTH / 2
_OPPOSITE = np.arange(len(GRID)).reshape(-1, WIDTH // GRID_STEP)[:, ::-1].ravel()
