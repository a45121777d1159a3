"""Each stream's features on a recording's clock: float32 (frames, features), NaN where it has none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.pca import fit_pca
from lipfold.core.warping import interpolate
from lipfold.features import plp
from lipfold.features.eigenlips import LipSpace, eigenlips, fit_lip_space
from lipfold.features.face import face_parts
from lipfold.media.sound import Sound
from lipfold.speech.recording import LIPS_RATE, Lips
from lipfold.speech.settings import SpeechSettings

# For the mouth, the throat and the flow: components kept as they are, components kept as changes, weight.
FACE_PARTS = ((24, 40, 1.0), (12, 24, 0.8), (40, 0, 1.0))
CHANGE_WEIGHT = 4.0
SOUND_CHANGES = 20  # Of the cepstra, the first are also kept as changes.
MOST_CLIPS = 300  # More add time to the principal components, not accuracy.


def sound_features(sound: Sound, clock: Array, settings: SpeechSettings) -> Array:
    heard = plp.heard_frames(sound.samples)
    if settings.sound == "rasta-plp":
        features = plp.rasta_plp(sound.samples, order=settings.order)
    else:
        cepstra = plp.mel_cepstra(sound.samples, order=settings.order)
        cepstra -= cepstra[heard].sum(axis=0) / max(heard.sum(), 1)
        features = np.hstack([cepstra, _changes(cepstra[:, :SOUND_CHANGES])])
    times = sound.start + (np.arange(len(features)) + 0.5) / plp.FRAME_RATE
    return _blanked(interpolate(times, features, clock), times, heard, clock, 1 / plp.FRAME_RATE)


@dataclass(frozen=True, eq=False)
class LipsEncoder:
    """Principal components of the face's parts, or eigenlips; then those of their changes."""

    settings: SpeechSettings
    arrays: Arrays

    @classmethod
    def fit(cls, clips: Sequence[Lips], settings: SpeechSettings) -> "LipsEncoder":
        if settings.lips == "eigenlips":
            space = fit_lip_space([lips.images for lips in clips], seed=settings.seed)
            return cls(settings, nest("space", space.to_arrays()))
        sample = [face_parts(lips.images) for lips in clips[:: 1 + len(clips) // (MOST_CLIPS + 1)]]
        levels, changes = [], []
        for (n_levels, n_changes, weight), part in zip(FACE_PARTS, zip(*sample, strict=True), strict=True):
            pca = fit_pca(np.concatenate(part), max(n_levels, n_changes))
            axes = pca.axes / pca.variances**0.25
            level, change = axes[:, :n_levels], CHANGE_WEIGHT * axes[:, :n_changes]
            rows = np.concatenate([np.hstack([frames @ level, _changes(frames @ change)]) for frames in part])
            scale = weight / (float(np.sqrt((rows**2).sum(axis=1).mean())) or 1)
            levels.append(scale * level)
            changes.append(scale * change)
        arrays = {f"levels{index}": axes for index, axes in enumerate(levels)}
        return cls(settings, arrays | {f"changes{index}": axes for index, axes in enumerate(changes)})

    @property
    def n_still(self) -> int:
        """How many of the first features tell of grey levels alone, and nothing of movement."""
        if self.settings.lips == "eigenlips":
            return self.settings.eigenlips
        return int(self.arrays["levels0"].shape[1] + self.arrays["levels1"].shape[1])

    def features(self, lips: Lips, clock: Array, rng: np.random.Generator | None = None) -> Array:
        """With `rng`, as the face might have been framed on another day."""
        settings = self.settings
        if settings.lips == "eigenlips":
            space = LipSpace.from_arrays(unnest("space", self.arrays))
            features = eigenlips(
                space, lips.images, lips.times, clock, n_features=settings.eigenlips, deltas=True,
                project=settings.project, interpolation=settings.interpolation,
            )  # fmt: skip
        else:
            parts = face_parts(lips.images, rng)

            def components(kind: str) -> Array:
                scores = [part @ self.arrays[f"{kind}{index}"] for index, part in enumerate(parts)]
                return interpolate(lips.times, np.hstack(scores), clock)

            features = np.hstack([components("levels"), _changes(components("changes"))])
        return _blanked(features, lips.times, lips.seen, clock, 1 / LIPS_RATE)


def _changes(features: Array) -> Array:
    held = np.concatenate([features[:1], features, features[-1:]])
    return (held[2:] - held[:-2]) / 2


def _blanked(features: Array, times: Array, known: Array, clock: Array, step: float) -> Array:
    inside = (clock >= times[0] - step) & (clock <= times[-1] + step)
    features[~inside | (np.interp(clock, times, known) < 0.5)] = np.nan
    return features
