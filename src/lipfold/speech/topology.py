"""The states of each unit, and the hidden Markov model that they make of a grammar."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.speech.grammar import FINAL, START, Grammar
from lipfold.speech.lexicon import Lexicon
from lipfold.speech.viterbi import BestPath, Hmm

SILENCE = 0  # The state between words.


class Span(NamedTuple):
    name: str  # A word or a unit.
    start: int  # Frames.
    end: int


@dataclass(frozen=True, eq=False)
class Topology:
    """Each unit is a chain of places. Every place emits a state; with `tied`, a unit's places share one."""

    lengths: Mapping[str, int]
    tied: bool = False

    @cached_property
    def chains(self) -> dict[str, list[int]]:
        """The state of each of a unit's places."""
        chains, first = {}, SILENCE + 1
        for unit, length in self.lengths.items():
            chains[unit] = [first] * length if self.tied else list(range(first, first + length))
            first = chains[unit][-1] + 1
        return chains

    @property
    def n_states(self) -> int:
        return 1 + (len(self.lengths) if self.tied else sum(self.lengths.values()))

    def spread(self, units: list[Span], n_frames: int) -> Array:
        """A state for each frame: each unit's frames are shared evenly among its places."""
        states = np.full(n_frames, SILENCE, np.int32)
        for unit, start, end in units:
            chain = np.array(self.chains[unit])
            states[start:end] = chain[
                ((np.arange(end - start) + 0.5) * len(chain) / (end - start)).astype(int)
            ]
        return states


class Search:
    """A grammar spelled out in states, with silence allowed around every word.

    `stay` is each state's chance of lasting another frame. With `pause`, sentences may follow each other,
    at least that many frames apart.
    """

    def __init__(
        self, grammar: Grammar, lexicon: Lexicon, topology: Topology, stay: Array, *, pause: int | None = None
    ) -> None:
        arcs: list[tuple[int, int, float]] = []
        bounds, states = [0], list[int]()
        self.words: dict[int, str] = {}  # By their first place.
        self.units: dict[int, str] = {}

        def add(source: int, target: int, chance: float, chain: list[int]) -> None:
            arcs.append((source, target, chance))
            states.extend(chain)
            bounds.append(len(states))

        for source, target, word, chance in grammar.arcs:
            if word is None:
                add(source, target, chance, [])
                continue
            for units in lexicon[word]:
                if all(unit in topology.chains for unit in units):
                    self.words[len(states)] = word
                    for unit in units:
                        self.units[len(states)] = unit
                        states.extend(topology.chains[unit])
                    add(source, target, chance, [])
        for node in sorted({START} | {arc.target for arc in grammar.arcs if arc.word is not None}):
            add(node, node, 0.0, [SILENCE])
        if pause is not None:
            add(FINAL, START, 0.0, [SILENCE] * pause)

        sources, targets, chances = zip(*arcs, strict=True)
        nodes = np.array(sources, np.int32), np.array(targets, np.int32)
        emitted = np.array(states, np.int32)
        staying = stay[emitted].astype(np.float64)
        # Silence costs nothing, however long, and nor does leaving it.
        steps = (np.where(emitted == SILENCE, 0.0, np.log(chance)) for chance in (staying, 1 - staying))
        self.hmm = Hmm(*nodes, np.array(chances), np.array(bounds, np.int32), emitted, *steps)

    def spans(self, path: BestPath, names: dict[int, str]) -> list[Span]:
        """Where the path says each word or unit: `names` is `self.words` or `self.units`."""
        frames = np.flatnonzero(path.arrivals)
        edges = [
            (frame, names.get(place))
            for frame, place in zip(frames.tolist(), path.places[frames].tolist(), strict=True)
            if place in names or self.hmm.states[place] == SILENCE
        ]
        ends = [frame for frame, _ in edges[1:]] + [len(path.places)]
        return [Span(name, start, end) for (start, name), end in zip(edges, ends, strict=True) if name]
