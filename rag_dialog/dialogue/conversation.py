"""One user's conversation with a bot."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterator
from copy import deepcopy
from datetime import datetime
from functools import partial

from pydantic import BaseModel, JsonValue

from rag_dialog.dialogue.desk import Desk
from rag_dialog.dialogue.openings import add_opening, only_opening, unseen_opening
from rag_dialog.dialogue.reconfiguring import reconfigured
from rag_dialog.dialogue.reply import EndReason, Reply
from rag_dialog.dialogue.sessions.session import LONGEST_KEY, Session, Taken
from rag_dialog.dialogue.speech import Speech, literal
from rag_dialog.dialogue.state import Exchange, Explanation, State, Visit
from rag_dialog.dialogue.streaming import Emit, relay
from rag_dialog.dialogue.turn import Flow, Turn
from rag_dialog.errors import ConflictError, MessageError
from rag_dialog.messages import LONGEST_MESSAGE, check_length, clean_message
from rag_dialog.text.language import Language, detect_language
from rag_dialog.text.terms import terms

_LONGEST_VALUE = 4  # words
_KEY = re.compile(f"[ -~]{{1,{LONGEST_KEY}}}")


class Saved(BaseModel, frozen=True):
    id: str
    state: State


class Conversation:
    """Made by `Bot.conversation`."""

    def __init__(
        self,
        flow: Flow,
        desk: Desk,
        session: Session,
        clock: Callable[[], datetime],
        introduce: bool,
    ) -> None:
        """With `introduce`, nobody shows the user the opening unless a reply has it."""
        self._introduce = introduce
        self._flow, self._desk, self._session, self._clock = flow, desk, session, clock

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
            speech, state = self._plan(message, now, None)
        yield from speech.stream()
        with self._session.locked():
            if self._session.state.turn_count != state.turn_count:
                raise ConflictError("Another turn of this conversation overtook this one.")
            taken = self._keep(speech, state, message, now, None)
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
        """The scores behind the last reply, or None if nothing was searched for it."""
        return self._session.state.explanation

    def trace(self) -> list[Visit]:
        """The nodes that the last turn passed through, each with the items that changed there."""
        return [visit.model_copy(deep=True) for visit in self._session.state.trace]

    def save(self) -> str:
        """All that it remembers, as JSON for `Bot.restore`."""
        return Saved(id=self.id, state=self._session.state).model_dump_json()

    def _take(self, message: str, key: str | None, emit: Emit = lambda piece: None) -> Taken:
        message = clean_message(message)
        if key is not None and not (isinstance(key, str) and _KEY.fullmatch(key)):
            raise MessageError(f"An idempotency key has 1 to {LONGEST_KEY} ASCII characters.")
        with self._session.locked():
            if key and (earlier := self._session.recall(key, message)):
                emit(earlier.reply.text)
                return earlier
            now = self._clock()
            speech, state = self._plan(message, now, key)
            for piece in speech.stream():
                emit(piece)
            return self._keep(speech, state, message, now, key)

    def _plan(self, message: str, now: datetime, key: str | None) -> tuple[Speech, State]:
        state = reconfigured(self._session.state, self._desk.settings)
        state = state.but(language=_language(message, state), explanation=None, trace=())
        opening = unseen_opening(state) if self._introduce else None
        speech = None
        if alarm := self._desk.raise_alarm(state, message):
            speech, state = Speech(alarm.outcome, alarm.words), alarm.state
        else:
            check_length(message)
            if opening and (speech := only_opening(opening, state, message)):
                opening = None
            elif state.ended:
                raise ConflictError("The conversation has ended. Start a new one.")
        if key:
            self._session.begin(key, message)
        if speech is None:
            turn = Turn(self._desk, state, message, now, key)
            self._flow.step(turn)
            speech, state = turn._close()
        if opening:
            add_opening(opening, speech)
        return speech, state

    def _keep(
        self, speech: Speech, state: State, message: str, now: datetime, key: str | None
    ) -> Taken:
        reply = speech.reply()
        kept = message[:LONGEST_MESSAGE]  # an urgent one may be longer
        exchange = Exchange(time=now, message=kept, status=reply.status, text=reply.text)
        state = state.with_turn(exchange).but(asked=speech.asked())
        taken = Taken(
            number=state.turn_count,
            time=now,
            message=kept,
            reply=reply,
            threshold=state.explanation.threshold if state.explanation else None,
            topic=state.topic,
        )
        self._session.save(state, taken, key)
        return taken


def open_conversation(flow: Flow, desk: Desk, state: State, now: datetime) -> State:
    turn = Turn(desk, state, "", now)
    flow.start(turn)
    speech, state = turn._close()
    if opening := desk.settings.opening:
        speech.parts.insert(0, literal(desk.settings.say_to_anyone(opening)))
    for _ in speech.stream():
        pass
    return state.but(opening=speech.reply() if speech else None, asked=speech.asked())


def _language(message: str, state: State) -> Language:
    """A name or a code in Latin letters, given in answer, does not turn Chinese into English."""
    words = message.split()
    value = message.isascii() and len(words) <= min(_LONGEST_VALUE, len(terms(message)))
    answers = state.asked.text and "?" not in message
    return state.language if value and answers else detect_language(message, state.language)
