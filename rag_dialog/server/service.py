"""The conversations of a served bot. Every route that chats, a plugin's too, goes through it."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from secrets import token_hex

from fastapi import Request

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.sessions.stored import StoredSession, StoredSessions
from rag_dialog.dialogue.sessions.transcripts import poll
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.streaming import Emit, relay
from rag_dialog.knowledge.filters import Where
from rag_dialog.server.auth import Guard
from rag_dialog.server.failures import as_refusal
from rag_dialog.server.metrics import Metrics
from rag_dialog.server.options import RECORD_WRITERS, WAITING_UPLOADS, Options
from rag_dialog.server.session_location import default_session_location
from rag_dialog.server.workers import Workers

logger = logging.getLogger(__name__)


class Service:
    """What a plugin's routes are given. See docs/plugins.md."""

    def __init__(self, bot: Bot, options: Options) -> None:
        self.name = options.name
        self._bot, self._options, self._guard = bot, options, Guard(options)
        self._sessions = _sessions_of(bot, options.name)
        self._workers = Workers("work", options.workers, options.queue)
        self._uploads = Workers("work", 1, WAITING_UPLOADS)  # one can take minutes
        self._records = Workers("work", RECORD_WRITERS, options.queue)  # they wait for an upload
        self._pools = self._workers, self._uploads, self._records
        self._metrics = Metrics(lambda: sum(pool.pending for pool in self._pools))

    def admit(self, request: Request, key: str, user: str = "") -> str:
        """Checks a chat key and its rate, and gives the owner of its conversations."""
        owner = self._guard.admit(request, key)
        return digest_of(f"{owner} {user}") if user else owner

    async def start(
        self, owner: str, items: Mapping[str, object] | None = None, where: Where | None = None
    ) -> tuple[str, Reply | None]:
        """A new conversation's id and opening."""
        session_id, state = await self._start(owner, items or {}, where)
        return session_id, state.opening

    async def stream(self, owner: str, id: str, message: str) -> AsyncIterator[str | Reply]:
        """The text in pieces, and the reply once it is stored. It goes on if the reader leaves."""
        async for each in self._turn(owner, id, message, None):
            yield each if isinstance(each, str) else each.reply

    async def poll(self, owner: str, id: str) -> tuple[Reply | None, bool]:
        """The last reply or the opening, and whether this is the first time that it is polled."""

        def work() -> tuple[Reply | None, bool]:
            with (session := self._sessions.find(id, owner)).locked():
                taken, first = poll(session)
                return self._public(taken).reply if taken else session.state.opening, first

        return await self._workers.run(work, owner + id)

    def explain(self, error: Exception) -> str:
        """What a client may be told of a failure. The rest is logged."""
        return str(as_refusal(error))

    async def _start(
        self, owner: str, items: Mapping[str, object], where: Where | None
    ) -> tuple[str, State]:
        checked = self._bot._startup.checked(items)

        def work() -> tuple[str, State]:
            state = self._bot._start(checked, where)
            return self._sessions.create(token_hex(16), owner, state).id, state

        return await self._workers.run(work)

    def _turn(
        self, owner: str, id: str, message: str, key: str | None
    ) -> AsyncIterator[str | Taken]:
        def work(emit: Emit) -> Taken:
            return self._take(self._sessions.find(id, owner), message, key, emit)

        return self._relayed(work, owner + id)

    def _relayed(self, work: Callable[[Emit], Taken], line: str) -> AsyncIterator[str | Taken]:
        return relay(lambda emit: self._workers.run(lambda: work(emit), line))

    def _take(
        self,
        session: StoredSession,
        message: str,
        key: str | None,
        emit: Emit,
        introduce: bool = False,
    ) -> Taken:
        taken = self._bot._attach(session, introduce)._take(message, key, emit)
        reply = taken.reply
        self._metrics.turns.labels(reply.status).inc()
        fields = {"conversation": session.id[:8], "turn": taken.number, "status": reply.status}
        said = {"message": taken.message, "reply": reply.text} if self._options.log_text else {}
        logger.info("turn", extra={"fields": {**fields, "score": round(reply.score, 3), **said}})
        return self._public(taken)

    def _public(self, taken: Taken) -> Taken:
        return taken.model_copy(update={"reply": self._bot._public(taken.reply)})


def _sessions_of(bot: Bot, name: str) -> StoredSessions:
    if isinstance(bot._sessions, StoredSessions):
        return bot._sessions
    return StoredSessions(
        default_session_location(bot.kb._store, name), bot._services.settings.keep_days
    )
