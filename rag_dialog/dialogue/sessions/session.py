"""What a conversation needs from the place where it is kept."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime
from hashlib import sha256
from typing import Protocol

from pydantic import BaseModel

from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.state import State
from rag_dialog.errors import ConflictError, MessageError, OutcomeUnknownError, UsageError
from rag_dialog.knowledge.filters import Filter

LONGEST_KEY = 255


class Taken(BaseModel, frozen=True):
    """A turn that has been taken. The first is number 1."""

    number: int
    time: datetime
    message: str
    reply: Reply
    threshold: float | None = None
    """What the reply's score was compared with, if anything was searched."""
    topic: str | None = None
    """What the conversation is about after this turn."""
    where: Filter = ()
    """Its conversation's, under which a lesson on it is taught."""


class Session(Protocol):
    """One conversation. Only its `state` may be used outside `locked`."""

    id: str

    @property
    def state(self) -> State: ...

    def locked(self) -> AbstractContextManager[object]:
        """Held for a whole turn, so that two messages never interleave."""

    def recall(self, key: str, message: str) -> Taken | None:
        """The turn that had this idempotency key, if one did. See `settled`."""

    def begin(self, key: str, message: str) -> None:
        """Records the key for good, before anything runs that must not run twice."""

    def save(self, state: State, taken: Taken, key: str | None) -> None: ...

    def replace(self, state: State) -> None: ...


class Sessions(Protocol):
    def resume(self, session_id: str, start: Callable[[], State]) -> Session:
        """`start` is called only if there is no such conversation."""


def check_id(session_id: object) -> str:
    if not (isinstance(session_id, str) and session_id.isprintable()) or not (
        0 < len(session_id) <= LONGEST_KEY
    ):
        raise UsageError(f"A conversation's id is a string of 1 to {LONGEST_KEY} characters.")
    return session_id


def check_key(key: object) -> None:
    if not (
        isinstance(key, str) and key.isascii() and key.isprintable() and 0 < len(key) <= LONGEST_KEY
    ):
        raise MessageError(f"An idempotency key has 1 to {LONGEST_KEY} ASCII characters.")


def digest_of(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def settled(message: str, first_digest: str, taken: Taken | None) -> Taken:
    """What a retry gets. It holds the lock, so a first attempt with no reply has died or failed."""
    if digest_of(message) != first_digest:
        raise ConflictError("This idempotency key was used with another message. Use a new one.")
    if taken is None:
        raise OutcomeUnknownError(
            "The turn with this idempotency key began and gave no reply, so its outcome is "
            "unknown: its functions may have run. The conversation is as it was before. "
            "To run the turn again, use a new key."
        )
    return taken
