"""Lists and searches what a bot was asked, for its owner."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from rag_dialog.dialogue.sessions.recording import searchable
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.stored import StoredSession, StoredSessions, missing, read
from rag_dialog.dialogue.sessions.transcripts import Feedback, read_feedback

Filter = Literal["all", "refused", "doubtful", "wrong"]

CONDITIONS: dict[Filter, str] = {
    "all": "TRUE",
    "refused": "status = 'not_found'",
    "doubtful": "doubtful = 1",
    "wrong": "verdict = 'wrong'",
}
# Few have expired and are not yet purged, so this is quicker than a join.
LIVE = "bot = ? AND conversation NOT IN (SELECT id FROM conversations WHERE expires <= ?)"

_MISSED = "(status = 'not_found' OR verdict = 'wrong' OR (doubtful = 1 AND verdict IS NULL))"
_MOST_TERMS = 50


@dataclass(frozen=True)
class Listed:
    handle: str
    wording: str
    time: datetime
    earlier: list[str]
    taken: Taken
    doubtful: bool
    feedback: Feedback | None


@dataclass(frozen=True)
class Missed:
    """The turns with one wording that were refused, doubtful or voted wrong."""

    turn: Listed
    """The latest."""
    count: int
    refused: int
    doubtful: int
    wrong: int


def search_turns(
    sessions: StoredSessions, kind: Filter, query: str, limit: int, offset: int
) -> list[Listed]:
    """Newest first. Each term must be in the message or the reply, if only as part of a word."""
    terms = sorted(set(searchable(query).split()), key=len, reverse=True)[:_MOST_TERMS]
    patterns = [f"%{re.sub('[!%_]', lambda sign: f'!{sign[0]}', term)}%" for term in terms]
    condition = CONDITIONS[kind] + " AND words LIKE ? ESCAPE '!'" * len(patterns)
    page = f"{condition} ORDER BY time DESC, number DESC LIMIT ? OFFSET ?"
    return _select(sessions, page, *patterns, limit, offset)[::-1]


def count_misses(sessions: StoredSessions, limit: int) -> list[Missed]:
    """The commonest first, and then the latest."""
    kinds: tuple[Filter, ...] = "refused", "doubtful", "wrong"
    counts = ", ".join(f"COUNT(*) FILTER (WHERE {CONDITIONS[kind]})" for kind in kinds)
    with sessions.tables.transaction(write=False):
        rows = sessions.tables.rows(
            f"SELECT wording, MAX(time) AS last, COUNT(*) AS turns, {counts} FROM summaries "
            f"WHERE {LIVE} AND {_MISSED} GROUP BY wording ORDER BY turns DESC, last DESC LIMIT ?",
            *(sessions.label, sessions.clock(), limit),
        )
        condition = f"{_MISSED} AND time IN ({', '.join('?' * len(rows))})"
        turns = _select(sessions, condition, *(row[1] for row in rows)) if rows else []
    latest = {turn.wording: turn for turn in turns}
    return [Missed(latest[wording], *numbers) for wording, _, *numbers in rows if wording in latest]


def read_chat(sessions: StoredSessions, handle: str) -> list[Listed]:
    """Oldest first, from all its copies."""
    return _select(sessions, "handle = ?", handle)


def find_chat(sessions: StoredSessions, handle: str) -> StoredSession:
    """Its latest copy. One that handed over in its opening may have no turn."""
    for table in ("summaries", "handovers"):
        query = f"SELECT conversation FROM {table} WHERE {LIVE} AND handle = ?"
        values = sessions.label, sessions.clock(), handle
        # Ordered by the bare column, SQLite would read all of the bot's rows by their index.
        for (id,) in sessions.tables.rows(f"{query} ORDER BY +time DESC LIMIT 1", *values):
            return StoredSession(sessions, id)
    raise missing()


def _select(sessions: StoredSessions, condition: str, *values: object) -> list[Listed]:
    """Those whose summaries meet it, oldest first."""
    rows = sessions.tables.rows(
        "SELECT handle, wording, time, earlier, taken, doubtful, verdict, comment FROM "
        "(SELECT conversation, number, handle, wording, doubtful FROM summaries "
        f"WHERE {LIVE} AND {condition}) AS chosen "
        "JOIN turns USING (conversation, number) ORDER BY time, number",
        *(sessions.label, sessions.clock(), *values),
    )
    return [
        Listed(
            *(handle, wording, datetime.fromtimestamp(time, UTC), json.loads(earlier)),
            *(read(Taken, taken), bool(doubtful), read_feedback(*vote)),
        )
        for handle, wording, time, earlier, taken, doubtful, *vote in rows
    ]
