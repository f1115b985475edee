"""The chat page."""

from collections.abc import Awaitable, Callable
from html import escape
from importlib.resources import files

from fastapi import APIRouter, Response

from rag_dialog.server.service import Service

_FILES = {
    "/": ("index.html", "text/html"),
    "/page/style.css": ("style.css", "text/css"),
    **{f"/page/{n}.js": (f"{n}.js", "text/javascript") for n in ("api", "chat", "texts", "view")},
}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'self'"


def make_router(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    headers = {"Content-Security-Policy": " ".join([_POLICY, *service._options.origins])}
    hidden = "hidden" if service._bots.only else ""

    def showing(name: str, kind: str) -> Callable[[], Awaitable[Response]]:
        text = files("rag_dialog.server").joinpath("page", name).read_text("utf-8")
        content = text.replace("{{hidden}}", hidden).replace("{{name}}", escape(service.name))

        async def show() -> Response:
            return Response(content, headers=headers, media_type=kind)

        return show

    for path, file in _FILES.items():
        router.add_api_route(path, showing(*file), methods=["GET", "HEAD"])
    return router
