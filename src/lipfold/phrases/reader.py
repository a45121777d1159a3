"""The interface of all readers, and their names."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, Self

from lipfold.core.arrays import Array, Arrays
from lipfold.core.errors import check_choice

READERS = {
    "aligned": ("aligned", "AlignedReader"),
    "rfma": ("rfma", "RfmaReader"),
    "rfma-printed": ("rfma_printed", "PrintedRfmaReader"),
    "hmm": ("hmm", "HmmReader"),
}


class Reader(Protocol):
    """Ranks phrases for a sequence: float32 (frames, patches, channels), of any length from one frame."""

    @classmethod
    def fit(cls, sequences: Sequence[Array], labels: Array, *, seed: int = 0, **settings: Any) -> Self:
        """Learn from sequences whose `labels` count from 0 with no gaps; one sequence a label is enough."""

    def scores(self, sequence: Array) -> Array:
        """(labels,), finite; higher is better."""

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


def reader_class(name: str) -> type[Reader]:
    check_choice("reader", name, READERS)
    module, attribute = READERS[name]
    return getattr(import_module(f"lipfold.phrases.{module}"), attribute)
