"""Takes a turn for a client that sends the whole transcript, and no conversation's id.

Each request goes on from a copy of the stored state, since a client can edit or regenerate any
message, and two users can say the same things.
"""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from secrets import token_hex

from rag_dialog.dialogue.relay import Emit
from rag_dialog.dialogue.sessions.bookmarks import add_bookmark, find_bookmark
from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.sessions.stored import StoredSession
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.errors import MissingError
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.service import Service

_MOST_UNSEEN = 8
_COPIED_TURNS = 32  # more than any turn reads, and few enough that copies do not grow


@dataclass(frozen=True)
class Transcript:
    messages: Sequence[str]
    """The user's. With none, the opening is wanted."""
    answered: int
    """How many of them come before the bot's last words. After a failure, users write again."""
    last_answer: str | None
    """The bot's last words, if the client has any."""
    user: str


class Resumption:
    def __init__(
        self, service: Service, owner: str, transcript: Transcript, key: str | None
    ) -> None:
        self._service, self._sessions = service, service._sessions
        self._owner, self._key = owner, key
        self._transcript, self._scope = transcript, f"{owner} {transcript.user}"
        request = json.dumps([self._scope, key, transcript.messages])
        self.id = digest_of(request)[:32] if key else token_hex(16)
        self.opening: str | None = None
        """The bot's, if the client has not had it."""

    def turn(self) -> AsyncIterator[str | Taken]:
        return self._service._relayed(self._take, self._owner + self.id)

    def _take(self, emit: Emit) -> Taken:
        messages, (known, state) = self._transcript.messages, self._stored()
        session, message = self._session(state, messages[:known]), _joined(messages[known:])
        opening = None if messages and self._transcript.last_answer else session.state.opening
        # A flow's first question must be seen. Any other opening would spoil the not-found text.
        leads = opening and self._service._bot._has_flow
        self.opening = opening.text if opening else None
        if opening and (not messages or (leads and _only_opens(message, opening.end_reason))):
            taken = Taken(number=0, time=self._service._bot._clock(), message="", reply=opening)
            emit(opening.text)
        elif not messages:
            raise RefusalError(400, "There is no user message, and this bot does not speak first.")
        else:
            lead = f"{self.opening}\n\n" if leads and self.opening else ""
            taken = self._led_by(lead, message, session, emit)
        add_bookmark(self._sessions, self.id, self._scope, messages, taken)
        return taken

    def _led_by(self, lead: str, message: str, session: StoredSession, emit: Emit) -> Taken:
        """Nothing is emitted before the turn has words, so that a failure keeps its status."""
        waiting = [lead]

        def after_lead(piece: str) -> None:
            emit("".join([*waiting, piece]))
            waiting.clear()

        taken = self._service._take(session, message, self._key, after_lead)
        if waiting:
            after_lead("")
        reply = taken.reply.model_copy(update={"text": lead + taken.reply.text})
        return taken.model_copy(update={"reply": reply})

    def _session(self, stored: State | None, earlier: Sequence[str]) -> StoredSession:
        if self._key:
            with suppress(MissingError):
                return self._sessions.find(self.id, self._owner)
        state = stored or self._service._bot._rebuild(earlier)
        copy = state.but(turns=state.turns[-_COPIED_TURNS:])
        return self._sessions.create(self.id, self._owner, copy)

    def _stored(self) -> tuple[int, State | None]:
        """The number of messages that have had their turns, and any state that was kept of them."""
        messages, answered = self._transcript.messages, self._transcript.answered
        answer = (self._transcript.last_answer or "").strip()
        # A flow must not run again for a message whose reply was lost.
        unseen = range(len(messages) - 1, answered, -1) if self._service._bot._has_flow else ()
        for count in [*unseen[:_MOST_UNSEEN], answered]:
            state = find_bookmark(self._sessions, self._scope, messages[:count], answer)
            # With no earlier message, only the opening tells that the client has been here.
            if state and (
                count or (answer and state.opening and state.opening.text.strip() == answer)
            ):
                return count, state
        return answered, None


def _joined(messages: Sequence[str]) -> str:
    """Those that wait for a reply are one message, so that "hello?" hides no emergency."""
    text = ""
    for message in dict.fromkeys(reversed(messages)):
        if not text or len(message) + len(text) < LONGEST_MESSAGE:
            text = f"{message}\n{text}".strip()
    return text


def _only_opens(message: str, ended: object) -> bool:
    return bool(ended) or recognise_courtesy(message) == "greeting"
