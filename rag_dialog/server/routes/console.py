"""The console's files, its sign-in, and what it says of the server."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from rag_dialog.errors import MissingError
from rag_dialog.server import bodies
from rag_dialog.server.service import Service

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}


class Code(bodies.Body):
    code: str = Field(max_length=200)


class Key(BaseModel):
    key: str


class ConsoleBot(BaseModel):
    name: str
    has_knowledge: bool


class Privacy(BaseModel):
    keep_days: float
    postgres: bool = Field(description="Whether conversations are there, and not in a folder.")
    location: str
    log_text: bool
    llm: str | None = Field(description="The model that is sent visitors' text.")
    webhook: str | None = Field(description="The host that is sent hand-overs.")


def make_router(service: Service) -> APIRouter:
    router, admin = APIRouter(tags=["console"]), [Depends(service._guard.managing)]
    contents = dict(_read(files("rag_dialog.server").joinpath("console"), ""))

    @router.api_route("/admin", methods=["GET", "HEAD"], include_in_schema=False)
    async def show_console() -> Response:
        return await show_file("index.html")

    @router.get("/admin/{name:path}", include_in_schema=False)
    async def show_file(name: str) -> Response:
        if not name:  # relative, so that it holds behind a proxy's prefix
            return RedirectResponse("../admin")
        if name not in contents:
            raise MissingError("The console has no such file.")
        kind = _TYPES[PurePosixPath(name).suffix]
        return Response(contents[name], headers=_HEADERS, media_type=kind)

    @router.post("/v1/sign-in")
    async def sign_in(body: Code, request: Request) -> Key:
        """Gives an admin's key for the code of the one-time link that `serve` prints."""
        return Key(key=service._guard.redeem(request, body.code))

    @router.get("/v1/bots", dependencies=admin)
    async def list_bots() -> list[ConsoleBot]:
        return [ConsoleBot(name=b.name, has_knowledge=b.bot._has_base) for b in service._bots]

    @router.get("/v1/privacy", dependencies=admin)
    async def describe_privacy(bot: bodies.BotName = None) -> Privacy:
        """The settings that decide where visitors' text goes, and for how long."""
        served, options = service._bots.named(bot), service._options
        settings, location = served.bot._services.settings, served.sessions.tables.location
        llm = settings.llm
        return Privacy(
            keep_days=settings.keep_days,
            postgres=location.startswith("postgres"),
            location=location,
            log_text=options.log_text,
            llm=llm if llm is None or isinstance(llm, str) else type(llm).__name__,
            webhook=urlsplit(options.handover_url).hostname if options.handover_url else None,
        )

    return router


def _read(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _read(each, f"{prefix}{each.name}/")
        elif PurePosixPath(each.name).suffix in _TYPES:
            yield prefix + each.name, each.read_bytes()
