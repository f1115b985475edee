"""The conversations that asked for a person, and whether the webhook has been told."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from rag_dialog.dialogue.sessions.handovers import Handover, list_handovers, send_again
from rag_dialog.errors import ConflictError
from rag_dialog.server.bodies import BotName, Offset
from rag_dialog.server.routes.transcripts import Limit
from rag_dialog.server.service import Service


class Handovers(BaseModel):
    handovers: list[Handover]
    webhook: bool = Field(description="Whether the server has one.")
    more: bool


def make_router(service: Service) -> APIRouter:
    admin = [Depends(service._guard.managing)]
    router = APIRouter(prefix="/v1/handovers", tags=["handovers"], dependencies=admin)
    bots, run = service._bots, service._owner.run

    @router.get("")
    async def read_handovers(
        limit: Limit = 50, offset: Offset = 0, bot: BotName = None
    ) -> Handovers:
        """Newest first."""
        sessions = bots.named(bot).sessions
        found = await run(lambda: list_handovers(sessions, limit + 1, offset))
        more = len(found) > limit
        return Handovers(handovers=found[:limit], webhook=sessions.has_webhook, more=more)

    @router.post("/{id}/retry", status_code=202)
    async def retry_handover(id: str, bot: BotName = None) -> Handover:
        """Sends it again now, whatever its state, under the same id."""
        sessions = bots.named(bot).sessions
        if not sessions.has_webhook:
            raise ConflictError("There is no webhook. Start the server with --handover-url.")
        return await run(lambda: send_again(sessions, id))

    return router
