"""Puts the app together and runs it."""

import mimetypes
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import cv2
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from lipfold.app.access import Access
from lipfold.app.api import changing, looking
from lipfold.app.camera import LARGEST_MESSAGE, CameraSocket
from lipfold.app.guard import Guard
from lipfold.app.keeper import Keeper
from lipfold.app.shelf import Shelf
from lipfold.core.errors import BookError, LipfoldError
from lipfold.core.parallel import one_blas_thread
from lipfold.phrases.book import Phrasebook
from lipfold.phrases.footage import GIVEN
from lipfold.phrases.offers import valid_text
from lipfold.tracking.take import Take

PAGE = Path(__file__).with_name("page")
PHRASES_REMEMBERED = 10  # A phrase can be corrected until this many more have been seen.


def create_app(book: Phrasebook, access: Access) -> ASGIApp:
    if book.settings.tracker == "none" and (book.read_only or book.takes()):
        raise BookError(f"{book.path}: holds clips cut to the mouth (tracker none), but a camera shows faces")
    keeper = Keeper(book)
    keeper.start()
    seen: Shelf[Take] = Shelf(PHRASES_REMEMBERED)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        keeper.stop()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.include_router(looking(keeper), prefix="/api")
    app.include_router(changing(keeper, seen), prefix="/api")
    app.router.add_websocket_route("/api/camera", CameraSocket(keeper, seen).serve)

    @app.get("/proof", response_class=PlainTextResponse)
    async def proof(challenge: str) -> str:
        return access.proof(challenge)

    def explain(_: Request, error: Exception) -> JSONResponse:
        cause = str(error) if isinstance(error, LipfoldError | OSError) else "a malformed request"
        cause = cause.removeprefix(f"{book.path}: ").removeprefix(f"{GIVEN}: ")
        return JSONResponse({"error": valid_text(cause)}, 400)

    for kind in (LipfoldError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, explain)

    # Windows' registry may say otherwise, and a browser would then refuse the page.
    for suffix, media_type in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return Guard(app, access)


def serve(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
        ws_max_size=LARGEST_MESSAGE,
        ws_max_queue=4,
        ws_per_message_deflate=False,
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a second reply waits 40 ms.
    # The arrays are small, and threads that wait for each other stall while the browser has the other cores.
    cv2.setNumThreads(1)
    with one_blas_thread:
        uvicorn.Server(config).run([listener])
