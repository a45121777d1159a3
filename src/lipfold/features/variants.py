"""Copies of a mouth as another take might have been cropped. A reader learns from them what to overlook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from lipfold.core.arrays import Array
from lipfold.features.mouth import HEIGHT, WIDTH, Mouth
from lipfold.tracking.pose import Pose

SHIFT, SHAKE = 1.6, 0.6  # Pixels: of the whole take, and of each frame.
TURN = 0.03  # Of scale, and radians of roll.
MOST, MOST_EACH = 80, 4


def _varied(mouth: Mouth, rng: Generator, *, shaken: bool) -> Mouth:
    centre = complex(WIDTH / 2, HEIGHT / 2)
    turn, shift = 1 + TURN * complex(*rng.normal(size=2)), SHIFT * complex(*rng.normal(size=2))
    shakes = SHAKE * shaken * rng.normal(size=(len(mouth.times), 2))
    matrices = np.repeat(Pose.taking(centre, centre + shift, turn).matrix[None], len(shakes), axis=0)
    matrices[:, :, 2] += shakes

    def moved(images: Array) -> Array:
        return np.array([
            cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
            for image, matrix in zip(images, matrices, strict=True)
        ])  # fmt: skip

    points = mouth.points @ matrices[0, :, :2].T + matrices[:, None, :, 2]
    depth = None if mouth.depth is None else moved(mouth.depth)
    return replace(mouth, images=moved(mouth.images), points=points.astype(np.float32), depth=depth)


def variants(mouths: Sequence[Mouth], seed: int) -> Iterator[tuple[int, Mouth]]:
    """Copies with their originals' numbers. Many takes show enough variety by themselves."""
    rng = np.random.default_rng(seed)
    originals = np.repeat(rng.permutation(len(mouths)), np.clip(MOST // len(mouths), 1, MOST_EACH))[:MOST]
    for count, number in enumerate(originals):
        yield number, _varied(mouths[number], rng, shaken=count % 2 == 1)
