"""Keeps conversations in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager
from weakref import WeakValueDictionary

from rag_dialog.dialogue.sessions.session import Taken, digest_of, settled
from rag_dialog.dialogue.state import KEPT_TURNS, State

KEPT_CONVERSATIONS = 10_000


class MemorySession:
    """See `Session`."""

    def __init__(self, id: str, state: State, used: Callable[["MemorySession"], None]) -> None:
        self.id, self.state, self._used = id, state, used
        self._lock = threading.Lock()
        self._attempts: dict[str, tuple[str, Taken | None]] = {}

    def locked(self) -> AbstractContextManager[object]:
        return self._lock

    def recall(self, key: str, message: str) -> Taken | None:
        return settled(message, *self._attempts[key]) if key in self._attempts else None

    def begin(self, key: str, message: str) -> None:
        self._attempts[key] = digest_of(message), None
        if len(self._attempts) > KEPT_TURNS:
            del self._attempts[next(iter(self._attempts))]

    def save(self, state: State, taken: Taken, key: str | None) -> None:
        if key is not None:
            self._attempts[key] = self._attempts[key][0], taken
        self.state = state
        self._used(self)

    def replace(self, state: State) -> None:
        self.state = state
        self._attempts = {
            key: (digest, taken if taken and taken.number <= state.turn_count else None)
            for key, (digest, taken) in self._attempts.items()
        }


class MemorySessions:
    """Forgets the conversations that were used longest ago, unless a caller still holds them."""

    def __init__(self, capacity: int = KEPT_CONVERSATIONS) -> None:
        self._capacity = capacity
        self._all: WeakValueDictionary[str, MemorySession] = WeakValueDictionary()
        self._recent: OrderedDict[str, MemorySession] = OrderedDict()
        self._lock = threading.RLock()

    def resume(self, session_id: str, start: Callable[[], State]) -> MemorySession:
        # `start` may wait for an LLM, so other conversations must not wait for it.
        session = self._all.get(session_id) or MemorySession(session_id, start(), self._used)
        with self._lock:
            session = self._all.get(session_id) or session
            self._used(session)
            return session

    def _used(self, session: MemorySession) -> None:
        with self._lock:
            self._all[session.id] = self._recent[session.id] = session
            self._recent.move_to_end(session.id)
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
