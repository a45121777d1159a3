"""Where a book's app listens and the token that opens it, kept between runs in files for the owner alone."""

import hashlib
import hmac
import html
import http.client
import json
import os
import secrets
import socket
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from lipfold.core.errors import InputError
from lipfold.media.files import replacing

HOST = "127.0.0.1"
# Below the ports that operating systems lend to outgoing connections.
PORTS = range(20_000, 30_000)


@dataclass(frozen=True)
class Access:
    port: int
    token: str

    @property
    def link(self) -> str:
        # A browser never sends the fragment, so no log can hold it.
        return f"http://{HOST}:{self.port}/#token={self.token}"

    def proof(self, challenge: str) -> str:
        """Shows that a server has the token, without giving it away."""
        return hmac.new(self.token.encode(), f"{self.port} {challenge}".encode(), "sha256").hexdigest()


def data_folder() -> Path:
    folder = Path(os.environ.get("LIPFOLD_HOME") or platformdirs.user_data_dir("lipfold", appauthor=False))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def claim(book: Path, port: int | None = None) -> tuple[Access, socket.socket | None]:
    """The book's address and a socket listening there, or no socket if its app is already running."""
    path = _private_file(book, ".json")
    saved = _load(path)
    wanted = saved.port if port is None and saved else port
    listener = None if wanted is None else _listen(wanted)
    if not listener and saved and saved.port == wanted and _is_running(saved):
        return saved, None
    if not listener and port is not None:
        raise InputError(f"port {port} is in use or not allowed; choose another, or leave out --port")
    for _ in range(100):
        listener = listener or _listen(secrets.choice(PORTS))
    if not listener:
        raise InputError(f"cannot listen on {HOST}")
    port = listener.getsockname()[1]
    # Whoever holds the old port could serve a page that reads the old token, so that one is retired.
    access = saved if saved and saved.port == port else Access(port, secrets.token_urlsafe(32))
    if access != saved:
        with replacing(path, private=True) as scratch:
            scratch.write_text(json.dumps(asdict(access)), encoding="utf-8")
    return access, listener


def write_launcher(book: Path, access: Access) -> Path:
    """A page that leads to the app. A browser given the link itself would show it in the process list."""
    path, link = _private_file(book, ".html"), html.escape(access.link)
    page = (
        f'<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Open lipfold</a>'
    )
    with replacing(path, private=True) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return path


def _private_file(book: Path, suffix: str) -> Path:
    name = hashlib.sha256(os.fsencode(book.resolve())).hexdigest()[:16]
    return data_folder().absolute() / f"app-{name}{suffix}"


def _load(path: Path) -> Access | None:
    try:
        access = Access(**json.loads(path.read_bytes()))
        return access if 0 < access.port < 65536 and len(access.token) >= 32 else None
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _listen(port: int) -> socket.socket | None:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return None


def _is_running(access: Access) -> bool:
    challenge = secrets.token_hex(16)
    connection = http.client.HTTPConnection(HOST, access.port, timeout=5)
    try:
        connection.request("GET", f"/proof?challenge={challenge}")
        return connection.getresponse().read(100) == access.proof(challenge).encode()
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
