"""Keeps apart the conversations of bots that share a store.

Each conversation is labelled with its bot's name, except that the store's first bot has no label.
So a bot that has a store to itself keeps its conversations under any name.
"""

from collections.abc import Callable

from rag_dialog.dialogue.sessions.stored import StoredSessions, read
from rag_dialog.dialogue.sessions.tables import Tables
from rag_dialog.dialogue.state import State


def claim_label(tables: Tables, name: str, shared: bool, began: Callable[[State], bool]) -> str:
    """The label of this bot's conversations. A store that has once been `shared` stays so.

    Format 2 did not record whose it was, so `began` is asked of its latest conversation.
    """
    with tables.transaction(write=True):
        # An update locks the row, for replicas that start together.
        query = "UPDATE sharing SET shared = shared | ? RETURNING shared, first_bot"
        [(is_shared, first)] = tables.rows(query, int(shared))
        if not is_shared or (first is None and all(map(began, _latest(tables)))):
            tables.rows("UPDATE sharing SET first_bot = ?", first := name)
    return "" if first == name else name


def find_label(sessions: StoredSessions, session_id: str) -> str | None:
    rows = sessions.tables.rows("SELECT bot FROM conversations WHERE id = ?", session_id)
    return next((row[0] for row in rows), None)


def _latest(tables: Tables) -> list[State]:
    query = (
        "SELECT state FROM conversations WHERE bot = '' "
        "ORDER BY turn_count > 0 DESC, expires DESC LIMIT 1"
    )
    return [read(State, state) for (state,) in tables.rows(query)]
