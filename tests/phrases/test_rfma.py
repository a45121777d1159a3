import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.core.errors import InputError
from lipfold.core.warping import resample
from lipfold.evaluation import Settings, evaluate, summarise
from lipfold.features.mouth import steady_mouth
from lipfold.features.trajectories import patch_trajectories
from lipfold.forest.mds import fit_mds
from lipfold.media.manifest import read_manifest
from lipfold.phrases.reader import reader_class
from lipfold.phrases.rfma import RfmaReader
from lipfold.phrases.rfma_printed import STRESS_STEPS, PrintedRfmaReader

VARIANTS = [
    ("rfma", {}),
    ("rfma", {"distance": "closest"}),
    ("rfma", {"test": "oblique", "criterion": "trace"}),
    ("rfma-printed", {}),
    ("rfma-printed", {"correspondence": "estimated", "pairs": "corresponding"}),
]


def takes(n_each, seed, n_patches=24):
    """Four phrases, each said at an uneven pace, with noise."""
    phrases, rng = np.random.default_rng(0).normal(size=(4, 6, n_patches, 5)), np.random.default_rng(seed)
    labels, sequences = np.arange(4).repeat(n_each), []
    for label in labels:
        frames = resample(phrases[label], 100)[
            (99 * np.linspace(0, 1, rng.integers(12, 25)) ** rng.uniform(0.7, 1.4)).astype(int)
        ]
        sequences.append((frames + rng.normal(0, 0.3, frames.shape)).astype(np.float32))
    return sequences, labels


def accuracy(reader, sequences, labels):
    return np.mean([reader.scores(sequence).argmax() for sequence in sequences] == labels)


@pytest.mark.parametrize("settings", [settings for name, settings in VARIANTS if name == "rfma"])
@pytest.mark.parametrize(("n_each", "n_patches"), [(1, 24), (3, 24), (3, 1)])
def test_rfma_reads_new_takes(settings, n_each, n_patches):
    reader = RfmaReader.fit(*takes(n_each, 1, n_patches), **settings)
    assert accuracy(reader, *takes(5, 2, n_patches)) >= 0.9


def test_rfma_reads_the_talker(phrases, talker_take):
    def said(*seeds):
        mouths = [steady_mouth(talker_take(phrase, seed)) for phrase in phrases for seed in seeds]
        return [patch_trajectories(mouth) for mouth in mouths], np.arange(len(phrases)).repeat(len(seeds))

    assert accuracy(RfmaReader.fit(*said(1, 2)), *said(6)) == 1


def test_the_forest_and_its_embedding_see_no_labels():
    sequences, labels = takes(3, 1)
    one, other = (RfmaReader.fit(sequences, given) for given in (labels, np.roll(labels, 1)))
    assert to_bytes(one.maker.to_arrays()) == to_bytes(other.maker.to_arrays())


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_a_stored_reader_gives_the_same_scores(name, settings):
    reader, query = reader_class(name).fit(*takes(2, 1), **settings), takes(1, 2)[0][0]
    stored = reader_class(name).from_arrays(from_bytes(to_bytes(reader.to_arrays())))
    assert np.array_equal(stored.scores(query), reader.scores(query))


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 4, 3), (7, 4, 3)])
def test_one_still_take_gives_a_finite_score(name, settings, shape):
    still = np.ones(shape, np.float32)
    reader = reader_class(name).fit([still], np.array([0]), **settings)
    assert np.isfinite(reader.scores(still)).tolist() == [True]


@pytest.mark.parametrize("name", ["rfma", "rfma-printed"])
def test_other_features_and_unknown_settings_are_refused(name):
    sequences, labels = takes(1, 1)
    with pytest.raises(InputError, match="patches"):
        reader_class(name).fit(sequences, labels).scores(sequences[0][:, :3])
    with pytest.raises(InputError, match="unknown setting 'trees'"):
        reader_class(name).fit(sequences, labels, trees=3)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("rfma", {"window": 21, "test": "oblique"}, "window runs from 1 to 20"),
        ("rfma", {"window": 1}, "window runs from 2"),
        ("rfma", {"n_trees": "many"}, "n_trees is like 17"),
        ("rfma", {"criterion": "gini"}, "choose from trace"),
        ("rfma-printed", {"most_dimensions": 2}, "fewest_dimensions runs from 1 to 2"),
        ("rfma-printed", {"n_frames": 10**7}, "n_frames runs from 2 to 250"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        reader_class(name).fit(*takes(1, 1), **settings)


def test_the_printed_score_is_equations_6_7_and_9():
    (sequences, labels), query = takes(2, 1), takes(1, 2)[0][0]
    reader = PrintedRfmaReader.fit(sequences, labels, leaf_size=100, most_dimensions=6)

    def pattern(sequence, width):
        leaves = reader.forest.apply(resample(sequence, 20).swapaxes(0, 1).reshape(24, -1))
        apart = cdist(leaves, leaves, "hamming")
        paths = shortest_path(np.where(apart < 1, apart + 1e-7, 0)).astype(np.float32)
        points = fit_mds(paths, 6, n_steps=STRESS_STEPS).landmarks.T[:, :width]
        return (points - points.mean(axis=0)) / np.sqrt(points.var(axis=0).sum())

    def distance(sequence, width):
        reference, points = pattern(sequence, width), np.column_stack([pattern(query, width), np.ones(24)])
        return (
            cdist(points @ np.linalg.lstsq(points, reference)[0], reference, "chebyshev").min(axis=1).mean()
        )

    least = [min(distance(sequence, width) for width in range(3, 7)) for sequence in sequences]
    assert np.allclose(-reader.scores(query), np.reshape(least, (4, 2)).min(axis=1), atol=2e-3)


@pytest.mark.parametrize("correspondence", ["known", "estimated"])
def test_the_printed_recipe_knows_its_own_takes(correspondence):
    sequences, labels = takes(2, 1)
    reader = PrintedRfmaReader.fit(sequences, labels, leaf_size=100, correspondence=correspondence)
    assert accuracy(reader, sequences, labels) == 1


def test_reading_imports_neither_scikit_learn_nor_sparse_solvers(tmp_path):
    (tmp_path / "reader").write_bytes(to_bytes(RfmaReader.fit(*takes(1, 1)).to_arrays()))
    code = """
import sys, pathlib, numpy, lipfold.phrases.rfma_printed
from lipfold.core.arrays import from_bytes
from lipfold.phrases.rfma import RfmaReader
RfmaReader.from_arrays(from_bytes(pathlib.Path("reader").read_bytes())).scores(numpy.ones((9, 24, 5), "f4"))
assert not {"sklearn", "scipy.sparse", "joblib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_rfma_on_one_fold_of_avletters(data):
    listed = read_manifest(data / "avletters/clips.csv")
    clips = [replace(clip, fold="test" if clip.take == 3 else "train") for clip in listed]
    assert summarise(evaluate(clips, Settings("folds", reader="rfma")))["accuracy"] > 0.68
