"""The conversations of a server's bots. Every route that chats, a plugin's too, goes through it."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from secrets import token_hex

from fastapi import Request

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.sessions.stored import StoredSession
from rag_dialog.dialogue.sessions.transcripts import poll
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.streaming import Emit, relay
from rag_dialog.knowledge.filters import Where
from rag_dialog.server.auth import Guard
from rag_dialog.server.bots import Bots, ServedBot
from rag_dialog.server.failures import as_refusal
from rag_dialog.server.metrics import Metrics
from rag_dialog.server.options import OWNER_READERS, RECORD_WRITERS, WAITING_UPLOADS, Options
from rag_dialog.server.workers import Workers

logger = logging.getLogger(__name__)


class Service:
    """What a plugin's routes are given. See docs/plugins.md."""

    def __init__(self, bots: Bot | Mapping[str, Bot], options: Options) -> None:
        self._bots = Bots({options.name: bots} if isinstance(bots, Bot) else bots)
        for served in self._bots:
            served.sessions.has_webhook = bool(options.handover_url)
        self.names = self._bots.names
        self.name = self._bots.only.name if self._bots.only else options.name
        self._options, self._guard = options, Guard(options)
        self._workers = Workers("work", options.workers, options.queue)
        self._uploads = Workers("work", 1, WAITING_UPLOADS)  # one can take minutes
        self._records = Workers("work", RECORD_WRITERS, options.queue)  # they wait for an upload
        self._owner = Workers("work", OWNER_READERS, options.queue)  # apart from those of chat
        self._pools = self._workers, self._uploads, self._records, self._owner
        self._metrics = Metrics(lambda: sum(pool.pending for pool in self._pools), self.names)

    def admit(self, request: Request, key: str, user: str = "") -> str:
        """Checks a chat key and its rate, and gives the owner of its conversations."""
        owner = self._guard.admit(request, key)
        return digest_of(f"{owner} {user}") if user else owner

    async def start(
        self,
        owner: str,
        items: Mapping[str, object] | None = None,
        where: Where | None = None,
        bot: str | None = None,
    ) -> tuple[str, Reply | None]:
        """A new conversation's id and opening. Of several bots, one must be named."""
        session_id, state = await self._start(self._bots.named(bot), owner, items or {}, where)
        return session_id, state.opening

    async def stream(self, owner: str, id: str, message: str) -> AsyncIterator[str | Reply]:
        """The text in pieces, and the reply once it is stored. It goes on if the reader leaves."""
        async for each in self._turn(owner, id, message, None):
            yield each if isinstance(each, str) else each.reply

    async def poll(self, owner: str, id: str) -> tuple[Reply | None, bool]:
        """The last reply or the opening, and whether this is the first time that it is polled."""

        def work() -> tuple[Reply | None, bool]:
            served, session = self._bots.find(id, owner)
            with session.locked():
                taken, first = poll(session)
                return served.public(taken).reply if taken else session.state.opening, first

        return await self._workers.run(work, owner + id)

    def explain(self, error: Exception) -> str:
        """What a client may be told of a failure. The rest is logged."""
        return str(as_refusal(error))

    async def _start(
        self, served: ServedBot, owner: str, items: Mapping[str, object], where: Where | None
    ) -> tuple[str, State]:
        checked = served.bot._startup.checked(items)

        def work() -> tuple[str, State]:
            state = served.bot._start(checked, where)
            return served.sessions.create(token_hex(16), owner, state).id, state

        return await self._workers.run(work)

    def _turn(
        self, owner: str, id: str, message: str, key: str | None
    ) -> AsyncIterator[str | Taken]:
        def work(emit: Emit) -> Taken:
            return self._take(*self._bots.find(id, owner), message, key, emit)

        return self._relayed(work, owner + id)

    def _relayed(self, work: Callable[[Emit], Taken], line: str) -> AsyncIterator[str | Taken]:
        return relay(lambda emit: self._workers.run(lambda: work(emit), line))

    def _take(
        self,
        served: ServedBot,
        session: StoredSession,
        message: str,
        key: str | None,
        emit: Emit,
        introduce: bool = False,
    ) -> Taken:
        taken = served.bot._attach(session, introduce)._take(message, key, emit)
        reply = taken.reply
        self._metrics.count_turn(served.name, reply.status)
        where = {"bot": served.name, "conversation": session.id[:8], "turn": taken.number}
        fields = {**where, "status": reply.status, "score": round(reply.score, 3)}
        said = {"message": taken.message, "reply": reply.text} if self._options.log_text else {}
        logger.info("turn", extra={"fields": {**fields, **said}})
        return served.public(taken)
