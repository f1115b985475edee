"""Takes a turn for a client that sends the whole transcript, and no conversation's id.

Each request goes on from a copy of the stored state, since a client can edit any message. With a
flow, the copy's id follows from the state and the message, so the same request runs only once.
"""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from secrets import token_hex

from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions.bookmarks import Bookmarks, without_marks
from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.sessions.stored import StoredSession
from rag_dialog.dialogue.sessions.transcripts import first_key, has_failed
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.streaming import Emit
from rag_dialog.dialogue.texts import Localized, localize, saying
from rag_dialog.errors import MissingError, OutcomeUnknownError
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.server.bots import ServedBot
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.service import Service
from rag_dialog.server.side_requests import answer_side_request, quotes_a_chat
from rag_dialog.text.language import detect_language

_MOST_UNSEEN = 8
_COPIED_TURNS = 32  # more than any turn reads, and few enough that copies do not grow
_RETRY_SECONDS = 900  # OpenAI's SDKs wait ten minutes for a reply
_BACKOFF_SECONDS = 20  # and at most eight seconds between attempts
_REGENERATE_SECONDS = 300
_UNSTARTED = State()


@dataclass(frozen=True)
class Transcript:
    messages: Sequence[str]
    """The user's. With none, the opening is wanted."""
    answered: int
    """How many of them come before the bot's last words. After a failure, users write again."""
    answers: Sequence[str]
    instructions: str
    """The system messages, which only tell a side request."""
    user: str
    key: str | None
    retried: bool
    """Whether the client says that it has sent this before."""


class Resumption:
    def __init__(
        self, service: Service, served: ServedBot, owner: str, transcript: Transcript
    ) -> None:
        self._service, self._served = service, served
        self._sessions, self._bot = served.sessions, served.bot
        self._owner, self._transcript = owner, transcript
        # An owner is a digest of fixed length, so no `user` can stand in for a bot's label.
        caller = digest_of(f"{owner} {label}") if (label := served.sessions.label) else owner
        self._bookmarks = Bookmarks(self._sessions, f"{caller} {transcript.user}")
        scope, key = self._bookmarks.scope, transcript.key
        self.id = _id_of(scope, key, transcript.messages) if key else token_hex(16)
        """The conversation's, from when the turn has any words."""
        self.opening: str | None = None
        """The bot's, if the client has not had it."""

    def turn(self) -> AsyncIterator[str | Taken]:
        said = self._transcript
        repeatable = said.key or (self._bot._has_flow and (said.answers or said.retried))
        chat = _id_of(self._served.name, self._owner, said.messages, said.answers[-1:])
        return self._service._relayed(self._take, chat if repeatable else self.id)

    def _take(self, emit: Emit) -> Taken:
        messages, has_flow = self._transcript.messages, self._bot._has_flow
        if side := self._answer_aside():
            return self._say(side, emit)
        known, parent = self._find_parent()
        session, notice = (self._copy(parent, known), None) if parent else self._begin()
        self._bookmarks.reserve(self.id, messages, parent)
        message = _joined(messages[known:])
        if notice and self._bot._urgent_reply(message):
            notice = None
        if notice == saying("say.just_done"):
            taken = self._say(_led_by(notice, message, None), emit)
        else:
            taken = self._reply(session, message, notice, emit)
        distinct = has_flow and not taken.reply.end_reason
        if mark := self._bookmarks.settle(self.id, taken.number, taken.reply.text, distinct):
            emit(mark)
        reply = taken.reply.model_copy(update={"text": taken.reply.text + mark})
        return taken.model_copy(update={"reply": reply})

    def _answer_aside(self) -> Reply | None:
        """A user's own words may look like a side request, so an emergency is still met."""
        said, bot = self._transcript, self._bot
        message = "".join(said.messages[-1:])
        text = answer_side_request(message, said.instructions, self._served.name, bot._has_flow)
        if text and not quotes_a_chat(message) and (urgent := bot._urgent_reply(message)):
            return urgent
        return Reply(text=text) if text else None

    def _reply(
        self, session: StoredSession, message: str, notice: Localized | None, emit: Emit
    ) -> Taken:
        said, has_flow = self._transcript, self._bot._has_flow
        with session.locked():
            if (state := session.state) == _UNSTARTED:
                state = self._bot._rebuild(() if has_flow else said.messages[: said.answered])
                if state != _UNSTARTED:
                    session.replace(state)
        opening = state.opening
        unseen = opening and not any(opening.text.strip() in each for each in said.answers)
        self.opening = opening.text if opening and not (said.messages and said.answers) else None
        if notice and not (opening and not said.answered and opening.text.strip() in said.answers):
            return self._say(_led_by(notice, message, opening), emit)
        if not said.messages:
            if not opening:
                raise RefusalError(
                    400, "There is no user message, and this bot does not speak first."
                )
            return self._say(opening, emit)
        key = first_key(session) or said.key or _id_of(self.id) if has_flow else said.key
        try:
            return self._service._take(
                self._served, session, message, key, emit, introduce=bool(unseen)
            )
        except OutcomeUnknownError:
            if said.key:
                raise
            raise OutcomeUnknownError(
                "This message failed midway, and what it asked for may have been done, so it is "
                "not run again. To go on, send it in other words."
            ) from None

    def _find_parent(self) -> tuple[int, str | None]:
        """The number of messages that have had their turns, and the conversation after them."""
        said, bookmarks = self._transcript, self._bookmarks
        messages, known = said.messages, said.answered
        parent = bookmarks.find(messages, known, said.answers[-1]) if said.answers else None
        if parent and not known and self._is_a_shared_opening(parent):
            parent = None
        if self._bot._has_flow:  # which must not run again for a message whose reply was lost
            for count in range(known + 1, len(messages))[:_MOST_UNSEEN]:
                if parent is None:
                    if later := bookmarks.after(messages[:count], _RETRY_SECONDS):
                        known, parent = count, later
                    elif any(map(self._failed, bookmarks.begun(messages[:count], _RETRY_SECONDS))):
                        known = count
                elif bookmarks.has_replied(later := _id_of(parent, messages[known:count])):
                    known, parent = count, later
                elif self._failed(later):
                    known = count
        return known, parent

    def _is_a_shared_opening(self, parent: str) -> bool:
        """A front end may show every user the same copy, which says nothing of whose chat it is."""
        state, answer = self._sessions.find(parent, self._owner).state, self._transcript.answers[-1]
        if not state.opening or state.opening.text.strip() != without_marks(answer):
            return False
        return bool(state.turn_count) or self._bookmarks.is_followed(parent)

    def _copy(self, parent: str, known: int) -> StoredSession:
        if self._bot._has_flow:
            self.id = _id_of(parent, self._transcript.messages[known:])
        with suppress(MissingError):
            return self._sessions.find(self.id, self._owner)
        state = self._sessions.find(parent, self._owner).state
        copy = state.model_copy(update={"turns": state.turns[-_COPIED_TURNS:]})
        return self._sessions.create(self.id, self._owner, copy, parent)

    def _begin(self) -> tuple[StoredSession, Localized | None]:
        """A chat's first conversation, and what its user must be told in place of a turn.

        A first message that comes again may be a second user's, so it seldom is the same chat.
        """
        said, notice = self._transcript, None
        if self._bot._has_flow and not said.key:
            seconds = _RETRY_SECONDS if said.retried else _REGENERATE_SECONDS
            alike = self._bookmarks.begun(said.messages, seconds)
            retried = self._bookmarks.retried(alike, _BACKOFF_SECONDS) if said.retried else None
            if retried or (alike and said.user and said.messages):
                self.id = retried or alike[0]
            elif said.messages and any(map(self._has_acted, alike)):
                notice = saying("say.just_done")
        if self._bot._has_flow and said.answers and not notice:
            notice = (
                saying("say.chat_lost")
                if said.answered or self._bookmarks.gave(said.answers[-1])
                else None
            )
        return self._sessions.create(self.id, self._owner, _UNSTARTED), notice

    def _has_acted(self, id: str) -> bool:
        """It waits for a turn that is still running."""
        with suppress(MissingError), (session := self._sessions.find(id, self._owner)).locked():
            state = session.state
            return bool(state.turn_count and (state.ended or state.acted)) or has_failed(session)
        return False

    def _failed(self, id: str) -> bool:
        with suppress(MissingError), (session := self._sessions.find(id, self._owner)).locked():
            return has_failed(session)
        return False

    def _say(self, reply: Reply, emit: Emit) -> Taken:
        emit(reply.text)
        return Taken(number=0, time=self._bot._clock(), message="", reply=reply)


def _led_by(notice: Localized, message: str, opening: Reply | None) -> Reply:
    opening = opening or Reply()
    text = f"{localize(notice, detect_language(message, 'en'))}\n\n{opening.text}"
    return opening.model_copy(update={"text": text.strip()})


def _id_of(*parts: object) -> str:
    return digest_of(json.dumps(parts))[:32]


def _joined(messages: Sequence[str]) -> str:
    """Those that wait for a reply are one message, so that "hello?" hides no emergency."""
    text = ""
    for message in dict.fromkeys(map(without_marks, reversed(messages))):
        if not text or len(message) + len(text) < LONGEST_MESSAGE:
            text = f"{message}\n{text}".strip()
    return text
