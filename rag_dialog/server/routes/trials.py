"""Trying a bot out: the playground, the regression set and the threshold."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Event, Thread

from fastapi import APIRouter, Depends, FastAPI
from pydantic import BaseModel, Field

from rag_dialog.dialogue.bot import Bot
from rag_dialog.errors import ConflictError
from rag_dialog.retrieval.thresholds import Basis
from rag_dialog.server import bodies
from rag_dialog.server.options import DRAIN_SECONDS
from rag_dialog.server.playground import Trial, try_out
from rag_dialog.server.replays import Replay, begin_replay, read_replay, run_replay
from rag_dialog.server.service import Service


class Messages(bodies.Body):
    messages: list[str] = Field(min_length=1, max_length=1000, description="The last is answered.")


class NewThreshold(bodies.Body):
    threshold: float | None = Field(ge=0, le=1, description="Null brings the default back.")


class Threshold(BaseModel):
    threshold: float
    basis: Basis
    fixed: bool = Field(description="Whether the bot's own settings give it.")


def make_router(service: Service) -> APIRouter:
    stopping, threads = Event(), list[Thread]()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        stopping.set()
        for thread in threads:
            await asyncio.to_thread(thread.join, DRAIN_SECONDS)

    admin = [Depends(service._guard.managing)]
    router = APIRouter(prefix="/v1", tags=["teaching"], dependencies=admin, lifespan=lifespan)
    named, run = service._bots.named, service._owner.run

    @router.post("/playground")
    async def try_messages(body: Messages, bot: bodies.BotName = None) -> Trial:
        """Nothing is stored."""
        return await run(lambda: try_out(named(bot).bot, body.messages))

    @router.post("/regression", status_code=202)
    async def start_replay(bot: bodies.BotName = None) -> Replay:
        """It does nothing if one is running."""
        served = named(bot)
        if await run(lambda: begin_replay(served), f"replay {served.name}"):
            work = served, stopping.is_set
            new = Thread(None, run_replay, "rag-dialog-work-replay", work, daemon=True)
            threads[:] = [new, *(each for each in threads if each.is_alive())]
            new.start()
        return await show_replay(bot)

    @router.get("/regression")
    async def show_replay(bot: bodies.BotName = None) -> Replay:
        return await run(lambda: read_replay(named(bot)))

    @router.get("/threshold")
    async def show_threshold(bot: bodies.BotName = None) -> Threshold:
        return await run(lambda: _threshold(named(bot).bot))

    @router.put("/threshold")
    async def set_threshold(body: NewThreshold, bot: bodies.BotName = None) -> Threshold:
        """It is stored with the index, as a calibration is."""

        def work() -> Threshold:
            if _threshold(chosen := named(bot).bot).fixed:
                raise ConflictError("The bot's settings give its threshold. Remove it there first.")
            chosen._services.calibrations.save(body.threshold)
            return _threshold(chosen)

        return await run(work)

    return router


def _threshold(bot: Bot) -> Threshold:
    threshold, basis = bot._services.threshold()
    fixed = basis == "configured" or not bot._has_base  # bots with no base share an empty index
    return Threshold(threshold=threshold, basis=basis, fixed=fixed)
