import numpy as np
import pytest

from lipfold.media.clip import Clip
from lipfold.media.manifest import write_manifest


@pytest.fixture(scope="session")
def features(tmp_path_factory):
    """A manifest of easy `.npy` sequences: 3 speakers, 6 phrases, 7 takes."""
    folder, rng = tmp_path_factory.mktemp("features"), np.random.default_rng(0)
    clips = []
    for number, label in enumerate(("007", "NA", "=1+1", "<script>alert(1)</script>", "$\\frac$ 水", "null")):
        rates, phases = rng.uniform(2, 12, (2, 10))
        for speaker in ("Ann", "Bo", "Cy"):
            for take in range(1, 8):
                times = np.linspace(0, 1, rng.integers(12, 20))[:, None]
                path = folder / f"{speaker}-{number}-{take}.npy"
                np.save(path, np.sin(rates * times + phases) + rng.normal(0, 0.15, (len(times), 10)))
                clips.append(Clip(path, label, speaker, take))
    write_manifest(folder / "clips.csv", clips)
    return folder / "clips.csv"
