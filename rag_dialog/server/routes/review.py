"""The questions that were not found or were marked wrong, so that an owner sees what to write."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.sessions.transcripts import Miss, list_misses
from rag_dialog.server.bodies import BotName, Offset
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.service import Service

_MOST_LISTED = 10_000
_Limit = Annotated[int, Query(ge=1, le=_MOST_LISTED)]
_LINES = {"content": {"application/jsonl": {"example": '{"id": "a", "turns": []}'}}}


def make_router(service: Service) -> APIRouter:
    router = APIRouter(
        prefix="/v1", tags=["review"], dependencies=[Depends(service._guard.managing)]
    )

    @router.get("/review")
    async def list_questions(
        limit: _Limit = 100, offset: Offset = 0, bot: BotName = None
    ) -> list[Miss]:
        """Newest first."""
        if not service._options.review:
            raise RefusalError(403, "The review list is off. Start the server with --review.")
        sessions = service._bots.named(bot).sessions
        return await service._workers.run(lambda: list_misses(sessions, limit, offset))

    @router.get("/review.jsonl", response_class=Response, responses={200: _LINES})
    async def export_questions(
        limit: _Limit = _MOST_LISTED, offset: Offset = 0, bot: BotName = None
    ) -> Response:
        """The same as conversations for `rag-dialog eval`, whose `gold` is yours to fill in."""
        lines = map(_as_conversation, await list_questions(limit, offset, bot))
        return Response("".join(lines), media_type="application/jsonl; charset=utf-8")

    return router


def _as_conversation(miss: Miss) -> str:
    """A refusal that nobody disputed stands as right. What a wrong reply should be is not known."""
    wrong = miss.feedback is not None and miss.feedback.verdict == "wrong"
    kind = "marked_wrong" if wrong else Status.NOT_FOUND
    last: dict[str, object] = {"user": miss.message, "gold": None if wrong else [], "kind": kind}
    turns = [*({"user": message} for message in miss.earlier), last]
    return json.dumps({"id": miss.time.isoformat(), "turns": turns}, ensure_ascii=False) + "\n"
