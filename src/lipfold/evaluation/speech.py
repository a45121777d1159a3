"""Word error of a speech model in noise: the protocol behind Bregler and Omohundro's Table 1."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jiwer
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.media.clip import Clip
from lipfold.media.noise import add_noise
from lipfold.media.sound import read_sound
from lipfold.media.sources import find_clips
from lipfold.speech.fusion import Evidence
from lipfold.speech.model import PathLike, SpeechModel
from lipfold.speech.recording import Recording, read_recording
from lipfold.speech.teaching import clips_of
from lipfold.speech.vocabulary import read_transcripts
from lipfold.speech.words import listed

SNRS = (20.0, 15.0, 10.0, 5.0, 0.0, -5.0, -10.0)
MOST_DECIBELS = 100
# `still` is both streams without the lips' movement: the slides' "eigenlips". `both` is their "delta lips".
SYSTEMS = ("audio", "video", "still", "both")


class Condition(NamedTuple):
    noise: str | None = None  # None for the clips as they are.
    snr: float | None = None
    sounds: Sequence[Array] = ()  # One is drawn for each clip.


class SpeechResult(NamedTuple):
    rows: list[dict[str, Any]]  # One for each condition, as `--json` prints it.
    unusable: list[ClipError]  # Their words count as deleted.


def noise_conditions(noises: Sequence[PathLike], snrs: Sequence[float] = ()) -> list[Condition]:
    """Clean, then each noise at each SNR. A noise is a sound or video file, or a folder of them."""
    if snrs and not noises:
        raise InputError("an SNR needs a noise: name a sound file, or a folder of them")
    if not all(math.isfinite(snr) and abs(snr) <= MOST_DECIBELS for snr in snrs):
        raise InputError(f"an SNR runs from -{MOST_DECIBELS} to {MOST_DECIBELS} dB")
    conditions, paths = [Condition()], list(map(Path, noises))
    for path in paths:
        sounds = []
        for clip in find_clips([path], sounds=True):
            if not (sound := read_sound(clip)):
                raise InputError(f"{clip.path}: no sound to use as noise")
            sounds.append(sound.samples)
        name = path.resolve().name if [noise.name for noise in paths].count(path.name) == 1 else str(path)
        conditions += [Condition(name, float(snr), sounds) for snr in snrs or SNRS]
    return conditions


def evaluate_speech(
    model: SpeechModel,
    source: PathLike | Iterable[PathLike | Clip],
    conditions: Sequence[Condition] = (Condition(),),
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> SpeechResult:
    """Score a manifest, or clips whose labels are their transcripts."""
    clips = clips_of(source)
    truths = read_transcripts(clips, model.words)
    if unknown := set().union(*truths) - set(model.words):
        raise InputError(f"the model cannot recognise {listed(unknown)}, which the transcripts have")
    hear = or_clip_error(partial(_hear_clip, model, conditions, seed))
    results = list(parallel_map(hear, list(enumerate(clips)), progress=progress, doing="Transcribing"))
    nothing: list[dict[str, str]] = [{}] * len(conditions)
    heard = [nothing if isinstance(result, ClipError) else result for result in results]
    unusable = [result for result in results if isinstance(result, ClipError)]
    return SpeechResult(score_conditions(model, conditions, truths, heard), unusable)


def hear_conditions(
    model: SpeechModel, recording: Recording, conditions: Sequence[Condition], seed: Sequence[int]
) -> list[dict[str, str]]:
    """For each condition, the text that each system makes of one recording."""
    several = np.ptp(recording.span) > model.longest

    def text(evidence: Mapping[str, Evidence], joint: str = "both") -> str:
        scores = model.weigh(dict(evidence), several, joint=joint)
        return " ".join(word.word for word in model.decode([recording], [scores], several))

    lips = still = model.evidence(recording, "video")
    if lips and not model.settings.joint and (network := model.recogniser.networks.get("still")):
        still = {"video": Evidence.of(network, lips["video"].features)}
    lips_text, texts = text(lips), []
    for _, snr, noises in conditions:
        sound = recording.sound
        if sound and snr is not None:
            rng = np.random.default_rng(seed)  # The same stretch of a noise at every SNR.
            sound = sound._replace(
                samples=add_noise(sound.samples, noises[int(rng.integers(len(noises)))], snr, rng)
            )
        heard = model.evidence(replace(recording, sound=sound), "audio")
        without_changes = text(heard | still, "still" if model.settings.joint else "both")
        texts.append(
            {"audio": text(heard), "video": lips_text, "still": without_changes, "both": text(heard | lips)}
        )
    return texts


def score_conditions(
    model: SpeechModel,
    conditions: Sequence[Condition],
    truths: Sequence[Sequence[str]],
    heard: Sequence[Sequence[Mapping[str, str]]],
) -> list[dict[str, Any]]:
    """A row for each condition, from what `hear_conditions` gave for each clip."""
    references, rows = [" ".join(words) for words in truths], []
    for index, (noise, snr, _) in enumerate(conditions):
        row: dict[str, Any] = {
            "noise": noise,
            "snr": snr,
            "clips": len(truths),
            "words": sum(map(len, truths)),
        }
        for system in SYSTEMS:
            trained = system == "both" or system in model.recogniser.networks
            row[system] = (
                word_errors(references, [clip[index].get(system, "") for clip in heard]) if trained else None
            )
        acoustic = row["audio"] and row["audio"]["error"]
        rows.append(row | {"relative_reduction": 1 - row["both"]["error"] / acoustic if acoustic else None})
    return rows


def word_errors(references: list[str], texts: list[str]) -> dict[str, float]:
    """`error` is the wrong, inserted and deleted words as a share of those spoken."""
    found = jiwer.process_words(references, texts)
    return {
        "error": found.wer,
        "wrong": found.substitutions,
        "inserted": found.insertions,
        "deleted": found.deletions,
    }


def _hear_clip(
    model: SpeechModel, conditions: Sequence[Condition], seed: int, numbered: tuple[int, Clip]
) -> list[dict[str, str]]:
    return hear_conditions(
        model, read_recording(numbered[1], model.settings), conditions, [seed, numbered[0]]
    )
