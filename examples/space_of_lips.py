"""Draws the synthetic talker's space of lips and its trackers: python examples/space_of_lips.py [FOLDER]"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from lipfold.demo.talker import Talker
from lipfold.features.eigenlips import SIDE, fit_lip_space
from lipfold.features.mouth import steady_mouth
from lipfold.features.mouth_video import stretches
from lipfold.tracking.overlay import overlay
from lipfold.tracking.track import learn_tracker, new_tracker, track_frames
from lipfold.tracking.video import sightings

PHRASES = ["water please", "thank you", "I am cold", "help me up", "open the window", "see you soon"]
talker = Talker()
takes = [track_frames(talker.say(text, seed=1), new_tracker("landmarks"), name=text) for text in PHRASES]


def strips(rows, size):
    figure, plots = plt.subplots(len(rows), figsize=size, layout="constrained")
    for plot, (name, pictures) in zip(plots, rows.items(), strict=True):
        plot.imshow(np.hstack(list(pictures)), cmap="gray")
        plot.set(ylabel=name, xticks=[], yticks=[])
    return figure


def modes():
    """The first eigenlips, each from two standard deviations below the mean mouth to two above."""
    pca = fit_lip_space([steady_mouth(take, trim=False).images for take in takes]).pca
    steps = np.linspace(-2, 2, 7)[:, None]
    rows = {
        f"mode {mode + 1}": (pca.mean + steps * np.sqrt(pca.variances[mode]) * pca.axes[:, mode]).reshape(
            -1, SIDE, SIDE
        )
        for mode in range(4)
    }
    return strips(rows, (6, 3.5))


def interpolation():
    """A slow camera's video brought to four times its rate, where the two ways differ most."""
    video = Talker(fps=12).perform(PHRASES * 4, seed=1)
    stretch = next(stretches(sightings(video, new_tracker("landmarks"), name="the talker")))
    midway = (stretch.times[1:] + stretch.times[:-1]) / 2
    first = np.linalg.norm(stretch.bends(midway, "snake"), axis=1).argmax()
    times = np.linspace(*stretch.times[first : first + 2], 5)
    return strips({"linear": stretch.at(times, "linear"), "manifold": stretch.at(times, "snake")}, (7.5, 2.4))


def trackers():
    """Each tracker on a phrase that it never saw."""
    rows = {}
    for name in ("landmarks", "snake", "aam"):
        tracker = new_tracker(name, learn_tracker(name, takes))
        tracked = sightings(talker.say("five more minutes", seed=2), tracker, name=name)
        rows[name] = [overlay(*pair).image[125:215, 110:210] for pair in list(tracked)[12:42:5]]
    return strips(rows, (8, 3.7))


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (modes, interpolation, trackers):
        draw().savefig(folder / f"lips-{draw.__name__}.jpg", dpi=90, pil_kwargs={"quality": 85})
        print(folder / f"lips-{draw.__name__}.jpg")
