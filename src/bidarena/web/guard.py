"""Keeping other sites' pages, and oversized requests, away from a server on the user's own machine."""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 256_000  # bytes
_SAFE_HEADERS = [
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """Any site can point a name of its own at this machine, so a request must come by address or by a listed name."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self.app, self.hosts = app, {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope)):
            return await JSONResponse({"detail": refusal}, 403)(scope, receive, send)
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY:
                raise HTTPException(413, f"the request is over the limit of {MAX_BODY // 1000} kB")
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFE_HEADERS]
            await send(message)

        await self.app(scope, limited, marked)

    def _refusal(self, headers: Headers) -> str:
        host = headers.get("host", "").lower()
        name = re.sub(r":\d*$", "", host).strip("[]")
        if name not in self.hosts:
            try:
                ipaddress.ip_address(name)
            except ValueError:
                return "this server does not go by that name: use its address, or start it with --allow-host NAME"
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return "this server takes no requests from other sites' pages"
        return ""
