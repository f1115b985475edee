"""Finds a stored state by what was said, for clients that send a transcript and no id."""

import json
from collections.abc import Sequence

from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.sessions.stored import StoredSessions, read
from rag_dialog.dialogue.state import State


def add_bookmark(
    sessions: StoredSessions, session_id: str, scope: str, messages: Sequence[str], taken: Taken
) -> None:
    asked, answered = _digest(scope, messages), digest_of(taken.reply.text.strip())
    with sessions.tables.transaction(write=True):
        sessions.tables.rows(
            "INSERT INTO bookmarks SELECT id, ?, ?, ?, ? FROM conversations WHERE id = ? "
            "ON CONFLICT DO NOTHING",
            *(taken.number, asked, answered, sessions.clock(), session_id),
        )


def find_bookmark(
    sessions: StoredSessions, scope: str, messages: Sequence[str], answer: str
) -> State | None:
    """Of several users who said the same, it is the one who got this `answer`, else the latest."""
    query = (
        "SELECT state FROM bookmarks JOIN conversations ON conversation = id "
        "WHERE bookmarks.turn_count = conversations.turn_count AND expires > ? AND asked = ? {} "
        "ORDER BY time DESC LIMIT 1"
    )
    rows, values = sessions.tables.rows, (sessions.clock(), _digest(scope, messages))
    found = rows(query.format("AND answered = ?"), *values, digest_of(answer.strip()))
    return next((read(State, row[0]) for row in found or rows(query.format(""), *values)), None)


def _digest(scope: str, messages: Sequence[str]) -> str:
    return digest_of(json.dumps([scope, *(message.strip() for message in messages)]))
