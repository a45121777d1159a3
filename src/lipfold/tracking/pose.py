"""Similarity transforms of the plane, and cutting pictures with them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array

MAX_SUPERSAMPLING = 3


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


class Pose(NamedTuple):
    """The map z -> turn * z + shift, for points written as z = x + iy."""

    turn: complex
    shift: complex

    @classmethod
    def taking(cls, source: complex, target: complex, turn: complex) -> "Pose":
        return cls(complex(turn), complex(target - turn * source))

    @classmethod
    def of(cls, matrix: Array) -> "Pose":
        return cls(complex(matrix[0, 0], matrix[1, 0]), complex(matrix[0, 2], matrix[1, 2]))

    @property
    def matrix(self) -> Array:
        turn, shift = self
        return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])

    @property
    def scale(self) -> float:
        return abs(self.turn)

    def at(self, point: complex) -> complex:
        return self.turn * point + self.shift

    def move(self, points: Array) -> Array:
        """Points (..., 2), transformed, as float32."""
        matrix = self.matrix
        return (points @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)

    def then(self, other: "Pose") -> "Pose":
        return Pose(other.turn * self.turn, other.at(self.shift))

    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)

    def toward(self, other: "Pose", share: float) -> "Pose":
        return Pose(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


def cut(image: Array, pose: Pose, size: tuple[int, int], *, smooth: bool = True, pad: bool = False) -> Array:
    """The (width, height) picture that `pose` maps the image onto.

    `smooth` averages what it shrinks. Beyond the image, `pad` gives black instead of its nearest edge.
    """
    factor = min(math.ceil(0.7 / pose.scale), MAX_SUPERSAMPLING) if smooth else 1
    if factor == 1:
        border = cv2.BORDER_CONSTANT if pad else cv2.BORDER_REPLICATE
        return cv2.warpAffine(image, pose.matrix, size, borderMode=border)
    enlarged = pose.then(Pose(factor, (factor - 1) / 2 * (1 + 1j)))
    picture = cut(image, enlarged, (size[0] * factor, size[1] * factor), smooth=False, pad=pad)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def grey(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
