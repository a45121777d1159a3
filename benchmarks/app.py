"""The app's server under a camera's stream, with 100 takes of the synthetic talker.

python benchmarks/app.py          CPU share, the delay of an answer, and reading during a refit
python benchmarks/app.py --hour   memory over an hour's frames, pushed as fast as they are taken
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median

import cv2
import httpx
import numpy as np
import psutil
from websockets.sync.client import connect

from lipfold import Phrasebook
from lipfold.app.camera import HEADER
from lipfold.demo.talker import Talker
from lipfold.tracking.landmarks import LandmarkTracker

FPS, SIZE = 30, (640, 480)
STILL = 0.05  # The drawn lips have stopped once they move at under this share of their top speed.
PHRASES = [
    f"{verb} {thing}"
    for verb, thing in product(
        ["move", "I want", "wash", "check"], ["my pillow", "water", "it", "the bed", "my face"]
    )
]


class Camera:
    """Plays one performance in a loop to a server in its own process."""

    def __init__(self, connection):
        self.connection = connection
        script = [part for phrase in PHRASES[::6] for part in (0.6, phrase, 0.9)]
        self.performance = Talker(size=SIZE, fps=FPS).perform(script, seed=9)
        self.pixels = [cv2.cvtColor(frame.image, cv2.COLOR_RGB2RGBA).tobytes() for frame in self.performance]
        self.sent = 0
        speeds = np.abs(np.diff(self.performance.shapes, axis=0)).sum(axis=1)
        self.moving = self.performance.times[1:][speeds > STILL * speeds.max()]

    def play(self, seconds, *, paced=True) -> Iterator[tuple[float, dict | None]]:
        """Each frame's round trip in seconds, and the phrase that it ended, if any."""
        start = time.perf_counter()
        for count in range(round(seconds * FPS)):
            place = self.sent % len(self.pixels)
            message = HEADER.pack(self.sent / FPS, *SIZE) + self.pixels[place]
            self.sent += 1
            if paced:
                time.sleep(max(0, start + count / FPS - time.perf_counter()))
            began, phrase = time.perf_counter(), None
            self.connection.send(message)
            while (reply := json.loads(self.connection.recv()))["type"] != "sight":
                phrase = reply if reply["type"] == "phrase" else phrase
            if phrase:
                said = min(self.performance.phrases, key=lambda said: abs(said.end - place / FPS))
                stopped = self.moving[self.moving < place / FPS].max()
                phrase |= {"right": phrase["label"] == said.text, "after_lips": place / FPS - stopped}
            yield time.perf_counter() - began, phrase


@contextmanager
def running(folder: Path):
    book = Phrasebook(folder / "me.lipfold")
    for phrase, seed in product(PHRASES, range(5)):
        book.teach(Talker().say(phrase, seed=seed), phrase)
    book.fitted()
    book.backups.make()
    command = [sys.executable, "-m", "lipfold", "app", book.path, "--no-browser"]
    environment = os.environ | {"LIPFOLD_HOME": str(folder)}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment
    ) as server:
        try:
            address, token = server.stdout.readline().strip().split("/#token=")
            api = httpx.Client(
                base_url=f"{address}/api", headers={"authorization": f"Bearer {token}"}, trust_env=False
            )
            options = {"origin": address, "subprotocols": ["lipfold", token], "proxy": None}
            with connect(f"{address.replace('http', 'ws')}/api/camera", **options) as connection:
                yield psutil.Process(server.pid), api, Camera(connection)
        finally:
            server.terminate()


def speed(server, api, camera):
    list(camera.play(3))
    before = sum(server.cpu_times()[:2])
    frames = list(camera.play(30))
    share = (sum(server.cpu_times()[:2]) - before) / 30
    answers = [(trip, phrase) for trip, phrase in frames if phrase]
    trips = [1000 * trip for trip, _ in answers]
    delays = [trip + phrase["after_lips"] for trip, phrase in answers]

    tracker, peer_frames = LandmarkTracker(key_interval=0), list(camera.performance)
    tracker.push(peer_frames[0])
    began = time.process_time()
    for frame in peer_frames[1:]:
        tracker.push(frame)
    peer = (time.process_time() - began) / len(peer_frames) * FPS

    print(f"server: {share:.1%} of one core (the mesh on every frame, alone and flat out: {peer:.1%})")
    print(f"phrases read rightly: {sum(phrase['right'] for _, phrase in answers)} of {len(answers)}")
    print(f"an ordinary frame, there and back: median {1000 * median(trip for trip, _ in frames):.1f} ms")
    print(f"last frame sent to answer received: median {median(trips):.1f} ms, worst {max(trips):.1f} ms")
    print(f"lips stopped to answer received: median {median(delays):.2f} s, worst {max(delays):.2f} s")

    began = time.perf_counter()
    api.post("/keep", json={"ticket": answers[-1][1]["ticket"], "label": PHRASES[0]}).raise_for_status()
    stored, during = time.perf_counter() - began, []
    while not during or api.get("/book").json()["fitting"]:
        during += [1000 * trip for trip, _ in camera.play(0.2)]
    print(f"a new take: stored in {1000 * stored:.0f} ms, in use within {time.perf_counter() - began:.1f} s")
    print(
        f"frames during the refit: {len(during)}, median {median(during):.1f} ms, worst {max(during):.1f} ms"
    )


def hour(server, _, camera):
    for minute in range(10, 61, 10):
        phrases = sum(phrase is not None for _, phrase in camera.play(600, paced=False))
        print(f"minute {minute}: {server.memory_info().rss / 1e6:.1f} MB, {phrases} more phrases", flush=True)


if __name__ == "__main__":
    measure = hour if "--hour" in sys.argv else speed
    with tempfile.TemporaryDirectory() as folder, running(Path(folder)) as parts:
        measure(*parts)
