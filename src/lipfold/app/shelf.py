"""Things that the page may ask for again, held in memory for a short while."""

import secrets
import threading
from typing import Generic, TypeVar

from lipfold.core.errors import InputError

Thing = TypeVar("Thing")


class Shelf(Generic[Thing]):
    """The last few things put on it, each under a ticket."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._things: dict[str, Thing] = {}
        self._lock = threading.Lock()

    def put(self, thing: Thing) -> str:
        ticket = secrets.token_hex(8)
        with self._lock:
            self._things[ticket] = thing
            if len(self._things) > self._room:
                del self._things[next(iter(self._things))]
        return ticket

    def get(self, ticket: str) -> Thing:
        thing = self._things.get(ticket)
        if thing is None:
            raise InputError("that was too long ago, and is no longer in memory")
        return thing
