"""From clips with transcripts to a speech model."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.media.alignments import TimedWord
from lipfold.media.clip import Clip
from lipfold.media.sources import find_clips
from lipfold.speech.frontend import LipsEncoder
from lipfold.speech.grammar import Grammar
from lipfold.speech.lexicon import Lexicon
from lipfold.speech.model import PathLike, SpeechModel
from lipfold.speech.recording import Recording, is_mouth_array, read_recording
from lipfold.speech.settings import SpeechSettings, speech_settings
from lipfold.speech.training import flat_start, timed_spans, train_recogniser
from lipfold.speech.views import training_views
from lipfold.speech.vocabulary import (
    check_sayable,
    pronunciations,
    read_grammar,
    read_transcripts,
    trained_units,
    word_times,
)

LONGER = 1.5  # Times the usual training clip: a recording longer than that may be several sentences.
LONGEST = (3.0, 20.0)  # Seconds that this limit is kept between.
ERRORS_SHOWN = 20


def train_model(
    source: PathLike | Iterable[PathLike | Clip],
    grammar_file: Path | None,
    lexicon_file: Path | None,
    preset: str,
    changes: dict[str, Any],
    progress: Progress | None,
) -> SpeechModel:
    clips = clips_of(source)
    implied = {"units": "phones"} if lexicon_file else {}
    if all(map(is_mouth_array, clips)):
        implied["tracker"] = "none"
    settings = speech_settings(preset, **implied | changes)
    grammar = read_grammar(grammar_file) if grammar_file else None
    transcripts = read_transcripts(clips, grammar.words if grammar else ())
    grammar = grammar or Grammar.word_loop(transcripts)
    lexicon = pronunciations(sorted(set(grammar.words).union(*transcripts)), settings.units, lexicon_file)
    check_sayable(grammar.words, lexicon, trained_units(transcripts, lexicon))
    times = list(map(word_times, clips, transcripts)) if settings.use_times else [None] * len(clips)

    read = or_clip_error(partial(_read_example, settings=settings))
    results = list(parallel_map(read, clips, progress=progress, doing="Tracking"))
    if errors := [str(result) for result in results if isinstance(result, ClipError)]:
        heading = f"{len(errors)} of {len(clips)} clips cannot be used, so nothing was trained:"
        raise ClipError("\n  ".join([heading, *errors[:ERRORS_SHOWN]]))
    recordings = [result for result in results if isinstance(result, Recording)]
    return fit_model(recordings, transcripts, times, grammar, lexicon, settings, progress)


def fit_model(
    recordings: Sequence[Recording],
    transcripts: Sequence[Sequence[str]],
    times: Sequence[Sequence[TimedWord] | None],
    grammar: Grammar,
    lexicon: Lexicon,
    settings: SpeechSettings,
    progress: Progress | None = None,
) -> SpeechModel:
    moving = [recording.lips for recording in recordings if recording.lips]
    encoder = LipsEncoder.fit(moving, settings) if moving else None
    views = training_views(recordings, encoder, settings)
    rate = settings.frame_rate
    known = [
        timed_spans(words, recording.clock(rate)) for words, recording in zip(times, recordings, strict=True)
    ]
    alignment = flat_start(
        list(views.values()),
        transcripts,
        known,
        lexicon,
        frames_a_state=settings.state_seconds * rate,
        tied=settings.tied,
    )
    recogniser = train_recogniser(views, alignment, grammar, seed=settings.seed, progress=progress)
    usual = np.percentile([np.ptp(recording.span) for recording in recordings], 90)
    return SpeechModel(settings, recogniser, encoder, float(np.clip(LONGER * usual, *LONGEST)))


def _read_example(clip: Clip, settings: SpeechSettings) -> Recording:
    recording = read_recording(clip, settings)
    lips = recording.lips if recording.lips and recording.lips.moved else None
    sound = recording.sound if recording.voiced else None
    if not (lips or sound):
        raise ClipError(f"{clip.path}: no lips that move, and no voice")
    return Recording(lips, sound)


def clips_of(source: PathLike | Iterable[PathLike | Clip]) -> list[Clip]:
    items = [source] if isinstance(source, str | os.PathLike) else source
    clips = [
        clip
        for item in items
        for clip in ([item] if isinstance(item, Clip) else find_clips([item], sounds=True))
    ]
    if not clips:
        raise InputError("there are no clips")
    return clips
