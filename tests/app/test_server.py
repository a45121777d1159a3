"""The server without a browser: who gets in, and what the camera's socket and the requests do."""

import os
import socket
import stat
import threading
import time
from contextlib import contextmanager

import cv2
import httpx
import psutil
import pytest
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from lipfold import InputError, Phrasebook
from lipfold.app.access import Access, claim
from lipfold.app.camera import HEADER
from lipfold.app.framing import hindrance, lip_outline
from lipfold.app.server import create_app
from lipfold.demo.talker import Talker
from lipfold.phrases.model import PhraseModel
from lipfold.tracking.take import ANCHORS
from lipfold.tracking.track import new_tracker

pytest_plugins = ["book_fixtures"]

ACCESS = Access(20000, "t" * 43)
ORIGIN = "http://127.0.0.1:20000"
CAMERA = "ws://127.0.0.1:20000/api/camera"


@pytest.fixture
def client(book):
    headers = {"origin": ORIGIN, "authorization": f"Bearer {ACCESS.token}"}
    with TestClient(create_app(Phrasebook(book.path), ACCESS), ORIGIN, headers=headers) as client:
        yield client


@contextmanager
def camera_socket(client, token=ACCESS.token, **headers):
    with client.websocket_connect(CAMERA, ["lipfold", token], headers=headers) as connection:
        yield connection


def phrases_seen(client, frames):
    phrases = []
    with camera_socket(client) as connection:
        for frame in frames:
            pixels = cv2.cvtColor(frame.image, cv2.COLOR_RGB2RGBA).tobytes()
            connection.send_bytes(HEADER.pack(frame.time, 320, 240) + pixels)
            while (reply := connection.receive_json())["type"] != "sight":
                phrases += [reply] * (reply["type"] == "phrase")
    return phrases


def mouth(client, text):
    [phrase] = phrases_seen(client, Talker().say(text, seed=8, rest=0.8))
    return phrase


def fitted_state(client):
    deadline = time.monotonic() + 60
    while (state := client.get("/api/book").json())["fitting"] and time.monotonic() < deadline:
        time.sleep(0.02)
    return state


def test_only_the_page_with_the_token_gets_in(client):
    assert client.get("/api/book").status_code == 200
    for headers, status in [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer " + "u" * 43}, 401),
        ({"origin": "http://127.0.0.1:20001"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "rebound.example:20000", "origin": "http://rebound.example:20000"}, 403),
    ]:
        assert client.get("/api/book", headers=headers).status_code == status
        removal = client.post("/api/remove", json={"labels": ["water"], "takes": []}, headers=headers)
        assert removal.status_code == status
    for wrong in ({"token": "u" * 43}, {"origin": "http://other.example"}, {"host": "rebound.example:20000"}):
        with pytest.raises(WebSocketDisconnect), camera_socket(client, **wrong):
            pass
    page = client.get("/", headers={"authorization": ""})
    assert page.status_code == 200 and ACCESS.token not in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert len(client.get("/api/book").json()["takes"]) == 6


def test_bad_requests_are_refused_with_their_cause(client):
    assert client.post("/api/add-phrase", json={"label": "x" * 300_000}).status_code == 413
    assert client.post("/api/add-phrase", content=iter([b"{}"])).status_code == 411
    for response, cause in [
        (client.post("/api/add-phrase", json={"label": " "}), "cannot be empty"),
        (client.post("/api/add-phrase", json={}), "malformed"),
        (client.post("/api/strictness", json={"value": 2}), "from 0 to 1"),
        (client.post("/api/keep", json={"ticket": "old", "label": "water"}), "too long ago"),
        (client.post("/api/import?label=tea&name=../x.mp4", content=b"text"), "../x.mp4: not a video"),
    ]:
        assert response.status_code == 400 and cause in response.json()["error"]
    for message in (b"short", HEADER.pack(0, 640, 480), HEADER.pack(float("nan"), 1, 1) + bytes(4)):
        with camera_socket(client) as connection, pytest.raises(WebSocketDisconnect) as closed:
            connection.send_bytes(message)
            while connection.receive_json()["type"] == "changed":
                pass
        assert closed.value.code == 1007


def test_a_take_is_stored_at_once_and_reading_goes_on_while_it_is_fitted(client, book, monkeypatch):
    fit, fitting, may_finish = PhraseModel.fit, threading.Event(), threading.Event()

    def slow_fit(*arguments, **options):
        fitting.set()
        may_finish.wait(60)
        return fit(*arguments, **options)

    monkeypatch.setattr(PhraseModel, "fit", slow_fit)
    kept = client.post("/api/keep", json={"ticket": mouth(client, "I am cold")["ticket"], "label": "cold"})
    assert book.takes()[-1].label == "cold" and fitting.wait(60)
    assert mouth(client, "water")["label"] == "water"
    assert client.get("/api/book").json()["fitting"]
    may_finish.set()
    assert "cold" in fitted_state(client)["readable"]
    client.post("/api/undo", json={"ticket": kept.json()["undo"]})
    assert "cold" not in fitted_state(client)["readable"] and len(book.takes()) == 6


@pytest.mark.parametrize(("gap", "phrases"), [(0.6, 1), (60, 0)])
def test_a_phrase_from_before_a_long_sleep_is_not_spoken(client, gap, phrases):
    frames = list(Talker().say("water", seed=8, rest=0.2))
    frames.append(frames[-1]._replace(time=frames[-1].time + gap))
    assert len(phrases_seen(client, frames)) == phrases


def test_another_program_s_takes_come_into_use(client, book, talker_take):
    book.teach(talker_take("I am cold", 1), "cold")
    assert "cold" in fitted_state(client)["readable"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, None),
        ({"identity": 3, "roll": 60}, None),
        ({"light": 0.15}, "dark"),
        ({"zoom": 0.45}, "far"),
        ({"offset": (2, 0)}, "no-face"),
    ],
)
def test_advice_on_the_view(options, expected):
    performance = Talker(**options).rest(0.04)
    [frame] = performance
    sighting = new_tracker("landmarks").push(frame)
    assert hindrance(sighting, frame.image) == expected
    if expected is None:
        assert abs(lip_outline(sighting, frame.image) * (320, 240) - performance.lips[0]).mean() < 4
        sighting.points[ANCHORS][2:, 0] += 25
        assert hindrance(sighting, frame.image) == "turned"


def test_the_token_lasts_until_someone_else_takes_the_port(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPFOLD_HOME", str(tmp_path / "home"))
    first, listener = claim(tmp_path / "me.lipfold")
    assert listener.getsockname() == ("127.0.0.1", first.port)
    with pytest.raises(InputError, match="in use"):
        claim(tmp_path / "other.lipfold", first.port)
    listener.close()
    again, listener = claim(tmp_path / "me.lipfold")
    with listener:
        threading.Thread(target=lambda: listener.accept()[0].shutdown(socket.SHUT_RDWR)).start()
        moved, elsewhere = claim(tmp_path / "me.lipfold")
    elsewhere.close()
    assert again == first and moved.port != first.port and moved.token != first.token


@pytest.mark.skipif(os.name != "posix", reason="needs a shell script to stand in for the browser")
def test_the_token_is_in_no_command_line_log_or_shared_file(app, tmp_path, lipfold_command):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$@" > "{opened}"\n')
    browser.chmod(0o700)
    app.start("--port", "0", env={"BROWSER": str(browser)})
    headers = {"authorization": f"Bearer {app.token}"}
    assert httpx.get(f"{app.address}/api/book", headers=headers, trust_env=False, timeout=60).is_success
    address = f"{app.address.replace('http', 'ws')}/api/camera"
    options = {"origin": app.address, "subprotocols": ["lipfold", app.token], "proxy": None}
    with connect(address, **options) as connection, pytest.raises(ConnectionClosed):
        connection.send(HEADER.pack(0, 1280, 721) + bytes(4 * 1280 * 721))  # One row over the limit.
        while "changed" in connection.recv():
            pass

    second = lipfold_command("app", app.book, "--no-browser", env={"LIPFOLD_HOME": str(app.home)}, timeout=60)
    assert "already running" in second.stderr and second.stdout.strip() == app.link
    [launcher] = app.home.glob("*.html")
    assert opened.read_text().strip() == launcher.as_uri() and app.link in launcher.read_text()
    assert app.token not in app.log.read_text() + " ".join(psutil.Process(app.process.pid).cmdline())
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [app.home, *app.home.iterdir()])
