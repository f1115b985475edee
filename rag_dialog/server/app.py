"""Puts the routes together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from rag_dialog.dialogue.bot import Bot
from rag_dialog.errors import RagDialogError
from rag_dialog.extensions import installed
from rag_dialog.server.failures import Failure, as_refusal
from rag_dialog.server.middleware import ErrorMiddleware, MetricsMiddleware
from rag_dialog.server.options import DRAIN_SECONDS, LARGEST_BODY_BYTES, Options
from rag_dialog.server.routes import (
    console,
    conversations,
    handovers,
    health,
    jobs,
    knowledge,
    lessons,
    openai,
    page,
    review,
    sources,
    transcripts,
    trials,
    widget,
)
from rag_dialog.server.service import Service
from rag_dialog.server.webhook import delivering

logger = logging.getLogger(__name__)

_PURGE_SECONDS = 600
_API = conversations, openai, knowledge, health
_ADMIN = sources, jobs, lessons, trials, transcripts, handovers, review
_PAGES = page, widget, console


def create_app(bot: Bot | Mapping[str, Bot], **options: object) -> FastAPI:
    """An ASGI application for a bot, or for several by name. The options are in docs/serving.md."""
    return make_app(Service(bot, Options.checked(options)))


def make_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        for served in service._bots:
            await asyncio.to_thread(served.bot._services.warm_up)
        purging = asyncio.create_task(_keep_purging(service))
        async with delivering(service._bots, service._options):
            yield
            purging.cancel()
            with suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    for pool in service._pools:
                        await pool.drain()

    app = FastAPI(
        title=service.name,
        version=version("rag-dialog"),
        redoc_url=None,
        lifespan=lifespan,
        middleware=_middleware(service),
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
        telemetry={"tracing": False, "logs": False},  # they would record what users said
    )
    for module in (*_API, *_ADMIN, *_PAGES):
        app.include_router(module.make_router(service))
    for make_router in installed().routes:
        app.include_router(make_router(service))
    return app


def _middleware(service: Service) -> list[Middleware]:
    cors = Middleware(
        CORSMiddleware,
        allow_origins=service._options.origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Request-Id", "X-Should-Retry"],
    )
    return [
        Middleware(MetricsMiddleware, service._metrics),
        *[cors] * bool(service._options.origins),
        Middleware(ErrorMiddleware),
        Middleware(RequestBodyLimitMiddleware, LARGEST_BODY_BYTES),
    ]


async def _refuse(request: Request, error: Exception) -> Response:
    response = as_refusal(error).response()
    response.headers.update(getattr(error, "headers", None) or {})
    return response


async def _keep_purging(service: Service) -> None:
    while True:
        for sessions in service._bots.stores.values():
            try:
                while await asyncio.to_thread(sessions.purge):
                    pass
            except RagDialogError as error:
                logger.warning("Expired conversations could not be deleted: %s", error)
        await asyncio.sleep(_PURGE_SECONDS)
