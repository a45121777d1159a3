"""Noise, and mixing it into speech. Sounds are float32 samples at one rate."""

from collections.abc import Sequence

import numpy as np

from lipfold.core.arrays import Array

ECHO = 4000  # Samples.


def add_noise(speech: Array, noise: Array, snr: float, rng: np.random.Generator) -> Array:
    """`speech` with a random stretch of `noise`, looped if need be, `snr` dB weaker over the whole clip."""
    stretch = excerpt(noise, len(speech), rng)
    if not stretch.any():
        return speech
    return speech + stretch * np.float32(np.sqrt(_power(speech) / _power(stretch)) * 10 ** (-snr / 20))


def excerpt(sound: Array, length: int, rng: np.random.Generator) -> Array:
    start = rng.integers(max(len(sound) - length, 0) + 1)
    return np.resize(sound[start : start + length], length)


def coloured_noise(length: int, rng: np.random.Generator) -> Array:
    """Steady noise with a random smooth spectrum, from hiss to rumble."""
    octaves = np.log2(np.maximum(np.linspace(0, 1, length // 2 + 1), 2**-8))
    decibels = np.interp(octaves, np.arange(-8, 1), np.cumsum(rng.normal(rng.uniform(-10, 1), 4, 9)))
    spectrum = np.fft.rfft(rng.standard_normal(length)) * 10 ** (decibels / 20)
    return np.fft.irfft(spectrum, length).astype(np.float32)


def other_voice(speech: Array, rng: np.random.Generator) -> Array:
    """`speech` played faster or slower, as if a smaller or a larger person said it, at unit power."""
    speed = rng.uniform(1.08, 1.5) if rng.random() < 0.7 else rng.uniform(0.8, 0.93)
    voice = np.interp(np.arange(0, len(speech), speed), np.arange(len(speech)), speech)
    return (voice / (np.sqrt(_power(voice)) or 1)).astype(np.float32)


def babble(voices: Sequence[Array], n_talkers: int, length: int, rng: np.random.Generator) -> Array:
    """Several of `voices` at once, each from a random moment."""
    total = np.zeros(length, np.float32)
    for index in rng.integers(len(voices), size=n_talkers):
        total += np.resize(np.roll(voices[index], rng.integers(len(voices[index]))), length)
    return total


def noise_bank(
    speech: Sequence[Array], length: int, rng: np.random.Generator
) -> tuple[list[Array], list[Array]]:
    """Noises to train with, made from nothing but `speech`: steady ones and crowds, then single voices."""
    voices = [other_voice(speech[index], rng) for index in rng.integers(len(speech), size=200)]
    steady = [coloured_noise(length, rng) for _ in range(80)]
    crowds = [babble(voices, int(rng.integers(3, 30)), length, rng) for _ in range(120)]
    return steady + crowds, [babble([voice], 1, length, rng) for voice in voices]


def other_room(sound: Array, rng: np.random.Generator) -> Array:
    """`sound` at 16 kHz with a room's echo, and half the time through a narrower band, as of a telephone."""
    echo = (
        rng.standard_normal(ECHO) * np.exp(-np.arange(ECHO) / rng.uniform(150, 1000)) * rng.uniform(0, 0.06)
    )
    echo[0] = 1
    size = 1 << (len(sound) + ECHO).bit_length()
    spectrum = np.fft.rfft(sound, size) * np.fft.rfft(echo.astype(np.float32), size)
    if rng.random() < 0.5:
        hertz = np.linspace(0, 8000, len(spectrum))
        spectrum[(hertz < rng.uniform(0, 350)) | (hertz > rng.uniform(3400, 8000))] = 0
    return np.fft.irfft(spectrum)[: len(sound)]


def _power(sound: Array) -> float:
    return float(sound @ sound) / len(sound)
