"""Everything that can be chosen in training a speech model. A model stores all of it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from lipfold.core.errors import InputError, check_choice
from lipfold.core.settings import changed, check_ranges
from lipfold.features.plp import N_MEL_BANDS
from lipfold.manifold.interpolation import METHODS


@dataclass(frozen=True)
class NetworkSettings:
    window: int = 11  # Frames that the network sees,
    stride: int = 1  # this far apart.
    hidden: tuple[int, ...] = (384, 384)
    epochs: int = 24
    share: float = 0.5  # Of all frames, drawn in each epoch.
    min_steps: int = 10  # In each epoch, however few the frames.
    batch: int = 256
    learning_rate: float = 3e-3
    decay: float = 0.2
    dropout: float = 0.05
    input_dropout: float = 0.0
    frame_dropout: float = 0.0
    mixup: float = 0.15  # The largest share of another example that is blended into each.
    tempo: float = 0.15  # Windows are stretched by up to exp(tempo) either way.
    keep_scales: bool = False  # Scale all features alike, rather than each to unit spread.

    def __post_init__(self) -> None:
        check_ranges(self, window=(1, 101), stride=(1, 20), hidden=(1, 4096), epochs=(1, 10_000))
        check_ranges(
            self, share=(0, 100), min_steps=(1, 10_000), batch=(1, 65_536), learning_rate=(1e-6, 0.1)
        )
        check_ranges(self, dropout=(0, 0.9), input_dropout=(0, 0.9), frame_dropout=(0, 0.9))
        check_ranges(self, decay=(0, 5), mixup=(0, 0.5), tempo=(0, 1))


LIPS_NETWORK = NetworkSettings(
    window=9, stride=2, hidden=(320, 320), decay=0.7, dropout=0.15, input_dropout=0.15, frame_dropout=0.1,
    mixup=0.4, tempo=0.3, keep_scales=True,
)  # fmt: skip


@dataclass(frozen=True)
class SpeechSettings:
    units: str = "words"  # Or "phones".
    frame_rate: int = 50  # Or 100, the rate of the sound's features.
    state_seconds: float = 0.04  # A unit has a place for every so much of its usual duration.
    tied: bool = False  # One network output for each unit, rather than for each place.
    joint: bool = False  # Both streams go into one network, rather than into one each.
    use_times: bool = True  # Keep to the words' times in `.align` files.
    seed: int = 0

    sound: str = "cepstra"  # Or "rasta-plp".
    order: int = 39  # Cepstra after the energy.
    add_noise: bool = True  # Train on the clips mixed with made-up noise and with each other.
    sound_network: NetworkSettings = field(default_factory=NetworkSettings)  # Joint networks' too.

    tracker: str = "landmarks"  # Or "none".
    lips: str = "face"  # Or "eigenlips".
    eigenlips: int = 10  # This and the next two are for eigenlips only.
    project: bool = False  # Move each mouth onto the manifold of lips.
    interpolation: str = "linear"  # Or a way along the manifold, between frames.
    lips_network: NetworkSettings = LIPS_NETWORK

    def __post_init__(self) -> None:
        check_choice("units", self.units, ("words", "phones"))
        check_choice("frame_rate", str(self.frame_rate), ("50", "100"))
        check_choice("sound", self.sound, ("cepstra", "rasta-plp"))
        check_choice("tracker", self.tracker, ("landmarks", "none"))
        check_choice("lips", self.lips, ("face", "eigenlips"))
        check_choice("interpolation", self.interpolation, ("linear", *METHODS))
        check_ranges(self, state_seconds=(1 / self.frame_rate, 1), seed=(0, 2**32 - 1), eigenlips=(1, 32))
        check_ranges(self, order=(1, 20 if self.sound == "rasta-plp" else N_MEL_BANDS - 1))
        if self.lips != "eigenlips" and (self.project or self.interpolation != "linear"):
            raise InputError("the manifold's settings, project and interpolation, need lips=eigenlips")


_SLIDES_NETWORK = NetworkSettings(window=19, hidden=(256,), epochs=16, share=0.3, dropout=0, mixup=0, tempo=0)
PRESETS = {
    "default": SpeechSettings(),
    "slides": SpeechSettings(
        units="phones", frame_rate=100, state_seconds=0.025, tied=True, joint=True,
        sound="rasta-plp", order=8, add_noise=False, sound_network=_SLIDES_NETWORK,
        lips="eigenlips", project=True, interpolation="snake", lips_network=_SLIDES_NETWORK,
    ),
}  # fmt: skip


def speech_settings(preset: str = "default", **changes: Any) -> SpeechSettings:
    """A preset with changes. A network's setting changes both networks; `lips_network.epochs` changes one."""
    check_choice("preset", preset, PRESETS)
    if changes.get("sound") == "rasta-plp":
        changes.setdefault("order", PRESETS["slides"].order)
    if changes.get("lips") == "face":
        changes = {"project": False, "interpolation": "linear"} | changes
    shared = {name: changes.pop(name) for name in asdict(LIPS_NETWORK) if name in changes}
    nested: dict[str, Any] = {"sound_network": dict(shared), "lips_network": dict(shared)}
    for name, value in changes.items():
        part, dot, inner = name.partition(".")
        if dot and part in ("sound_network", "lips_network"):
            nested[part][inner] = value
        else:
            nested[name] = value
    return changed(PRESETS[preset], nested)
