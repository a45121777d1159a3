"""A space for frames in which takes of one phrase lie close together, and distances between takes in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lipfold.core.arrays import Array
from lipfold.core.pca import fit_pca
from lipfold.core.settings import check_ranges
from lipfold.core.warping import Sequences, resample, warp_distances, warp_path

LONGEST = 250  # Frames. A longer take is sped up.
DRIFT_FRAMES, DRIFT_SHARE = 6.0, 0.7
CLIP_WHITENING = 0.12
VARIANCE_FLOOR = 2.5
WHITENING, WHITE_FLOOR = 0.33, 0.05
SOFTNESS = 1.8
PLACE_SHARE = 0.1  # Of a frame's squared length: how far through its take it lies.
STALL, SKIP = 0.25, 0.92  # Unrelated frames cost 1.
UNRELIABLE = 0.62
PARTNERS, MOST_PAIRS, PCA_FRAMES = 4, 1500, 4000
ROUNDS = 2


@dataclass(frozen=True)
class SpaceSettings:
    components: int = 128  # Principal components,
    dimensions: int = 64  # and how many mixtures of them are kept.
    shrinkage: float = 0.4

    def __post_init__(self) -> None:
        check_ranges(self, components=(1, 2048), dimensions=(1, 2048), shrinkage=(1e-3, 100))


class Variant(NamedTuple):
    """A slightly altered copy of the take with this number."""

    take: int
    frames: Array


def normalised(sequence: Array) -> Array:
    """(frames, features), free of what is constant over the take: the face, the light, the camera."""
    frames = sequence.reshape(len(sequence), -1)
    frames = resample(frames, LONGEST) if len(frames) > LONGEST else frames
    frames = _drift_remover(len(frames)) @ (frames - frames.mean(axis=0))
    variances = np.einsum("ij,ij->j", frames, frames)
    frames /= np.sqrt(variances + (VARIANCE_FLOOR * variances.mean() + 1e-20))
    # Opening and closing dominates every take; this lets the finer movements count.
    energies, modes = np.linalg.eigh(frames @ frames.T)
    gains = (1 + energies.clip(0) / (energies.mean() + 1e-12)) ** -CLIP_WHITENING
    gains *= np.sqrt(frames.size / (energies.clip(0) @ gains**2 + 1e-12))
    return (modes * gains) @ modes.T @ frames


@lru_cache(LONGEST)
def _drift_remover(n_frames: int) -> Array:
    steps = np.arange(n_frames)
    blur = np.exp(-0.5 * ((steps[:, None] - steps) / DRIFT_FRAMES) ** 2)
    return (np.eye(n_frames) - DRIFT_SHARE * blur / blur.sum(axis=1, keepdims=True)).astype(np.float32)


def embedded(scores: Array) -> Array:
    """Projected frames as `distances` takes them: of about unit length, with their place in the take."""
    energies = np.einsum("ij,ij->i", scores, scores)[:, None]
    lengths = np.sqrt((energies + SOFTNESS * energies.mean()) / (1 + SOFTNESS) + 1e-12)
    place = np.arange(len(scores))[:, None] * (np.pi / max(len(scores) - 1, 1)) - (0, np.pi / 2)
    parts = scores * ((1 - PLACE_SHARE) ** 0.5 / lengths), PLACE_SHARE**0.5 * np.cos(place)
    return np.concatenate(parts, axis=1, dtype=np.float32)


def distances(frames: Array, takes: Sequences) -> Array:
    """From embedded frames to each of the takes, by dynamic time warping: 0 if the same, 1 if unrelated."""
    return warp_distances(_costs(frames, takes.frames), takes.bounds, STALL, SKIP)


def _costs(first: Array, second: Array) -> Array:
    """Falls ever faster as frames grow alike, so that a good match counts for more than a bad one."""
    costs = first @ second.T
    costs += 1
    np.square(costs, out=costs)
    costs *= -1 / 3
    costs += 4 / 3
    return costs


def principal_axes(takes: Sequence[Array], components: int) -> Array:
    """(features, components), from normalised takes, partly whitened."""
    stride = 1 + sum(map(len, takes)) // PCA_FRAMES
    sample = np.concatenate([frames[i % stride :: stride] for i, frames in enumerate(takes)])
    pca = fit_pca(sample, components, iterations=1)
    if not len(pca.variances):
        return np.zeros((sample.shape[1], 1), np.float32)
    return pca.axes / (pca.variances + WHITE_FLOOR * pca.variances.mean()) ** WHITENING


def learn_mixing(
    scores: Sequence[Array], labels: Array, variants: Sequence[Variant], settings: SpaceSettings, seed: int
) -> Array:
    """(components, dimensions), by linear discriminant analysis of the takes' principal scores.

    It keeps what varies most for how little it differs between aligned frames of one phrase, and between
    a take and its variants.
    """
    width = scores[0].shape[1]
    mixing, pairs = np.eye(width, dtype=np.float32), _pairs(labels, np.random.default_rng(seed))
    if not len(pairs) and not variants:
        return mixing
    spread = _second_moment(scores)
    wobble = _second_moment([frames - scores[take] for take, frames in variants]) if variants else 0
    for _ in range(ROUNDS if len(pairs) else 1):
        misfit = wobble + (_misfit(scores, mixing, pairs) if len(pairs) else 0)
        misfit = misfit / 2 + np.eye(width) * (settings.shrinkage * np.trace(misfit) / 2 / width + 1e-6)
        whitening = np.linalg.inv(np.linalg.cholesky(misfit)).T
        ratios, turn = np.linalg.eigh(whitening.T @ spread @ whitening)
        ratios, turn = ratios[-settings.dimensions :], turn[:, -settings.dimensions :]
        reliability = (1 - UNRELIABLE / ratios.clip(1e-9)).clip(0.02)
        mixing = (whitening @ turn * np.sqrt(reliability)).astype(np.float32)
    return mixing


def _pairs(labels: Array, rng: Generator) -> Array:
    """(pairs, 2): each take with a few others of its phrase, drawn at random."""
    pairs = set()
    for take, label in enumerate(labels):
        others = np.flatnonzero(labels == label)
        for other in rng.permutation(others[others != take])[:PARTNERS]:
            pairs.add((min(take, other), max(take, other)))
    return rng.permutation(np.array(sorted(pairs), np.intp).reshape(-1, 2))[:MOST_PAIRS]


def _misfit(scores: Sequence[Array], mixing: Array, pairs: Array) -> Array:
    points = {take: embedded(scores[take] @ mixing) for take in np.unique(pairs)}
    gaps = []
    for first, second in pairs:
        path = warp_path(_costs(points[first], points[second]), STALL, SKIP)
        gaps.append(scores[first][path[:, 0]] - scores[second][path[:, 1]])
    return _second_moment(gaps)


def _second_moment(parts: Sequence[Array]) -> Array:
    rows = np.concatenate(parts)
    return (rows.T @ rows).astype(np.float64) / len(rows)
