"""Everything that is fitted from a book's takes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError
from lipfold.core.settings import changed
from lipfold.features.mouth import Mouth
from lipfold.features.trajectories import DEFAULT_PATCHES, PAPER_PATCHES, PatchSettings, patch_trajectories
from lipfold.features.variants import variants
from lipfold.phrases.advice import Advice, advise
from lipfold.phrases.aligned import AlignedReader, Study, study
from lipfold.phrases.certainty import Certainty, is_sure
from lipfold.phrases.reader import Reader, reader_class
from lipfold.phrases.reading import Candidate, Reading
from lipfold.phrases.space import SpaceSettings, Variant

FIT_VERSION = 4  # Changes whenever the same takes would give another model.


class Example(NamedTuple):
    mouth: Mouth | Array  # Or the user's own features: (frames, features) or (frames, patches, channels).
    label: str | None  # None for a take that must get no answer.
    speaker: str | None = None


class _Lesson(NamedTuple):
    mouths: list[Mouth | Array]
    labels: Array  # Each take that is to be ignored has a label of its own, after those of the phrases.
    n_phrases: int
    speakers: Array
    reader: str
    seed: int
    settings: dict[str, Any]


@dataclass(frozen=True, eq=False)
class _View:
    """What is fitted for one choice of channels. The aligned reader judges the other readers' answers too."""

    patches: PatchSettings
    judge: AlignedReader
    certainty: Certainty
    ranker: Reader | None  # None when the judge is the book's reader.

    @classmethod
    def fit(cls, lesson: _Lesson, patches: PatchSettings) -> tuple[Self, Study]:
        sequences = [_sequence(mouth, patches) for mouth in lesson.mouths]
        ranker, space = None, SpaceSettings()
        if lesson.reader == "aligned":
            space = changed(space, lesson.settings)
        else:
            taught = np.flatnonzero(lesson.labels < lesson.n_phrases)
            ranker = reader_class(lesson.reader).fit(
                [sequences[take] for take in taught],
                lesson.labels[taught],
                seed=lesson.seed,
                **lesson.settings,
            )
        copies, senses = [], []
        if mouths := [mouth for mouth in lesson.mouths if isinstance(mouth, Mouth)]:
            copies = [Variant(take, _sequence(copy, patches)) for take, copy in variants(mouths, lesson.seed)]
            senses = patches.senses
        studied = study(sequences, lesson.labels, space, seed=lesson.seed, variants=copies, senses=senses)
        return cls(patches, studied.reader, Certainty.fit(studied, lesson.speakers), ranker), studied

    def read(self, mouth: Mouth | Array) -> tuple[Array, Array]:
        """Each label's score, and its chance of being right."""
        sequence = _sequence(mouth, self.patches)
        distances = self.judge.distances(sequence)
        scores = self.judge.regression.scores(distances)
        chances = self.certainty.chances(scores, distances)
        return self.ranker.scores(sequence) if self.ranker else scores, chances

    def to_arrays(self) -> Arrays:
        arrays = nest("judge", self.judge.to_arrays()) | nest("certainty", self.certainty._asdict())
        return arrays | nest("ranker", self.ranker.to_arrays() if self.ranker else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays, patches: PatchSettings, reader: str) -> Self:
        judge, certainty = AlignedReader.from_arrays(unnest("judge", arrays)), unnest("certainty", arrays)
        ranker = None if reader == "aligned" else reader_class(reader).from_arrays(unnest("ranker", arrays))
        return cls(patches, judge, Certainty(**certainty), ranker)


@dataclass(frozen=True, eq=False)
class PhraseModel:
    labels: list[str]
    reader_name: str
    advice: Advice
    views: tuple[_View, ...]  # If the takes have depth: one with it, then one for clips without.

    @classmethod
    def fit(
        cls, examples: Sequence[Example], *, reader: str = "aligned", seed: int = 0, **settings: Any
    ) -> Self:
        """`settings` are those of `PatchSettings` and of the reader."""
        names = [field.name for field in fields(PatchSettings) if field.name in settings]
        usual = PAPER_PATCHES if reader == "rfma-printed" else DEFAULT_PATCHES
        patches = changed(usual, {name: settings.pop(name) for name in names})
        # A still face is never answered, so it has nothing to teach about what to ignore.
        used = [i for i, (mouth, label, _) in enumerate(examples) if label is not None or _moved(mouth)]
        mouths, labels, speakers = (list(column) for column in zip(*(examples[i] for i in used), strict=True))
        phrases = sorted({label for label in labels if label is not None})
        if not phrases:
            raise InputError("there is no phrase to learn")
        ignored = iter(range(len(phrases), len(phrases) + len(labels)))
        numbers = np.array([next(ignored) if label is None else phrases.index(label) for label in labels])
        lesson = _Lesson(mouths, numbers, len(phrases), np.array(speakers, str), reader, seed, settings)
        views, studies = zip(*(_View.fit(lesson, each) for each in _choices(patches, mouths)), strict=True)
        advice = advise(studies[0], phrases)
        advice = advice._replace(suspects=[(used[take], label) for take, label in advice.suspects])
        return cls(phrases, reader, advice, views)

    def read(self, mouth: Mouth | Array, *, strictness: float = 0.5) -> Reading:
        if not _moved(mouth):
            return Reading(None, 0.0, ())
        scores, chances = self.views[0 if _has_depth(mouth) else -1].read(mouth)
        order = np.argsort(-scores[: len(self.labels)], kind="stable")
        candidates = tuple(Candidate(self.labels[i], float(scores[i])) for i in order)
        confidence = float(chances[order[0]])
        answered = is_sure(confidence, strictness) and chances.argmax() < len(self.labels)
        return Reading(candidates[0].label if answered else None, confidence, candidates)

    def to_arrays(self) -> Arrays:
        patches = [asdict(view.patches) for view in self.views]
        facts = json.dumps([self.labels, self.reader_name, self.advice, patches])
        arrays = {"facts": np.frombuffer(facts.encode(), np.uint8)}
        for number, view in enumerate(self.views):
            arrays |= nest(f"view{number}", view.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labels, reader, (strengths, alike, weak, suspects), patches = json.loads(arrays["facts"].tobytes())
        views = tuple(
            _View.from_arrays(unnest(f"view{number}", arrays), PatchSettings(**settings), reader)
            for number, settings in enumerate(patches)
        )
        advice = Advice(strengths, list(map(tuple, alike)), weak, list(map(tuple, suspects)))
        return cls(labels, reader, advice, views)


def _choices(patches: PatchSettings, mouths: Sequence[Mouth | Array]) -> list[PatchSettings]:
    senses = set(patches.senses)
    if not all(map(_has_depth, mouths)):
        return [patches.without_depth()]
    return [patches, patches.without_depth()] if "depth" in senses and len(senses) > 1 else [patches]


def _moved(mouth: Mouth | Array) -> bool:
    return not isinstance(mouth, Mouth) or mouth.moved


def _has_depth(mouth: Mouth | Array) -> bool:
    return isinstance(mouth, Mouth) and mouth.depth is not None


def _sequence(mouth: Mouth | Array, patches: PatchSettings) -> Array:
    if isinstance(mouth, Mouth):
        return patch_trajectories(mouth, patches)
    return mouth.reshape(len(mouth), -1, mouth.shape[-1]).astype(np.float32)
