"""The widget: its settings, its script and frame, and who may chat through it with no key."""

import json
import math
from collections.abc import Awaitable, Callable
from functools import lru_cache

from fastapi import APIRouter, Depends, Request, Response

from rag_dialog.server import bodies
from rag_dialog.server.bots import ServedBot
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.rate_limits import RateLimiter, address_of
from rag_dialog.server.routes.page import page, static_file
from rag_dialog.server.routes.visitors import Action, Visitor, conversation_routes
from rag_dialog.server.service import Service
from rag_dialog.server.visitors import timeout_of
from rag_dialog.server.widget_settings import WidgetSettings, read_settings, save_settings

_SHARES: dict[Action, float] = {"start": 1 / 3, "send": 1, "other": 4}  # of the widget's `rate`
_KEPT_LIMITERS = 1024


class Gate:
    """Admits anybody to a widget that is enabled, within the rates of their address."""

    def __init__(self, service: Service) -> None:
        self._service, self._requests = service, RateLimiter(service._options.rate)
        self._limiter = lru_cache(_KEPT_LIMITERS)(lambda bot, action, limit: RateLimiter(limit))

    async def find(
        self, request: Request, bot: str | None
    ) -> tuple[ServedBot, WidgetSettings] | None:
        """An unknown bot looks like one whose widget is off, so that no name is given away."""
        self._requests.spend(address_of(request))
        try:
            served = self._service._bots.named(bot)
        except RefusalError:
            return None
        settings = await self._service._workers.run(lambda: read_settings(served))
        return (served, settings) if settings.enabled else None

    def admitting(self, action: Action) -> Callable[..., Awaitable[Visitor]]:
        async def admit(request: Request, bot: str | None = None) -> Visitor:
            if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
                raise RefusalError(403, "Only the widget's own frame may call this.")
            if not (found := await self.find(request, bot)):
                raise RefusalError(404, "There is no such widget, or it is off.", "widget_off")
            served, settings = found
            limit = math.ceil(settings.rate * _SHARES[action])
            self._limiter(served.name, action, limit).spend(address_of(request))
            # A key's owner is a digest, so no key and no other widget finds these conversations.
            return Visitor(served, f"widget:{served.name}")

        return admit


def make_router(service: Service) -> APIRouter:
    router, gate = APIRouter(tags=["widget"]), Gate(service)
    admin = [Depends(service._guard.managing)]

    @router.get("/v1/widget", dependencies=admin)
    async def read_widget(bot: bodies.BotName = None) -> WidgetSettings:
        served = service._bots.named(bot)
        return await service._owner.run(lambda: read_settings(served))

    @router.put("/v1/widget", dependencies=admin)
    async def put_widget(body: WidgetSettings, bot: bodies.BotName = None) -> WidgetSettings:
        """It replaces all the settings, at once and on every replica."""
        served = service._bots.named(bot)
        return await service._owner.run(lambda: save_settings(served, body))

    @router.api_route("/widget.js", methods=["GET", "HEAD"], include_in_schema=False)
    async def show_script() -> Response:
        response = static_file("widget.js")
        response.headers["Cache-Control"] = "max-age=300"
        return response

    @router.get("/widget/bubble.js", include_in_schema=False)
    async def show_bubble(request: Request, bot: str | None = None) -> Response:
        """A module, so that a host's policy need allow only our scripts and frames."""
        found, look = await gate.find(request, bot), None
        own = request.headers.get("sec-fetch-site") == "same-origin"
        if found and (own or request.headers.get("origin") in found[1].origins):
            look = _look(found[1])
        headers = {"Access-Control-Allow-Origin": "*"}
        return Response(f"export default {json.dumps(look)};", 200, headers, "text/javascript")

    @router.api_route("/widget", methods=["GET", "HEAD"], include_in_schema=False)
    async def show_frame(request: Request, bot: str | None = None) -> Response:
        if not (found := await gate.find(request, bot)):
            return page("", {"kind": "widget"}, (), 404)
        served, settings = found
        setup = {"kind": "widget", "bot": served.name, "timeout": timeout_of(served.bot)}
        words = {"greeting": settings.greeting, "starters": settings.starters}
        return page(settings.name, {**setup, **_look(settings), **words}, settings.origins)

    router.include_router(conversation_routes(service, gate.admitting), prefix="/widget")
    return router


def _look(settings: WidgetSettings) -> dict[str, str]:
    return {"name": settings.name, "color": settings.color, "textColor": settings.text_color}
