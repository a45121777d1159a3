"""What each network sees of the training clips, with noise and reframing that change from epoch to epoch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from lipfold.core.arrays import Array
from lipfold.media.noise import add_noise, noise_bank, other_room
from lipfold.media.sound import RATE, Sound
from lipfold.speech.frontend import LipsEncoder, sound_features
from lipfold.speech.recording import Recording
from lipfold.speech.settings import NetworkSettings, SpeechSettings
from lipfold.speech.training import View

CLEAN_SHARE = 0.15
ROOM_SHARE = 0.1
SNRS = (-5.0, 30.0)
NOISE_SECONDS = 4
FRAMINGS = 6  # Each costs as much as two epochs, so they are used in turn.


def training_views(
    recordings: Sequence[Recording], encoder: LipsEncoder | None, settings: SpeechSettings
) -> dict[str, View]:
    """`audio` and `video`, as far as any clip has them, and for a joint model `both`.

    `still` is the last of these without the lips' movement. Only the evaluation's table needs it.
    """
    clocks = [recording.clock(settings.frame_rate) for recording in recordings]
    views = {}
    if any(recording.sound for recording in recordings):
        views["audio"] = _sound_view(recordings, clocks, settings)
    if encoder:
        views["video"] = _lips_view(recordings, clocks, encoder)
    if encoder and any(recording.sound and recording.lips for recording in recordings):
        if settings.joint:
            both = [views["audio"], views["video"]]
            views["both"] = _joined(both, None, settings.sound_network)
            views["still"] = _joined(both, encoder.n_still, settings.sound_network)
        else:
            shorter = replace(settings.lips_network, epochs=(settings.lips_network.epochs + 1) // 2)
            views["still"] = _joined([views["video"]], encoder.n_still, shorter)
    return views


def _sound_view(recordings: Sequence[Recording], clocks: Sequence[Array], settings: SpeechSettings) -> View:
    sounds = [recording.sound for recording in recordings]
    clean = _filled(
        [s and sound_features(s, clock, settings) for s, clock in zip(sounds, clocks, strict=True)], clocks
    )
    if not settings.add_noise:
        return View(clean, settings.sound_network)
    speech = [sound.samples for sound in sounds if sound]
    rng = np.random.default_rng(settings.seed)
    backgrounds, voices = noise_bank(speech, NOISE_SECONDS * RATE, rng)
    noises = backgrounds + voices

    def noisy(epoch: int) -> list[Array]:
        rng, result = np.random.default_rng([settings.seed, epoch, 1]), list(clean)
        for index, sound in enumerate(sounds):
            if sound and rng.random() > CLEAN_SHARE:
                samples = add_noise(sound.samples, noises[rng.integers(len(noises))], rng.uniform(*SNRS), rng)
                samples = other_room(samples, rng) if rng.random() < ROOM_SHARE else samples
                result[index] = sound_features(sound._replace(samples=samples), clocks[index], settings)
        return result

    # Without these, a clip of nothing but noise would be brought up to the level of speech and given words.
    drawn = rng.permutation(len(backgrounds))[: 8 + len(speech) // 6]
    alone = [Recording(None, Sound(backgrounds[index][:RATE])) for index in drawn]
    silences = [sound_features(r.sound, r.clock(settings.frame_rate), settings) for r in alone if r.sound]
    return View(clean, settings.sound_network, noisy, silences)


def _lips_view(recordings: Sequence[Recording], clocks: Sequence[Array], encoder: LipsEncoder) -> View:
    settings = encoder.settings

    @cache
    def framed(framing: int) -> list[Array]:
        rng = np.random.default_rng([settings.seed, framing, 2]) if framing else None
        pairs = zip(recordings, clocks, strict=True)
        return _filled(
            [encoder.features(r.lips, clock, rng) if r.lips else None for r, clock in pairs], clocks
        )

    n_framings = FRAMINGS if settings.lips == "face" else 1
    return View(framed(0), settings.lips_network, lambda epoch: framed(epoch % n_framings))


def _joined(views: Sequence[View], n_lip_features: int | None, settings: NetworkSettings) -> View:
    """The views side by side; of the last, the lips, only the first features."""

    def joined(streams: Sequence[Sequence[Array]]) -> list[Array]:
        return [
            np.hstack([*others, lips[:, :n_lip_features]]) for *others, lips in zip(*streams, strict=True)
        ]

    def varied(epoch: int) -> list[Array]:
        return joined([view.vary(epoch) if view.vary else view.sequences for view in views])

    return View(joined([view.sequences for view in views]), settings, varied, aligns=False)


def _filled(sequences: Sequence[Array | None], clocks: Sequence[Array]) -> list[Array]:
    width = next(sequence.shape[1] for sequence in sequences if sequence is not None)
    return [
        np.full((len(clock), width), np.nan, np.float32) if sequence is None else sequence
        for sequence, clock in zip(sequences, clocks, strict=True)
    ]
