"""The stored hand-overs, which are also the queue of those that a webhook is still to get."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from rag_dialog.dialogue.sessions.browsing import LIVE
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.stored import StoredSession, StoredSessions, read
from rag_dialog.errors import MissingError

Progress = Literal["pending", "delivered", "failed", "no_webhook"]

_DUE = "state = 'pending' AND due <= ? AND leased_until <= ?"
# A chat through OpenAI's API has each turn in a copy of the conversation before it.
_TURNS_UP_TO = """
WITH RECURSIVE line (id) AS (
    SELECT CAST(? AS text) UNION SELECT parent FROM bookmarks JOIN line ON conversation = id
)
SELECT number, earlier, taken FROM turns JOIN line ON conversation = id
WHERE number <= ? ORDER BY number, time
"""


class Handover(BaseModel, frozen=True):
    id: str
    conversation: str = Field(description="The handle of its transcript.")
    time: datetime
    message: str = Field(description="Empty if the bot's opening handed over.")
    state: Progress
    attempts: int
    error: str | None = Field(description="Why the last attempt failed.")
    next_attempt: datetime | None


class Said(BaseModel, frozen=True):
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Claim:
    """A hand-over that only this process may send, for a while."""

    id: str
    attempt: int
    label: str
    handle: str
    time: datetime
    message: str
    items: dict[str, JsonValue]
    conversation: str
    number: int


def list_handovers(sessions: StoredSessions, limit: int, offset: int) -> list[Handover]:
    """Newest first."""
    return _select(sessions, "TRUE ORDER BY time DESC, id LIMIT ? OFFSET ?", limit, offset)


def send_again(sessions: StoredSessions, id: str) -> Handover:
    with sessions.tables.transaction(write=True):
        query = f"UPDATE handovers SET state = 'pending', due = ? WHERE {LIVE} AND id = ?"
        sessions.tables.rows(query, sessions.clock(), sessions.label, sessions.clock(), id)
        for found in _select(sessions, "id = ?", id):
            return found
    raise MissingError("There is no such hand-over. It goes when its conversation does.")


def claim_due(
    sessions: StoredSessions, labels: Sequence[str], most: int, seconds: float
) -> list[Claim]:
    """Of these bots in the store. Another replica takes over one that is not settled in time."""
    rows, now = sessions.tables.rows, sessions.clock()
    due = rows(
        f"SELECT id FROM handovers WHERE {_DUE} AND bot IN ({', '.join('?' * len(labels))}) AND "
        "(SELECT expires FROM conversations AS c WHERE c.id = conversation) > ? "
        "ORDER BY due LIMIT ?",
        *(now, now, *labels, now, most),
    )
    claims = []
    for (id,) in due:
        with sessions.tables.transaction(write=True):
            won = rows(
                "UPDATE handovers SET attempts = attempts + 1, leased_until = ? "
                f"WHERE id = ? AND {_DUE} "
                "RETURNING attempts, bot, handle, time, message, items, conversation, number",
                *(sessions.clock() + seconds, id, now, now),
            )
        for attempt, label, handle, time, message, items, conversation, number in won:
            told = _moment(time), message, json.loads(items)
            claims.append(Claim(id, attempt, label, handle, *told, conversation, number))
    return claims


def settle(sessions: StoredSessions, claim: Claim, error: str | None, wait: float | None) -> None:
    """One that failed is tried again after `wait` seconds, or with None is given up."""
    state = "delivered" if error is None else "failed" if wait is None else "pending"
    with sessions.tables.transaction(write=True):
        sessions.tables.rows(
            "UPDATE handovers SET state = ?, error = ?, due = ?, leased_until = 0 "
            "WHERE id = ? AND attempts = ?",
            *(state, error, sessions.clock() + (wait or 0), claim.id, claim.attempt),
        )


def read_transcript(sessions: StoredSessions, claim: Claim) -> list[Said]:
    """From the opening to the reply that handed over."""
    with sessions.tables.transaction(write=False):
        opening = StoredSession(sessions, claim.conversation).state.opening
        rows = sessions.tables.rows(_TURNS_UP_TO, claim.conversation, claim.number)
    said = [Said(role="assistant", content=opening.text)] if opening else []
    # A client of OpenAI's API can bring messages that had no turn here.
    said += [Said(role="user", content=each) for row in rows[:1] for each in json.loads(row[1])]
    for taken in {number: read(Taken, stored) for number, _, stored in rows}.values():
        said.append(Said(role="user", content=taken.message))
        said.append(Said(role="assistant", content=taken.reply.text))
    return [each for each in said if each.content]


def _select(sessions: StoredSessions, condition: str, *values: object) -> list[Handover]:
    rows = sessions.tables.rows(
        "SELECT id, handle, time, message, state, attempts, error, due FROM handovers "
        f"WHERE {LIVE} AND {condition}",
        *(sessions.label, sessions.clock(), *values),
    )
    return [
        Handover(
            id=id,
            conversation=handle,
            time=_moment(time),
            message=message,
            state="no_webhook" if state == "pending" and not sessions.has_webhook else state,
            attempts=attempts,
            error=error,
            next_attempt=_moment(due) if state == "pending" and sessions.has_webhook else None,
        )
        for id, handle, time, message, state, attempts, error, due in rows
    ]


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
