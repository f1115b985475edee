"""The routes that the chat page and the widget call. They differ only in whom they admit."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Response

from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.transcripts import Feedback, give_feedback, list_turns
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import State
from rag_dialog.server import bodies
from rag_dialog.server.bots import ServedBot
from rag_dialog.server.events import streamed
from rag_dialog.server.service import Service
from rag_dialog.server.visitors import (
    Conduct,
    ShownConversation,
    ShownReply,
    ShownTurn,
    without_transfer,
)

Action = Literal["start", "send", "other"]


@dataclass(frozen=True)
class Visitor:
    served: ServedBot
    owner: str

    @property
    def settings(self) -> Settings:
        return self.served.bot._services.settings


class Said(bodies.Body):
    message: str


class Vote(bodies.Body):
    verdict: Literal["right", "wrong"]


def conversation_routes(
    service: Service, admitting: Callable[[Action], Callable[..., Awaitable[Visitor]]]
) -> APIRouter:
    router, run = APIRouter(prefix="/conversations", include_in_schema=False), service._workers.run
    starting, sending, other = (Depends(admitting(each)) for each in ("start", "send", "other"))

    def shown(visitor: Visitor, id: str, state: State, turns: list[ShownTurn]) -> ShownConversation:
        return ShownConversation(
            id=id,
            opening=ShownReply.of(state.opening, visitor.settings) if state.opening else None,
            turns=turns,
            ended=bool(state.ended),
            conduct=Conduct.of(visitor.served.bot, service._options),
        )

    @router.post("", status_code=201)
    async def start(visitor: Annotated[Visitor, starting], body: bodies.Body) -> ShownConversation:
        """The body is an empty object. Being JSON, no other site's page can send it unasked."""
        return shown(visitor, *await service._start(visitor.served, visitor.owner, {}, None), [])

    @router.get("/{id}")
    async def read(visitor: Annotated[Visitor, other], id: str) -> ShownConversation:
        def work() -> ShownConversation:
            session = visitor.served.sessions.find(id, visitor.owner)
            with session.tables.transaction(write=False):
                state, taken = session.state, list_turns(session)
            turns = [ShownTurn.of(each, visitor.settings, feedback) for each, feedback in taken]
            return shown(visitor, id, state, turns)

        return await run(work)

    @router.post("/{id}/messages")
    async def send(
        visitor: Annotated[Visitor, sending],
        id: str,
        body: Said,
        idempotency_key: bodies.IdempotencyKey = None,
    ) -> Response:
        def events(each: str | Taken) -> list[tuple[str, str]]:
            if isinstance(each, str):
                return [("text", json.dumps({"text": without_transfer(each, visitor.settings)}))]
            return [("turn", ShownTurn.of(each, visitor.settings).model_dump_json())]

        turn = service._turn(visitor.owner, id, body.message, idempotency_key)
        return await streamed(turn, events, "error")

    @router.put("/{id}/turns/{number}/feedback", status_code=204)
    async def vote(
        visitor: Annotated[Visitor, other],
        id: str,
        number: Annotated[int, Path(ge=1, lt=2**31)],
        body: Vote,
    ) -> None:
        def work() -> None:
            session = visitor.served.sessions.find(id, visitor.owner)
            give_feedback(session, number, Feedback(verdict=body.verdict, comment=""))
            service._metrics.count_feedback(visitor.served.name, body.verdict)

        await run(work)

    return router
