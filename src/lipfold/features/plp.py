"""What a sound's frames hold: RASTA-PLP (Hermansky 1990; Hermansky and Morgan 1994) and mel cepstra.

Sound comes at `media.sound.RATE`. Frame `i` is centred `(i + 0.5) / FRAME_RATE` seconds into it.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipfold.core.arrays import Array
from lipfold.media.sound import RATE

FRAME_RATE = 100
HOP, WINDOW, FFT_SIZE = RATE // FRAME_RATE, 400, 512
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
RASTA_POLE = 0.94
N_CRITICAL_BANDS = 21  # About one a Bark.
N_MEL_BANDS = 56
SYLLABLE = 10  # Frames.
LEAST_SWELL = 5.0  # Decibels. Steady noise swells by about half of this.
MEL_FLOOR = 1e-5  # The least power in a band, as a share of the mean power.


def power_spectra(samples: Array) -> Array:
    """(frames, frequencies), through a Hamming window of 25 ms."""
    n_frames = max(1, len(samples) // HOP)
    padded = np.pad(samples.astype(np.float32, copy=False), ((WINDOW - HOP) // 2, WINDOW))
    frames = sliding_window_view(padded, WINDOW)[::HOP][:n_frames] * np.hamming(WINDOW).astype(np.float32)
    spectra = np.fft.rfft(frames, FFT_SIZE)
    return spectra.real**2 + spectra.imag**2


def rasta_plp(samples: Array, *, order: int = 8) -> Array:
    """(frames, 1 + order): the log energy and the cepstra of an all-pole model of the auditory spectrum."""
    weights, equal_loudness = _critical_bands()
    bands = power_spectra(samples) @ weights
    filtered = rasta_filter(np.log(bands + 1e-9 * bands.mean() + 1e-30))
    loudness = (np.exp(filtered) * equal_loudness) ** 0.33
    # The outermost bands hang over the ends of the spectrum, so their neighbours stand in for them.
    loudness[:, 0], loudness[:, -1] = loudness[:, 1], loudness[:, -2]
    return all_pole_cepstra(np.fft.irfft(loudness)[:, : order + 1]).astype(np.float32)


def rasta_filter(trajectories: Array) -> Array:
    """Band-pass each column along time, by 0.1 z^2 (2 + 1/z - 1/z^3 - 2/z^4) / (1 - pole/z).

    The filter starts at rest, as if the first frame had always been there.
    """
    held = np.pad(trajectories.astype(np.float64), ((2, 2), (0, 0)), mode="edge")
    result = 0.2 * (held[4:] - held[:-4]) + 0.1 * (held[3:-1] - held[1:-3])
    # The recursion y[t] += pole * y[t - 1], in steps that double their reach.
    reach = 1
    while reach < len(result) and RASTA_POLE**reach > 1e-16:
        result[reach:] += RASTA_POLE**reach * result[:-reach]
        reach *= 2
    return result


def all_pole_cepstra(autocorrelations: Array) -> Array:
    """For each row of lags 0 to p: the log gain and p cepstra of its all-pole model (Levinson-Durbin)."""
    lags = autocorrelations.T
    predictor, error = np.zeros_like(lags), lags[0].copy()
    predictor[0] = 1
    for n in range(1, len(lags)):
        reflection = -(predictor[:n] * lags[n:0:-1]).sum(axis=0) / error
        predictor[: n + 1] += reflection * predictor[n::-1]
        error *= 1 - reflection**2
    cepstra = np.empty_like(lags)
    cepstra[0] = np.log(error)
    for n in range(1, len(lags)):
        earlier = np.arange(1, n)[:, None] * cepstra[1:n] * predictor[n - 1 : 0 : -1]
        cepstra[n] = -predictor[n] - earlier.sum(axis=0) / n
    return cepstra.T


def mel_cepstra(samples: Array, *, order: int) -> Array:
    """(frames, 1 + order): the cosine transform of the logarithm of the mel spectrum."""
    bands = power_spectra(samples) @ _mel_bands()
    cosines = np.cos(np.pi / N_MEL_BANDS * np.outer(np.arange(N_MEL_BANDS) + 0.5, np.arange(order + 1)))
    return np.log(bands + np.float32(MEL_FLOOR * bands.mean() + 1e-30)) @ cosines.astype(np.float32)


def heard_frames(samples: Array) -> Array:
    """Which frames are more than digital silence, as a gap or a muted microphone leaves."""
    return np.asarray(np.resize(samples, (max(1, len(samples) // HOP), HOP)).any(axis=1))


def is_steady(samples: Array) -> bool:
    """Whether no part of the spectrum ever swells for a syllable's length: hiss or hum, and no voice."""
    bands = (power_spectra(samples) @ _mel_bands())[heard_frames(samples)][1:-1]
    if len(bands) < SYLLABLE:
        return True
    decibels = 10 * np.log10(bands + MEL_FLOOR * bands.mean() + 1e-30).reshape(len(bands), 8, -1).mean(axis=2)
    levels = sliding_window_view(decibels, SYLLABLE, axis=0).mean(axis=2)
    return bool((levels.max(axis=0) - np.percentile(levels, 25, axis=0)).max() < LEAST_SWELL)


@cache
def _critical_bands() -> tuple[Array, Array]:
    """The masking curves (frequencies, bands), and the ear's sensitivity at each band's centre."""
    barks = 6 * np.arcsinh(FREQUENCIES / 600)
    centres = np.linspace(0, barks[-1], N_CRITICAL_BANDS)
    below = centres - barks[:, None]
    curves = 10 ** np.minimum(0, np.minimum(2.5 * (below + 0.5), 0.5 - below))
    squared = (2 * np.pi * 600 * np.sinh(centres / 6)) ** 2
    sensitivity = (squared + 56.8e6) * squared**2 / ((squared + 6.3e6) ** 2 * (squared + 0.38e9))
    return np.where((below >= -1.3) & (below <= 2.5), curves, 0), sensitivity


@cache
def _mel_bands() -> Array:
    """Triangles (frequencies, bands) from 60 Hz up, tilted to lift the weak high frequencies."""
    mels = np.log1p(FREQUENCIES / 700)
    edges, spacing = np.linspace(np.log1p(60 / 700), mels[-1], N_MEL_BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / spacing)
    emphasis = np.abs(1 - 0.97 * np.exp(-2j * np.pi * FREQUENCIES / RATE)) ** 2
    return (triangles * emphasis[:, None]).astype(np.float32)
