"""The page's requests. Phrases travel in bodies and queries, never in paths."""

import base64
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Body, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from lipfold.app.keeper import Keeper
from lipfold.app.shelf import Shelf
from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError, InputError
from lipfold.media.clip import Clip
from lipfold.media.text import safe_file_name
from lipfold.phrases.editing import Removed
from lipfold.phrases.teaching import Lesson
from lipfold.tracking.take import Take

UNDO_STEPS = 50

Text = Annotated[str, Body(embed=True)]
MaybeText = Annotated[str | None, Body(embed=True)]
Texts = Annotated[list[str], Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]
Reply = dict[str, Any]


def looking(keeper: Keeper) -> APIRouter:
    router, book = APIRouter(), keeper.book

    @router.get("/book")
    def state() -> Reply:
        return keeper.state()

    @router.get("/still")
    def still(take: str) -> Reply:
        pictures = book.take(take).pictures
        return {"picture": _data_url(pictures[len(pictures) // 2])}

    @router.get("/film")
    def film(take: str) -> Reply:
        stored = book.take(take)
        times = stored.times - stored.times[0]
        return {"times": times.tolist(), "pictures": [*map(_data_url, stored.pictures)]}

    @router.get("/voice")
    def voice(label: str) -> Response:
        if wav := book.voice(label):
            return Response(wav, media_type="audio/wav")
        raise InputError(f"{label!r} has no recording")

    @router.get("/backups")
    def backups() -> list[Reply]:
        return [backup._asdict() for backup in book.backups.list()]

    return router


def changing(keeper: Keeper, seen: Shelf[Take]) -> APIRouter:
    """Each change is on the disk before it is confirmed. Fitting follows in the background."""

    def then_refit() -> Iterator[None]:
        try:
            yield
        finally:
            keeper.notice_change()

    router, book = APIRouter(dependencies=[Depends(then_refit, scope="function")]), keeper.book
    undoes: Shelf[Removed | list[str]] = Shelf(UNDO_STEPS)  # What was taken out, or the takes put in.

    def taught(lesson: Lesson) -> Reply:
        ids = [entry.id for entry in lesson.added]
        return {"added": ids, "undo": undoes.put(ids)}

    @router.post("/keep")
    def keep(ticket: Text, label: MaybeText = None) -> Reply:
        return taught(book.teach(seen.get(ticket), label, ignore=label is None))

    @router.post("/import")
    async def import_video(request: Request, label: str, name: str, split: bool = False) -> Reply:
        with tempfile.TemporaryDirectory() as private:
            path = Path(private, "imported", safe_file_name(name))
            path.parent.mkdir()
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            try:
                return taught(await run_in_threadpool(book.teach, Clip(path), label, split=split))
            except ClipError as error:
                raise ClipError(str(error).replace(str(path), name)) from None

    @router.post("/add-phrase")
    def add_phrase(label: Text) -> Reply:
        return {"label": book.add_phrase(label)}

    @router.post("/rename")
    def rename(old: Text, new: Text) -> None:
        book.rename(old, new)

    @router.post("/remove")
    def remove(labels: Texts, takes: Texts, keep_backups: Flag = False) -> Reply:
        removed = book.remove(*labels, take_ids=takes, keep_backups=keep_backups)
        return {"undo": undoes.put(removed)}

    @router.post("/undo")
    def undo(ticket: Text) -> None:
        if isinstance(change := undoes.get(ticket), Removed):
            book.put_back(change)
        else:
            book.remove(take_ids=change)

    @router.post("/erase")
    def erase(ticket: Text) -> None:
        if not isinstance(removed := undoes.get(ticket), Removed):
            raise InputError("that change removed nothing")
        book.erase_from_backups(removed)

    @router.post("/switch")
    def switch(takes: Texts, active: Flag) -> None:
        book.switch(takes, active=active)

    @router.post("/strictness")
    def strictness(value: Annotated[float, Body(embed=True)]) -> None:
        book.set_strictness(value)

    @router.post("/wake")
    def wake(label: MaybeText = None) -> None:
        book.set_wake_phrase(label)

    @router.post("/voice")
    async def set_voice(request: Request, label: str) -> None:
        await run_in_threadpool(book.set_voice, label, await request.body() or None)

    @router.post("/restore")
    def restore(name: Text) -> None:
        book.backups.restore(name)

    return router


def _data_url(picture: Array) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
