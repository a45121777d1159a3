"""Everything that is fitted from a book's takes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.features.mouth import Mouth
from lipfold.features.trajectories import PatchSettings, patch_trajectories
from lipfold.phrases.reader import Reader, reader_class
from lipfold.phrases.reading import Candidate, Reading

FIT_VERSION = 1


class Example(NamedTuple):
    mouth: Mouth | Array
    label: str | None
    speaker: str | None = None


class Advice(NamedTuple):
    strengths: dict[str, float]
    lookalikes: list[tuple[str, str]]
    weak: list[str]
    suspects: list[tuple[int, str]]


@dataclass(frozen=True)
class PhraseModel:
    labels: list[str]
    reader_name: str
    patches: PatchSettings
    reader: Reader

    @classmethod
    def fit(
        cls, examples: Sequence[Example], *, reader: str = "aligned", seed: int = 0, **settings: Any
    ) -> Self:
        patches = PatchSettings(
            **{f.name: settings.pop(f.name) for f in fields(PatchSettings) if f.name in settings}
        )
        taught = [(example.mouth, example.label) for example in examples if example.label is not None]
        labels = sorted({label for _, label in taught})
        sequences = [_sequence(mouth, patches) for mouth, _ in taught]
        numbers = np.array([labels.index(label) for _, label in taught])
        return cls(
            labels, reader, patches, reader_class(reader).fit(sequences, numbers, seed=seed, **settings)
        )

    @property
    def advice(self) -> Advice:
        return Advice(dict.fromkeys(self.labels, 0.5), [], [], [])

    def read(self, mouth: Mouth | Array, *, strictness: float = 0.5) -> Reading:
        if isinstance(mouth, Mouth) and not mouth.moved:
            return Reading(None, 0.0, ())
        scores = self.reader.scores(_sequence(mouth, self.patches))
        candidates = tuple(Candidate(self.labels[i], float(scores[i])) for i in np.argsort(-scores))
        confidence = float(np.clip(2 * candidates[0].score, 0, 1))
        return Reading(candidates[0].label if confidence > strictness / 2 else None, confidence, candidates)

    def to_arrays(self) -> Arrays:
        facts = json.dumps([self.labels, self.reader_name, asdict(self.patches)])
        return {"facts": np.frombuffer(facts.encode(), np.uint8)} | nest("reader", self.reader.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labels, name, patches = json.loads(arrays["facts"].tobytes())
        return cls(
            labels, name, PatchSettings(**patches), reader_class(name).from_arrays(unnest("reader", arrays))
        )


def _sequence(mouth: Mouth | Array, patches: PatchSettings) -> Array:
    if isinstance(mouth, Mouth):
        return patch_trajectories(mouth, patches)
    return mouth.reshape(len(mouth), -1, mouth.shape[-1]).astype(np.float32)
