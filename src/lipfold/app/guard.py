"""Stands before every request: right host, right origin, the token, and a bounded size."""

import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lipfold.app.access import HOST, Access

PRIVATE = "/api/"  # The page's own files hold nothing of the user's.
LARGEST_BODY = 200_000
LARGER_BODIES = {"/api/voice": 6_000_000, "/api/import": 1_000_000_000}

SAFETY_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src blob:; object-src 'none'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",  # No picture stays behind in the browser's cache.
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._token = access.token.encode()
        self._hosts = {f"{HOST}:{access.port}", f"localhost:{access.port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        if refusal is None:
            await self._app(scope, receive, send_safely)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, is_socket = Headers(scope=scope), scope["type"] == "websocket"
        if headers.get("host") not in self._hosts:
            return 403, "this server answers only to its own address"
        if (is_socket or "origin" in headers) and headers.get("origin") != f"http://{headers['host']}":
            return 403, "this server answers only to its own page"
        # A browser lets a WebSocket set no header but its subprotocols. Cookies would go to every local port.
        offered = scope["subprotocols"][1:2] if is_socket else headers.get("authorization", "").split()[1:]
        is_private = is_socket or scope["path"].startswith(PRIVATE)
        if is_private and not hmac.compare_digest("".join(offered).encode(errors="replace"), self._token):
            return 401, "open the link that `lipfold app` printed"
        if "transfer-encoding" in headers:
            return 411, "a request must state its length"
        limit, length = LARGER_BODIES.get(scope["path"], LARGEST_BODY), headers.get("content-length", "0")
        if not length.isdecimal() or int(length) > limit:
            return 413, f"larger than the limit of {limit / 1e6:g} MB"
        return None
