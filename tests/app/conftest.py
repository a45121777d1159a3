"""The app in a process of its own, and real Chromium with a fake camera and fake voices."""

import os
import shutil
import subprocess
import sys

import cv2
import pytest

from lipfold.demo.talker import Talker

# The voices load late, and the default one is a network voice, as in Chrome.
FAKE_SPEECH = """
window.spoken = [];
window.voices = [];
const synthesis = Object.assign(new EventTarget(), {
  getVoices: () => voices,
  speak: ({ text, voice }) => spoken.push([text, voice?.name]),
  cancel() {},
});
Object.defineProperty(window, "speechSynthesis", { value: synthesis });
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
window.setVoices = (list) => {
  voices = list.map(([name, lang, localService]) => ({ name, lang, localService, voiceURI: name, default: !localService }));
  synthesis.dispatchEvent(new Event("voiceschanged"));
};
setTimeout(() => setVoices([["Network", "en-US", false], ["Arabic", "ar-EG", true], ["Local", "en-GB", true]]), 300);
"""  # noqa: E501


class App:
    def __init__(self, folder):
        self.home, self.book = folder / "home", folder / "me.lipfold"
        self.process = None
        self.log = folder / "log.txt"

    def start(self, *options, env=None):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "lipfold", "app", self.book, *(options or ["--no-browser"])],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {"LIPFOLD_HOME": str(self.home)} | (env or {}),
            )
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.log.read_text()
        self.address, self.token = self.link.split("/#token=")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


class FakeCamera:
    """Chromium plays this file in a loop, from its start each time the camera is turned on."""

    def __init__(self, path):
        self.path = path
        self.show([1.0])

    def show(self, script, *, seed=0, **options):
        frames = Talker(**{"sway": 0, "fps": 20} | options).perform(script, seed=seed)
        scratch = self.path.with_suffix(".new")
        with scratch.open("wb") as file:
            file.write(b"YUV4MPEG2 W%d H%d F20:1 Ip A1:1 C420jpeg\n" % frames.talker.size)
            for frame in frames:
                file.write(b"FRAME\n" + cv2.cvtColor(frame.image, cv2.COLOR_RGB2YUV_I420).tobytes())
        scratch.replace(self.path)


@pytest.fixture
def app(tmp_path):
    app = App(tmp_path)
    yield app
    app.kill()
    assert not app.log.exists() or "Traceback" not in app.log.read_text(), app.log.read_text()


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    return FakeCamera(tmp_path_factory.mktemp("camera") / "camera.y4m")


@pytest.fixture(scope="module")
def chromium(camera):
    program = shutil.which("chromium") or pytest.skip("needs Chromium: no `chromium` on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        options = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera.path}"]
        yield playwright.chromium.launch(executable_path=program, args=[*options, "--disable-gpu"])


@pytest.fixture
def page(chromium):
    context = chromium.new_context(
        permissions=["camera", "microphone"], viewport={"width": 1180, "height": 820}
    )
    context.add_init_script(FAKE_SPEECH)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors
