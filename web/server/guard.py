"""Keeps out every request that does not come from the printed address."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_JSON_BYTES = 1_000_000  # a photo's labels, the longest message, take about 20 kB
UPLOAD = "application/octet-stream"  # a body of this type is streamed, and its route sets the limit

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_ASK_FOR_ADDRESS = "Open the address that Kunugi printed, or scan its QR code. It changes at each start."


@dataclass(frozen=True)
class Guard:
    """Serves `app` under `/TOKEN/`, to requests that name one of `hosts` and come from its own pages.

    The token is in the path, not in a cookie, because a browser shares cookies among all ports
    of a host.
    """

    app: ASGIApp
    token: str
    hosts: frozenset[str]  # Host headers, each with its port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if refusal := self._refusal(scope):
            await refusal(scope, receive, send_with_headers)
        else:
            await self.app({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        token, slash, _ = scope["path"][1:].partition("/")
        if (
            host not in self.hosts
            or headers.get("origin", f"http://{host}") != f"http://{host}"
            or not secrets.compare_digest(token.encode(), self.token.encode())
        ):
            return PlainTextResponse(_ASK_FOR_ADDRESS, 403)
        if not slash:
            return RedirectResponse(f"/{self.token}/")
        if "transfer-encoding" in headers:
            return JSONResponse({"detail": "The request must state its length."}, 411)
        is_upload = scope["method"] == "PUT" and headers.get("content-type") == UPLOAD
        if not is_upload and int(headers.get("content-length", 0)) > MAX_JSON_BYTES:
            return JSONResponse({"detail": "The request is larger than 1 MB."}, 413)
        return None
