"""One user's conversation with a bot."""

from collections.abc import Callable
from datetime import datetime

from rag_dialog.dialogue.flow import Flow, run
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions import Session, Sessions
from rag_dialog.dialogue.state import Explanation, Turn
from rag_dialog.knowledge.shelf import Shelf
from rag_dialog.language import detect_language
from rag_dialog.messages import LONGEST_MESSAGE, clean_message


class Conversation:
    """Made by `Bot.conversation`."""

    def __init__(
        self,
        flow: Flow,
        shelf: Shelf,
        sessions: Sessions,
        session: Session,
        clock: Callable[[], datetime],
    ) -> None:
        self._shelf = shelf
        self._flow, self._sessions, self._session, self._clock = flow, sessions, session, clock

    @property
    def id(self) -> str:
        return self._session.id

    @property
    def opening(self) -> Reply | None:
        """What the bot says first, if it does."""
        return self._session.state.opening

    def send(self, message: str) -> Reply:
        """Runs one turn. A turn that raises leaves the conversation as it was."""
        message = clean_message(message)
        with self._session.lock:
            now = self._clock()
            state = self._session.state
            state = state.but(language=detect_language(message, state.language), explanation=None)
            with self._shelf.reading(state.where):
                reply, state = run(self._flow.step(state, message, now))
            kept = message[:LONGEST_MESSAGE]  # an urgent one may be longer
            turn = Turn(time=now, message=kept, status=reply.status, text=reply.text)
            self._sessions.save(self._session, state.with_turn(turn))
        return reply

    def why(self) -> Explanation | None:
        """The scores behind the last reply, or None if nothing was searched for it."""
        return self._session.state.explanation
