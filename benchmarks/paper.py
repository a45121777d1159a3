"""The experiments of the RFMA paper on our corpora. Each prints a table of % right, for docs/rfma.md.

    python benchmarks/paper.py EXPERIMENT [--corpora NAME...] [--readers NAME...] [--all-folds]

Needs LIPFOLD_DATA. `rfma-printed` is slow, so except under `readers` it gets the first third of the folds.
"""

import argparse
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from timing import data_folder

from lipfold.core.settings import changed
from lipfold.evaluation import Settings, TakeCache
from lipfold.evaluation.protocols import make_folds, numbered, resolved
from lipfold.features.mouth import steady_mouth
from lipfold.features.trajectories import DEFAULT_PATCHES, PAPER_PATCHES, patch_trajectories
from lipfold.forest.trees import CRITERIA
from lipfold.media.manifest import read_manifest
from lipfold.phrases.model import Example, PhraseModel
from lipfold.phrases.reader import reader_class

PRINTED, RFMA, DEFAULT = READERS = "rfma-printed", "rfma", "aligned"
CORPORA = {
    "letters": ("avletters/clips.csv", Settings("seen", tracker="none")),
    "seen": ("miracl_mouths/phrases.csv", Settings("takes", 3, tracker="none")),
    "unseen": ("miracl_mouths/phrases.csv", Settings("unseen", 3, tracker="none")),
    "depth": ("miracl_rgbd/clips.csv", Settings("takes", 3)),
    "digits": ("grid/digits.csv", Settings("takes", 3)),
}


class Experiment(NamedTuple):
    corpora: list[str]
    readers: tuple[str, ...]
    rows: list[dict]  # Settings of the reader and of the features.


def each(name, values, **others):
    return [{name: value, **others} for value in values]


EXPERIMENTS = {
    "readers": Experiment(list(CORPORA), READERS, [{}]),
    "criteria": Experiment(["letters", "depth"], (RFMA,), each("criterion", CRITERIA)),
    "channels": Experiment(
        ["letters", "seen", "unseen"],
        (RFMA,),
        each("channels", ["shape", "hog", "hog+lbp", "shape+hog+lbp"], layout="grid"),
    ),
    "depth": Experiment(
        ["depth"],
        READERS,
        each("channels", ["shape", "hog+lbp", "depth", "shape+hog+lbp+depth"], layout="points"),
    ),
    "patches": Experiment(
        ["depth"],
        (RFMA, DEFAULT),
        each("colour_patch", [3, 7, 11, 15, 23, 31], channels="hog+lbp", layout="grid")
        + each("depth_patch", [3, 7, 11, 15, 23, 31], channels="depth", layout="grid"),
    ),
    "sizes": Experiment(
        ["letters", "depth"],
        (RFMA,),
        each("leaf_size", [10, 30, 100, 1000]) + each("n_trees", [1, 3, 8, 40]),
    ),
    "printed": Experiment(
        ["letters", "depth"],
        (PRINTED,),
        [
            {},
            {"correspondence": "estimated"},
            {"leaf_size": 2000},
            {"leaf_size": 2000, "pairs": "corresponding"},
            {"leaf_size": 2000, "pairs": "corresponding", "channels": "edges+change", "test": "oblique"},
        ],
    ),
    "repairs": Experiment(
        ["letters", "depth"],
        (RFMA,),
        [
            {},
            {"distance": "closest"},
            {"test": "oblique", "n_candidates": 4},
            {"window": 20},
            {"channels": PAPER_PATCHES.channels, "layout": PAPER_PATCHES.layout},
        ],
    ),
}


@cache
def examples(manifest, tracker):
    clips, takes = numbered(read_manifest(data_folder() / manifest)), TakeCache.default()
    return clips, [Example(steady_mouth(takes.take(c, tracker)), c.label, c.speaker) for c in clips]


@lru_cache(2)
def features(manifest, tracker, patches):
    return [patch_trajectories(example.mouth, patches) for example in examples(manifest, tracker)[1]]


def scored_folds(corpus, reader, options, share=1.0):
    """For each fold, the scores (clips read, phrases) and each clip's true phrase."""
    manifest, settings = CORPORA[corpus]
    clips, taken = examples(manifest, settings.tracker)
    names, labels = np.unique([clip.label for clip in clips], return_inverse=True)
    folds = make_folds(clips, resolved(settings, clips))
    for _, taught, read in folds[: max(1, round(share * len(folds)))]:
        if reader == DEFAULT:
            model = PhraseModel.fit([taken[i] for i in taught], **options)
            found = [{c.label: c.score for c in model.read(taken[i].mouth).candidates} for i in read]
            scores = [[each.get(name, 0) for name in names] for each in found]
        else:  # Alone: within a PhraseModel, "not sure" would be fitted too, and double the time.
            own = {name: value for name, value in options.items() if not hasattr(PAPER_PATCHES, name)}
            usual = PAPER_PATCHES if reader == PRINTED else DEFAULT_PATCHES
            patches = changed(usual, {name: options[name] for name in options.keys() - own})
            sequences = features(manifest, settings.tracker, patches)
            fitted = reader_class(reader).fit([sequences[i] for i in taught], labels[taught], **own)
            scores = [fitted.scores(sequences[i]) for i in read]
        yield np.array(scores), labels[read]


def percent_right(folds):
    return 100 * np.concatenate([scores.argmax(axis=1) == truth for scores, truth in folds]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA)
    parser.add_argument("--readers", nargs="+", choices=READERS)
    parser.add_argument("--all-folds", action="store_true")
    arguments = parser.parse_args()
    corpora, readers, rows = EXPERIMENTS[arguments.experiment]
    readers = arguments.readers or readers
    shares = {} if arguments.all_folds or arguments.experiment == "readers" else {PRINTED: 1 / 3}
    print("| Corpus | Settings |", " | ".join(readers), "|\n" + "|---" * (2 + len(readers)) + "|")
    for corpus in arguments.corpora or corpora:
        for options in rows:
            cells = [percent_right(scored_folds(corpus, r, options, shares.get(r, 1.0))) for r in readers]
            described = ", ".join(f"{name}={value}" for name, value in options.items())
            print(f"| {corpus} | {described} |", " | ".join(f"{cell:.1f}" for cell in cells), "|", flush=True)
