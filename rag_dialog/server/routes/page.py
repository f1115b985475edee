"""The chat page, and the files that it shares with the widget."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, Response

from rag_dialog.server import bodies
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.routes.visitors import Visitor, conversation_routes
from rag_dialog.server.service import Service
from rag_dialog.server.visitors import timeout_of

_TYPES = {".css": "text/css", ".js": "text/javascript"}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'self'"


def make_router(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/", methods=["GET", "HEAD"])
    async def show_page() -> Response:
        timeout = max(timeout_of(served.bot) for served in service._bots)
        setup = {"kind": "page", "several": not service._bots.only, "timeout": timeout}
        return page(service.name, setup, service._options.origins)

    @router.api_route("/page/{name}", methods=["GET", "HEAD"])
    async def show_file(name: str) -> Response:
        return static_file(name)

    async def admit(
        owner: Annotated[str, Depends(service._guard.chatting)], bot: bodies.BotName = None
    ) -> Visitor:
        return Visitor(service._bots.named(bot), owner)

    def admitting(action: str) -> Callable[..., Awaitable[Visitor]]:
        return admit

    router.include_router(conversation_routes(service, admitting), prefix="/page")
    return router


def page(
    name: str, setup: Mapping[str, object], framers: Sequence[str], status: int = 200
) -> Response:
    """`setup` is for its scripts, and `framers` are the other origins that may frame it."""
    values = {"name": name, "setup": json.dumps(setup)}
    html = re.sub(r"\{\{(\w+)\}\}", lambda slot: escape(values[slot[1]]), _files()["index.html"])
    headers = {"Content-Security-Policy": " ".join([_POLICY, *framers])}
    return Response(html, status, headers, "text/html")


def static_file(name: str) -> Response:
    """They are the same for everybody, and the widget's script imports some from its host page."""
    if name not in _files() or not (kind := _TYPES.get(PurePath(name).suffix)):
        raise RefusalError(404, "There is no such file.")
    return Response(_files()[name], headers={"Access-Control-Allow-Origin": "*"}, media_type=kind)


@cache
def _files() -> dict[str, str]:
    folder = files("rag_dialog.server").joinpath("page")
    own = (each for each in folder.iterdir() if each.name.endswith((".html", *_TYPES)))
    return {each.name: each.read_text("utf-8") for each in own}
