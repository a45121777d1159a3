"""A kiosk that owns its camera and acts on the phrases mouthed at it.

python kiosk.py me.lipfold              camera 0
python kiosk.py me.lipfold visit.mp4    a recording in the camera's place
"""

import sys
import time

import cv2

import lipfold

REPLIES = {
    "water, please": "Someone is bringing water.",
    "I am cold": "Turning the heating up.",
    "thank you": "You are welcome.",
}


def respond(event: lipfold.Reading) -> None:
    if event.label is None:
        print("Did you mean:", " / ".join(candidate.label for candidate in event.candidates[:3]))
    else:
        print(REPLIES.get(event.label, f"You said: {event.label}"))


def run(book_path: str, recording: str | None = None) -> None:
    book = lipfold.Phrasebook(book_path)
    book.warm_up()
    stream = book.stream()
    camera = cv2.VideoCapture(recording or 0)
    if not camera.isOpened():
        sys.exit(f"Cannot open {recording or 'the camera'}.")
    try:
        while (frame := camera.read()[1]) is not None:
            now = camera.get(cv2.CAP_PROP_POS_MSEC) / 1000 if recording else time.perf_counter()
            for event in stream.push(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), now):
                respond(event)
        for event in stream.flush():
            respond(event)
    finally:
        camera.release()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    run(*sys.argv[1:])
