"""One user's conversation with a bot."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from datetime import datetime

from pydantic import BaseModel, JsonValue

from rag_dialog.dialogue.desk import Desk
from rag_dialog.dialogue.reply import EndReason, Reply
from rag_dialog.dialogue.sessions import Session, Sessions
from rag_dialog.dialogue.speech import Speech, literal
from rag_dialog.dialogue.state import Exchange, Explanation, State, Visit
from rag_dialog.dialogue.turn import Flow, Turn
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.keywords import terms
from rag_dialog.language import Language, detect_language
from rag_dialog.messages import LONGEST_MESSAGE, check_length, clean_message

_LONGEST_VALUE = 4  # words


class Saved(BaseModel, frozen=True):
    id: str
    state: State


class Conversation:
    """Made by `Bot.conversation`."""

    def __init__(
        self,
        flow: Flow,
        desk: Desk,
        sessions: Sessions,
        session: Session,
        clock: Callable[[], datetime],
    ) -> None:
        self._desk = desk
        self._flow, self._sessions, self._session, self._clock = flow, sessions, session, clock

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

    def send(self, message: str) -> Reply:
        """Runs one turn. A turn that raises leaves the conversation as it was."""
        message = clean_message(message)
        with self._session.lock:
            now = self._clock()
            speech, state = self._take_turn(self._session.state, message, now)
            for _ in speech.stream():
                pass
            return self._keep(speech, state, message, now)

    def stream(self, message: str) -> Iterator[str | Reply]:
        """Gives the text in pieces and then the reply. The turn counts only once that is given."""
        message = clean_message(message)
        with self._session.lock:  # not held while a reader, who may never return, has a piece
            now, before = self._clock(), self._session.state
            speech, state = self._take_turn(before, message, now)
        yield from speech.stream()
        with self._session.lock:
            if self._session.state is not before:
                raise RagDialogError("Another turn of this conversation overtook this one.")
            reply = self._keep(speech, state, message, now)
        yield reply

    def why(self) -> Explanation | None:
        """The scores behind the last reply, or None if nothing was searched for it."""
        return self._session.state.explanation

    def trace(self) -> list[Visit]:
        """The nodes that the last turn passed through, each with the items that changed there."""
        return [visit.model_copy(deep=True) for visit in self._session.state.trace]

    def save(self) -> str:
        """All that it remembers, as JSON for `Bot.restore`."""
        return Saved(id=self.id, state=self._session.state).model_dump_json()

    def _take_turn(self, state: State, message: str, now: datetime) -> tuple[Speech, State]:
        state = state.but(language=_language(message, state), explanation=None, trace=())
        if alarm := self._desk.raise_alarm(state, message):
            return Speech(alarm.outcome, alarm.words), alarm.state
        check_length(message)
        if state.ended:
            raise UsageError("The conversation has ended. Start a new one.")
        turn = Turn(self._desk, state, message, now)
        self._flow.step(turn)
        return turn._close()

    def _keep(self, speech: Speech, state: State, message: str, now: datetime) -> Reply:
        reply = speech.reply()
        kept = message[:LONGEST_MESSAGE]  # an urgent one may be longer
        exchange = Exchange(time=now, message=kept, status=reply.status, text=reply.text)
        self._sessions.save(self._session, state.with_turn(exchange).but(asked=speech.asked()))
        return reply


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
