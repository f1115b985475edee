"""One user's conversation with a bot."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from copy import deepcopy
from datetime import datetime
from functools import partial

from pydantic import BaseModel, JsonValue

from rag_dialog.dialogue.compose.paragraphs import Paragraphs
from rag_dialog.dialogue.pipeline import Plan, finish, plan, understand
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.reconfiguring import reconfigured
from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.sessions.session import Session, Taken, check_key
from rag_dialog.dialogue.state import Explanation, State, Visit
from rag_dialog.dialogue.streaming import Emit, relay
from rag_dialog.dialogue.turn import Flow
from rag_dialog.errors import ConflictError
from rag_dialog.messages import clean_message


class Saved(BaseModel, frozen=True):
    id: str
    state: State


class Conversation:
    """Made by `Bot.conversation`."""

    def __init__(
        self,
        flow: Flow,
        services: Services,
        session: Session,
        clock: Callable[[], datetime],
        introduce: bool,
    ) -> None:
        """With `introduce`, nobody shows the user the opening unless a reply has it."""
        self._introduce = introduce
        self._flow, self._services, self._session, self._clock = flow, services, session, clock

    @property
    def id(self) -> str:
        return self._session.id

    @property
    def opening(self) -> Reply | None:
        """What the bot says first, if it does."""
        return self._session.state.opening

    @property
    def items(self) -> dict[str, JsonValue]:
        """A copy, by their names without braces."""
        return deepcopy(self._session.state.items)

    @property
    def end_reason(self) -> EndReason | None:
        """Why it takes no more messages, if it does not."""
        return self._session.state.ended

    def send(self, message: str, *, idempotency_key: str | None = None) -> Reply:
        """Runs one turn. A turn that raises leaves the conversation as it was.

        A turn with an `idempotency_key` runs at most once, and a retry gets its reply.
        """
        return self._take(message, idempotency_key).reply

    def stream(self, message: str) -> Iterator[str | Reply]:
        """Gives the text in pieces and then the reply. The turn counts only once that is given."""
        message = clean_message(message)
        with self._session.locked():  # not held while a reader, who may never return, has a piece
            now = self._clock()
            state, planned = self._plan(message, now, None)
        yield from planned.paragraphs.stream()
        with self._session.locked():
            if self._session.state.turn_count != state.turn_count:
                raise ConflictError("Another turn of this conversation overtook this one.")
            taken = self._keep(state, planned, message, now, None)
        yield taken.reply

    async def asend(self, message: str, *, idempotency_key: str | None = None) -> Reply:
        """`send`, in a thread. If it is cancelled, the turn still runs to its end."""
        turn = asyncio.to_thread(self.send, message, idempotency_key=idempotency_key)
        return await asyncio.shield(turn)

    async def astream(
        self, message: str, *, idempotency_key: str | None = None
    ) -> AsyncIterator[str | Reply]:
        """Gives the text in pieces and then the reply. The turn goes on if the reader leaves."""
        async for each in relay(partial(asyncio.to_thread, self._take, message, idempotency_key)):
            yield each if isinstance(each, str) else each.reply

    def why(self) -> Explanation | None:
        """The rule and the scores behind the last reply, or None before the first."""
        return self._session.state.explanation

    def trace(self) -> list[Visit]:
        """The nodes that the last turn passed through, each with the items that changed there."""
        return [visit.model_copy(deep=True) for visit in self._session.state.trace]

    def save(self) -> str:
        """All that it remembers, as JSON for `Bot.restore`."""
        return Saved(id=self.id, state=self._session.state).model_dump_json()

    def _take(self, message: str, key: str | None, emit: Emit = lambda piece: None) -> Taken:
        message = clean_message(message)
        if key is not None:
            check_key(key)
        with self._session.locked():
            if key and (earlier := self._session.recall(key, message)):
                emit(earlier.reply.text)
                return earlier
            now = self._clock()
            state, planned = self._plan(message, now, key)
            for piece in planned.paragraphs.stream():
                emit(piece)
            return self._keep(state, planned, message, now, key)

    def _plan(self, text: str, now: datetime, key: str | None) -> tuple[State, Plan]:
        services = self._services
        state = reconfigured(self._session.state, services.settings)
        message = understand(services, state, text)
        opening = _unseen_opening(state) if self._introduce else None
        greets = message.act and message.act.kind == "greeting" and message.act.sure
        suffices = opening and not message.alarms and (greets or opening.end_reason)
        if state.ended and not (message.is_urgent or suffices):
            raise ConflictError("The conversation has ended. Start a new one.")
        if key:
            self._session.begin(key, text)
        if opening and suffices:
            said = Paragraphs(asks=state.asked.item, end_reason=opening.end_reason)
            said.add(opening.text)
            planned = Plan(Decision("say", message.known, "opening", services.threshold()), said)
        else:
            planned = plan(services, self._flow, state, message, now, key)
        if opening:
            planned.paragraphs.open_with(opening)
        return state, planned

    def _keep(
        self, state: State, planned: Plan, text: str, now: datetime, key: str | None
    ) -> Taken:
        reply, state = finish(state, planned, text, now)
        taken = Taken(
            number=state.turn_count,
            time=now,
            message=state.turns[-1].message,
            reply=reply,
            threshold=planned.decision.threshold[0] if planned.decision.quotes else None,
            topic=state.topic,
            where=state.where,
        )
        self._session.save(state, taken, key)
        return taken


def open_conversation(flow: Flow, services: Services, state: State, now: datetime) -> State:
    planned = plan(services, flow, state, understand(services, state, ""), now, None)
    if opening := services.settings.opening:
        planned.paragraphs.add(services.settings.say_to_anyone(opening), 0)
    list(planned.paragraphs.stream())
    return finish(state, planned, "", now)[1]


def _unseen_opening(state: State) -> Reply | None:
    """The first reply carries it, unless that is the not-found text, which stays exact."""
    opening = state.opening
    unseen = opening and all(
        turn.rebuilt or (turn.status == Status.NOT_FOUND and opening.text not in turn.text)
        for turn in state.turns
    )
    return opening if unseen else None
