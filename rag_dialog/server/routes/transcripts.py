"""What visitors asked and were told, for the bot's owner."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.dialogue.sessions.browsing import Filter, Listed, find_chat, read_chat, search_turns
from rag_dialog.dialogue.sessions.recording import public_items
from rag_dialog.dialogue.sessions.statistics import Statistics, count_turns
from rag_dialog.dialogue.sessions.transcripts import Feedback
from rag_dialog.knowledge.filters import as_where
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.server.bodies import BotName, Offset
from rag_dialog.server.gaps import Cited, Gaps, find_gaps
from rag_dialog.server.rendering import render
from rag_dialog.server.service import Service

Limit = Annotated[int, Query(ge=1, le=1000)]
_Terms = Annotated[
    str, Query(max_length=LONGEST_MESSAGE, description="Words that the message or reply has.")
]
_Zone = Annotated[
    int, Query(gt=-1440, lt=1440, description="How far the days are ahead of UTC: 480 in China.")
]


class ListedTurn(BaseModel):
    conversation: str = Field(description="The handle of its transcript, and not the secret id.")
    number: int
    time: datetime
    message: str
    earlier: list[str] = Field(description="The visitor's latest messages before it.")
    where: dict[str, list[str]] | None = Field(description="Its conversation's filter.")
    status: Status
    text: str
    html: str | None = Field(description="Null unless it was answered.")
    score: float
    threshold: float | None
    doubtful: bool = Field(description="It asked back, or the score only just passed.")
    sources: list[Cited]
    feedback: Feedback | None
    end_reason: EndReason | None

    @classmethod
    def of(cls, listed: Listed) -> Self:
        reply = listed.taken.reply
        own = {
            "conversation": listed.handle,
            "where": as_where(listed.taken.where),
            "html": render(reply) if reply.status == Status.ANSWERED else None,
            "sources": [Cited.of(source) for source in reply.sources],
        }
        return cls.model_validate(dict(listed.taken) | dict(reply) | vars(listed) | own)


class Turns(BaseModel):
    turns: list[ListedTurn]
    more: bool


class Transcript(BaseModel):
    opening: Reply | None
    turns: list[ListedTurn]
    items: dict[str, object] = Field(description="Without those whose names begin with _.")
    end_reason: EndReason | None


def make_router(service: Service) -> APIRouter:
    admin = [Depends(service._guard.managing)]
    router = APIRouter(prefix="/v1", tags=["transcripts"], dependencies=admin)
    bots, run = service._bots, service._owner.run

    @router.get("/turns")
    async def list_turns(
        filter: Filter = "all",
        q: _Terms = "",
        limit: Limit = 50,
        offset: Offset = 0,
        bot: BotName = None,
    ) -> Turns:
        """Newest first."""
        sessions = bots.named(bot).sessions

        def work() -> Turns:
            found = search_turns(sessions, filter, q, limit + 1, offset)
            return Turns(turns=[*map(ListedTurn.of, found[:limit])], more=len(found) > limit)

        return await run(work)

    @router.get("/transcripts/{conversation}")
    async def read_transcript(conversation: str, bot: BotName = None) -> Transcript:
        sessions = bots.named(bot).sessions

        def work() -> Transcript:
            with sessions.tables.transaction(write=False):
                state = find_chat(sessions, conversation).state
                turns = read_chat(sessions, conversation)
            return Transcript(
                opening=state.opening,
                turns=[*map(ListedTurn.of, turns)],
                items=public_items(state.items),
                end_reason=state.ended,
            )

        return await run(work)

    @router.delete("/transcripts/{conversation}", status_code=204)
    async def delete_transcript(conversation: str, bot: BotName = None) -> None:
        """Deletes the conversation, with its votes and hand-overs."""
        sessions = bots.named(bot).sessions
        await run(lambda: find_chat(sessions, conversation).delete())

    @router.get("/gaps")
    async def list_gaps(limit: Limit = 50, offset: Offset = 0, bot: BotName = None) -> Gaps:
        """Refused, doubtful and voted-wrong questions with no lesson, the commonest first."""
        served = bots.named(bot)
        # In one line, so that the owner's other reads keep a worker.
        return await run(lambda: find_gaps(served.bot, served.sessions, limit, offset), "gaps")

    @router.get("/statistics")
    async def read_statistics(
        days: Annotated[int, Query(ge=1, le=3660)] = 30,
        offset_minutes: _Zone = 0,
        bot: BotName = None,
    ) -> Statistics:
        sessions = bots.named(bot).sessions
        return await run(lambda: count_turns(sessions, days, offset_minutes))

    return router
