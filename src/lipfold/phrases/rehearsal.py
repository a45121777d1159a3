"""A run through everything that reading needs, on made-up frames, so that none of it loads later."""

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.features.mouth import steady_mouth
from lipfold.media.clip import Frame
from lipfold.phrases.fitting import Fitted
from lipfold.phrases.model import Example, PhraseModel
from lipfold.phrases.segments import split_take
from lipfold.tracking.take import Take
from lipfold.tracking.track import new_tracker, track_frames

SKIN, LIPS, DARK, WHITE = (222, 172, 140), (180, 80, 85), (55, 35, 30), (245, 245, 245)


def rehearse(fitted: Fitted | None) -> None:
    """With no model, also rehearses fitting one."""
    takes = [_take(pace, fitted) for pace in ((0.6,) if fitted else (0.4, 0.6, 0.9))]
    split_take(takes[0])
    mouths = [steady_mouth(take) for take in takes]
    examples = [Example(mouth, str(number % 2)) for number, mouth in enumerate(mouths)]
    (fitted.model if fitted else PhraseModel.fit(examples)).read(mouths[0])


def _take(pace: float, fitted: Fitted | None) -> Take:
    tracker = new_tracker(fitted.tracker, fitted.learned) if fitted else new_tracker("landmarks")
    frames = (Frame(number / 25, _face(abs(np.sin(pace * number)))) for number in range(16))
    return track_frames(frames, tracker, name="the rehearsal")


def _face(opening: float) -> Array:
    """The least that the detector and the mesh take for a face."""
    image = np.full((240, 240, 3), 90, np.uint8)
    parts = [
        (0, 120, 68, 92, SKIN),
        (0, 165, 25, 9 + 10 * opening, LIPS),
        (0, 165, 18, 1 + 9 * opening, DARK),
    ]
    for x in (-1, 1):
        parts += [(27 * x, 100, 14, 7, WHITE), (27 * x, 100, 6, 6, DARK)]
        parts += [(27 * x, 84, 17, 3, DARK), (7 * x, 138, 4, 3, DARK)]
    for x, y, width, height, colour in parts:
        cv2.ellipse(image, (120 + x, y), (width, round(height)), 0, 0, 360, colour, -1, cv2.LINE_AA)
    return image
