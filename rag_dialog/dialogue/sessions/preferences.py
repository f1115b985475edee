"""Small values that an owner sets for one bot, and that all its replicas share."""

from rag_dialog.dialogue.sessions.stored import StoredSessions


def read_preference(sessions: StoredSessions, name: str) -> str | None:
    query = "SELECT value FROM preferences WHERE bot = ? AND name = ?"
    return next((row[0] for row in sessions.tables.rows(query, sessions.label, name)), None)


def save_preference(sessions: StoredSessions, name: str, value: str) -> None:
    with sessions.tables.transaction(write=True):
        sessions.tables.rows(
            "INSERT INTO preferences VALUES (?, ?, ?) "
            "ON CONFLICT (bot, name) DO UPDATE SET value = excluded.value",
            *(sessions.label, name, value),
        )
