"""Networks and a hidden Markov model: from features to words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.speech.grammar import FINAL, START, Arc, Grammar
from lipfold.speech.lexicon import Lexicon
from lipfold.speech.network import Network
from lipfold.speech.topology import Search, Span, Topology
from lipfold.speech.viterbi import viterbi

EVIDENCE = 0.5  # Neighbouring windows overlap, so each frame counts for less than its likelihood says.
NOTHING_SAID = Arc(START, FINAL, None, -15.0)


@dataclass(frozen=True, eq=False)
class Recogniser:
    networks: Mapping[str, Network]
    topology: Topology
    stay: Array  # (states,) each one's chance of lasting another frame
    lexicon: Lexicon
    grammar: Grammar

    def search(self, *, pause: int | None = None) -> Search:
        """For one sentence or none; with `pause`, for any number that many frames apart."""
        if pause not in self._searches:
            grammar = Grammar((*self.grammar.arcs, NOTHING_SAID))
            self._searches[pause] = Search(grammar, self.lexicon, self.topology, self.stay, pause=pause)
        return self._searches[pause]

    @cached_property
    def _searches(self) -> dict[int | None, Search]:
        return {}

    def to_arrays(self) -> Arrays:
        facts = {
            "networks": list(self.networks),
            "units": list(self.topology.lengths.items()),
            "tied": self.topology.tied,
            "lexicon": self.lexicon,
            "grammar": self.grammar.arcs,
        }
        arrays = {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8), "stay": self.stay}
        for name, network in self.networks.items():
            arrays |= nest(name, network.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Recogniser":
        facts = json.loads(arrays["facts"].tobytes())
        networks = {name: Network.from_arrays(unnest(name, arrays)) for name in facts["networks"]}
        topology = Topology(dict(facts["units"]), facts["tied"])
        lexicon = {word: list(map(tuple, ways)) for word, ways in facts["lexicon"].items()}
        grammar = Grammar(tuple(Arc(*arc) for arc in facts["grammar"]))
        # The compiled search checks no index, and would circle a loop of links that gains in chance.
        trials = (network.log_likelihoods(network.mean[None]) for network in networks.values())
        sizes = {len(arrays["stay"]), *(trial.shape[1] for trial in trials)}
        arcs_sound = all(min(arc.source, arc.target) >= 0 >= arc.log_chance for arc in grammar.arcs)
        if sizes != {topology.n_states} or not arcs_sound or not lexicon.keys() >= set(grammar.words):
            raise ValueError("its parts do not fit together")
        return cls(networks, topology, arrays["stay"], lexicon, grammar)


def best_words(log_likelihoods: Array, search: Search) -> list[Span]:
    """The likeliest words for (frames, states), with their frames."""
    path = viterbi(EVIDENCE * log_likelihoods, search.hmm)
    return search.spans(path, search.words) if path else []
