"""Keeps the states of conversations in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from rag_dialog.dialogue.state import State

KEPT_CONVERSATIONS = 10_000


@dataclass(eq=False)
class Session:
    id: str
    state: State
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held for a whole turn, so that two messages never interleave."""


class Sessions:
    """Forgets the conversations that were used longest ago, unless a caller still holds them."""

    def __init__(self, capacity: int = KEPT_CONVERSATIONS) -> None:
        self._capacity = capacity
        self._all: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self._recent: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.RLock()

    def resume(self, session_id: str, start: Callable[[], State]) -> Session:
        # `start` may wait for an LLM, so other conversations must not wait for it.
        session = self._all.get(session_id) or Session(session_id, start())
        with self._lock:
            session = self._all.get(session_id) or session
            self.save(session, None)
            return session

    def save(self, session: Session, state: State | None) -> None:
        with self._lock:
            session.state = state or session.state
            self._all[session.id] = self._recent[session.id] = session
            self._recent.move_to_end(session.id)
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
