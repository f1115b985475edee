"""Conversations, their messages, and feedback."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response

from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.transcripts import give_feedback, list_turns
from rag_dialog.server import bodies
from rag_dialog.server.events import EVENT_STREAM, finished, streamed
from rag_dialog.server.service import Service


def make_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1/conversations", tags=["conversations"])
    bots, run = service._bots, service._workers.run
    caller = Depends(service._guard.chatting)

    @router.post("", status_code=201)
    async def create_conversation(
        owner: Annotated[str, caller],
        body: bodies.NewConversation | None = None,
        bot: bodies.BotName = None,
    ) -> bodies.Conversation:
        served, body = bots.named(bot), body or bodies.NewConversation(items={})
        id, state = await service._start(served, owner, body.items, body.where)
        return bodies.Conversation.of(served.name, id, state, [])

    @router.get("/{id}")
    async def read_conversation(owner: Annotated[str, caller], id: str) -> bodies.Conversation:
        def work() -> bodies.Conversation:
            served, session = bots.find(id, owner)
            with session.tables.transaction(write=False):
                state, turns = session.state, list_turns(session)
            shown = [bodies.Turn.of(served.public(taken), feedback) for taken, feedback in turns]
            return bodies.Conversation.of(served.name, id, state, shown)

        return await run(work)

    @router.delete("/{id}", status_code=204)
    async def delete_conversation(owner: Annotated[str, caller], id: str) -> None:
        """With its turns and their feedback."""
        await run(lambda: bots.find(id, owner)[1].delete(), owner + id)

    @router.post("/{id}/messages", response_model=bodies.Turn, responses={200: EVENT_STREAM})
    async def send_message(
        owner: Annotated[str, caller],
        id: str,
        body: bodies.Message,
        idempotency_key: bodies.IdempotencyKey = None,
    ) -> bodies.Turn | Response:
        """The turn has been stored once the response, or a stream's `turn` event, has come."""
        turn = service._turn(owner, id, body.message, idempotency_key)
        if body.stream:
            return await streamed(turn, _events, "error")
        return bodies.Turn.of(await finished(turn))

    @router.put("/{id}/turns/{number}/feedback", status_code=204)
    async def put_feedback(
        owner: Annotated[str, caller],
        id: str,
        number: Annotated[int, Path(ge=1, lt=2**31)],
        body: bodies.Verdict,
    ) -> None:
        """It replaces any earlier feedback on that turn."""

        def work() -> None:
            served, session = bots.find(id, owner)
            give_feedback(session, number, body)
            service._metrics.count_feedback(served.name, body.verdict)

        await run(work)

    return router


def _events(each: str | Taken) -> list[tuple[str, str]]:
    if isinstance(each, str):
        return [("text", json.dumps({"text": each}))]
    return [("turn", bodies.Turn.of(each).model_dump_json())]
