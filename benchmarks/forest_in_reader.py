"""What the density forest would add to the default reader: accuracy, or speed in a large book.

    python benchmarks/forest_in_reader.py accuracy|speed

Needs LIPFOLD_DATA.
"""

import argparse
import time

import numpy as np
from paper import DEFAULT, RFMA, examples, features, percent_right, scored_folds
from timing import best_seconds

from lipfold.core.warping import Sequences, resample
from lipfold.features.trajectories import DEFAULT_PATCHES
from lipfold.forest.affinity import Members
from lipfold.forest.neighbours import nearest_mates
from lipfold.forest.trees import grow_forest
from lipfold.phrases.aligned import study
from lipfold.phrases.regression import Regression
from lipfold.phrases.space import SpaceSettings, distances

SHARES = (0, 0.25, 0.5, 1)
SHORTLIST, SUMMARY_FRAMES = 100, 8


def accuracy():
    """Both readers' scores estimate the same thing, so they can be mixed as they are."""
    print("| Corpus |", " | ".join(f"{share:.0%} rfma" for share in SHARES), "|")
    for corpus in ("letters", "seen", "depth", "digits"):
        folds = list(zip(scored_folds(corpus, DEFAULT, {}), scored_folds(corpus, RFMA, {}), strict=True))
        cells = [
            percent_right((ours + share * (theirs - ours), truth) for (ours, truth), (theirs, _) in folds)
            for share in SHARES
        ]
        print(f"| {corpus} |", " | ".join(f"{cell:.1f}" for cell in cells), "|", flush=True)


def speed():
    """Warp against a shortlist only. This book has all the templates that any book has, however large."""
    corpus = "miracl_mouths/clips.csv", "none"
    clips, sequences = examples(*corpus)[0], features(*corpus, DEFAULT_PATCHES)
    labels = np.unique([clip.label for clip in clips], return_inverse=True)[1]
    taught, read = ([i for i, c in enumerate(clips) if c.take in takes] for takes in (range(1, 6), (6, 7)))
    studied = study([sequences[i] for i in taught], labels[taught], SpaceSettings())
    (sense,) = studied.reader.senses
    everyone = Sequences(sense.frames, sense.bounds)
    templates = everyone.split()
    queries = [sense.embed(sequences[i]) for i in read]

    summaries = np.array(list(map(summary, templates)))
    forest, _, leaves = grow_forest(summaries)
    members = Members.of(leaves, forest.n_leaves)

    def by_forest(query):
        row = summary(query)[None]
        return nearest_mates(row, forest.apply(row), summaries, members, SHORTLIST, least_a_leaf=SHORTLIST)[
            1
        ][0]

    def by_product(query):
        return np.argpartition(summaries @ -summary(query), SHORTLIST)[:SHORTLIST]

    # Templates off the shortlist count as being as far as its last, in learning as in reading.
    cut = np.sort(studied.distances)[:, [SHORTLIST]]
    regression = Regression.fit(np.minimum(studied.distances, cut), studied.labels)

    def shortlisted(choose, query):
        chosen = choose(query)
        found = distances(query, Sequences.of([templates[i] for i in chosen]))
        table = np.full(len(templates), np.quantile(found, 0.75))
        table[chosen] = np.minimum(found, table[0])
        return regression.scores(table)

    rivals = {
        f"all {len(templates)} templates": lambda q: studied.reader.regression.scores(distances(q, everyone)),
        f"{SHORTLIST} picked by the forest": lambda q: shortlisted(by_forest, q),
        f"{SHORTLIST} picked by one matrix product": lambda q: shortlisted(by_product, q),
    }
    for name, rival in rivals.items():
        right = percent_right([(np.array(list(map(rival, queries))), labels[read])])
        (seconds,) = best_seconds(lambda rival=rival: list(map(rival, queries)), clock=time.process_time)
        print(f"{name}: {right:.1f}% right, {1000 * seconds / len(queries):.2f} ms a clip")


def summary(frames):
    row = resample(frames, SUMMARY_FRAMES).ravel()
    return row / np.linalg.norm(row)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
