"""Which sentences can be said, and how likely each is: a graph of words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from lipfold.core.errors import InputError
from lipfold.speech.jsgf import Choice, Expansion, Reference, Repeat, Rule, Series, Word, parse_jsgf, refuse

START, FINAL = 0, 1
MAX_ARCS = 20_000
MAX_DEPTH = 400


class Arc(NamedTuple):
    source: int
    target: int
    word: str | None  # None takes no time.
    log_chance: float = 0.0


@dataclass(frozen=True)
class Grammar:
    """A sentence is a path from node START to node FINAL. No arc enters the one or leaves the other."""

    arcs: tuple[Arc, ...]

    @property
    def words(self) -> list[str]:
        return sorted({arc.word for arc in self.arcs if arc.word is not None})

    @property
    def n_nodes(self) -> int:
        return 1 + max(max(arc.source, arc.target) for arc in self.arcs)

    @classmethod
    def from_jsgf(cls, text: str) -> "Grammar":
        """Any one of the public rules."""
        rules = parse_jsgf(text)
        public = [Reference(name, rule.line) for name, rule in rules.items() if rule.public]
        builder = _Builder(rules)
        for reference in public:
            builder.line = reference.line
            builder.add(reference, START, FINAL, -math.log(len(public)), 0)
        grammar = cls(_useful(builder.arcs))
        if not grammar.words:
            refuse(public[0].line, "the grammar allows no sentence with a word in it")
        return grammar

    @classmethod
    def sentence(cls, words: Sequence[str]) -> "Grammar":
        """These words and no others."""
        nodes = pairwise([START, *range(2, len(words) + 1), FINAL])
        return cls(tuple(Arc(*pair, word) for pair, word in zip(nodes, words, strict=True)))

    @classmethod
    def word_loop(cls, transcripts: Iterable[Sequence[str]]) -> "Grammar":
        """Any words in any order, by a bigram with Witten-Bell smoothing. None is a sentence's edge."""
        followers: dict[str | None, Counter[str | None]] = defaultdict(Counter)
        for words in transcripts:
            for before, after in pairwise([None, *words, None]):
                followers[before][after] += 1
        counts = sum(followers.values(), Counter[str | None]())
        unigram = {word: count / counts.total() for word, count in counts.items()}
        vocabulary = sorted(word for word in counts if word is not None)
        if not vocabulary:
            raise InputError("the transcripts hold no words")
        back_off = 2
        entry = {None: FINAL} | {word: 3 + 2 * index for index, word in enumerate(vocabulary)}
        leave = {None: START} | {word: entry[word] + 1 for word in vocabulary}
        arcs = [Arc(entry[word], leave[word], word) for word in vocabulary]
        for before, seen in followers.items():
            total = seen.total() + len(seen)
            arcs.append(Arc(leave[before], back_off, None, math.log(len(seen) / total)))
            for after, count in seen.items():
                chance = (count + len(seen) * unigram[after]) / total
                arcs.append(Arc(leave[before], entry[after], None, math.log(chance)))
        arcs += [Arc(back_off, entry[word], None, math.log(chance)) for word, chance in unigram.items()]
        return cls(tuple(arcs))


class _Builder:
    """Writes rules out as arcs. An expansion adds no arc into its source node or out of its target."""

    def __init__(self, rules: dict[str, Rule]) -> None:
        self.rules = rules
        self.arcs: list[Arc] = []
        self.open: dict[str, tuple[int, int]] = {}  # The first and last node of each rule being written.
        self.n_nodes = 2
        self.steps = 0
        self.line = 1

    def add(self, part: Expansion, source: int, target: int, log_chance: float, depth: int) -> None:
        self.steps += 1
        if len(self.arcs) >= MAX_ARCS or self.steps > 4 * MAX_ARCS:
            refuse(self.line, f"written out, the grammar passes the limit of {MAX_ARCS:,} words and links")
        if depth > MAX_DEPTH:
            refuse(self.line, f"rules and brackets are nested deeper than the limit of {MAX_DEPTH}")
        match part:
            case Word(text):
                self.arcs.append(Arc(source, target, text, log_chance))
            case Series(()):
                self.arcs.append(Arc(source, target, None, log_chance))
            case Series(parts):
                nodes = pairwise([source, *(self.node() for _ in parts[1:]), target])
                for index, (inner, (start, end)) in enumerate(zip(parts, nodes, strict=True)):
                    self.add(inner, start, end, 0.0 if index else log_chance, depth + 1)
            case Choice(options):
                for chance, inner in options:
                    if chance:
                        self.add(inner, source, target, log_chance + math.log(chance), depth + 1)
            case Repeat(inner):
                start, end = self.node(), self.node()
                self.arcs.append(Arc(source, start, None, log_chance))
                self.add(inner, start, end, 0.0, depth + 1)
                self.arcs += [Arc(end, start, None), Arc(end, target, None)]
            case Reference(name, line) if name in self.open:
                start, end = self.open[name]
                if end != target:
                    refuse(line, f"<{name}> refers to itself before its end: only right recursion is allowed")
                self.arcs.append(Arc(source, start, None, log_chance))
            case Reference(name):
                start, outer_line = self.node(), self.line
                self.arcs.append(Arc(source, start, None, log_chance))
                self.open[name], self.line = (start, target), self.rules[name].line
                self.add(self.rules[name].expansion, start, target, 0.0, depth + 1)
                del self.open[name]
                self.line = outer_line

    def node(self) -> int:
        self.n_nodes += 1
        return self.n_nodes - 1


def _useful(arcs: Sequence[Arc]) -> tuple[Arc, ...]:
    """The arcs that lie on some sentence."""
    entered = _reached(START, ((arc.source, arc.target) for arc in arcs))
    finishing = _reached(FINAL, ((arc.target, arc.source) for arc in arcs))
    return tuple(arc for arc in arcs if arc.source in entered and arc.target in finishing)


def _reached(origin: int, steps: Iterable[tuple[int, int]]) -> set[int]:
    onward = defaultdict(list)
    for source, target in steps:
        onward[source].append(target)
    reached, frontier = {origin}, [origin]
    while frontier:
        fresh = set(onward[frontier.pop()]) - reached
        reached |= fresh
        frontier += fresh
    return reached
