"""What every request passes through."""

import asyncio
import logging
import time
from http import HTTPMethod
from secrets import token_hex

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rag_dialog.server import options
from rag_dialog.server.failures import as_refusal, too_large
from rag_dialog.server.logs import request_id
from rag_dialog.server.metrics import Metrics

logger = logging.getLogger(__name__)

_PROBES = ("/healthz", "/readyz", "/metrics")


class MetricsMiddleware:
    """Counts and logs each by its route. A path or a query can hold an id, a key or a message."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, code = time.perf_counter(), 0
        request_id.set(own_id := token_hex(8))

        async def marked(message: Message) -> None:
            nonlocal code
            if message["type"] == "http.response.start":
                code, headers = message["status"], MutableHeaders(scope=message)
                headers.update({"X-Request-Id": own_id, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            return await self._app(scope, receive, marked)
        finally:
            self._record(scope, code, time.perf_counter() - started)

    def _record(self, scope: Scope, code: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path_format", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.requests.labels(method, route, code).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if route not in _PROBES or code != 200:
            fields = {
                "method": method,
                "route": route,
                "code": code,
                "ms": round(seconds * 1000, 1),
            }
            logger.info("request", extra={"fields": fields})


class ErrorMiddleware:
    """Gives every failure one shape, and gives up on a body that has stopped coming."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        pause: float | None = options.BODY_PAUSE_SECONDS
        code = None

        async def in_time() -> Message:
            nonlocal pause
            try:
                async with asyncio.timeout(pause):
                    message = await receive()
            except TimeoutError:
                if code is None:
                    raise HTTPException(408, f"The body stopped coming for {pause} s.") from None
                return {"type": "http.disconnect"}
            pause = pause if message.get("more_body") else None
            return message

        async def reworded(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            if code != 413:
                await send(message)
            elif "status" in message:  # Starlette's is plain text that names no limit
                await too_large().response()(scope, receive, send)

        try:
            return await self._app(scope, in_time, reworded)
        except Exception as error:
            refusal = as_refusal(error)
            return None if code else await refusal.response()(scope, receive, send)
