"""The speech model: trained on clips with transcripts, it gives the words of others."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lipfold.core.arrays import Array, nest, unnest
from lipfold.core.errors import BookError, ClipError, InputError, check_choice
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.core.settings import changed
from lipfold.media.alignments import TimedWord
from lipfold.media.clip import Clip
from lipfold.speech.frontend import LipsEncoder, sound_features
from lipfold.speech.fusion import Evidence, fuse
from lipfold.speech.pauses import read_passages
from lipfold.speech.recogniser import Recogniser, best_words
from lipfold.speech.recording import Recording, trial_recording
from lipfold.speech.settings import SpeechSettings
from lipfold.speech.storage import read_model, write_model
from lipfold.speech.topology import SILENCE, Search
from lipfold.speech.vocabulary import check_sayable, pronunciations, read_grammar

PathLike: TypeAlias = str | os.PathLike[str]

STREAMS = ("audio", "video", "both")
PAUSE = 0.2  # Seconds between two sentences, at the least.
MOST_LAG = 0.2  # Seconds by which the sound may be out of step with its timestamps.
NO_EVIDENCE = -5.0  # The log-likelihood of speech in a frame with neither sound nor face.


@dataclass(frozen=True)
class Transcript:
    words: tuple[TimedWord, ...]  # Seconds from the file's first frame.

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "words": [word._asdict() for word in self.words]}


@dataclass(frozen=True, eq=False)
class SpeechModel:
    """Make one with `train` or `load`. It never changes, and threads may share it."""

    settings: SpeechSettings
    recogniser: Recogniser
    encoder: LipsEncoder | None
    longest: float  # Seconds. A longer recording is cut at its pauses and may hold several sentences.

    @staticmethod
    def train(
        source: PathLike | Iterable[PathLike | Clip],
        *,
        grammar: PathLike | None = None,
        lexicon: PathLike | None = None,
        preset: str = "default",
        progress: Progress | None = None,
        **settings: Any,
    ) -> "SpeechModel":
        """Learn from a manifest, or from clips whose labels are their transcripts.

        `grammar` is a JSGF file; without one, any words may follow each other. `settings` change the preset.
        Raises `ClipError` naming every unusable clip, before it trains.
        """
        from lipfold.speech.teaching import train_model  # Transcribing should not pay for this import.

        return train_model(source, _path(grammar), _path(lexicon), preset, settings, progress)

    @classmethod
    def load(cls, path: PathLike) -> "SpeechModel":
        facts, arrays = read_model(Path(path))
        try:
            settings = changed(SpeechSettings(), facts["settings"])
            recogniser = Recogniser.from_arrays(unnest("recogniser", arrays))
            encoder = (
                LipsEncoder(settings, unnest("lips", arrays)) if "video" in recogniser.networks else None
            )
            model = cls(settings, recogniser, encoder, float(facts["longest"]))
            model.evidence(trial_recording())  # Arrays of the wrong shape fail here, not on a clip.
            return model
        except (LookupError, TypeError, ValueError) as error:
            raise BookError(f"{path}: the speech model is damaged: {error}") from None

    def save(self, path: PathLike) -> None:
        """Replaces an older speech model, but no other file."""
        arrays = nest("recogniser", self.recogniser.to_arrays())
        arrays |= nest("lips", self.encoder.arrays if self.encoder else {})
        write_model(Path(path), {"settings": asdict(self.settings), "longest": self.longest}, arrays)

    @property
    def words(self) -> list[str]:
        """Those that it can recognise."""
        return self.recogniser.grammar.words

    @property
    def streams(self) -> list[str]:
        """Of `audio` and `video`, those that it was trained on."""
        return [stream for stream in STREAMS[:2] if stream in self.recogniser.networks]

    def with_grammar(self, grammar: PathLike, *, lexicon: PathLike | None = None) -> "SpeechModel":
        """The same networks under another JSGF grammar. With phones, its words may be new."""
        graph, known = read_grammar(Path(grammar)), self.recogniser.lexicon
        if new := [word for word in graph.words if word not in known]:
            known = known | pronunciations(new, self.settings.units, _path(lexicon))
        check_sayable(graph.words, known, self.recogniser.topology.lengths)
        return replace(self, recogniser=replace(self.recogniser, grammar=graph, lexicon=known))

    def transcribe(self, clip: PathLike | Clip, *, streams: str = "both") -> Transcript:
        """The words of a video or sound file. With `both`, it makes do with the streams that there are."""
        clip = clip if isinstance(clip, Clip) else Clip(Path(clip))
        words = []
        for pieces, several in read_passages(clip, self._usable(streams), self.settings, self.longest):
            words += self.decode(
                pieces, [self.weigh(self.evidence(piece), several) for piece in pieces], several
            )
        return Transcript(tuple(words))

    def transcribe_clips(
        self, clips: Sequence[Clip], *, streams: str = "both", progress: Progress | None = None
    ) -> Iterator[Transcript | ClipError]:
        """Each clip's transcript or its error, in order, on all cores."""
        transcribe = or_clip_error(partial(self.transcribe, streams=self._usable(streams)))
        return parallel_map(transcribe, clips, progress=progress, doing="Transcribing")

    def evidence(self, recording: Recording, streams: str = "both") -> dict[str, Evidence]:
        """From the `audio` and the `video`, if any: still lips and a steady sound give none."""
        clock, features = recording.clock(self.settings.frame_rate), {}
        if streams != "video" and recording.sound and recording.voiced and "audio" in self.streams:
            features["audio"] = sound_features(recording.sound, clock, self.settings)
        if streams != "audio" and recording.lips and recording.lips.moved and self.encoder:
            features["video"] = self.encoder.features(recording.lips, clock)
        return {name: Evidence.of(self.recogniser.networks[name], features[name]) for name in features}

    def weigh(self, evidence: dict[str, Evidence], several: bool, *, joint: str = "both") -> Array | None:
        """Log-likelihoods (frames, states) from one stream or both; None from neither."""
        streams = list(evidence.values())
        if not streams:
            return None
        if len(streams) == 1:
            scores = streams[0].log_likelihoods.copy()
        else:
            sound, lips = evidence["audio"], evidence["video"]
            scores = fuse(sound, lips, self._search(several), round(MOST_LAG * self.settings.frame_rate))
            if network := self.recogniser.networks.get(joint):
                together = Evidence.of(network, np.hstack([sound.features, lips.features]))
                scores = np.where(together.present[:, None], together.log_likelihoods, scores)
        scores[~np.any([stream.present for stream in streams], axis=0), SILENCE + 1 :] = NO_EVIDENCE
        return scores

    def decode(
        self, pieces: Sequence[Recording], scores: Sequence[Array | None], several: bool
    ) -> list[TimedWord]:
        """The words of pieces that follow each other, given what `weigh` made of each."""
        rate = self.settings.frame_rate
        scored = [
            (piece.clock(rate), part) for piece, part in zip(pieces, scores, strict=True) if part is not None
        ]
        if not scored:
            return []
        clock, likelihoods = map(np.concatenate, zip(*scored, strict=True))
        return [
            TimedWord(
                word,
                round(float(clock[start]) - 0.5 / rate, 3) + 0.0,
                round(float(clock[end - 1]) + 0.5 / rate, 3),
            )
            for word, start, end in best_words(likelihoods, self._search(several))
        ]

    def _search(self, several: bool) -> Search:
        return self.recogniser.search(pause=round(PAUSE * self.settings.frame_rate) if several else None)

    def _usable(self, streams: str) -> str:
        check_choice("streams", streams, STREAMS)
        if streams not in ("both", *self.streams):
            raise InputError(f"the model was trained without {streams}: choose the streams {self.streams[0]}")
        return streams if len(self.streams) == 2 else self.streams[0]


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
