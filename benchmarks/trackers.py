"""The snake and the appearance model: lip error on GRID and HELEN, speed, and phrases read.

python benchmarks/trackers.py [grid] [helen] [following] [speed] [digits] [changed]
"""

import json
import subprocess
import sys
import time
from collections import Counter, defaultdict

import cv2
import numpy as np
from plain_snake import tuned_plain_snake
from threadpoolctl import threadpool_limits
from timing import best_seconds, data_folder

from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.manifest import read_manifest
from lipfold.tracking import aam, snake
from lipfold.tracking.contours import examples
from lipfold.tracking.detector import NEAR
from lipfold.tracking.finder import find_face
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.mesh import fit_mesh, mesh_view
from lipfold.tracking.points import frame_points
from lipfold.tracking.pose import Pose, as_complex
from lipfold.tracking.take import EYE_DISTANCE, INNER_LIPS, LIPS, MOUTH_CENTRE, OUTER_LIPS, Take
from lipfold.tracking.track import LEARNED_TRACKERS, learn_tracker, new_tracker, track_clip, track_frames


def distances(points, contour):
    """From each point to the closed contour, since a plain snake's points slide along it."""
    sides = np.roll(contour, -1) - contour
    offsets = points[:, None] - contour
    along = ((offsets * sides.conj()).real / (np.abs(sides) ** 2 + 1e-9)).clip(0, 1)
    return np.abs(offsets - along * sides).min(axis=1)


def lip_error(lips, outer, inner, eyes):
    """The true lip points' mean distance from the fitted contours, in % of eye distance."""
    apart = np.concatenate([distances(outer, lips[OUTER_LIPS]), distances(inner, lips[INNER_LIPS])])
    return 100 * apart.mean() / eyes


def lip_errors(fit, pictures, starts, truths):
    trials = zip(pictures, starts, truths, strict=True)
    return np.array([lip_error(fit(picture, start), *truth) for picture, start, truth in trials])


def own_truths(points):
    return [(lips[OUTER_LIPS], lips[INNER_LIPS], EYE_DISTANCE) for lips in points]


def compare(takes, make_starts, pictures, starts, truths):
    """Everything learns, or is tuned, on `takes`, and starts from the same contours."""
    learned = snake.learn(takes)
    manifold_snake, model = snake.ManifoldSnake(learned), aam.AppearanceModel(aam.learn(takes))
    practice, points = (rows[:: max(len(rows) // 80, 1)] for rows in examples(takes))
    practice = practice, make_starts(points), own_truths(points)

    def error_of(fit):
        return lip_errors(fit, *practice).mean()

    fits = {
        "the start": lambda _, start: start,
        "plain snake": tuned_plain_snake(error_of),
        "plain snake, learned gradients": tuned_plain_snake(error_of, learned["filters"][:, :, LIPS].copy()),
        "snake": lambda *start: manifold_snake.fit(*start)[0],
        "aam": lambda *start: model.fit(*start)[0],
    }
    for name, fit in fits.items():
        show(name, lip_errors(fit, pictures, starts, truths))


def show(name, errors):
    print(f"  {name}: mean {errors.mean():.2f}, median {np.median(errors):.2f}")


def grid_clips(manifest):
    return read_manifest(data_folder() / "grid" / manifest)


def grid():
    print("GRID: lip error against the mesh, % of eye distance; 20 sentences taught, 30 others tracked")
    rng = np.random.default_rng(0)

    def perturbed(points):
        """Another frame's shape, off by 2.5 pixels each way, 5% in size and 3 degrees in roll."""
        turn, shift = rng.normal(size=(2, len(points), 1, 2)).view(complex)[..., 0]
        mouth = complex(*MOUTH_CENTRE)
        return (rng.permutation(points) - mouth) * (1 + 0.05 * turn) + mouth + 2.5 * shift

    unseen = [
        track_frames(read_frames(c), LandmarkTracker(0), name=c.path.name)
        for c in grid_clips("test.csv")[::5]
    ]
    pictures, points = examples(unseen)
    taught = [track_clip(clip) for clip in grid_clips("train.csv")[::30]]
    compare(taught, perturbed, pictures, perturbed(points), own_truths(points))


def helen_photos(part):
    """The sighting in each photo whose face is found, with HELEN's points in its picture."""
    paths, found = sorted((data_folder() / "helen" / part).glob("*.jpg")), []
    for path in paths:
        if sighting := LandmarkTracker().push(Frame(0.0, cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))):
            marks = as_complex(Pose.of(sighting.transform).move(np.loadtxt(path.with_suffix(".txt"))))
            found.append((sighting, (marks[48:60], marks[60:68], abs(marks[45] - marks[36]))))
    print(f"  {part}: a face in {len(found)} of {len(paths)} photos")
    sightings, truths = zip(*found, strict=True)
    return Take.of(sightings), truths


def helen():
    print("HELEN: lip error against its points, % of eye distance; strangers, started from the mean shape")
    (taught, _), (unseen, truths) = helen_photos("train"), helen_photos("test")
    pictures, points = examples([unseen])
    mean = examples([taught])[1].mean(axis=0)

    def mean_shapes(points):
        return [mean] * len(points)

    show("landmarks", lip_errors(lambda _, lips: lips, pictures, points, truths))
    compare([taught], mean_shapes, pictures, mean_shapes(points), truths)


def speed():
    print("Processor time a frame over 10 GRID sentences, one thread, each sentence's start included")
    taught = [track_clip(clip) for clip in grid_clips("train.csv")[::30]]
    videos = [list(read_frames(clip)) for clip in grid_clips("test.csv")[:10]]

    def mesh_alone():
        for frames in videos:
            mesh = find_face(frames[0].image, [(NEAR, 1 + 0j)])
            for frame in frames[1:]:
                mesh = fit_mesh(frame.image, mesh_view(mesh.face))

    def tracking(name):
        learned = learn_tracker(name, taught)
        return lambda: [track_frames(frames, new_tracker(name, learned), name=name) for frames in videos]

    names = ("landmarks", *LEARNED_TRACKERS)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        seconds = best_seconds(mesh_alone, *map(tracking, names), repeats=4, clock=time.process_time)
    for name, own in zip(("face mesh", *names), seconds, strict=True):
        print(f"  {name}: {1000 * own / sum(map(len, videos)):.2f} ms, {seconds[0] / own:.1f}x the face mesh")


def following():
    print("GRID sentences followed from their first frame: lip error against the mesh, % of eye distance")
    taught = [track_clip(clip) for clip in grid_clips("train.csv")[::30]]
    learned = {name: learn_tracker(name, taught) for name in ("landmarks", *LEARNED_TRACKERS)}
    strangers = [Clip(path) for path in sorted((data_folder() / "grid_others").glob("*.mpg"))]
    for title, clips in (("the taught speaker", grid_clips("test.csv")[::15]), ("strangers", strangers)):
        errors, stand_ins = defaultdict(list), Counter()
        for clip in clips:
            mesh, trackers = LandmarkTracker(0), {name: new_tracker(name, learned[name]) for name in learned}
            for frame in read_frames(clip):
                truth = mesh.push(frame)
                for name, tracker in trackers.items():
                    if (own := tracker.push(frame)) and truth:
                        lips = as_complex(Pose.of(truth.transform).move(frame_points(own)))
                        errors[name].append(lip_error(lips, *own_truths([as_complex(truth.points)])[0]))
            stand_ins.update({name: trackers[name].stand_ins for name in LEARNED_TRACKERS})
        for name, own in errors.items():
            show(f"{title}, {name}, guide in {stand_ins[name] / len(own):.0%} of frames", np.array(own))


def digits(protocol="takes"):
    print("GRID digits, 5 takes: % read right")
    for name in ("landmarks", *LEARNED_TRACKERS):
        options = ["--protocol", protocol, "--takes", "5", "--tracker", name, "--json"]
        command = [sys.executable, "-m", "lipfold", "evaluate", data_folder() / "grid" / "digits.csv"]
        summary = json.loads(subprocess.check_output([*command, *options]).splitlines()[-1])
        results = {f"{summary['clips']} clips": summary} | summary["changes"]
        print(f"  {name}:", ", ".join(f"{title} {100 * r['accuracy']:.1f}" for title, r in results.items()))


def changed():
    digits("changed")


if __name__ == "__main__":
    for part in (grid, helen, following, speed, digits, changed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
