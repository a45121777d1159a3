"""The likeliest path through a hidden Markov model."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

IMPOSSIBLE = -1e30


class Hmm(NamedTuple):
    """Nodes joined by arcs. An arc is a left-to-right chain of places; a link, with none, takes no time.

    Paths run from node 0 to node 1, and no loop of links gains in chance. All chances are logarithms.
    """

    sources: Array  # (arcs,) int32 nodes
    targets: Array  # (arcs,) int32 nodes
    chances: Array  # (arcs,) float64
    bounds: Array  # (arcs + 1,) int32: arc `a` has the places from bounds[a] up to bounds[a + 1]
    states: Array  # (places,) int32: the column of the scores that each place emits
    stay: Array  # (places,) float64
    leave: Array  # (places,) float64


class BestPath(NamedTuple):
    score: float
    places: Array  # (frames,)
    arrivals: Array  # (frames,) bool: the frame is the first of a stay at its place


def viterbi(scores: Array, hmm: Hmm) -> BestPath | None:
    """The best path for log-likelihoods (frames, states), or None if no path has that many frames."""
    n_nodes = 1 + int(max(hmm.sources.max(), hmm.targets.max()))
    lengths, n_frames = np.diff(hmm.bounds), len(scores)
    # Allocating here rather than in the kernel shortens the first run, which compiles it.
    arrived = np.zeros((n_frames, len(hmm.states)), bool)
    came_by = np.zeros((n_frames + 1, n_nodes), np.int32)
    at_place, at_node = np.full(len(hmm.states), IMPOSSIBLE), np.full(n_nodes, IMPOSSIBLE)
    links, chains = np.flatnonzero(lengths == 0), np.flatnonzero(lengths)
    _search(np.ascontiguousarray(scores, np.float32), hmm, links, chains, at_place, at_node, arrived, came_by)
    if not at_node[1] > IMPOSSIBLE / 2:
        return None
    path = BestPath(float(at_node[1]), np.zeros(n_frames, np.int32), np.zeros(n_frames, bool))
    _trace_back(hmm, arrived, came_by, path.places, path.arrivals)
    return path


@kernel
def _search(
    scores: Array, hmm: Hmm, links: Array, chains: Array, at_place: Array, at_node: Array,
    arrived: Array, came_by: Array,
) -> None:  # fmt: skip
    sources, targets, chances, bounds, states, stay, leave = hmm
    at_node[0] = 0.0
    _follow_links(at_node, came_by[0], links, sources, targets, chances)
    for frame in range(len(scores)):
        for arc in chains:
            arriving = at_node[sources[arc]] + chances[arc]
            for place in range(bounds[arc], bounds[arc + 1]):
                before = at_place[place]
                staying = before + stay[place]
                arrived[frame, place] = arriving > staying
                at_place[place] = max(arriving, staying) + scores[frame, states[place]]
                arriving = before + leave[place]
        at_node[:] = IMPOSSIBLE
        for arc in chains:
            last = bounds[arc + 1] - 1
            if at_place[last] + leave[last] > at_node[targets[arc]]:
                at_node[targets[arc]] = at_place[last] + leave[last]
                came_by[frame + 1, targets[arc]] = arc
        _follow_links(at_node, came_by[frame + 1], links, sources, targets, chances)


@kernel
def _trace_back(hmm: Hmm, arrived: Array, came_by: Array, places: Array, arrivals: Array) -> None:
    node, frame, bounds = 1, len(places), hmm.bounds
    while frame > 0:
        arc = came_by[frame, node]
        place = bounds[arc + 1] - 1
        while place >= bounds[arc]:
            frame -= 1
            places[frame], arrivals[frame] = place, arrived[frame, place]
            place -= arrivals[frame]
        node = hmm.sources[arc]


@kernel
def _follow_links(
    at_node: Array, came_by: Array, links: Array, sources: Array, targets: Array, chances: Array
) -> None:
    # Links come in nearly the order of their paths, so that two or three rounds settle every node.
    changed = True
    while changed:
        changed = False
        for link in links:
            score = at_node[sources[link]] + chances[link]
            if score > at_node[targets[link]]:
                at_node[targets[link]], came_by[targets[link]] = score, link
                changed = True
