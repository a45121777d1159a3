"""The WebSocket that carries the browser's frames to the stream, and what it finds back."""

import asyncio
import math
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from starlette.websockets import WebSocket, WebSocketDisconnect

from lipfold.app.framing import hindrance, lip_outline
from lipfold.app.keeper import Keeper
from lipfold.app.shelf import Shelf
from lipfold.core.errors import InputError
from lipfold.phrases.stream import Event, Stream
from lipfold.tracking.take import Take
from lipfold.tracking.track import new_tracker

HEADER = struct.Struct("<dHH")  # Seconds, width and height; RGBA pixels follow.
LARGEST_MESSAGE = HEADER.size + 4 * 1280 * 720
BAD_MESSAGE, REPLACED = 1007, 4001  # Codes for closing.
LONGEST_GAP = 3.0  # Seconds without frames, as in sleep. What was under way is then too old to be spoken.
NEWS_INTERVAL = 0.2  # Seconds.

Reply = dict[str, Any]


class Viewer:
    """One page's stream. Each frame gets exactly one `sight` in reply, which lets the page pace itself."""

    def __init__(self, keeper: Keeper, takes: Shelf[Take]) -> None:
        self._takes = takes
        self._time = math.inf
        # Landmarks whatever the book's tracker, since any phrase that is seen may be kept as a take.
        self._stream = Stream(lambda: new_tracker("landmarks"), keeper.read)

    def handle(self, message: bytes | str) -> list[Reply]:
        if isinstance(message, bytes):
            return self._see(message)
        if message in ("hands-free", "by-key"):
            self._stream.reset()
            self._time = math.inf
            self._stream.hands_free = message == "hands-free"
        elif message == "begin":
            self._stream.begin()
        elif message == "end":
            return [*map(self._phrase, self._stream.end())]
        else:
            raise InputError("unknown command")
        return []

    def _see(self, message: bytes) -> list[Reply]:
        time, width, height = HEADER.unpack_from(message.ljust(HEADER.size))
        if not width * height or len(message) != HEADER.size + 4 * width * height:
            raise InputError("a frame's length does not match its size")
        pixels = np.frombuffer(message, np.uint8, offset=HEADER.size).reshape(height, width, 4)
        image = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
        if time - self._time > LONGEST_GAP:
            self._stream.reset()
        events = self._stream.push(image, time)
        self._time = time
        sighting = self._stream.sighting
        sight = {
            "type": "sight",
            "lips": lip_outline(sighting, image).round(4).tolist() if sighting and sighting.seen else None,
            "hindrance": hindrance(sighting, image),
            "speaking": bool(self._stream.speaking),
            "activity": round(float(self._stream.activity), 2),
        }
        return [*map(self._phrase, events), sight]

    def _phrase(self, event: Event) -> Reply:
        return event.to_json() | {"type": "phrase", "ticket": self._takes.put(event.take)}


class CameraSocket:
    """Serves the newest page only: two would speak each phrase twice."""

    def __init__(self, keeper: Keeper, takes: Shelf[Take]) -> None:
        self._keeper, self._takes = keeper, takes
        self._current: WebSocket | None = None
        self._worker = ThreadPoolExecutor(1)  # Always the same thread, which has the face models loaded.

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept("lipfold")
        replaced, self._current = self._current, socket
        news = asyncio.create_task(self._send_news(socket))
        if replaced:
            with suppress(WebSocketDisconnect, RuntimeError):
                await replaced.close(REPLACED)
        try:
            with suppress(WebSocketDisconnect):
                await self._relay(socket)
        except RuntimeError:
            if self._current is socket:  # Otherwise a newer page closed it in mid-reply.
                raise
        finally:
            news.cancel()
            if self._current is socket:
                self._current = None

    async def _relay(self, socket: WebSocket) -> None:
        viewer, loop = Viewer(self._keeper, self._takes), asyncio.get_running_loop()
        while (message := await socket.receive())["type"] == "websocket.receive":
            content = message.get("bytes") or message.get("text") or ""
            try:
                replies = await loop.run_in_executor(self._worker, viewer.handle, content)
            except InputError:
                await socket.close(BAD_MESSAGE)
                return
            for reply in replies:
                await socket.send_json(reply)

    async def _send_news(self, socket: WebSocket) -> None:
        told = None
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                if told != self._keeper.version:
                    told = self._keeper.version
                    await socket.send_json({"type": "changed"})
                await asyncio.sleep(NEWS_INTERVAL)
