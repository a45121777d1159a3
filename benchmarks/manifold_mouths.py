"""GRID mouths with two of every three frames dropped, restored linearly and along the manifold."""

import numpy as np
from scipy.interpolate import CubicSpline
from timing import data_folder

from lipfold.core.errors import ClipError
from lipfold.evaluation.cache import cached_takes
from lipfold.features.eigenlips import fit_lip_space, grey_levels
from lipfold.features.mouth import steady_mouth
from lipfold.features.mouth_video import stretches
from lipfold.manifold.interpolation import METHODS, retime
from lipfold.media.manifest import read_manifest
from lipfold.tracking.take import Sighting


def takes(manifest):
    found = cached_takes(read_manifest(data_folder() / "grid" / manifest))
    return [take for take in found if not isinstance(take, ClipError)]


def dropped(n_frames):
    """Frames that lie between kept ones."""
    frames = np.arange((n_frames - 1) // 3 * 3)
    return frames[frames % 3 > 0]


def errors_in_space(space, images):
    """Each way's squared error in the 32 coordinates, and in the 24x24 pixels."""
    pixels, frames, lost = grey_levels(images), np.arange(len(images))[::3], dropped(len(images))
    scores = space.pca.project(pixels)
    ways = {"linear": retime(frames, scores[::3], lost), "cubic": CubicSpline(frames, scores[::3])(lost)}
    ways |= {m: retime(frames, scores[::3], lost, manifold=space.manifold, method=m) for m in METHODS}
    beyond = retime(frames, (pixels - space.pca.restore(scores))[::3], lost)
    return {
        way: (
            np.sum((guess - scores[lost]) ** 2),
            np.sum((space.pca.restore(guess) + beyond - pixels[lost]) ** 2),
        )
        for way, guess in ways.items()
    }


def errors_from_own_frames(take):
    """As `lipfold interpolate` works: the manifold comes from nothing but the kept frames."""
    rows = zip(take.times, take.pictures, take.transforms, take.points, take.seen, strict=True)
    tracked = list(zip(take.frames(), map(Sighting._make, ((*row, None) for row in rows)), strict=True))
    [whole], [thinned], lost = stretches(tracked, learn=False), stretches(tracked[::3]), dropped(len(take))
    truth = whole.mouths[lost].astype(float)
    return {way: (np.sum((thinned.at(take.times[lost], way) - truth) ** 2),) for way in ("linear", "snake")}


def report(title, clips):
    print(title)
    linear = np.array([clip["linear"] for clip in clips])
    for way in list(clips[0])[1:]:
        errors = np.array([clip[way] for clip in clips])
        shares = ", ".join(f"{share:.3f}" for share in errors.sum(axis=0) / linear.sum(axis=0))
        print(f"  {way}: {shares}; better on {np.sum(errors[:, 0] < linear[:, 0])} of {len(clips)} sentences")


if __name__ == "__main__":
    space = fit_lip_space([steady_mouth(take, trim=False).images for take in takes("train.csv")])
    unseen = takes("test.csv")
    report(
        "Learned from train.csv. Squared error as a share of linear's: in the 32 coordinates, in pixels",
        [errors_in_space(space, steady_mouth(take, trim=False).images) for take in unseen],
    )
    report(
        "Learned from each clip's 25 kept frames, in colour pixels", list(map(errors_from_own_frames, unseen))
    )
