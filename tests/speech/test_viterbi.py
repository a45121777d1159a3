from itertools import product

import numpy as np
import pytest
from hmmlearn.base import BaseHMM

from lipfold.speech.viterbi import Hmm, viterbi


class Given(BaseHMM):
    def _compute_log_likelihood(self, X):
        return X


def hmm_of(arcs, stay, leave):
    """From (source, target, log chance, states) and each state's log chances."""
    sources, targets, chances, chains = zip(*arcs, strict=True)
    states = np.array([state for chain in chains for state in chain], np.int32)
    bounds = np.cumsum([0, *map(len, chains)], dtype=np.int32)
    nodes = np.array(sources, np.int32), np.array(targets, np.int32)
    return Hmm(*nodes, np.array(chances, float), bounds, states, stay[states], leave[states])


@pytest.mark.parametrize("seed", range(10))
def test_a_dense_model_agrees_with_hmmlearn(seed):
    rng, n = np.random.default_rng(seed), 6
    oracle = Given(n)
    oracle.startprob_, oracle.transmat_ = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n)
    scores = rng.normal(0, 2, (40, n)).astype(np.float32)
    steps = np.log(oracle.transmat_)
    # State i runs from node 2 + i to node 2 + n + i.
    arcs = [(2 + i, 2 + n + i, 0, [i]) for i in range(n)]
    arcs += [(0, 2 + i, np.log(oracle.startprob_[i]), []) for i in range(n)]
    arcs += [(2 + n + i, 2 + j, steps[i, j], []) for i in range(n) for j in range(n) if i != j]
    arcs += [(2 + n + i, 1, 0, []) for i in range(n)]
    hmm = hmm_of(arcs, np.diag(steps), np.zeros(n))

    score, states = oracle.decode(scores.astype(float))
    path = viterbi(scores, hmm)
    assert path.score == pytest.approx(score)
    assert hmm.states[path.places].tolist() == states.tolist()


def every_score(arcs, stay, leave, scores, node=0, frame=0, linked=(0,)):
    """The score of each path, found by trying them all."""
    if (node, frame) == (1, len(scores)):
        yield 0.0
    for source, target, chance, chain in arcs:
        if source != node or (not chain and target in linked):
            continue
        for lengths in product(range(1, len(scores) - frame + 1), repeat=len(chain)):
            states = np.repeat(np.array(chain, int), lengths)
            if (end := frame + len(states)) <= len(scores):
                own = chance + scores[np.arange(frame, end), states].sum(dtype=float)
                own += sum((n - 1) * stay[s] + leave[s] for s, n in zip(chain, lengths, strict=True))
                passed = (target,) if chain else (*linked, target)
                yield from (
                    own + rest for rest in every_score(arcs, stay, leave, scores, target, end, passed)
                )


def test_random_graphs_agree_with_brute_force():
    rng, possible = np.random.default_rng(0), 0
    for _ in range(150):
        arcs = [
            (
                *rng.integers(4, size=2),
                -rng.exponential() * rng.integers(2),
                rng.integers(3, size=length).tolist(),
            )
            for length in (1, *rng.integers(3, size=6))
        ]
        stay, leave = -rng.exponential(size=(2, 3))
        scores = rng.normal(size=(rng.integers(1, 5), 3)).astype(np.float32)
        best = max(every_score(arcs, stay, leave, scores), default=None)
        hmm = hmm_of(arcs, stay, leave)
        path = viterbi(scores, hmm)
        assert (path is None) == (best is None)
        if path:
            possible += 1
            assert path.score == pytest.approx(best)
            only_its_states = np.where(np.arange(3) == hmm.states[path.places][:, None], scores, -1e4)
            assert max(every_score(arcs, stay, leave, only_its_states)) == pytest.approx(best)
    assert 50 < possible < 150
